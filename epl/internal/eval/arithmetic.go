package eval

import (
	"math"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func (b *Builder) arithmetic(e *ir.Expr) Eval {
	left, right, operator, kind := b.Value(e.Args[0]), b.Value(e.Args[1]), e.Name[0], e.Type.Kind
	return func() value.Value {
		x, y := left(), right()
		if x.IsNull() || y.IsNull() {
			return value.Null
		} else if kind == types.KindDouble {
			return value.Float(ofFloats(operator, x.Float(), y.Float()))
		}
		// Integers wrap around as in Java. A remainder by zero, where Java throws, is null.
		n := x.Int()
		switch operator {
		case '+':
			n += y.Int()
		case '-':
			n -= y.Int()
		case '*':
			n *= y.Int()
		case '&':
			n &= y.Int()
		case '|':
			n |= y.Int()
		case '^':
			n ^= y.Int()
		default:
			if y.Int() == 0 {
				return value.Null
			}
			n %= y.Int()
		}
		switch kind {
		case types.KindInt:
			return value.Int(int64(int32(n)))
		case types.KindBool:
			return value.Bool(n != 0)
		default:
			return value.Int(n)
		}
	}
}

func ofFloats(operator byte, x, y float64) float64 {
	switch operator {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	case '/':
		return x / y
	default:
		return math.Mod(x, y)
	}
}
