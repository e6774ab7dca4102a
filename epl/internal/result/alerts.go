package result

import (
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// The states that an alert's row reports.
const (
	Firing   = "firing"
	Resolved = "resolved"
)

// Why an alert is resolved although its condition may hold.
const (
	ReasonShed    = "shed"
	ReasonEdited  = "edited"
	ReasonRemoved = "removed"
	ReasonEnded   = "ended" // its context's partition
)

// alerts is @Alert. A group's timer runs while its condition disagrees with whether it is firing.
type alerts struct {
	*Result
	spec   *ir.Alert
	firing state.Byte
	due    state.Byte // the timer has run out in this instant
	timer  *state.TimerKind
	row    Row
}

func newAlerts(r *Result, spec *ir.Alert) *alerts {
	g := r.groups
	a := &alerts{Result: r, spec: spec, firing: g.Byte("firing"), due: g.Byte("due"), row: Row{Group: make([]value.Value, len(g.keys))}}
	a.timer = g.NewWait("alert", func(id state.ID) {
		it := g.group(id)
		a.due.Set(it.rec, 1)
		r.Later(func() { a.conclude(it) }) // a row that expires at this instant no longer counts
	})
	g.pins = append(g.pins, func(rec state.Rec) bool { return a.firing.Get(rec) != 0 || a.waiting(rec) })
	g.forgets = append(g.forgets, a.cancel)
	return a
}

func (a *alerts) waiting(rec state.Rec) bool { return a.timer.IsSet(rec) || a.due.Get(rec) != 0 }

func (a *alerts) cancel(it group) {
	a.timer.Cancel(it.rec)
	a.due.Set(it.rec, 0)
}

func (a *alerts) conclude(it group) {
	if a.due.Get(it.rec) == 0 {
		return
	}
	a.cancel(it)
	if a.Scope.EnterOwner(a.groups.owner, it.rec); a.disagrees(it) {
		a.flip(it, "")
	}
	a.groups.tidy(it)
}

// disagrees tests the condition, which without having is that the group has rows.
func (a *alerts) disagrees(it group) bool {
	holds := a.groups.rows.Get(it.rec) > 0
	if a.current = it; a.byGroup.having != nil && (holds || !a.dropsEmpty) {
		holds = a.byGroup.having()
	}
	return holds != (a.firing.Get(it.rec) != 0)
}

func (a *alerts) judge(it group) {
	wait := a.spec.For
	if a.firing.Get(it.rec) != 0 {
		wait = a.spec.KeepFiringFor
	}
	switch now := a.Builder.Clock.Now; {
	case !a.disagrees(it):
		a.cancel(it)
	case wait == 0:
		a.flip(it, "")
	case !a.waiting(it.rec):
		a.timer.Set(it.id, it.rec, now, now+wait)
	}
}

func (a *alerts) flip(it group, reason string) {
	a.cancel(it)
	*a.firing.At(it.rec) ^= 1
	if a.row.State = Resolved; a.firing.Get(it.rec) != 0 {
		a.row.State = Firing
	}
	for i, key := range a.groups.keys {
		a.row.Group[i] = key.Get(it.rec)
	}
	a.current = it
	a.row.Values, a.row.Reason = a.byGroup.columns.Values()[:len(a.query.Columns)], reason
	a.Sink(&a.row)
}

func (a *alerts) abort(it group, reason string) {
	if a.firing.Get(it.rec) != 0 {
		a.flip(it, reason)
	}
}
