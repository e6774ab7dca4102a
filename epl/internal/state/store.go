// Package state holds everything that a rule remembers, as fixed-size records without pointers.
//
// Operators declare slabs and fields while they are built, then link records by id into lists,
// indexes and trees. As that is all the state there is, the garbage collector never scans it, its size
// is known exactly, and one piece of code saves and restores it for every operator.
//
// Freeing is deferred: a freed record, and text read from it, stay readable until Sweep.
// Records are little-endian, as is every platform that Reflex is built for.
package state

import "strconv"

// Store is the state of one rule.
type Store struct {
	Timers Timers

	slabs   []*Slab
	indexes []*Index
	blobs   []*Slab // by size class
	names   names
	garbage []garbage
	bytes   int64
	scratch []byte
}

type garbage struct {
	slab *Slab
	id   ID
}

// NewStore returns an empty store.
func NewStore() *Store {
	s := &Store{names: names{}}
	s.Timers.init(s)
	return s
}

// Bytes is the size of the live records and their indexes.
func (s *Store) Bytes() int64 { return s.bytes }

// Untidy reports whether Sweep has anything to do.
func (s *Store) Untidy() bool { return len(s.garbage) > 0 }

// Sweep makes freed records available again.
func (s *Store) Sweep() {
	for i := 0; i < len(s.garbage); i++ { // reclaiming a record frees its blobs, which grows the list
		s.garbage[i].slab.reclaim(s.garbage[i].id)
	}
	const usualGarbage = 1 << 12
	if s.garbage = s.garbage[:0]; cap(s.garbage) > usualGarbage {
		s.garbage = nil
	}
}

// Reset forgets all records and keeps the declarations.
func (s *Store) Reset() {
	for _, slab := range s.slabs {
		slab.reset()
	}
	for _, index := range s.indexes {
		index.buckets, index.count = nil, 0
	}
	s.Timers.reset()
	s.garbage, s.bytes = nil, 0
}

// names makes each name unique, since saved state is matched up by name.
type names map[string]int

func (n names) unique(name string) string {
	if n[name]++; n[name] > 1 {
		return name + " #" + strconv.Itoa(n[name])
	}
	return name
}
