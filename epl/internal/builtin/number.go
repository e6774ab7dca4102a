package builtin

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func numberFunctions() []*Function {
	parseBoolean := func(v val) val { return value.Bool(strings.EqualFold(v.Str(), "true")) }
	return slices.Concat(
		integerClass("Integer", "parseInt", tInt, 32), integerClass("Long", "parseLong", tLong, 64),
		boxClass("Double", tDouble), boxClass("Boolean", tBool), floatTests("Double."), []*Function{
			constant("Double.MAX_VALUE", tDouble, value.Float(math.MaxFloat64)),
			constant("Double.MIN_VALUE", tDouble, value.Float(math.SmallestNonzeroFloat64)),
			constant("Double.POSITIVE_INFINITY", tDouble, value.Float(math.Inf(1))),
			constant("Double.NEGATIVE_INFINITY", tDouble, value.Float(math.Inf(-1))),
			constant("Double.NaN", tDouble, value.Float(math.NaN())),
			constant("Boolean.TRUE", tBool, value.Bool(true)),
			constant("Boolean.FALSE", tBool, value.Bool(false)),
			unary("Double.parseDouble", tString, tDouble, parseDouble),
			unary("Double.valueOf", tString, tDouble, parseDouble),
			unary("Boolean.parseBoolean", tString, tBool, parseBoolean),
			unary("Boolean.valueOf", tString, tBool, parseBoolean),
			real2("Double.max", func(x, y float64) float64 { return max(x, y) }),
			real2("Double.min", func(x, y float64) float64 { return min(x, y) }),
		})
}

// boxClass returns what Integer, Long, Double and Boolean have in common.
func boxClass(class string, t *typ) []*Function {
	return []*Function{
		unary(class+".valueOf", t, t, func(v val) val { return v }),
		unary(class+".toString", t, tString, toText),
		binary(class+".compare", t, t, tInt, compare),
	}
}

func integerClass(class, parse string, t *typ, size int) []*Function {
	decimal := func(v val) val { return parseInteger(v.Str(), 10, size) }
	inBase := func(v, base val) val {
		return nullUnless(base.Int() != 0, parseInteger(v.Str(), int(base.Int()), size))
	}
	unsigned := func(name string, base int) *Function {
		return unary(class+name, t, tString, func(v val) val {
			return value.String(strconv.FormatUint(uint64(v.Int())&(math.MaxUint64>>(64-size)), base))
		})
	}
	return append(boxClass(class, t),
		constant(class+".MAX_VALUE", t, value.Int(math.MaxInt64>>(64-size))),
		constant(class+".MIN_VALUE", t, value.Int(math.MinInt64>>(64-size))),
		unary(class+"."+parse, tString, t, decimal),
		unary(class+".valueOf", tString, t, decimal),
		binary(class+"."+parse, tString, tInt, t, inBase),
		binary(class+".valueOf", tString, tInt, t, inBase),
		unary(class+".signum", t, tInt, func(v val) val { return compare(v, value.Int(0)) }),
		binary(class+".max", t, t, t, func(a, b val) val { return value.Int(max(a.Int(), b.Int())) }),
		binary(class+".min", t, t, t, func(a, b val) val { return value.Int(min(a.Int(), b.Int())) }),
		unsigned(".toHexString", 16), unsigned(".toOctalString", 8), unsigned(".toBinaryString", 2),
	)
}

func floatTests(prefix string) []*Function {
	test := func(name string, f func(float64) bool) *Function {
		return unary(prefix+name, tDouble, tBool, func(v val) val { return value.Bool(f(v.Float())) })
	}
	return []*Function{
		test("isNaN", math.IsNaN),
		test("isInfinite", func(x float64) bool { return math.IsInf(x, 0) }),
		test("isFinite", func(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }),
	}
}

func scalarMethods() []*Function {
	all := append(floatTests(""),
		define("toString", params{tAny}, tString, func(c Call) (Eval, error) { return Cast(c.Args[0], tString) }),
		unary("booleanValue", tBool, tBool, func(v val) val { return v }),
		nullable("equals", params{tAny, tAny}, tBool, func(_ Call, v []val) val {
			return value.Bool(v[0].Kind() == v[1].Kind() && value.Equal(v[0], v[1]))
		}))
	for _, t := range (params{tInt, tLong, tDouble}) {
		all = append(all,
			unary("intValue", t, tInt, castToInt),
			unary("longValue", t, tLong, castToLong),
			unary("doubleValue", t, tDouble, castToDouble),
			binary("compareTo", t, t, tInt, compare))
	}
	return all
}

func compare(a, b val) val { return integer(value.Compare(a, b)) }

// wrap keeps the low 32 bits, as Java's int does.
func wrap(n int64) int64 { return int64(int32(n)) }

// narrower returns what keeps a result within an int or a long.
func narrower(t *typ) func(int64) int64 {
	if t.Kind == types.KindInt {
		return wrap
	}
	return func(n int64) int64 { return n }
}

// toLong truncates and saturates, as Java does. Go leaves the result to the processor.
func toLong(x float64) int64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x >= math.MaxInt64:
		return math.MaxInt64
	}
	return int64(max(x, math.MinInt64))
}

func parseInteger(s string, base, size int) val {
	n, err := strconv.ParseInt(s, base, size)
	return nullUnless(err == nil, value.Int(n))
}

// parseDouble reads what Java does: a suffix of d or f, but not Go's "inf", "nan" or "1_000".
func parseDouble(v val) val {
	s := trim(v.Str())
	if word := strings.TrimLeft(s, "+-"); word == "NaN" && len(s) <= len("+NaN") {
		return value.Float(math.NaN())
	} else if word != "Infinity" && strings.ContainsAny(s, "nN_") {
		return value.Null
	}
	if last := len(s) - 1; last > 0 && strings.IndexByte("dDfF", s[last]) >= 0 {
		s = s[:last]
	}
	x, err := strconv.ParseFloat(s, 64)
	return nullUnless(err == nil || errors.Is(err, strconv.ErrRange), value.Float(x))
}
