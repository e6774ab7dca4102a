package check

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

var (
	unitMillis = map[string]float64{"week": 7 * 86_400_000, "day": 86_400_000, "hour": 3_600_000, "minute": 60_000, "second": 1000, "millisecond": 1, "microsecond": 0.001}
	unitMonths = map[string]float64{"year": 12, "month": 1}
)

// duration checks a time period, or a number of seconds.
func (s *statement) duration(x syntax.Expr, sc *scope) *ir.Duration {
	parts := []syntax.PeriodPart{{Amount: x, Unit: "second"}}
	if period, ok := x.(*syntax.Period); ok {
		parts = period.Parts
	}
	d := &ir.Duration{}
	for _, part := range parts {
		total, scale := &d.Millis, unitMillis[part.Unit]
		if scale == 0 {
			total, scale = &d.Months, unitMonths[part.Unit]
		}
		amount := s.numeric(s.expr(part.Amount, sc), "a length of time")
		if amount.Type.Integral() && scale >= 1 {
			amount = s.arithmetic(x, "*", amount, long(int64(scale)))
		} else {
			amount = s.arithmetic(x, "*", amount, ir.Const(types.Double, value.Float(scale)))
			amount = s.apply(syntax.Name{Span: x.Pos()}, builtin.Functions("Math.round"), []*ir.Expr{amount}, ir.OpCall)
		}
		if *total != nil {
			amount = s.arithmetic(x, "+", *total, amount)
		}
		*total = amount
	}
	if d.Millis == nil {
		d.Millis = long(0)
	}
	s.out.LongestSpan = max(s.out.LongestSpan, d.Millis.Value.Int())
	return d
}

// positiveDuration checks the length of a window or of an output period.
func (s *statement) positiveDuration(x syntax.Expr, sc *scope) *ir.Duration {
	d := s.duration(x, sc)
	if d.Months == nil && d.Millis.Op == ir.OpConst && d.Millis.Type != invalidType && d.Millis.Value.Int() <= 0 {
		s.errorf(x, "this length of time must be at least a millisecond")
	}
	return d
}

// fixedMillis checks a length of time that must be known now.
func (s *statement) fixedMillis(x syntax.Expr, sc *scope) int64 {
	d := s.positiveDuration(x, sc)
	if d.Months != nil || d.Millis.Op != ir.OpConst {
		s.errorf(x, "this length of time must be a constant, in weeks or less")
	}
	return d.Millis.Value.Int()
}

// seconds is a time period used as a value.
func (s *statement) seconds(x *syntax.Period, sc *scope) *ir.Expr {
	d := s.duration(x, sc)
	if d.Months != nil {
		return s.errorf(x, "months and years have no fixed length, so they are not a number of seconds")
	}
	return s.arithmetic(x, "/", d.Millis, long(1000))
}

// calendar checks a crontab: minutes, hours, days of the month, months, days of the week, and then
// perhaps seconds, a time zone and milliseconds.
func (s *statement) calendar(at syntax.Node, args []syntax.Expr, sc *scope) *ir.Calendar {
	const zonePlace = 6
	c, constant := &ir.Calendar{Zone: s.Zone}, true
	if len(args) < 5 || len(args) > 8 {
		s.errorf(at, "a calendar has five fields (minutes, hours, days of the month, months, days of the week), and then perhaps seconds, a time zone and milliseconds")
		return c
	}
	for i, arg := range args {
		if _, any := arg.(*syntax.Star); i == zonePlace && !any {
			c.Zone = s.zone(arg, sc)
		} else if i != zonePlace {
			c.Fields = append(c.Fields, s.calendarField(arg, sc, &constant))
		}
	}
	if constant && !s.failed {
		if _, err := eval.NewBuilder(nil, c.Zone).Cron(c).Current(); err != nil {
			s.errorf(at, "%v", err)
		}
	}
	return c
}

func (s *statement) zone(x syntax.Expr, sc *scope) *time.Location {
	name := s.expr(x, sc).Value.Str()
	if offset, err := time.Parse("GMT-07:00", name); err == nil {
		return offset.Location()
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		s.errorf(x, "this must name a time zone, such as 'Europe/Berlin' or 'GMT+02:00'")
		return s.Zone
	}
	return zone
}

func (s *statement) calendarField(x syntax.Expr, sc *scope, constant *bool) []ir.CalendarField {
	field, args := ir.CalendarField{Form: "value"}, []syntax.Expr{x}
	switch x := x.(type) {
	case *syntax.Star:
		field.Form, args = "any", nil
	case *syntax.CronField:
		field.Form, args = x.Form, x.Args
	}
	if field.Form == "list" {
		var union []ir.CalendarField
		for _, arg := range args {
			union = append(union, s.calendarField(arg, sc, constant)...)
		}
		return union
	}
	for _, arg := range args {
		number := s.typed(arg, sc, types.Long, "a field of a calendar")
		field.Args, *constant = append(field.Args, number), *constant && number.Op == ir.OpConst
	}
	return []ir.CalendarField{field}
}
