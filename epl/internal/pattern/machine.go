// Package pattern runs `pattern [...]`.
//
// A partial match is one record, a frame. Each node of the pattern owns a few fields of it, and the frame
// holds the columns of the tags matched so far. A node that matches at most once lives in its parent's frame.
// Only where several can be under way at a time, as after an every, does each get a frame of its own.
//
// A node is started and stopped from above. It tells its parent when it has matched, saying whether it is done,
// or when it has failed. A match travels as a row of the tags' columns.
package pattern

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

type node interface {
	start(f frame)
	// stop may be called on a node that is not running.
	stop(f frame)
}

type parent interface {
	matched(f frame, child int, m []value.Value, done bool)
	failed(f frame, child int)
}

// uplink is a node's way to its parent.
type uplink struct {
	parent parent
	place  int
}

func (u uplink) matched(f frame, m []value.Value, done bool) { u.parent.matched(f, u.place, m, done) }
func (u uplink) failed(f frame)                              { u.parent.failed(f, u.place) }

// Machine runs one pattern in each partition of a scope.
type Machine struct {
	// Listeners take the events, in this order. After each event, call Fire.
	Listeners []*Listener
	// AfterTimer, if set, is called when a timer has run.
	AfterTimer func()
	// Later runs a function once the timers of this instant have all fired.
	Later func(func())

	spec    *ir.Pattern
	scope   *state.Scope
	clock   *eval.Clock
	root    node
	running state.Byte
	onMatch func(row []value.Value)

	match    eval.Cursor   // the match that a guard or an every-distinct is looking at
	builder  *eval.Builder // reads it
	rows     [][]value.Value
	depth    int
	pending  []pending
	inEvent  bool
	piles    []pile
	timed    []timed
	overlaps *overlaps // nil unless an annotation asks
}

// New builds a pattern. The row that onMatch is given is valid during the call, which must not stop the machine.
func New(spec *ir.Pattern, scope *state.Scope, b *eval.Builder, onMatch func(row []value.Value)) *Machine {
	m := &Machine{spec: spec, scope: scope, clock: b.Clock, onMatch: onMatch, running: scope.Byte("pattern running")}
	m.builder = b.With(spec.Source, &m.match)
	if spec.Discard || spec.Suppress {
		m.overlaps = newOverlaps(m)
	}
	m.root = m.build(spec.Root, site{frames: m.newFrames(scope.Slab, nil), uplink: uplink{parent: top{m}}})
	orderListeners(m.Listeners)
	return m
}

// site is where a node stands: its frames, the tags that it can see there, and its parent.
type site struct {
	frames  *frames
	visible []*ir.Tag
	step    int // how many arrows come before it
	uplink
}

func (s site) under(p parent, place int) site {
	return site{s.frames, s.visible, s.step, uplink{p, place}}
}

func (s site) seeing(tags []*ir.Tag) site {
	s.visible, s.step = slices.Concat(s.visible, tags), s.step+1
	return s
}

func (m *Machine) build(n *ir.Node, at site) node {
	switch n.Kind {
	case ir.NodeEvent:
		return m.newListener(n, at)
	case ir.NodeEvery:
		return m.newEvery(n, at)
	case ir.NodeNot:
		return m.newNot(n, at)
	case ir.NodeAnd:
		return m.newAnd(n, at)
	case ir.NodeOr:
		return m.newOr(n, at)
	case ir.NodeSequence:
		return m.newSequence(n.Children, n.Max, at)
	case ir.NodeRepeat:
		return m.newRepeat(n, at)
	case ir.NodeGuard:
		return m.newGuard(n, at)
	default:
		return m.newTimer(n, at)
	}
}

type top struct{ *Machine }

func (t top) matched(f frame, _ int, m []value.Value, done bool) {
	if done {
		t.running.Set(f.rec, 0)
	}
	if t.overlaps == nil || t.overlaps.admit(m) {
		t.onMatch(m)
	}
}

func (t top) failed(f frame, _ int) { t.running.Set(f.rec, 0) }

func (m *Machine) rootFrame() frame { return frame{m.scope.ID, m.scope.Rec} }

// Start starts the pattern in the current partition.
func (m *Machine) Start() {
	m.depth, m.inEvent = 0, false
	m.running.Set(m.scope.Rec, 1)
	m.root.start(m.rootFrame())
}

// Stop ends the pattern in the current partition, and frees what it holds.
func (m *Machine) Stop() {
	m.running.Set(m.scope.Rec, 0)
	m.root.stop(m.rootFrame())
}

// Running reports whether the pattern can still match in the current partition.
func (m *Machine) Running() bool { return m.running.Get(m.scope.Rec) != 0 }

// Abandon forgets the event in hand, after a failure.
func (m *Machine) Abandon() {
	if m.pending, m.depth = m.pending[:0], 0; m.overlaps != nil {
		clear(m.overlaps.used)
	}
}

// newRow returns an empty match, which is valid until the matching call of dropRow.
func (m *Machine) newRow() []value.Value {
	if m.depth == len(m.rows) {
		m.rows = append(m.rows, make([]value.Value, len(m.spec.Source.Columns)))
	}
	row := m.rows[m.depth]
	m.depth++
	clear(row)
	return row
}

func (m *Machine) dropRow() { m.depth-- }

// fireBegun passes up a match that holds only the tags that the node was started with.
func (m *Machine) fireBegun(up uplink, begun columns, f frame, done bool) {
	row := m.newRow()
	begun.load(f.rec, row)
	up.matched(f, row, done)
	m.dropRow()
}
