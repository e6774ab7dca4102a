package ir

import (
	"strconv"
	"strings"
)

// Fixed reports whether a length of time is a constant number of milliseconds.
func (d *Duration) Fixed() bool { return d.Months == nil && d.Millis.Op == OpConst }

// Text returns a length of time as a rule could write it, if it is fixed, and otherwise what it is made from.
func (d *Duration) Text() string {
	switch {
	case d.Fixed():
		return PeriodText(d.Millis.Value.Int())
	case d.Months != nil:
		return d.Months.Text()
	}
	return d.Millis.Text()
}

// PeriodText writes milliseconds in the largest unit that divides them.
func PeriodText(millis int64) string {
	for _, unit := range []struct {
		one, several string
		size         int64
	}{{"day", "days", 86_400_000}, {"hour", "hours", 3_600_000}, {"min", "min", 60_000}, {"sec", "sec", 1000}} {
		if millis == unit.size {
			return "1 " + unit.one
		} else if millis%unit.size == 0 && millis != 0 {
			return strconv.FormatInt(millis/unit.size, 10) + " " + unit.several
		}
	}
	return strconv.FormatInt(millis, 10) + " msec"
}

// Texts returns the texts of expressions, with commas between.
func Texts(exprs []*Expr) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = e.Text()
	}
	return strings.Join(texts, ", ")
}
