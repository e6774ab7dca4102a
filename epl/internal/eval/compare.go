package eval

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// outcome is how two values compare, as a bit; a comparison is the set of outcomes that it accepts.
type outcome uint8

const (
	less outcome = 1 << iota
	equal
	greater
	unordered // NaN against a number
)

var accepted = map[string]outcome{
	"=": equal, "!=": less | greater | unordered, "<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

func order[T int | int64 | float64](x, y T) outcome {
	var o outcome
	if x < y {
		o = less
	}
	if x == y {
		o = equal
	}
	if x > y {
		o = greater
	}
	return o
}

func orderFloats(x, y float64) outcome {
	if o := order(x, y); o != 0 {
		return o
	} else if x != x && y != y { // both NaN, which Java's equals accepts
		return equal
	}
	return unordered
}

func orderStrings(x, y string, equality bool) outcome {
	if !equality {
		return order(strings.Compare(x, y), 0)
	} else if x == y {
		return equal
	}
	return unordered
}

// orderer returns the comparison of two values of a type, neither of them null.
func orderer(t *types.Type, accept outcome) func(x, y value.Value) bool {
	switch t.Kind {
	case types.KindBool, types.KindInt, types.KindLong:
		return func(x, y value.Value) bool { return order(x.Int(), y.Int())&accept != 0 }
	case types.KindDouble:
		return func(x, y value.Value) bool { return orderFloats(x.Float(), y.Float())&accept != 0 }
	case types.KindString:
		equality := accept == accepted["="] || accept == accepted["!="]
		return func(x, y value.Value) bool {
			return orderStrings(x.UncheckedStr(), y.UncheckedStr(), equality)&accept != 0
		}
	default:
		return func(x, y value.Value) bool { return order(value.Compare(x, y), 0)&accept != 0 }
	}
}

func (b *Builder) comparison(e *ir.Expr) Eval {
	left, right, holds := b.Value(e.Args[0]), b.Value(e.Args[1]), orderer(e.Args[0].Type, accepted[e.Name])
	if limit, accept := e.Args[1].Value, accepted[e.Name]; e.Args[1].Op == ir.OpConst && limit.Kind() == value.KindInt && e.Args[0].Type.Integral() {
		return func() value.Value {
			if x := left(); !x.IsNull() {
				return value.Bool(order(x.Int(), limit.Int())&accept != 0)
			}
			return value.Null
		}
	}
	return func() value.Value {
		x, y := left(), right()
		if x.IsNull() || y.IsNull() {
			return value.Null
		}
		return value.Bool(holds(x, y))
	}
}

// numberTest spares calls in the commonest conditions, which compare numbers. It returns nil for any other.
func (b *Builder) numberTest(e *ir.Expr) Test {
	kind, limit, accept := e.Args[0].Type.Kind, e.Args[1].Value, accepted[e.Name]
	if kind < types.KindBool || kind > types.KindDouble {
		return nil
	}
	left, floats := b.Value(e.Args[0]), kind == types.KindDouble
	switch constant := e.Args[1].Op == ir.OpConst && !limit.IsNull(); {
	case constant && floats:
		return func() bool { x := left(); return !x.IsNull() && orderFloats(x.Float(), limit.Float())&accept != 0 }
	case constant:
		return func() bool { x := left(); return !x.IsNull() && order(x.Int(), limit.Int())&accept != 0 }
	}
	right := b.Value(e.Args[1])
	return func() bool {
		x, y := left(), right()
		if x.IsNull() || y.IsNull() {
			return false
		} else if floats {
			return orderFloats(x.Float(), y.Float())&accept != 0
		}
		return order(x.Int(), y.Int())&accept != 0
	}
}

// between is false, not null, if any of its operands is null; Index is 1 for `not between`.
// Its bounds may come in either order.
func (b *Builder) between(e *ir.Expr) Eval {
	args, t, negated := b.All(e.Args), e.Args[0].Type, e.Index == 1
	bounds := map[byte]outcome{'[': less | equal, ']': less | equal, '(': less, ')': less}
	if low, high := e.Args[1].Value, e.Args[2].Value; t.Numeric() && e.Args[1].Op == ir.OpConst && e.Args[2].Op == ir.OpConst &&
		!low.IsNull() && !high.IsNull() && low.Number() <= high.Number() && -1<<53 < low.Number() && high.Number() < 1<<53 {
		low, high, aboveLow, belowHigh := low.Number(), high.Number(), bounds[e.Name[0]], bounds[e.Name[1]]
		return func() value.Value {
			x := args[0]()
			inside := order(low, x.Number())&aboveLow != 0 && order(x.Number(), high)&belowHigh != 0
			return value.Bool(inside != negated && !x.IsNull())
		}
	}
	reversed, aboveLow, belowHigh := orderer(t, greater), orderer(t, bounds[e.Name[0]]), orderer(t, bounds[e.Name[1]])
	return func() value.Value {
		x, low, high := args[0](), args[1](), args[2]()
		if x.IsNull() || low.IsNull() || high.IsNull() {
			return value.Bool(false)
		}
		if reversed(low, high) {
			low, high = high, low
		}
		return value.Bool((aboveLow(low, x) && belowHigh(x, high)) != negated)
	}
}

// quantified is null if x is, or if a null in the list could have decided it.
func (b *Builder) quantified(e *ir.Expr) Eval {
	subject, list, decisive := b.Value(e.Args[0]), b.Value(e.Args[1]), e.Op == ir.OpAny
	if e.Args[1].Op == ir.OpConst && (e.Name == "=" && decisive || e.Name == "!=" && !decisive) {
		if items := e.Args[1].Value.Items(); len(items) > 8 {
			return membership(subject, items, decisive)
		}
	}
	holds := orderer(e.Args[0].Type, accepted[e.Name])
	return func() value.Value {
		x, all := subject(), list()
		if all.IsNull() {
			return value.Null
		}
		result := value.Bool(!decisive)
		for _, item := range all.Items() {
			if x.IsNull() {
				return x
			} else if item.IsNull() {
				result = item
			} else if holds(x, item) == decisive {
				return value.Bool(decisive)
			}
		}
		return result
	}
}

// membership searches a long constant list.
func membership(subject Eval, items []value.Value, ifFound bool) Eval {
	sorted := slices.SortedFunc(slices.Values(items), value.Compare)
	otherwise := value.Bool(!ifFound)
	if sorted[0].IsNull() {
		otherwise = value.Null
	}
	return func() value.Value {
		x := subject()
		if x.IsNull() {
			return x
		} else if _, found := slices.BinarySearchFunc(sorted, x, value.Compare); found {
			return value.Bool(ifFound)
		}
		return otherwise
	}
}
