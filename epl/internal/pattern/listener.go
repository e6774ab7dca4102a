package pattern

import (
	"cmp"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/lookup"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Listener is a node that waits for an event.
type Listener struct {
	uplink
	Filter *ir.Filter

	machine *Machine
	frames  *frames
	status  state.Byte
	begun   columns
	tag     []ir.TagColumn
	consume int
	step    int
	stays   bool // it stands right under an every, so it goes on waiting after a match

	event  eval.Cursor
	finder *lookup.Finder // of the waiting frames; the root frame needs none
	rest   eval.Test
	found  []state.ID
}

// An event first marks all that it matches as due, so that what its matches start cannot match it too.
const (
	stopped = iota
	waiting
	due
)

type pending struct {
	listener *Listener
	frame    frame
}

func (m *Machine) newListener(n *ir.Node, at site) *Listener {
	fs := at.frames
	l := &Listener{uplink: at.uplink, Filter: n.Filter, machine: m, frames: fs, status: fs.Byte("waiting"), begun: columnsOf(fs.Rows, at.visible), consume: n.Consume, step: at.step}
	if n.Tag != nil {
		l.tag = n.Tag.Columns
	}
	b, correlation := fs.builder.With(n.Filter.Source, &l.event), n.Filter.Correlation
	if fs.spawner == nil {
		_, dynamic := n.Filter.Split()
		l.rest = b.Test(ir.And(dynamic))
	} else {
		index := lookup.New("wait", lookup.Site{Rows: fs.Rows, Scope: m.scope, Owner: fs.owner, Source: m.spec.Source, Builder: fs.builder}, correlation)
		l.finder = index.Finder(correlation, b, fs.cursor.Seek)
	}
	m.Listeners = append(m.Listeners, l)
	return l
}

// Waiting returns the partial matches that wait here by their keys, or nil if they have no key.
func (l *Listener) Waiting() *state.Multi {
	if l.finder == nil {
		return nil
	}
	return l.finder.Keyed()
}

func (l *Listener) start(f frame) {
	if l.status.Set(f.rec, waiting); l.finder != nil {
		l.frames.cursor.Rec = f.rec
		l.finder.Add(f.id, f.rec)
	}
}

func (l *Listener) stop(f frame) {
	if l.status.Get(f.rec) == stopped {
		return
	}
	if l.status.Set(f.rec, stopped); l.finder != nil {
		l.finder.Remove(f.id, f.rec)
	}
}

// Take notes the partial matches that an event, which has passed the filter's static conditions, moves on.
func (l *Listener) Take(event []value.Value) {
	l.event.Live = event
	if l.finder != nil {
		l.found = l.finder.Find(l.found[:0], lookup.All)
		for _, id := range l.found {
			l.mark(l.frames.frame(id))
		}
	} else if f := l.machine.rootFrame(); l.status.Get(f.rec) == waiting {
		if l.frames.cursor.Rec = f.rec; eval.Holds(l.rest) {
			l.mark(f)
		}
	}
}

func (l *Listener) mark(f frame) {
	l.status.Set(f.rec, due)
	l.machine.pending = append(l.machine.pending, pending{l, f})
}

// Fire moves on the partial matches that the listeners have noted.
func (m *Machine) Fire() {
	level := 0
	for _, p := range m.pending {
		level = max(level, p.listener.consume)
	}
	m.inEvent = true
	for _, p := range m.pending {
		if l := p.listener; l.status.Get(p.frame.rec) == due {
			if l.status.Set(p.frame.rec, waiting); l.consume == level {
				l.fire(p.frame)
			}
		}
	}
	if m.pending = m.pending[:0]; m.overlaps != nil {
		m.overlaps.eventDone()
	}
}

func (l *Listener) fire(f frame) {
	m := l.machine.newRow()
	l.begun.load(f.rec, m)
	for _, c := range l.tag {
		switch {
		case c.From >= 0:
			m[c.At] = l.event.Live[c.From]
		case c.From == ir.TagTime:
			m[c.At] = value.Int(l.machine.clock.Own)
		default:
			m[c.At] = l.machine.overlaps.serial()
		}
	}
	if !l.stays {
		l.stop(f)
	}
	l.matched(f, m, !l.stays)
	l.machine.dropRow()
}

// orderListeners settles who goes first when one event matches in several places, as in `b=B and not B(…)`.
// In Esper that is those with conditions before those without, and then those that began to wait first.
func orderListeners(listeners []*Listener) {
	slices.SortStableFunc(listeners, func(a, b *Listener) int {
		return cmp.Or(min(1, len(b.Filter.Conditions))-min(1, len(a.Filter.Conditions)), a.step-b.step)
	})
}
