package check

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// fits reports whether a value of one type may stand where another is wanted.
// An object fits anywhere, and is null if it then proves not to convert.
func fits(from, to *types.Type) bool {
	switch {
	case from.Kind == types.KindNull || from.Kind == types.KindAny || to.Kind == types.KindAny || to == invalidType:
		return true
	case from.Numeric() && to.Numeric():
		return from.Kind <= to.Kind || from == types.IntSum
	case from.Kind == types.KindRow && to.Kind == types.KindRow:
		return !slices.ContainsFunc(to.Fields, func(f types.Field) bool {
			i := from.FieldIndex(f.Name)
			return i < 0 || !fits(from.Fields[i].Type, f.Type)
		})
	case from.Kind == types.KindRow || from.Kind == types.KindMap:
		return to.Kind == types.KindMap || to.Kind == types.KindRow
	case from.Kind == types.KindList && to.Kind == types.KindList:
		return fits(from.Elem, to.Elem)
	}
	return from.Kind == to.Kind
}

// convert returns e as a value of a type that it fits.
func (s *statement) convert(e *ir.Expr, to *types.Type) *ir.Expr {
	switch {
	case types.Same(e.Type, to) || e.Type == invalidType || to == invalidType:
		return e
	case e.Type.Kind == types.KindNull:
		return ir.Const(to, value.Null)
	case to.Kind == types.KindAny:
		return s.operation(e.Span, ir.OpExport, "", to, e)
	case e.Type == types.IntSum && to.Kind == types.KindInt:
		e = s.operation(e.Span, ir.OpExport, "", types.Any, e) // null, rather than wrapped, if it is too large
	}
	return s.operation(e.Span, ir.OpConvert, "", to, e)
}

func (s *statement) convertAll(es []*ir.Expr, to *types.Type) []*ir.Expr {
	converted := make([]*ir.Expr, len(es))
	for i, e := range es {
		converted[i] = s.convert(e, to)
	}
	return converted
}

// as converts e to the type that its place needs, or reports that it cannot.
func (s *statement) as(e *ir.Expr, to *types.Type, what string) *ir.Expr {
	if !fits(e.Type, to) {
		return s.errorf(s.spanOf(e), "%s must be of type %s, but this is of type %s", what, to, e.Type)
	}
	return s.convert(e, to)
}

func (s *statement) spanOf(e *ir.Expr) syntax.Span {
	if e.Span.File == nil {
		return s.tree.Body.Pos()
	}
	return e.Span
}

// numeric returns e as a number of its own type; an object as a double.
func (s *statement) numeric(e *ir.Expr, what string) *ir.Expr {
	switch {
	case e.Type.Numeric() || e.Type == invalidType:
		return e
	case fits(e.Type, types.Double):
		return s.convert(e, types.Double)
	}
	return s.errorf(s.spanOf(e), "%s must be a number, but this is of type %s", what, e.Type)
}

func commonType(es []*ir.Expr) *types.Type {
	common := types.Null
	for _, e := range es {
		if common = types.Common(common, e.Type); common == nil {
			break
		}
	}
	return common
}

// unify converts values to their common type. An object takes the type of the others; among numbers, double.
func (s *statement) unify(at syntax.Node, es []*ir.Expr, what string) (*types.Type, []*ir.Expr) {
	typed := slices.DeleteFunc(slices.Clone(es), func(e *ir.Expr) bool { return e.Type.Kind == types.KindAny })
	common := commonType(typed)
	switch {
	case common == nil:
		var names []string
		for _, e := range typed {
			if !slices.Contains(names, e.Type.String()) && e.Type.Kind != types.KindNull {
				names = append(names, e.Type.String())
			}
		}
		s.errorf(at, "%s must be of one type, but they are %s", what, strings.Join(names, " and "))
		return invalidType, slices.Repeat([]*ir.Expr{invalid}, len(es))
	case len(typed) < len(es) && common.Numeric():
		common = types.Double
	case len(typed) < len(es) && !common.Scalar():
		common = types.Any
	}
	return common, s.convertAll(es, common)
}

var typeNames = map[string]*types.Type{
	"boolean": types.Bool, "bool": types.Bool,
	"int": types.Int, "integer": types.Int, "short": types.Int, "byte": types.Int, "long": types.Long,
	"double": types.Double, "float": types.Double, "number": types.Double,
	"string": types.String, "char": types.String, "character": types.String, "charsequence": types.String,
	"object": types.Any, "null": types.Null, "map": types.MapOf(types.Any), "hashmap": types.MapOf(types.Any),
	"list": types.ListOf(types.Any), "arraylist": types.ListOf(types.Any), "collection": types.ListOf(types.Any),
}

func (s *statement) typeOf(ref syntax.TypeRef) *types.Type {
	name := strings.ToLower(strings.TrimPrefix(strings.TrimPrefix(ref.Name, "java.lang."), "java.util."))
	t := typeNames[name]
	switch declared := s.declarations[eventTypes][ref.Name] != nil; {
	case declared && (t == nil || name != ref.Name && name != "string"):
		if t = invalidType; s.schemaNamed(syntax.Name{Span: ref.Span, Value: ref.Name}) != nil {
			t = s.schemaNamed(syntax.Name{Span: ref.Span, Value: ref.Name}).Type
		}
	case t == nil && (strings.HasPrefix(ref.Name, "java.") || slices.Contains([]string{"bigdecimal", "biginteger", "date", "calendar", "localdatetime", "zoneddatetime"}, name)):
		return s.hintf(ref, "use long for times, in milliseconds, and long or double for numbers", "Reflex leaves out Java classes, such as %s", ref.Name).Type
	case t == nil:
		candidates := []string{"boolean", "int", "long", "double", "string", "object", "map"}
		for declared := range s.declarations[eventTypes] {
			candidates = append(candidates, declared)
		}
		return s.misspelt(syntax.Name{Span: ref.Span, Value: ref.Name}, candidates, "there is no type named %s", ref.Name).Type
	case t.Kind == types.KindList && len(ref.Params) == 1:
		t = types.ListOf(s.typeOf(ref.Params[0]))
	}
	for range ref.Dimensions {
		t = types.ListOf(t)
	}
	return t
}

func (s *statement) cast(x *syntax.Cast, sc *scope) *ir.Expr {
	e, to := s.expr(x.X, sc), s.typeOf(x.Type)
	switch {
	case to == invalidType:
		return invalid
	case x.Format != nil && to.Kind != types.KindLong:
		return s.errorf(x.Type, "a cast with a dateformat gives a long, in milliseconds")
	case x.Format != nil:
		return s.operation(x, ir.OpParseDate, "", to, s.as(e, types.String, "a date"), s.typed(x.Format, sc, types.String, "a dateformat"))
	case !to.Scalar() || e.Type.Kind == types.KindNull:
		return s.as(e, to, "the value that is cast")
	case e.Type.HasRows():
		e = s.convert(e, types.Any)
	}
	return s.operation(x, ir.OpCast, "", to, e)
}

// kindName is what typeof gives for a value of a type.
func kindName(t *types.Type) string {
	switch t.Kind {
	case types.KindInt:
		return "Integer"
	case types.KindRow:
		return t.String()
	default:
		return eval.KindNames[[...]value.Kind{
			types.KindBool: value.KindBool, types.KindLong: value.KindInt, types.KindDouble: value.KindFloat,
			types.KindString: value.KindString, types.KindList: value.KindList, types.KindMap: value.KindMap, types.KindAny: 0,
		}[t.Kind]]
	}
}

func text(s string) *ir.Expr { return ir.Const(types.String, value.String(s)) }

func (s *statement) isNull(at syntax.Node, e *ir.Expr) *ir.Expr {
	return s.operation(at, ir.OpIs, "", types.Bool, e, ir.Const(e.Type, value.Null))
}

func (s *statement) not(at syntax.Node, e *ir.Expr) *ir.Expr {
	return s.operation(at, ir.OpNot, "", types.Bool, e)
}

func (s *statement) kindOf(at syntax.Node, e *ir.Expr) *ir.Expr {
	if e.Type.Kind == types.KindAny {
		return s.operation(at, ir.OpKind, "", types.String, e)
	}
	return s.operation(at, ir.OpCase, "", types.String, s.isNull(at, e), ir.Const(types.String, value.Null), text(kindName(e.Type)))
}

func (s *statement) instanceOf(x *syntax.InstanceOf, sc *scope) *ir.Expr {
	e := s.expr(x.X, sc)
	var tests []*ir.Expr
	for _, ref := range x.Types {
		t := s.typeOf(ref)
		names := []string{kindName(t)}
		switch {
		case t.Kind == types.KindAny:
			return s.not(x, s.isNull(x, e))
		case strings.HasSuffix(strings.ToLower(ref.Name), "number"):
			names = []string{"Integer", "Long", "Double"}
		case t.Integral() && e.Type.Kind == types.KindAny:
			names = []string{"Long"} // an object does not remember the width of an integer
		}
		for _, name := range names {
			tests = append(tests, s.operation(x, ir.OpIs, "", types.Bool, s.kindOf(x, e), text(name)))
		}
	}
	return s.operation(x, ir.OpOr, "", types.Bool, tests...)
}
