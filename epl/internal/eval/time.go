package eval

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/calendar"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// maxSpan, about 300,000 years, keeps sums of times far from overflow.
const maxSpan = 1 << 53

// Period returns a length of time, and false if it is null.
type Period func() (calendar.Period, bool)

// Period compiles a duration.
func (b *Builder) Period(d *ir.Duration) Period {
	months, millis := b.Value(d.Months), b.Value(d.Millis)
	return func() (calendar.Period, bool) {
		v := millis()
		period, ok := calendar.Period{Millis: min(max(v.Int(), -maxSpan), maxSpan)}, !v.IsNull()
		if months != nil {
			v = months()
			period.Months, ok = min(max(v.Int(), -1<<20), 1<<20), ok && !v.IsNull()
		}
		return period, ok
	}
}

// After returns the time that is a duration after another, and false if the duration is null.
type After func(t int64) (int64, bool)

// After compiles a duration that is added to times. It returns nil for nil.
func (b *Builder) After(d *ir.Duration) After {
	if d == nil {
		return nil
	}
	period, zone := b.Period(d), b.Zone
	if d.Months == nil && d.Millis.Op == ir.OpConst {
		fixed, ok := period()
		return func(t int64) (int64, bool) { return t + fixed.Millis, ok }
	}
	return func(t int64) (int64, bool) {
		p, ok := period()
		return p.AddTo(t, zone), ok
	}
}

// Cron is a calendar. Current returns it as its expressions now have it.
type Cron struct {
	Current      func() (*calendar.Cron, error)
	wholeSeconds bool
}

// Cron compiles a calendar.
func (b *Builder) Cron(c *ir.Calendar) Cron {
	var numbers []Eval
	for _, field := range slices.Concat(c.Fields...) {
		numbers = append(numbers, b.All(field.Args)...)
	}
	var last []int
	var cron *calendar.Cron
	var err error
	const withMilliseconds = 7 // fields
	return Cron{wholeSeconds: len(c.Fields) < withMilliseconds, Current: func() (*calendar.Cron, error) {
		now := make([]int, len(numbers))
		for i, number := range numbers {
			if v := number(); v.IsNull() {
				now[i] = -1 // which no field allows
			} else {
				now[i] = int(v.Int())
			}
		}
		if last == nil || !slices.Equal(now, last) {
			last = now
			cron, err = newCron(c, now)
		}
		return cron, err
	}}
}

func newCron(c *ir.Calendar, numbers []int) (*calendar.Cron, error) {
	fields := make([][]calendar.Field, len(c.Fields))
	for i, union := range c.Fields {
		for _, field := range union {
			fields[i] = append(fields[i], calendar.Field{Form: field.Form, Args: numbers[:len(field.Args)]})
			numbers = numbers[len(field.Args):]
		}
	}
	return calendar.NewCron(fields, c.Zone)
}

// Next returns the calendar's first time after t, and false if there is none.
func (c Cron) Next(t int64) (int64, bool) {
	cron, err := c.Current()
	if err != nil {
		return 0, false
	}
	next, ok := cron.Next(t)
	if c.wholeSeconds { // as in Esper, a calendar without milliseconds keeps those of t
		next += (t%1000 + 1000) % 1000
	}
	return next, ok
}

// NextBoundary returns the first time after now that is a whole number of periods from a reference.
func (b *Builder) NextBoundary(period calendar.Period, reference, now int64) int64 {
	const longestMonth = 31 * 24 * 3600 * 1000
	length := max(1, period.Months*longestMonth+period.Millis)
	n := (now - reference) / length
	if period.Months == 0 {
		if reference+n*length > now {
			n--
		}
		return reference + (n+1)*length
	}
	for period.Times(n).AddTo(reference, b.Zone) > now {
		n--
	}
	for period.Times(n).AddTo(reference, b.Zone) <= now {
		n++
	}
	return period.Times(n).AddTo(reference, b.Zone)
}
