package result

import (
	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// pacer is the output clause: it decides which rows are held back, and its schedule says until when.
type pacer struct {
	*Result
	spec     *ir.Output
	keyed    bool
	schedule *schedule
	gate     *gate // output first with group by, which needs neither a schedule nor held rows
	held     *held
	shown    state.Byte // output first: this period has had its row

	after       eval.After
	afterEvents eval.Eval
	mutedUntil  state.Int
	skipped     state.Int
}

func newPacer(r *Result, spec *ir.Output) *pacer {
	p := &pacer{Result: r, spec: spec, keyed: len(r.query.GroupBy) > 0, after: r.Builder.After(spec.After), afterEvents: r.Builder.Value(spec.AfterEvents)}
	if p.after != nil || p.afterEvents != nil {
		p.mutedUntil, p.skipped = r.Scope.Int("muted until"), r.Scope.Int("skipped")
	}
	switch {
	case !spec.Periodic():
		return p
	case spec.Mode == "first" && p.keyed:
		p.gate, r.tracksEvents = newGate(p), true
		return p
	case spec.Mode == "first":
		p.shown = r.Scope.Byte("shown")
	case spec.Mode != "snapshot":
		p.held = newHeld(p)
	}
	if p.keyed && spec.Mode == "all" {
		r.groups.pins = append(r.groups.pins, func(state.Rec) bool { return true })
		if r.byGroup == nil {
			r.byGroup = newProjection(r.query, r.groupBuilder(r.Builder))
		}
	}
	p.schedule = newSchedule(p)
	return p
}

func (p *pacer) open() {
	if p.after != nil {
		until, _ := p.after(p.Builder.Clock.Now)
		p.mutedUntil.Set(p.Scope.Rec, until)
	}
	if p.schedule != nil && p.schedule.counters != nil {
		p.schedule.counters.fields[ir.LastOutputTime].Set(p.Scope.Rec, p.Builder.Clock.Now)
	}
}

// muted reports whether `output after` still holds everything back.
func (p *pacer) muted() bool {
	return p.after != nil && p.Builder.Clock.Now < p.mutedUntil.Get(p.Scope.Rec) ||
		p.afterEvents != nil && p.skipped.Get(p.Scope.Rec) < p.afterEvents().Int()
}

func (p *pacer) wantsRows() bool {
	switch {
	case p.previous != nil || p.schedule == nil:
		return true
	case p.spec.Mode == "first":
		return p.shown.Get(p.Scope.Rec) == 0
	}
	return p.spec.Mode != "snapshot" && (p.spec.Mode != "all" || !p.keyed || !p.query.PerGroup)
}

// hold takes a row of the change in hand.
func (p *pacer) hold(it group, values []value.Value, removed bool) {
	switch {
	case p.muted() || p.spec.Mode == "snapshot" && p.schedule != nil:
	case p.gate != nil:
		p.gate.oldRows[it.id] = value.List(values).Clone().Items()
	case p.held != nil:
		p.held.add(it, values, removed)
	case p.schedule == nil || p.shown.Get(p.Scope.Rec) == 0:
		p.out.add(values, removed)
	}
}

// repeatLast is for `output all` with a row for each event: as in Esper, a group that loses rows repeats its last.
func (p *pacer) repeatLast() {
	if p.spec.Mode != "all" || !p.keyed {
		return
	}
	for _, h := range p.left {
		if marks := p.marks.At(h.group.rec); *marks&wasGiven == 0 {
			*marks, p.current = *marks|wasGiven, h.group
			p.offer(p.byGroup, h.group, false)
		}
	}
}

// changed follows the rows of a change.
func (p *pacer) changed(added, removed int) {
	if p.muted() {
		if p.afterEvents != nil {
			*p.skipped.At(p.Scope.Rec) += int64(added)
		}
		return
	}
	if p.schedule == nil {
		p.out.flush()
		return
	}
	if p.spec.Mode == "first" {
		if !p.out.empty() {
			p.shown.Set(p.Scope.Rec, 1)
			p.out.flush()
		} else if p.shown.Get(p.Scope.Rec) == 0 && p.query.Having != nil {
			return
		}
	}
	p.schedule.count(added, removed)
}

// release gives what is due at the end of a period.
func (p *pacer) release() {
	switch {
	case p.muted():
	case p.spec.Mode == "first":
		p.shown.Set(p.Scope.Rec, 0)
	case p.spec.Mode == "snapshot":
		p.snapshot()
	default:
		p.held.release()
	}
	p.out.flush()
}

// addGroup gives a group's row as it is now.
func (p *pacer) addGroup(it group, removed bool) {
	if p.current, p.givingOld = it, removed; eval.Holds(p.byGroup.having) && (!p.dropsEmpty || p.groups.rows.Get(it.rec) > 0) {
		p.out.add(p.byGroup.columns.Values(), removed)
	}
}

func (p *pacer) snapshot() {
	g := p.groups
	switch p.givingOld = false; {
	case p.query.PerGroup && !p.keyed:
		p.addGroup(g.open(nil), false)
	case p.query.PerGroup:
		for _, it := range g.all() {
			if g.rows.Get(it.rec) > 0 || p.Leaving == aggregate.Never {
				p.addGroup(it, false)
			}
		}
	default:
		width := len(p.Cursors)
		for tuples := p.Current(); len(tuples) > 0; tuples = tuples[width:] {
			if p.visit(tuples[:width], false); !eval.Holds(p.where) {
				continue
			}
			if g != nil {
				p.current.rec = g.peek(g.keyAt(0))
			}
			if eval.Holds(p.byEvent.having) {
				p.out.add(p.byEvent.columns.Values(), false)
			}
		}
		for _, c := range p.Cursors {
			c.ID = 0
		}
	}
}

func (p *pacer) terminate() {
	if p.schedule != nil {
		p.schedule.terminate()
	}
}

func (p *pacer) close() {
	if p.schedule != nil {
		p.schedule.timer.Cancel(p.Scope.Rec)
	}
	for p.shed() { // until none is left
	}
}

func (p *pacer) bytes() int64 {
	if p.held == nil {
		return 0
	}
	return p.held.Bytes()
}

func (p *pacer) shed() bool { return p.held != nil && p.held.dropOldest() }
