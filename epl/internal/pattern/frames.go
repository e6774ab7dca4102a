package pattern

import (
	"cmp"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

type frame struct {
	id  state.ID
	rec state.Rec
}

// frames is one layout of frame. The root's frame is the partition's own record.
type frames struct {
	*eval.Rows
	machine *Machine
	spawner *spawner // nil for the root
	owner   state.Owner
	cursor  eval.Cursor
	builder *eval.Builder // reads the tags of the frame at the cursor
}

func (m *Machine) newFrames(slab *state.Slab, by *spawner) *frames {
	fs := &frames{Rows: eval.NewRows(slab, m.spec.Source), machine: m, spawner: by}
	if fs.cursor.Rows = fs.Rows; by != nil {
		fs.owner = m.scope.Owning(slab)
	}
	fs.builder = m.builder.With(m.spec.Source, &fs.cursor)
	return fs
}

func (fs *frames) frame(id state.ID) frame { return frame{id, fs.At(id)} }

// onTimer returns a timer's handler, which enters the frame's partition first.
func (fs *frames) onTimer(fire func(frame)) func(state.ID) {
	return func(id state.ID) {
		m, f := fs.machine, fs.frame(id)
		if fs.spawner == nil {
			m.scope.Enter(id)
		} else {
			m.scope.EnterOwner(fs.owner, f.rec)
		}
		m.inEvent = false
		if fire(f); m.AfterTimer != nil {
			m.AfterTimer()
		}
	}
}

// find returns the oldest frame of the current partition that passes a test.
func (fs *frames) find(test func(frame) bool) (found frame, ok bool) {
	s := fs.spawner
	if s == nil {
		return fs.machine.rootFrame(), test(fs.machine.rootFrame())
	}
	_, ok = s.home.find(func(parent frame) bool {
		first := s.first.Get(parent.rec)
		for id := first; id != 0; id = s.links.Next(first, fs.At(id)) {
			if found = fs.frame(id); test(found) {
				return true
			}
		}
		return false
	})
	return found, ok
}

// columns are the fields that hold some tags in some rows.
type columns []column

type column struct {
	at    int
	field *state.Field
}

func columnsOf(rows *eval.Rows, tags []*ir.Tag) (cs columns) {
	for _, tag := range tags {
		for _, c := range tag.Columns {
			cs = append(cs, column{c.At, rows.Column(c.At)})
		}
	}
	return cs
}

func (cs columns) load(rec state.Rec, m []value.Value) {
	for _, c := range cs {
		m[c.at] = c.field.Get(rec)
	}
}

func (cs columns) save(rec state.Rec, m []value.Value) {
	for _, c := range cs {
		c.field.Set(rec, m[c.at])
	}
}

// spawner runs any number of copies of a node, each in a frame of its own.
type spawner struct {
	uplink
	home, frames *frames
	child        node
	begun        columns
	first        state.Ref // in the home frame
	links        state.Links
	parentFrame  state.Owner
	keepsOne     bool // an every's last copy is its future, and cannot be shed
}

// newSpawner builds the node that build returns, in new frames that inherit the site's visible tags.
func (m *Machine) newSpawner(at site, build func(site) node) *spawner {
	slab := m.scope.Store().NewSlab("partial matches")
	s := &spawner{uplink: at.uplink, home: at.frames, first: at.frames.Ref("partial matches"), links: slab.Links("age")}
	if s.frames = m.newFrames(slab, s); at.frames.spawner != nil {
		s.parentFrame = slab.Owner("parent")
	}
	s.begun = columnsOf(s.frames.Rows, at.visible)
	if m.overlaps != nil {
		m.overlaps.holders = append(m.overlaps.holders, holder{s.home, s.first, s.links, s.frames.Rows, func(_, g frame) { s.failed(g, 0) }})
	}
	s.child = build(site{s.frames, at.visible, at.step, uplink{parent: s}})
	m.piles = append(m.piles, pile{slab, s.home, s.canShed, s.shedOldest})
	return s
}

func (s *spawner) canShed(f frame) bool {
	first := s.first.Get(f.rec)
	return first != 0 && (!s.keepsOne || s.links.Last(first) != first)
}

func (s *spawner) shedOldest(f frame) {
	if oldest := s.frames.frame(s.first.Get(f.rec)); s.keepsOne {
		s.cancel(f, oldest)
	} else {
		s.failed(oldest, 0)
	}
}

func (s *spawner) idle(f frame) bool { return s.first.Get(f.rec) == 0 }

func (s *spawner) spawn(f frame, m []value.Value) frame {
	id, rec := s.frames.Alloc()
	s.frames.owner.Set(rec, s.frames.machine.scope.ID)
	s.parentFrame.Set(rec, f.id)
	s.links.Append(s.first.At(f.rec), id, rec)
	s.begun.save(rec, m)
	s.child.start(frame{id, rec})
	return frame{id, rec}
}

func (s *spawner) homeOf(g frame) frame {
	if s.home.spawner == nil {
		return s.home.machine.rootFrame()
	}
	return s.home.frame(s.parentFrame.Get(g.rec))
}

// release frees a frame whose node is not running.
func (s *spawner) release(f, g frame) {
	if s.links.Linked(g.rec) {
		s.links.Remove(s.first.At(f.rec), g.id, g.rec)
		s.frames.Free(g.id)
	}
}

func (s *spawner) cancel(f, g frame) {
	s.child.stop(g)
	s.release(f, g)
}

func (s *spawner) stop(f frame) {
	for !s.idle(f) {
		s.cancel(f, s.frames.frame(s.first.Get(f.rec)))
	}
}

func (s *spawner) matched(g frame, _ int, m []value.Value, done bool) {
	f := s.homeOf(g)
	if done {
		s.release(f, g)
	}
	s.uplink.matched(f, m, done)
}

func (s *spawner) failed(g frame, _ int) {
	f := s.homeOf(g)
	s.cancel(f, g)
	s.uplink.failed(f)
}

// pile is a list in a frame that can grow without end, and the way to drop its oldest item.
type pile struct {
	slab       *state.Slab
	home       *frames
	hasAny     func(frame) bool
	dropOldest func(frame)
}

func nonEmpty(first state.Ref) func(frame) bool {
	return func(f frame) bool { return first.Get(f.rec) != 0 }
}

// Bytes is the size of what the pattern could shed.
func (m *Machine) Bytes() (bytes int64) {
	for _, p := range m.piles {
		bytes += p.slab.Bytes()
	}
	return bytes
}

// Shed drops the oldest item of the largest pile, and reports whether there was one.
func (m *Machine) Shed() bool {
	for _, p := range slices.SortedStableFunc(slices.Values(m.piles), func(a, b pile) int { return cmp.Compare(b.slab.Bytes(), a.slab.Bytes()) }) {
		if f, ok := p.home.find(p.hasAny); ok {
			p.dropOldest(f)
			return true
		}
	}
	return false
}
