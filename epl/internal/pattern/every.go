package pattern

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// every starts its child again whenever that matches or fails. A child that does either the moment that it
// starts is dropped, as it would do so for ever.
type every struct {
	uplink
	machine *Machine
	child   node     // if it matches at most once
	copies  *spawner // if not
	begun   columns
	stays   bool
	seen    *seenKeys

	starting, instant bool
}

func (m *Machine) newEvery(n *ir.Node, at site) node {
	e, child := &every{uplink: at.uplink, machine: m}, n.Children[0]
	switch {
	case child.Kind == ir.NodeEvent:
		listener := m.newListener(child, at.under(e, 0))
		e.child, e.stays, listener.stays = listener, true, true
	case child.Once():
		e.child = m.build(child, at.under(e, 0))
	default:
		e.begun = columnsOf(at.frames.Rows, at.visible)
		e.copies = m.newSpawner(at.under(e, 0), func(at site) node { return m.build(child, at) })
		e.copies.keepsOne = true
	}
	if n.Distinct != nil {
		e.seen = m.newSeenKeys(n, at.frames)
	}
	return e
}

func (e *every) start(f frame) {
	e.starting, e.instant = true, false
	if e.copies == nil {
		e.child.start(f)
	} else {
		m := e.machine.newRow()
		e.begun.load(f.rec, m)
		if g := e.copies.spawn(f, m); e.instant {
			e.copies.cancel(f, g)
		}
		e.machine.dropRow()
	}
	e.starting = false
}

func (e *every) stop(f frame) {
	if e.copies == nil {
		e.child.stop(f)
	} else {
		e.copies.stop(f)
	}
	if e.seen != nil {
		e.seen.clear(f)
	}
}

func (e *every) matched(f frame, _ int, m []value.Value, _ bool) {
	if e.starting {
		e.instant = true
		return
	}
	fresh := e.seen == nil || e.seen.add(f, m)
	if !e.stays {
		e.start(f)
	}
	if fresh {
		e.uplink.matched(f, m, false)
	}
}

func (e *every) failed(f frame, _ int) {
	if e.starting {
		e.instant = true
		return
	}
	if e.seen != nil {
		e.seen.clear(f)
	}
	e.start(f)
}

// seenKeys is the memory of every-distinct.
type seenKeys struct {
	machine *Machine
	slab    *state.Slab
	index   *state.Index
	links   state.Links
	first   state.Ref
	key     eval.Tuple
	after   eval.After
	expiry  state.Int
}

func (m *Machine) newSeenKeys(n *ir.Node, home *frames) *seenKeys {
	slab := m.scope.Store().NewSlab("distinct keys")
	s := &seenKeys{machine: m, slab: slab, links: slab.Links("age"), first: home.Ref("distinct keys"), key: m.builder.Tuple(n.Distinct)}
	if s.after = m.builder.After(n.Span); s.after != nil {
		s.expiry = slab.Int("expiry")
	}
	fields := make([]*state.Field, len(n.Distinct))
	for i, key := range n.Distinct {
		fields[i] = slab.Field("key", key.Type)
	}
	var owner state.Owner
	if !home.Single() {
		owner = slab.Owner("frame")
	}
	s.index = slab.NewIndex("key", owner, fields...)
	m.piles = append(m.piles, pile{slab, home, nonEmpty(s.first), s.dropOldest})
	return s
}

// add reports whether a match's key is new.
func (s *seenKeys) add(f frame, m []value.Value) bool {
	now := s.machine.clock.Now
	for s.after != nil && s.first.Get(f.rec) != 0 && s.expiry.Get(s.slab.At(s.first.Get(f.rec))) <= now {
		s.dropOldest(f)
	}
	s.machine.match.Live = m
	id, rec, added := s.index.FindOrAdd(f.id, s.key.Values())
	if added {
		if s.links.Append(s.first.At(f.rec), id, rec); s.after != nil {
			expiry, _ := s.after(now)
			s.expiry.Set(rec, expiry)
		}
	}
	return added
}

func (s *seenKeys) dropOldest(f frame) {
	id := s.first.Get(f.rec)
	s.links.Remove(s.first.At(f.rec), id, s.slab.At(id))
	s.index.Remove(id, s.slab.At(id))
	s.slab.Free(id)
}

func (s *seenKeys) clear(f frame) {
	for s.first.Get(f.rec) != 0 {
		s.dropOldest(f)
	}
}
