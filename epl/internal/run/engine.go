// Package run builds a planned program's operators, and drives them with events and time.
package run

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Observer is told what the rules do.
type Observer interface {
	Match(s *ir.Statement, row *result.Row, serial, epoch uint64)
	Notice(s *ir.Statement, kind, text string)
}

// Engine runs one program.
type Engine struct {
	Clock eval.Clock
	Share Share
	// Limit is the most state, in bytes, that one unit may keep.
	Limit int64
	// Panicked is what a listener has panicked with. That is no rule's fault: the work in hand is
	// finished, and then the panic goes on to the caller.
	Panicked any

	program    *ir.Program
	observer   Observer
	builder    *eval.Builder
	units      []*unit
	statements []*statement // by Index
	types      []*eventType // by Index
	stores     map[*ir.Store]*store
	variables  map[*ir.Variable]*variable
	waking     wakeQueue
	epochs     uint64
	cascade
}

// Counts are what a rule has done since its engine was made.
type Counts struct{ Events, Late, Matches, Shed uint64 }

// New builds an engine. Start, or Restore, comes next.
func New(program *ir.Program, observer Observer, share Share, now, limit int64) *Engine {
	e := &Engine{
		Clock: eval.Clock{Now: now, Own: now}, Limit: limit, Share: share, program: program, observer: observer,
		statements: make([]*statement, len(program.Statements)), stores: map[*ir.Store]*store{}, variables: map[*ir.Variable]*variable{},
	}
	e.builder = eval.NewBuilder(&e.Clock, program.Zone)
	e.builder.Arena = &e.arena
	for _, schema := range program.Schemas {
		e.types = append(e.types, &eventType{schema: schema})
	}
	for _, spec := range program.Units {
		e.units = append(e.units, e.newUnit(spec))
	}
	for _, u := range e.units {
		u.buildContext()
		for _, s := range u.statements {
			s.build()
		}
	}
	for _, t := range e.types {
		t.index(e)
	}
	return e
}

// Start starts each rule that has not been restored.
func (e *Engine) Start() {
	e.run(func() {
		for _, u := range e.units {
			u.start()
		}
	})
}

// Next returns a time before which no timer fires, or state.Never.
func (e *Engine) Next() int64 {
	if len(e.waking) == 0 {
		return state.Never
	}
	return e.waking[0].wake
}

// AdvanceTo moves the clock, firing each timer at its own time.
func (e *Engine) AdvanceTo(t int64) error {
	if e.busy {
		return errBusy
	}
	for t = min(t, state.Never-1); e.Next() <= t; {
		e.Clock.Now = max(e.Clock.Now, e.Next())
		e.Clock.Own = e.Clock.Now
		e.begin()
		for e.Next() <= e.Clock.Now {
			e.waking[0].fireTimers()
		}
		e.drain()
	}
	e.Clock.Now = max(e.Clock.Now, t)
	e.Clock.Own = e.Clock.Now
	return e.takeFailure()
}

// Send runs an event whose own time is own. Called from a listener, it runs after the event in hand.
func (e *Engine) Send(schema *ir.Schema, values []value.Value, own int64) error {
	if e.busy {
		e.enqueue(schema, values, min(own, e.Clock.Now), false)
		return nil
	}
	e.begin()
	ev := &e.sent
	ev.schema, ev.values, ev.own, ev.secondary = schema, values, min(own, e.Clock.Now), e.Share.Secondary
	e.dispatch(ev)
	e.drain()
	return e.takeFailure()
}

func (e *Engine) run(work func()) {
	e.begin()
	work()
	e.drain()
}

// Postpone makes every wait that has begun end later.
func (e *Engine) Postpone(span int64) {
	for _, u := range e.waking {
		u.store.Timers.Postpone(span)
	}
}

// Counts returns what a rule has done, and the size of its state.
// Rules that share one state report it under the first of them.
func (e *Engine) Counts(s *ir.Statement) (Counts, int64) {
	running := e.statements[s.Index]
	if running.unit.first() != running {
		return running.counts, 0
	}
	return running.counts, running.unit.store.Bytes()
}

// SetCounts carries a rule's counts over from another engine.
func (e *Engine) SetCounts(s *ir.Statement, counts Counts) { e.statements[s.Index].counts = counts }

// wakeQueue is a heap of the units that have timers, by when they wake and then by their order in the text.
type wakeQueue []*unit

func (q wakeQueue) Len() int { return len(q) }

func (q wakeQueue) Less(i, j int) bool {
	return q[i].wake < q[j].wake || q[i].wake == q[j].wake && q[i].order < q[j].order
}

func (q wakeQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i, j
}

func (q *wakeQueue) Push(u any) {
	u.(*unit).place = len(*q)
	*q = append(*q, u.(*unit))
}

func (q *wakeQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q, last.place = (*q)[:len(*q)-1], -1
	return last
}

// requeue brings a unit's place in the queue up to date.
func (q *wakeQueue) requeue(u *unit) {
	switch u.wake = u.store.Timers.Wake; {
	case u.place >= 0 && u.wake == state.Never:
		heap.Remove(q, u.place)
	case u.place >= 0:
		heap.Fix(q, u.place)
	case u.wake != state.Never:
		heap.Push(q, u)
	}
}

func inTextOrder(statements []*statement) []*statement {
	return slices.SortedFunc(slices.Values(statements), func(a, b *statement) int { return cmp.Compare(a.spec.Index, b.spec.Index) })
}
