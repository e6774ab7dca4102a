package builtin

import (
	"fmt"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/calendar"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// defaultDatePattern is Java's for the United States.
const defaultDatePattern = "M/d/yy, h:mm a"

func dateMethods() []*Function {
	return []*Function{
		define("format", params{tLong}, tString, func(c Call) (Eval, error) {
			layout, err := calendar.NewLayout(defaultDatePattern)
			return apply(c.Args[0].Eval, func(t val) val { return formatDate(c, t, layout) }), err
		}),
		patterned("format", tLong, tString, calendar.NewLayout, formatDate),
		patterned("get", tLong, tInt, calendar.ParseUnit, getUnit),
		getter("getYear", calendar.Year),
		getter("getMonthOfYear", calendar.Month),
		getter("getDayOfMonth", calendar.Day),
		getter("getHourOfDay", calendar.Hour),
		getter("getMinuteOfHour", calendar.Minute),
		getter("getSecondOfMinute", calendar.Second),
		getter("getMillisOfSecond", calendar.Millisecond),
		getter("getWeekyear", calendar.Week),
		getter("getDayOfWeek", calendar.DayOfWeek),
		getter("getDayOfYear", calendar.DayOfYear),
		getter("getEra", calendar.Era),
		define("set", params{tLong, tString, tInt}, tLong, bindSet),
		setter("withDate", calendar.Year, tInt, tInt, tInt),
		setter("withTime", calendar.Hour, tInt, tInt, tInt, tInt),
		mover("withMin", calendar.Unit.WithMin),
		mover("withMax", calendar.Unit.WithMax),
		mover("roundFloor", calendar.Unit.Floor),
		mover("roundCeiling", calendar.Unit.Ceiling),
		mover("roundHalf", calendar.Unit.Round),
		unary("toMillisec", tLong, tLong, func(t val) val { return t }),
		binary("before", tLong, tLong, tBool, func(a, b val) val { return value.Bool(a.Int() < b.Int()) }),
		binary("after", tLong, tLong, tBool, func(a, b val) val { return value.Bool(a.Int() > b.Int()) }),
		nary("between", params{tLong, tLong, tLong}, tBool, between),
		nary("between", params{tLong, tLong, tLong, tBool, tBool}, tBool, between),
		shifter("plus", 1, tLong), shifter("plus", 1, tLong, tLong),
		shifter("minus", -1, tLong), shifter("minus", -1, tLong, tLong),
	}
}

func formatDate(c Call, t val, layout *calendar.Layout) val {
	return value.Bytes(layout.Append(make([]byte, 0, len(time.RFC3339Nano)), t.Int(), c.Zone))
}

func getUnit(c Call, t val, unit calendar.Unit) val { return integer(unit.Get(t.Int(), c.Zone)) }

func getter(name string, unit calendar.Unit) *Function {
	return define(name, params{tLong}, tInt, func(c Call) (Eval, error) {
		return apply(c.Args[0].Eval, func(t val) val { return getUnit(c, t, unit) }), nil
	})
}

func bindSet(c Call) (Eval, error) {
	return withPattern(c.Args[0].Eval, c.Args[1], calendar.ParseUnit, func(t val, unit calendar.Unit) val {
		n := c.Args[2].Eval()
		return nullUnless(!n.IsNull(), value.Int(unit.Set(t.Int(), int(n.Int()), c.Zone)))
	})
}

// setter defines a method that sets the units from first on. A null leaves its unit as it is.
func setter(name string, first calendar.Unit, in ...*typ) *Function {
	return nullable(name, append(params{tLong}, in...), tLong, func(c Call, v []val) val {
		return value.Int(calendar.Edit(v[0].Int(), c.Zone, func(parts *calendar.Parts) {
			for i, n := range v[1:] {
				if !n.IsNull() {
					parts[int(first)+i] = int(n.Int())
				}
			}
		}))
	})
}

func mover(name string, move func(calendar.Unit, int64, *time.Location) int64) *Function {
	return patterned(name, tLong, tLong, calendar.ParseUnit, func(c Call, t val, unit calendar.Unit) val {
		return value.Int(move(unit, t.Int(), c.Zone))
	})
}

// shifter defines a method that takes milliseconds, or months and milliseconds.
func shifter(name string, sign int64, in ...*typ) *Function {
	return define(name, append(params{tLong}, in...), tLong, func(c Call) (Eval, error) {
		return applyAll(c.Args, func(v []val) val {
			period := calendar.Period{Millis: v[len(v)-1].Int()}
			if len(v) > 2 {
				period.Months = v[1].Int()
			}
			return value.Int(period.Times(sign).AddTo(v[0].Int(), c.Zone))
		}), nil
	})
}

// between takes two ends, then optionally whether each is included. As in Esper, they may come in
// either order only if both are.
func between(v []val) val {
	t, low, high := v[0].Int(), v[1].Int(), v[2].Int()
	withLow, withHigh := len(v) == 3 || v[3].Bool(), len(v) == 3 || v[4].Bool()
	if withLow && withHigh && low > high {
		low, high = high, low
	}
	return value.Bool((low < t || low == t && withLow) && (t < high || t == high && withHigh))
}

// ParseDate returns cast(text, long, dateformat: format), where format is a Java date pattern or 'iso'.
func ParseDate(text, format Arg, zone *time.Location) (Eval, error) {
	type parser = func(string, *time.Location) (int64, bool)
	if !mayBe(text.Type, types.KindString) || !mayBe(format.Type, types.KindString) {
		return nil, fmt.Errorf("a date and its dateformat must both be strings, not %s and %s", text.Type, format.Type)
	}
	compile := func(pattern string) (parser, error) {
		if strings.EqualFold(strings.TrimSpace(pattern), "iso") {
			return calendar.ParseISO, nil
		}
		layout, err := calendar.NewLayout(pattern)
		return layout.Parse, err
	}
	eval, err := withPattern(text.Eval, format, compile, func(s val, parse parser) val {
		t, ok := parse(s.Str(), zone)
		return nullUnless(ok, value.Int(t))
	})
	if err == nil && text.Constant && format.Constant && !text.Eval().IsNull() && eval().IsNull() {
		return nil, fmt.Errorf("%q is not a date in the format %q", text.Eval(), format.Eval())
	}
	return eval, err
}
