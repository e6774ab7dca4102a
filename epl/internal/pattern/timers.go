package pattern

import (
	"github.com/otelcol-reflex/reflex/epl/internal/calendar"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// timer is timer:interval, timer:at or timer:schedule.
type timer struct {
	uplink
	machine *Machine
	frames  *frames
	begun   columns
	kind    *state.TimerKind
	next    func(now int64) (due int64, ok bool)
	fired   func(frame)
	endless bool // with no next time it waits for ever, rather than failing
}

func (m *Machine) newTimer(n *ir.Node, at site) node {
	fs := at.frames
	t := &timer{uplink: at.uplink, machine: m, frames: fs, begun: columnsOf(fs.Rows, at.visible)}
	declare := fs.NewTimer
	switch n.Kind {
	case ir.NodeAt:
		t.next = fs.builder.Cron(n.Calendar).Next
	case ir.NodeSchedule:
		t.schedule(n.Schedule)
	default:
		if t.next, t.endless = fs.builder.After(n.Span), true; !n.Elapses {
			declare = fs.NewWait
		}
	}
	t.kind = declare("pattern", fs.onTimer(t.fire))
	m.timed = append(m.timed, timed{n, at, t.kind})
	return t
}

func (t *timer) start(f frame) {
	t.frames.cursor.Rec = f.rec
	now := t.machine.clock.Now
	switch due, ok := t.next(now); {
	case !ok && !t.endless:
		t.failed(f)
	case !ok:
	case due <= now:
		t.fire(f)
	default:
		t.kind.Set(f.id, f.rec, now, due)
	}
}

func (t *timer) stop(f frame) { t.kind.Cancel(f.rec) }

func (t *timer) fire(f frame) {
	if t.fired != nil {
		t.fired(f)
	}
	t.machine.fireBegun(t.uplink, t.begun, f, true)
}

// schedule remembers in the frame when it first started and how often it has fired, as an every restarts it.
func (t *timer) schedule(spec *ir.Schedule) {
	fs := t.frames
	anchored, started, count := fs.Byte("schedule started"), fs.Int("schedule start"), fs.Int("schedule fired")
	current := compileSchedule(spec, fs.builder)
	t.fired = func(f frame) { *count.At(f.rec)++ }
	t.next = func(now int64) (int64, bool) {
		rec := fs.cursor.Rec
		if anchored.Get(rec) == 0 {
			anchored.Set(rec, 1)
			started.Set(rec, now)
		}
		if schedule := current(); schedule != nil {
			return schedule.Next(started.Get(rec), now, count.Get(rec))
		}
		return 0, false
	}
}

// compileSchedule returns what gives the schedule, or nil if its arguments are null or wrong.
func compileSchedule(spec *ir.Schedule, b *eval.Builder) func() *calendar.Schedule {
	if iso := b.Value(spec.ISO); iso != nil {
		return func() *calendar.Schedule {
			schedule, _ := calendar.ParseSchedule(iso().Str(), b.Zone)
			return schedule
		}
	}
	repetitions, date := b.Value(spec.Repetitions), b.Value(spec.Date)
	var period eval.Period
	if spec.Period != nil {
		period = b.Period(spec.Period)
	}
	return func() *calendar.Schedule {
		n := value.Int(calendar.Unrepeated)
		var at *int64
		var every *calendar.Period
		if repetitions != nil {
			n = repetitions()
		}
		if date != nil && date().IsNull() {
			return nil
		} else if date != nil {
			at = new(date().Int())
		}
		if period != nil {
			p, _ := period()
			every = &p
		}
		return calendar.NewSchedule(n.Int(), at, every, b.Zone)
	}
}

// guard ends its child when a time is up, when it has matched often enough, or when a condition fails.
type guard struct {
	uplink
	machine *Machine
	frames  *frames
	child   node
	active  state.Byte

	after    eval.After
	timer    *state.TimerKind
	deadline state.Int // by the events' own times, which are behind the clock if they are late
	limit    eval.Eval
	left     state.Int
	while    eval.Test
}

func (m *Machine) newGuard(n *ir.Node, at site) node {
	fs := at.frames
	g := &guard{uplink: at.uplink, machine: m, frames: fs, active: fs.Byte("guard"), while: m.builder.Test(n.While)}
	if g.after = fs.builder.After(n.Span); g.after != nil {
		g.timer, g.deadline = fs.NewTimer("guard", fs.onTimer(g.expire)), fs.Int("deadline")
		m.timed = append(m.timed, timed{n, at, g.timer})
	}
	if g.limit = fs.builder.Value(n.Max); g.limit != nil {
		g.left = fs.Int("matches left")
	}
	g.child = m.build(n.Children[0], at.under(g, 0))
	return g
}

func (g *guard) start(f frame) {
	clock := g.machine.clock
	g.active.Set(f.rec, 1)
	if g.frames.cursor.Rec = f.rec; g.limit != nil {
		g.left.Set(f.rec, g.limit().Int())
	}
	if g.after != nil {
		g.deadline.Set(f.rec, state.Never)
	}
	// The child goes first, so that its timers beat ours in a tie.
	if g.child.start(f); g.after == nil || g.active.Get(f.rec) == 0 {
		return
	}
	g.frames.cursor.Rec = f.rec
	if due, ok := g.after(clock.Now); ok && due <= clock.Now {
		g.expire(f)
	} else if ok {
		g.timer.Set(f.id, f.rec, clock.Now, due)
		g.deadline.Set(f.rec, due-clock.Now+clock.Own)
	}
}

func (g *guard) end(f frame) {
	if g.active.Set(f.rec, 0); g.timer != nil {
		g.timer.Cancel(f.rec)
	}
}

func (g *guard) stop(f frame) {
	if g.active.Get(f.rec) != 0 {
		g.end(f)
		g.child.stop(f)
	}
}

func (g *guard) expire(f frame) {
	g.stop(f)
	g.uplink.failed(f)
}

func (g *guard) failed(f frame, _ int) { g.expire(f) }

func (g *guard) matched(f frame, _ int, m []value.Value, done bool) {
	g.machine.match.Live = m
	overdue := g.after != nil && g.machine.inEvent && g.machine.clock.Own >= g.deadline.Get(f.rec)
	if overdue || !eval.Holds(g.while) || g.limit != nil && g.left.Get(f.rec) <= 0 {
		g.expire(f)
		return
	}
	if g.limit != nil {
		*g.left.At(f.rec)-- // as in Esper, it is the match after the last that ends the guard
	}
	if done {
		g.end(f)
	}
	g.uplink.matched(f, m, done)
}
