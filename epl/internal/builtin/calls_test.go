package builtin

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// The files hold lines of `call => answer`. Calls are written in Go's syntax, over the properties below
// and list(…). An argument that may be a lambda is the body of (x, i, size) => …, after a for aggregate.
func TestCalls(t *testing.T) {
	for _, file := range []string{"testdata/esper.txt", "testdata/reflex.txt"} {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			if call, want, ok := strings.Cut(strings.TrimSpace(line), " => "); ok && line[0] != '#' {
				checkCall(t, call, want)
			}
		}
	}
}

func checkCall(t *testing.T, call, want string) {
	t.Helper()
	tree, err := parser.ParseExpr(call)
	if err != nil {
		t.Fatal(call, err)
	}
	var c compiler
	result := c.compile(tree)
	if message, refused := strings.CutPrefix(want, "error: "); refused || c.err != nil {
		if c.err == nil || !refused || !strings.Contains(c.err.Error(), message) {
			t.Errorf("%s: got error %v, want %s", call, c.err, want)
		}
		return
	}
	// Twice, since the second call finds patterns in the cache.
	for range 2 {
		if got := result.Eval(); !fits(got, result.Type) || !sameAnswer(got, jsonAt(want, "@this")) {
			t.Errorf("%s: got %q as %s, want %s", call, got, result.Type, want)
		}
	}
}

func sameAnswer(got, want val) bool {
	special := got.Kind() == value.KindFloat && !(math.Abs(got.Float()) <= math.MaxFloat64) // JSON has these as text
	return got.String() == want.String() && (got.Kind() == want.Kind() || special)
}

// fits reports whether v is a value of the type.
func fits(v val, t *typ) bool {
	converted, ok := t.Convert(v)
	return ok && converted.Kind() == v.Kind() && converted.String() == v.String()
}

func property(t *typ, v val) Arg { return Arg{Eval: func() val { return v }, Type: t} }

func literal(t *typ, v val) Arg { return Arg{Eval: func() val { return v }, Type: t, Constant: true} }

var properties = map[string]Arg{
	"t":      property(tLong, value.Int(1709214330456)),
	"w":      property(tString, value.String("Größe 😀 are")),
	"csv":    property(tString, value.String(" a,b,,c,, ")),
	"ns":     property(tString, value.Null),
	"ni":     property(tInt, value.Null),
	"true":   literal(tBool, value.Bool(true)),
	"false":  literal(tBool, value.Bool(false)),
	"holes":  property(types.ListOf(tInt), value.List([]val{integer(3), value.Null, integer(1), integer(3)})),
	"empty":  property(types.ListOf(tInt), value.List(nil)),
	"absent": property(types.ListOf(tInt), value.Null),
}

// compiler stands in for the checker.
type compiler struct {
	lambda map[string]Arg
	err    error
}

func (c *compiler) compile(e ast.Expr) Arg {
	switch e := e.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); err == nil {
			return literal(tString, value.String(text))
		} else if e.Kind == token.INT {
			return literal(tInt, castToInt(value.String(e.Value)))
		}
		return literal(tDouble, castToDouble(value.String(e.Value)))
	case *ast.UnaryExpr:
		return c.compile(&ast.BasicLit{Kind: e.X.(*ast.BasicLit).Kind, Value: "-" + e.X.(*ast.BasicLit).Value})
	case *ast.Ident:
		if arg, ok := c.lambda[e.Name]; ok {
			return arg
		}
		return properties[e.Name]
	case *ast.BinaryExpr:
		return operate(e.Op, c.compile(e.X), c.compile(e.Y))
	case *ast.CallExpr:
		return c.call(e.Fun, e.Args)
	}
	return c.call(e, nil)
}

func operate(op token.Token, left, right Arg) Arg {
	result := types.Common(left.Type, right.Type)
	if op == token.GTR {
		result = tBool
	}
	return Arg{Type: result, Eval: applyAll([]Arg{left, right}, func(v []val) val {
		switch {
		case op == token.GTR:
			return value.Bool(v[0].Number() > v[1].Number())
		case op == token.REM:
			return value.Int(v[0].Int() % v[1].Int())
		case result == tDouble:
			return value.Float(v[0].Number() + v[1].Number())
		}
		return value.Int(v[0].Int() + v[1].Int())
	})}
}

func (c *compiler) call(callee ast.Expr, written []ast.Expr) Arg {
	var overloads []*Function
	var args []Arg
	if selector, ok := callee.(*ast.SelectorExpr); !ok {
		overloads = Functions(callee.(*ast.Ident).Name)
	} else if class, ok := selector.X.(*ast.Ident); ok && class.IsExported() {
		overloads = Functions(class.Name + "." + selector.Sel.Name)
	} else if args = []Arg{c.compile(selector.X)}; args[0].Type.Kind == types.KindList {
		return c.enumerate(Enumeration(selector.Sel.Name), args[0], written)
	} else {
		overloads = Methods(selector.Sel.Name)
	}
	for _, e := range written {
		args = append(args, c.compile(e))
	}
	if name, ok := callee.(*ast.Ident); ok && name.Name == "list" {
		return Arg{Type: types.ListOf(args[0].Type), Eval: applyAll(args, value.List)}
	}
	for _, f := range overloads {
		if widened, ok := widenArgs(f, args); ok {
			eval, err := f.Bind(Call{Args: widened, Zone: time.UTC})
			c.err = errors.Join(c.err, err)
			return Arg{Eval: eval, Type: f.Result}
		}
	}
	c.err = errors.New("no overload fits")
	return literal(types.Null, value.Null)
}

func widenArgs(f *Function, args []Arg) ([]Arg, bool) {
	if len(args) < len(f.Params) || len(args) > len(f.Params) && !f.Variadic {
		return nil, false
	}
	widened := slices.Clone(args)
	for i, arg := range args {
		param := f.Params[min(i, len(f.Params)-1)]
		if common := types.Common(arg.Type, param); arg.Type.Kind == types.KindMap && param.Kind == types.KindMap {
			continue
		} else if common == nil || !types.Same(common, param) {
			return nil, false
		}
		widened[i].Eval = func() val { return widen(arg.Eval(), arg.Type, param) }
	}
	return widened, true
}

func (c *compiler) enumerate(method *EnumMethod, list Arg, written []ast.Expr) Arg {
	var args []EnumArg
	var earlier []*typ
	for place, e := range written {
		declared := method.LambdaParams(place, list.Type.Elem, earlier)
		arg, names := EnumArg{IsLambda: declared != nil}, []string{"a", "x", "i", "size"}
		c.lambda = map[string]Arg{}
		for i, name := range names[len(names)-len(declared):] {
			cell := new(val)
			c.lambda[name], arg.Params = Arg{Type: declared[i], Eval: func() val { return *cell }}, append(arg.Params, cell)
		}
		compiled := c.compile(e)
		arg.Eval, arg.Type = compiled.Eval, compiled.Type
		args, earlier = append(args, arg), append(earlier, arg.Type)
	}
	result, err := method.Check(list.Type.Elem, args)
	if err != nil {
		c.err = err
		return list
	}
	return Arg{Type: result, Eval: method.Bind(list.Eval, list.Type.Elem, args)}
}
