package recording

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
)

// timeFields are the fields that are taken for a record's time, best first.
var timeFields = []string{binding.TimeField, "@timestamp", "timestamp", "time", "ts", "datetime", "date"}

// lastMillis is the end of the year 9999.
const lastMillis = 253402300799999

// leastUnixSeconds is in 1973.
const leastUnixSeconds = 1e8

// timeIn reads the time in the named field.
func (f *file) timeIn(field string, v epl.Value) (int64, error) {
	if f.options.Stamps.Layout != nil && v.Kind() == epl.KindFloat {
		return f.stamps.Parse(strconv.FormatFloat(v.Float(), 'f', -1, 64))
	} else if f.options.Stamps.Layout != nil {
		return f.stamps.Parse(v.String())
	}
	if v.Kind() == epl.KindString {
		text := strings.TrimSpace(v.Str())
		if v = numberIn(text); v.IsNull() {
			return f.stamps.Parse(text)
		}
	}
	if v.Kind() != epl.KindInt && v.Kind() != epl.KindFloat {
		return 0, fmt.Errorf("%s is %.40s, not a time", field, strconv.Quote(v.String()))
	}
	if f.options.Unit != 0 {
		return unixMillis(binding.TimeField, epl.Float(math.Round(v.Number()*float64(f.options.Unit)/float64(time.Millisecond))))
	} else if f.options.Lists && field != binding.TimeField && v.Number() < leastUnixSeconds {
		return 0, fmt.Errorf("%s is %s, too small for a unix time; for times from any start, give --unit", field, v)
	}
	return unixMillis(field, v)
}

// numberIn returns the number that text spells, or null.
func numberIn(text string) epl.Value {
	// A failed conversion allocates, so the shape is looked at first.
	const safeDigits = 18 // any more may overflow
	whole, plain, sum := true, len(text) > 0 && len(text) <= safeDigits, int64(0)
	for i := range len(text) {
		switch c := text[i]; {
		case '0' <= c && c <= '9':
			sum = sum*10 + int64(c-'0')
		case c == ':':
			return epl.Value{}
		default:
			whole, plain = whole && c != '.', false
		}
	}
	if plain {
		return epl.Int(sum)
	} else if whole {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return epl.Int(n)
		}
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return epl.Float(n)
	}
	return epl.Value{}
}

// unixMillis reads "@time" as milliseconds. In any other field the size tells the unit, since the
// years from 1973 to 5138 take a different number of digits in each.
func unixMillis(field string, v epl.Value) (int64, error) {
	n := v.Number()
	perMilli := int64(1)
	switch {
	case field == binding.TimeField:
	case n < leastUnixSeconds:
		return 0, fmt.Errorf("%s is %s, too small for a unix time; if it is a spreadsheet's day number, save the column as dates; "+
			"for milliseconds from any start, name the field %s", field, v, binding.TimeField)
	case n < 1e11:
		return int64(math.Round(n*1e6)) / 1e3, nil
	case n >= 1e17:
		perMilli = 1e6
	case n >= 1e14:
		perMilli = 1e3
	}
	if n /= float64(perMilli); math.IsNaN(n) || n < 0 || n > lastMillis {
		return 0, fmt.Errorf("%s is %s, which as unix milliseconds is not between the years 1970 and 9999", field, v)
	}
	if v.Kind() == epl.KindInt {
		return v.Int() / perMilli, nil
	}
	return int64(n), nil
}

// timeOf reads a record's time from the given fields.
func (f *file) timeOf(fields binding.Fields, names []string) (int64, error) {
	parts := make([]string, 0, 4)
	for _, name := range names {
		v := binding.Find(fields, name)
		if v.IsNull() {
			return 0, fmt.Errorf("the record has no time in %q", name)
		} else if len(names) == 1 {
			return f.timeIn(name, v)
		}
		parts = append(parts, v.String())
	}
	return f.stamps.Parse(strings.Join(parts, " "))
}
