package run

import (
	"errors"
	"fmt"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// cascade is the work that one event, or one instant's timers, sets off.
// Rows for named windows and their changes go before other inserted events, as in Esper.
type cascade struct {
	busy                 bool
	secondary            bool // as the event in hand is
	changes, front, back queue
	arena                value.Arena
	sent                 event
	depth, deepEvents    int
	unsettled            []*reader
	failure              error
}

// An insert cycle that has a condition is stopped at maxDepth. One that also branches is stopped when
// it has made maxDeepEvents events further down than any chain of rules goes.
const (
	maxDepth      = 10_000
	usualDepth    = 16
	maxDeepEvents = 1_000_000
)

var errBusy = errors.New("a listener cannot move the clock")

type queue struct {
	events []event
	next   int
}

// push adds an event, for the caller to fill in.
func (q *queue) push() *event {
	q.events = append(q.events, event{})
	return &q.events[len(q.events)-1]
}

func (q *queue) pop() *event {
	if q.next == len(q.events) {
		return nil
	}
	q.next++
	return &q.events[q.next-1]
}

func (q *queue) reset() {
	const usual = 1 << 12
	if q.events, q.next = q.events[:0], 0; cap(q.events) > usual {
		q.events = nil
	}
}

func (c *cascade) pop() *event {
	if ev := c.changes.pop(); ev != nil {
		return ev
	} else if ev := c.front.pop(); ev != nil {
		return ev
	}
	return c.back.pop()
}

func (e *Engine) begin() { e.busy, e.depth = true, 0 }

func (e *Engine) drain() {
	if len(e.changes.events)+len(e.front.events)+len(e.back.events) > 0 {
		for ev := e.pop(); ev != nil; ev = e.pop() {
			e.depth = ev.depth
			e.dispatch(ev)
		}
		e.changes.reset()
		e.front.reset()
		e.back.reset()
		e.deepEvents = 0
	}
	e.arena.Reset()
	if e.busy, e.Clock.Own = false, e.Clock.Now; e.Panicked != nil {
		e.panicAgain()
	}
}

func (e *Engine) panicAgain() {
	cause := e.Panicked
	e.Panicked = nil
	panic(cause)
}

func (e *Engine) takeFailure() error {
	err := e.failure
	if err != nil {
		e.failure = nil
	}
	return err
}

// cycles reports, as a failure, that one more event of a type would go on a cycle that seems to have no end.
func (s *statement) cycles(schema *ir.Schema) bool {
	e := s.unit.engine
	if e.depth < usualDepth {
		return false
	} else if e.deepEvents++; e.depth < maxDepth && e.deepEvents <= maxDeepEvents {
		return false
	} else if e.failure == nil {
		s.fail(fmt.Sprintf("it is part of a cycle of inserts into %s that does not end, so the event was dropped", schema.Name))
	}
	return true
}

// insert queues an event that a statement has made.
func (s *statement) insert(schema *ir.Schema, values []value.Value) {
	e := s.unit.engine
	if s.cycles(schema) {
		return
	}
	if target := schema.Store; target != nil && (target.Table || target.Statement.Context != nil) {
		e.stores[target].insert(s, values)
		return
	}
	e.enqueue(schema, values, e.Clock.Own, *s.echo)
}

func (e *Engine) enqueue(schema *ir.Schema, values []value.Value, own int64, secondary bool) {
	q := &e.back
	if schema.Store != nil {
		q = &e.front
	}
	ev := q.push()
	ev.schema, ev.values, ev.own, ev.depth, ev.inserting = schema, e.arena.KeepAll(values), own, e.depth+1, schema.Store != nil
	ev.secondary = secondary
}
