package check

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// maxNodes bounds a statement once its declared expressions are written out, which can double it at each level.
const maxNodes = 1_000_000

func (s *statement) expr(x syntax.Expr, sc *scope) *ir.Expr {
	e := s.operand(x, sc).value()
	if e.Type == invalidType || e.Span == x.Pos() {
		return e
	}
	placed := *e
	placed.Span = x.Pos()
	return &placed
}

func (s *statement) exprs(xs []syntax.Expr, sc *scope) []*ir.Expr {
	checked := make([]*ir.Expr, len(xs))
	for i, x := range xs {
		checked[i] = s.expr(x, sc)
	}
	return checked
}

// condition checks a boolean expression, which may be absent.
func (s *statement) condition(x syntax.Expr, sc *scope) *ir.Expr {
	if x == nil {
		return nil
	}
	return s.as(s.expr(x, sc), types.Bool, "a condition")
}

// typed checks an expression, which may be absent, that must have a type.
func (s *statement) typed(x syntax.Expr, sc *scope, t *types.Type, what string) *ir.Expr {
	if x == nil {
		return nil
	}
	return s.as(s.expr(x, sc), t, what)
}

func (s *statement) operand(x syntax.Expr, sc *scope) operand {
	if !s.spend(x, 1) {
		return plain(invalid)
	}
	switch x := x.(type) {
	case *syntax.Ident, *syntax.Member:
		return s.path(x, sc)
	case *syntax.Index:
		return s.index(x, sc)
	case *syntax.Call:
		return s.call(x, sc)
	case *syntax.Star:
		return s.star(x, sc)
	default:
		return plain(s.computed(x, sc))
	}
}

func (s *statement) spend(at syntax.Node, nodes int) bool {
	if s.nodes += nodes; s.nodes > maxNodes && s.nodes-nodes <= maxNodes {
		s.errorf(at, "this statement has more than %d parts, with its declared expressions written out", maxNodes)
	}
	return s.nodes <= maxNodes
}

func (s *statement) computed(x syntax.Expr, sc *scope) *ir.Expr {
	switch x := x.(type) {
	case *syntax.Literal:
		return literal(x)
	case *syntax.Dynamic:
		return s.dynamic(x, sc)
	case *syntax.Unary:
		return s.unary(x, sc)
	case *syntax.Binary:
		return s.binary(x, sc)
	case *syntax.Range:
		return s.between(x, sc)
	case *syntax.Quantified:
		return s.quantified(x, sc)
	case *syntax.TextMatch:
		return s.textMatch(x, sc)
	case *syntax.Case:
		return s.caseExpr(x, sc)
	case *syntax.Cast:
		return s.cast(x, sc)
	case *syntax.InstanceOf:
		return s.instanceOf(x, sc)
	case *syntax.Array:
		return s.list(x, s.exprs(x.Items, sc))
	case *syntax.Struct:
		row := &ir.Expr{Op: ir.OpList, Type: types.RowOf("", nil)}
		for _, field := range x.Fields {
			part := s.expr(field.X, sc)
			row.Args, row.Type.Fields = append(row.Args, part), append(row.Type.Fields, types.Field{Name: field.Name.Value, Type: part.Type})
		}
		return s.node(x, row)
	case *syntax.Period:
		return s.seconds(x, sc)
	case *syntax.Subquery:
		if x.Exists {
			return s.subquery(x.Query, "exists", sc)
		}
		return s.subquery(x.Query, "value", sc)
	case *syntax.Lambda:
		return s.errorf(x, "a lambda can only be an argument of a list's method, such as where or anyOf")
	default:
		return s.errorf(x, "%s cannot be used as a value here", x.Pos().Text())
	}
}

func literal(x *syntax.Literal) *ir.Expr {
	t := [...]*types.Type{types.Null, types.Bool, types.Int, types.Double, types.String}[x.Value.Kind()]
	if x.Long {
		t = types.Long
	}
	return ir.Const(t, x.Value)
}

func long(n int64) *ir.Expr { return ir.Const(types.Long, value.Int(n)) }

// star is `*` or `a.*` as an argument: the whole event.
func (s *statement) star(x *syntax.Star, sc *scope) operand {
	if x.Stream.Value != "" {
		return s.path(&syntax.Ident{Name: x.Stream}, sc)
	} else if events := sc.events(); len(events) == 1 {
		return events[0].operand
	}
	return plain(s.errorf(x, "* must say which stream is meant, as in a.*"))
}

// node finishes an operation: it is invalid if an argument is, and a constant if they all are.
func (s *statement) node(at syntax.Node, e *ir.Expr) *ir.Expr {
	if slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return arg.Type == invalidType }) {
		return invalid
	}
	switch e.Span = at.Pos(); e.Op {
	case ir.OpMatch, ir.OpCast, ir.OpParseDate, ir.OpCall:
		if err := eval.Validate(e, s.Zone); err != nil {
			return s.errorf(at, "%v", err)
		}
	default:
	}
	if slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return arg.Op != ir.OpConst }) || !e.Pure() {
		return e
	}
	folded := ir.Const(e.Type, eval.NewBuilder(nil, s.Zone).Value(e)())
	folded.Span = e.Span
	return folded
}

func (s *statement) operation(at syntax.Node, op ir.Op, name string, t *types.Type, args ...*ir.Expr) *ir.Expr {
	return s.node(at, &ir.Expr{Op: op, Name: name, Type: t, Args: args})
}

func (s *statement) list(at syntax.Node, items []*ir.Expr) *ir.Expr {
	elem := commonType(items)
	if elem == nil {
		elem = types.Any
	}
	return s.operation(at, ir.OpList, "", types.ListOf(elem), s.convertAll(items, elem)...)
}

func (s *statement) caseExpr(x *syntax.Case, sc *scope) *ir.Expr {
	var conditions, results []*ir.Expr
	for _, when := range x.Whens {
		if x.Subject == nil {
			conditions = append(conditions, s.condition(when.If, sc))
		} else {
			conditions = append(conditions, s.compare(when.If, "is", s.expr(x.Subject, sc), s.expr(when.If, sc)))
		}
		results = append(results, s.expr(when.Then, sc))
	}
	if results = append(results, ir.Const(types.Null, value.Null)); x.Else != nil {
		results[len(results)-1] = s.expr(x.Else, sc)
	}
	t, results := s.unify(x, results, "the branches of case")
	var args []*ir.Expr
	for i, condition := range conditions {
		args = append(args, condition, results[i])
	}
	return s.operation(x, ir.OpCase, "", t, append(args, results[len(conditions)])...)
}
