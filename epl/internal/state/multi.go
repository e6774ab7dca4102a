package state

import "github.com/otelcol-reflex/reflex/epl/internal/value"

// Multi is an index in which records may share a key. Those that do form a list, in the order they were added.
type Multi struct {
	Links
	index *Index
	first Byte // set in the record that the index holds, so that removing another needs no hashing
}

// NewMulti declares an index with shared keys.
func (s *Slab) NewMulti(name string, owner Owner, keys ...*Field) *Multi {
	return &Multi{Links: s.Links(name), first: s.Byte(name + " first"), index: s.NewIndex(name, owner, keys...)}
}

// Empty reports whether nothing is indexed.
func (m *Multi) Empty() bool { return m.index.count == 0 }

// Find returns the first record with a key, or 0.
func (m *Multi) Find(owner ID, key []value.Value) ID { return m.index.Find(owner, key) }

// Watch has a function told the hash of each key as it comes and goes.
func (m *Multi) Watch(watcher func(hash uint64, added bool)) { m.index.watcher = watcher }

// Hash returns a key's hash, which is the same in every index without an owner whose keys have the same types.
func (m *Multi) Hash(key []value.Value) uint64 {
	m.index.aim(0, key)
	return m.index.hash
}

// Add indexes a record whose key is set.
func (m *Multi) Add(id ID, rec Rec) {
	first := m.index.Add(id, rec)
	if first == 0 {
		m.first.Set(rec, 1)
	} else {
		m.first.Set(rec, 0)
	}
	m.Append(&first, id, rec)
}

// Remove takes a record out of the index, if it is there.
func (m *Multi) Remove(id ID, rec Rec) {
	if !m.Linked(rec) {
		return
	}
	successor := id
	m.Links.Remove(&successor, id, rec)
	if m.first.Get(rec) == 0 {
		return
	}
	m.index.aimAt(rec)
	b, slot := m.index.search(id)
	if successor == 0 {
		m.index.vacate(b, slot)
		return
	}
	b.ids[slot] = successor
	m.first.Set(m.slab.At(successor), 1)
}
