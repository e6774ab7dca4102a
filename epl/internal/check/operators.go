package check

import (
	"slices"
	"unicode/utf8"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func (s *statement) unary(x *syntax.Unary, sc *scope) *ir.Expr {
	if x.Op == "not" {
		return s.not(x, s.condition(x.X, sc))
	}
	return s.arithmetic(x, "*", ir.Const(types.Int, value.Int(-1)), s.expr(x.X, sc))
}

func (s *statement) binary(x *syntax.Binary, sc *scope) *ir.Expr {
	switch x.Op {
	case "and", "or":
		var args []*ir.Expr
		for _, term := range chain(x) {
			args = append(args, s.condition(term, sc))
		}
		if x.Op == "or" {
			return s.operation(x, ir.OpOr, "", types.Bool, args...)
		}
		return s.operation(x, ir.OpAnd, "", types.Bool, args...)
	case "||":
		args := s.exprs(chain(x), sc)
		for i, arg := range args {
			if arg.Type.HasRows() {
				args[i] = s.convert(arg, types.Any)
			}
		}
		return s.operation(x, ir.OpConcat, "", types.String, args...)
	case "+", "-", "*", "/", "%", "&", "|", "^":
		return s.arithmetic(x, x.Op, s.expr(x.X, sc), s.expr(x.Y, sc))
	default:
		return s.compare(x, x.Op, s.expr(x.X, sc), s.expr(x.Y, sc))
	}
}

// chain lists the operands of a op b op c.
func chain(x *syntax.Binary) []syntax.Expr {
	var terms []syntax.Expr
	for op := x.Op; ; {
		terms = append(terms, x.Y)
		left, ok := x.X.(*syntax.Binary)
		if !ok || left.Op != op {
			terms = append(terms, x.X)
			slices.Reverse(terms)
			return terms
		}
		x = left
	}
}

func (s *statement) arithmetic(at syntax.Node, op string, x, y *ir.Expr) *ir.Expr {
	bitwise := op == "&" || op == "|" || op == "^"
	if op == "+" && (x.Type.Kind == types.KindString || y.Type.Kind == types.KindString) {
		return s.hintf(at, "join text with ||", "+ adds numbers, not strings")
	} else if !bitwise || x.Type.Kind != types.KindBool || y.Type.Kind != types.KindBool {
		x, y = s.numeric(x, "an operand of "+op), s.numeric(y, "an operand of "+op)
	}
	t := types.Common(x.Type, y.Type)
	if op == "/" {
		t = types.Double
	} else if bitwise && t.Kind == types.KindDouble {
		return s.errorf(at, "%s needs integers or booleans", op)
	}
	return s.operation(at, ir.OpArithmetic, op, t, s.convert(x, t), s.convert(y, t))
}

// compare puts a constant on the right, which is where indexes look for it.
func (s *statement) compare(at syntax.Node, op string, x, y *ir.Expr) *ir.Expr {
	t, args := s.unify(at, []*ir.Expr{x, y}, "the two sides of "+op)
	switch op {
	case "is":
		return s.operation(at, ir.OpIs, "", types.Bool, args...)
	case "is not":
		return s.not(at, s.operation(at, ir.OpIs, "", types.Bool, args...))
	}
	if op != "=" && op != "!=" && !s.ordered(at, t) {
		return invalid
	} else if args[0].Op == ir.OpConst {
		op, args[0], args[1] = ir.Mirrored[op], args[1], args[0]
	}
	return s.operation(at, ir.OpCompare, op, types.Bool, args...)
}

func (s *statement) ordered(at syntax.Node, t *types.Type) bool {
	if t.Kind == types.KindBool || !t.Scalar() && t.Kind != types.KindNull && t.Kind != types.KindAny {
		s.errorf(at, "values of type %s have no order", t)
		return false
	}
	return true
}

func (s *statement) between(x *syntax.Range, sc *scope) *ir.Expr {
	t, args := s.unify(x, s.exprs([]syntax.Expr{x.X, x.Low, x.High}, sc), "a value and the bounds of its range")
	if !s.ordered(x, t) {
		return invalid
	}
	e := &ir.Expr{Op: ir.OpRange, Type: types.Bool, Args: args}
	e.Name = map[bool]string{false: "[", true: "("}[x.LowOpen] + map[bool]string{false: "]", true: ")"}[x.HighOpen]
	if x.Not {
		e.Index = 1
	}
	return s.node(x, e)
}

func (s *statement) quantified(x *syntax.Quantified, sc *scope) *ir.Expr {
	subject, op := s.expr(x.X, sc), ir.OpAny
	if x.All {
		op = ir.OpAll
	}
	var lists, items []*ir.Expr
	if x.Query != nil {
		lists = append(lists, s.subquery(x.Query, "list", sc))
	}
	for _, item := range s.exprs(x.List, sc) {
		switch {
		case item.Type.Kind == types.KindList && subject.Type.Kind != types.KindList:
			lists = append(lists, item)
		case item.Type.Kind == types.KindMap:
			lists = append(lists, s.method(x, "keySet", item))
		default:
			items = append(items, item)
		}
	}
	samples := append([]*ir.Expr{subject}, items...)
	for _, list := range lists {
		if list.Type == invalidType {
			return invalid
		}
		samples = append(samples, &ir.Expr{Op: ir.OpParam, Type: list.Type.Elem})
	}
	t, converted := s.unify(x, samples, "a value and the list that it is compared with")
	if t == invalidType || x.Op != "=" && x.Op != "!=" && !s.ordered(x, t) {
		return invalid
	} else if len(items) > 0 {
		lists = append(lists, s.operation(x, ir.OpList, "", types.ListOf(t), converted[1:1+len(items)]...))
	}
	var tests []*ir.Expr
	for _, list := range lists {
		if sub, ok := list.Ref.(*ir.Subquery); ok && (x.Op == "=" && !x.All || x.Op == "!=" && x.All) {
			sub.Needle = converted[0]
		}
		tests = append(tests, s.operation(x, op, x.Op, types.Bool, converted[0], s.convertItems(list, t)))
	}
	if len(tests) == 1 {
		return tests[0]
	} else if x.All {
		return s.operation(x, ir.OpAnd, "", types.Bool, tests...)
	}
	return s.operation(x, ir.OpOr, "", types.Bool, tests...)
}

// convertItems converts inside a subquery where it can, so that the planner still sees it.
func (s *statement) convertItems(list *ir.Expr, to *types.Type) *ir.Expr {
	if sub, ok := list.Ref.(*ir.Subquery); ok && len(sub.Columns) == 1 {
		sub.Columns[0], list.Type = s.convert(sub.Columns[0], to), types.ListOf(to)
		return list
	}
	return s.convert(list, types.ListOf(to))
}

func (s *statement) textMatch(x *syntax.TextMatch, sc *scope) *ir.Expr {
	e := &ir.Expr{Op: ir.OpMatch, Type: types.Bool, Name: "like"}
	if x.Regexp {
		e.Name = "regexp"
	}
	subject := s.expr(x.X, sc)
	if subject.Type.Numeric() {
		subject = s.operation(x.X, ir.OpCast, "", types.String, subject)
	}
	e.Args = []*ir.Expr{s.as(subject, types.String, "the left side of "+e.Name), s.typed(x.Pattern, sc, types.String, "the pattern of "+e.Name)}
	if x.Escape != nil {
		escape := s.expr(x.Escape, sc).Value.Str()
		if utf8.RuneCountInString(escape) != 1 {
			return s.errorf(x.Escape, "escape takes one character, in quotes")
		}
		e.Index = int([]rune(escape)[0])
	}
	matched := s.node(x, e)
	if x.Not {
		return s.not(x, matched)
	}
	return matched
}
