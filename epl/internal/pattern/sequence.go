package pattern

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// sequence is a -> b -> c, where each step but the last matches at most once: one step runs at a time, in one frame.
type sequence struct {
	uplink
	steps   []node
	defines []columns
}

func (m *Machine) newSequence(steps []*ir.Node, limit *ir.Expr, at site) node {
	if many := slices.IndexFunc(steps, func(n *ir.Node) bool { return !n.Once() }); many >= 0 && many < len(steps)-1 {
		return m.newFork(steps[:many+1], steps[many+1:], limit, at)
	} else if len(steps) == 1 {
		return m.build(steps[0], at)
	}
	s := &sequence{uplink: at.uplink}
	for i, step := range steps {
		if s.steps = append(s.steps, m.build(step, at.under(s, i))); i < len(steps)-1 {
			s.defines, at = append(s.defines, columnsOf(at.frames.Rows, step.Defines)), at.seeing(step.Defines)
		}
	}
	return s
}

func (s *sequence) start(f frame) { s.steps[0].start(f) }

func (s *sequence) stop(f frame) {
	for _, step := range s.steps {
		step.stop(f)
	}
}

func (s *sequence) matched(f frame, step int, m []value.Value, done bool) {
	if step == len(s.defines) {
		s.uplink.matched(f, m, done)
		return
	}
	s.defines[step].save(f.rec, m)
	s.steps[step+1].start(f)
}

func (s *sequence) failed(f frame, _ int) { s.uplink.failed(f) }

// fork is head -> rest, where the head may match many times: each match starts a copy of the rest.
type fork struct {
	uplink
	frames   *frames
	head     node
	headRuns state.Byte
	rest     *spawner
	limit    eval.Eval
	copies   state.Count
}

const (
	headPlace = iota
	restPlace
)

func (m *Machine) newFork(head, rest []*ir.Node, limit *ir.Expr, at site) node {
	k := &fork{uplink: at.uplink, frames: at.frames, headRuns: at.frames.Byte("head running"), limit: at.frames.builder.Value(limit)}
	if k.head = m.newSequence(head, nil, at.under(k, headPlace)); limit != nil {
		k.copies = at.frames.Count("copies")
	}
	for _, step := range head {
		at = at.seeing(step.Defines)
	}
	k.rest = m.newSpawner(at.under(k, restPlace), func(at site) node { return m.newSequence(rest, nil, at) })
	return k
}

func (k *fork) start(f frame) {
	if k.headRuns.Set(f.rec, 1); k.limit != nil {
		k.copies.Set(f.rec, 0)
	}
	k.head.start(f)
}

func (k *fork) stop(f frame) {
	k.headRuns.Set(f.rec, 0)
	k.head.stop(f)
	k.rest.stop(f)
}

// ended notes the end of the head or of a copy, and reports whether nothing is left.
func (k *fork) ended(f frame, place int) bool {
	if place == headPlace {
		k.headRuns.Set(f.rec, 0)
	} else if k.limit != nil {
		*k.copies.At(f.rec)--
	}
	return k.headRuns.Get(f.rec) == 0 && k.rest.idle(f)
}

func (k *fork) matched(f frame, place int, m []value.Value, done bool) {
	over := done && k.ended(f, place)
	if place == restPlace {
		k.uplink.matched(f, m, over)
		return
	}
	if k.limit != nil {
		if k.frames.cursor.Rec = f.rec; int64(k.copies.Get(f.rec)) >= k.limit().Int() {
			return
		}
		*k.copies.At(f.rec)++
	}
	k.rest.spawn(f, m)
}

func (k *fork) failed(f frame, place int) {
	if k.ended(f, place) {
		k.uplink.failed(f)
	}
}
