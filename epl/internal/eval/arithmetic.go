package eval

import (
	"math"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

var floatOperators = map[string]func(x, y float64) float64{
	"+": func(x, y float64) float64 { return x + y },
	"-": func(x, y float64) float64 { return x - y },
	"*": func(x, y float64) float64 { return x * y },
	"/": func(x, y float64) float64 { return x / y },
	"%": math.Mod,
}

var intOperators = map[string]func(x, y int64) int64{
	"+": func(x, y int64) int64 { return x + y },
	"-": func(x, y int64) int64 { return x - y },
	"*": func(x, y int64) int64 { return x * y },
	"%": func(x, y int64) int64 { return x % y },
	"&": func(x, y int64) int64 { return x & y },
	"|": func(x, y int64) int64 { return x | y },
	"^": func(x, y int64) int64 { return x ^ y },
}

// arithmetic wraps around as Java does. A remainder by zero, where Java throws, is null.
func (b *Builder) arithmetic(e *ir.Expr) Eval {
	left, right := b.Value(e.Args[0]), b.Value(e.Args[1])
	if e.Type.Kind == types.KindDouble {
		operator := floatOperators[e.Name]
		return func() value.Value {
			x, y := left(), right()
			if x.IsNull() || y.IsNull() {
				return value.Null
			}
			return value.Float(operator(x.Float(), y.Float()))
		}
	}
	operator, divides, kind := intOperators[e.Name], e.Name == "%", e.Type.Kind
	return func() value.Value {
		x, y := left(), right()
		if x.IsNull() || y.IsNull() || divides && y.Int() == 0 {
			return value.Null
		}
		result := operator(x.Int(), y.Int())
		switch kind {
		case types.KindInt:
			return value.Int(int64(int32(result)))
		case types.KindBool:
			return value.Bool(result != 0)
		default:
			return value.Int(result)
		}
	}
}
