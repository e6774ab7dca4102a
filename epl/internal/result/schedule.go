package result

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// counters are what `every n events` and `when` look at, in a partition's record or in a group's.
type counters struct {
	fields [ir.LastOutputTime + 1]state.Int
	rec    state.Rec
	every  eval.Eval
	when   eval.Test
	then   func()
	clock  *eval.Clock
	reads  *eval.Builder
}

func newCounters(p *pacer, slab *state.Slab) *counters {
	c := &counters{every: p.Builder.Value(p.spec.EveryEvents), clock: p.Builder.Clock}
	for i := range c.fields {
		c.fields[i] = slab.Int(p.spec.Counters.Columns[i].Name)
	}
	c.reads = p.Builder.With(p.spec.Counters, c)
	c.when, c.then = c.reads.Test(p.spec.When), p.Assign(p.spec.Then, c.reads)
	return c
}

func (c *counters) Column(i int) eval.Eval {
	return func() value.Value {
		if n := c.fields[i].Get(c.rec); n != 0 || i != ir.LastOutputTime {
			return value.Int(n)
		}
		return value.Null
	}
}

func (c *counters) Present() eval.Test { return func() bool { return true } }

// count adds a change, and reports whether output is now due.
func (c *counters) count(rec state.Rec, added, removed int) bool {
	c.rec = rec
	for i, n := range [...]int{added, removed, added, removed} {
		*c.fields[i].At(rec) += int64(n)
	}
	if c.every != nil {
		return max(c.fields[ir.CountInsert].Get(rec), c.fields[ir.CountRemove].Get(rec)) >= c.every().Int()
	}
	return c.when != nil && c.when()
}

func (c *counters) restart(rec state.Rec) {
	c.rec = rec
	c.then()
	c.fields[ir.CountInsert].Set(rec, 0)
	c.fields[ir.CountRemove].Set(rec, 0)
	c.fields[ir.LastOutputTime].Set(rec, c.clock.Now)
}

// schedule says when an output period ends.
type schedule struct {
	*pacer
	timer     *state.TimerKind
	next      func(now int64) (int64, bool)
	reference state.Int
	counters  *counters
	finalIf   eval.Test
	atEnd     func()
}

func newSchedule(p *pacer) *schedule {
	s := &schedule{pacer: p}
	s.timer = p.Scope.NewTimer("output", func(id state.ID) {
		p.Later(func() {
			p.Scope.Enter(id)
			if s.next == nil {
				s.count(0, 0)
			} else if s.timer.IsSet(p.Scope.Rec) { // else the partition has ended meanwhile
				s.end()
			}
		})
		p.Scope.Enter(id)
		s.setTimer()
	})
	if spec := p.spec; spec.Every != nil {
		period := p.Builder.Period(spec.Every)
		s.reference = p.Scope.Int("output reference")
		s.next = func(now int64) (int64, bool) {
			length, ok := period()
			return p.Builder.NextBoundary(length, s.reference.Get(p.Scope.Rec), now), ok
		}
	} else if spec.At != nil {
		s.next = p.Builder.Cron(spec.At).Next
	}
	if spec := p.spec; spec.EveryEvents != nil || spec.When != nil || spec.TerminatedIf != nil || spec.AtEnd != nil {
		s.counters = newCounters(p, p.Scope.Slab)
		s.finalIf, s.atEnd = s.counters.reads.Test(spec.TerminatedIf), p.Assign(spec.AtEnd, s.counters.reads)
	}
	return s
}

func (s *schedule) setTimer() {
	if s.next == nil {
		return
	}
	now := s.Builder.Clock.Now
	if due, ok := s.next(now); ok {
		s.timer.Set(s.Scope.ID, s.Scope.Rec, now, due)
	}
}

// start begins the periods, unless they have begun.
func (s *schedule) start() {
	if s.next == nil || s.timer.IsSet(s.Scope.Rec) {
		return
	}
	if s.spec.Every != nil {
		s.reference.Set(s.Scope.Rec, s.Builder.Clock.Now)
	}
	s.setTimer()
}

func (s *schedule) count(added, removed int) {
	if s.start(); s.counters != nil && s.counters.count(s.Scope.Rec, added, removed) {
		s.end()
	}
}

func (s *schedule) end() {
	if s.counters != nil {
		s.counters.restart(s.Scope.Rec)
	}
	s.release()
}

func (s *schedule) terminate() {
	if !s.spec.Terminated {
		return
	}
	if s.counters != nil {
		if s.counters.rec = s.Scope.Rec; !eval.Holds(s.finalIf) {
			return
		}
		s.atEnd()
	}
	s.release()
}

// Recheck tests `output when` again when the clock next moves, as a variable that it reads has changed.
func (r *Result) Recheck() {
	if p := r.pacer; p != nil && p.schedule != nil && p.spec.When != nil && !p.schedule.timer.IsSet(r.Scope.Rec) {
		now := r.Builder.Clock.Now
		p.schedule.timer.Set(r.Scope.ID, r.Scope.Rec, now, now)
	}
}
