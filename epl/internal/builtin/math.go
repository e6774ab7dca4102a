package builtin

import (
	"math"
	"math/bits"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func mathFunctions() []*Function {
	same := func(v val) val { return v }
	return slices.Concat(integerMath(tInt), integerMath(tLong), []*Function{
		constant("Math.PI", tDouble, value.Float(math.Pi)),
		constant("Math.E", tDouble, value.Float(math.E)),
		// Java would round a whole number through a 32-bit float, and spoil it.
		unary("Math.round", tInt, tInt, same),
		unary("Math.round", tLong, tLong, same),
		unary("Math.round", tDouble, tLong, func(v val) val { return value.Int(toLong(roundHalfUp(v.Float()))) }),
		unary("Math.toIntExact", tLong, tInt, func(v val) val { return nullUnless(v.Int() == wrap(v.Int()), v) }),
		unary("Math.getExponent", tDouble, tInt, func(v val) val { return integer(int(math.Float64bits(v.Float())>>52&0x7ff) - 1023) }),
		binary("Math.multiplyFull", tInt, tInt, tLong, func(a, b val) val { return value.Int(a.Int() * b.Int()) }),
		binary("Math.multiplyHigh", tLong, tLong, tLong, func(a, b val) val { return value.Int(multiplyHigh(a.Int(), b.Int())) }),
		binary("Math.scalb", tDouble, tInt, tDouble, func(a, b val) val { return value.Float(math.Ldexp(a.Float(), int(b.Int()))) }),
		nary("Math.fma", params{tDouble, tDouble, tDouble}, tDouble, func(v []val) val {
			return value.Float(math.FMA(v[0].Float(), v[1].Float(), v[2].Float()))
		}),
		real1("Math.abs", math.Abs),
		real1("Math.ceil", math.Ceil),
		real1("Math.floor", math.Floor),
		real1("Math.rint", math.RoundToEven),
		real1("Math.signum", signum),
		real1("Math.sqrt", math.Sqrt),
		real1("Math.cbrt", math.Cbrt),
		real1("Math.exp", math.Exp),
		real1("Math.expm1", math.Expm1),
		real1("Math.log", math.Log),
		real1("Math.log10", log10),
		real1("Math.log1p", math.Log1p),
		real1("Math.sin", math.Sin),
		real1("Math.cos", math.Cos),
		real1("Math.tan", math.Tan),
		real1("Math.asin", math.Asin),
		real1("Math.acos", math.Acos),
		real1("Math.atan", math.Atan),
		real1("Math.sinh", math.Sinh),
		real1("Math.cosh", math.Cosh),
		real1("Math.tanh", math.Tanh),
		real1("Math.toRadians", func(x float64) float64 { return x * (math.Pi / 180) }),
		real1("Math.toDegrees", func(x float64) float64 { return x * (180 / math.Pi) }),
		real1("Math.nextUp", func(x float64) float64 { return math.Nextafter(x, math.Inf(1)) }),
		real1("Math.nextDown", func(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) }),
		real1("Math.ulp", ulp),
		real2("Math.max", func(x, y float64) float64 { return max(x, y) }),
		real2("Math.min", func(x, y float64) float64 { return min(x, y) }),
		real2("Math.pow", pow),
		real2("Math.atan2", math.Atan2),
		real2("Math.hypot", math.Hypot),
		real2("Math.copySign", math.Copysign),
		real2("Math.nextAfter", math.Nextafter),
		real2("Math.IEEEremainder", math.Remainder),
	})
}

func real1(name string, f func(float64) float64) *Function {
	return unary(name, tDouble, tDouble, func(v val) val { return value.Float(f(v.Float())) })
}

func real2(name string, f func(x, y float64) float64) *Function {
	return binary(name, tDouble, tDouble, tDouble, func(a, b val) val { return value.Float(f(a.Float(), b.Float())) })
}

// integerMath returns the overloads for int or for long.
func integerMath(t *typ) []*Function {
	narrow := narrower(t)
	exact := func(n int64, fits bool) val { return nullUnless(fits && narrow(n) == n, value.Int(n)) }
	one := func(name string, f func(int64) val) *Function {
		return unary(name, t, t, func(v val) val { return f(v.Int()) })
	}
	two := func(name string, f func(a, b int64) val) *Function {
		return binary(name, t, t, t, func(a, b val) val { return f(a.Int(), b.Int()) })
	}
	dividing := func(name string, pick func(quotient, rest int64) int64) *Function {
		return two(name, func(a, b int64) val {
			if b == 0 {
				return value.Null
			} else if rest := a % b; rest != 0 && rest < 0 != (b < 0) {
				return value.Int(pick(a/b-1, rest+b))
			}
			return value.Int(narrow(pick(a/b, a%b)))
		})
	}
	return []*Function{
		one("Math.abs", func(n int64) val { return value.Int(narrow(max(n, -n))) }),
		one("Math.absExact", func(n int64) val { return exact(max(n, -n), n != math.MinInt64) }),
		one("Math.negateExact", func(n int64) val { return exact(-n, n != math.MinInt64) }),
		one("Math.incrementExact", func(n int64) val { return exact(n+1, n != math.MaxInt64) }),
		one("Math.decrementExact", func(n int64) val { return exact(n-1, n != math.MinInt64) }),
		two("Math.max", func(a, b int64) val { return value.Int(max(a, b)) }),
		two("Math.min", func(a, b int64) val { return value.Int(min(a, b)) }),
		two("Math.addExact", func(a, b int64) val { return exact(a+b, a+b > a == (b > 0)) }),
		two("Math.subtractExact", func(a, b int64) val { return exact(a-b, a-b < a == (b > 0)) }),
		two("Math.multiplyExact", func(a, b int64) val { return exact(a*b, multiplyHigh(a, b) == a*b>>63) }),
		dividing("Math.floorDiv", func(quotient, _ int64) int64 { return quotient }),
		dividing("Math.floorMod", func(_, rest int64) int64 { return rest }),
	}
}

func multiplyHigh(a, b int64) int64 {
	high, _ := bits.Mul64(uint64(a), uint64(b))
	return int64(high) - a>>63&b - b>>63&a
}

func roundHalfUp(x float64) float64 {
	floor := math.Floor(x)
	if x-floor >= 0.5 {
		return floor + 1
	}
	return floor
}

func signum(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

// log10 is exact for powers of ten, as Java's is; Go's gives 2.9999999999999996 for 1000.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); math.Abs(whole) <= 308 && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func pow(x, y float64) float64 {
	if math.IsNaN(y) || math.Abs(x) == 1 && math.IsInf(y, 0) {
		return math.NaN() // Go gives 1 for a base of 1
	}
	return math.Pow(x, y)
}

func ulp(x float64) float64 {
	if x = math.Abs(x); math.IsInf(x, 0) {
		return x
	} else if x == math.MaxFloat64 {
		return x - math.Nextafter(x, 0)
	}
	return math.Nextafter(x, math.Inf(1)) - x
}
