package state

import (
	"math/bits"
	"unsafe"
)

// ID names a record in its slab. Zero is none.
type ID = uint32

// Rec is the address of a record. It never moves.
type Rec = unsafe.Pointer

// Slab holds records of one layout. Fields are declared before the first record is made.
type Slab struct {
	chunks  []unsafe.Pointer
	size    uint32
	shift   uint32 // a chunk holds 1<<shift records
	mask    uint32
	used    uint32 // records ever handed out; ids run from 1 to used
	free    ID     // each free record starts with the id of the next
	live    uint32
	cells   []uint32 // offsets of the fields that may own a blob
	store   *Store
	name    string
	layout  []Slot
	names   names
	single  bool
	retired uint32 // records in turn that wait for the sweep
	turns   *turns // set if records are freed in the order that they were made
	blank   []byte
}

// Slot describes a field, for saved state.
type Slot struct {
	Name         string
	Offset, Size uint32
	// Derived is set for the links of an index that another rule asked for, and that can be rebuilt.
	Derived bool
}

const (
	chunkBytes = 4096
	cacheLine  = 64
	// keptChunks is how many chunks an emptied slab may keep, so that a small one does not thrash.
	keptChunks = 16
)

// NewSlab declares a slab.
func (s *Store) NewSlab(name string) *Slab {
	slab := &Slab{store: s, name: s.names.unique(name), names: names{}}
	s.slabs = append(s.slabs, slab)
	return slab
}

// Store returns the store that the slab is part of.
func (s *Slab) Store() *Store { return s.store }

// Len is the number of records, counting those freed since the last sweep.
func (s *Slab) Len() int { return int(s.live) }

// Bytes is the size of the records, without their long texts.
func (s *Slab) Bytes() int64 { return int64(s.live) * int64(s.size) }

func (s *Slab) declare(name string, size uint32) uint32 {
	if s.used > 0 {
		panic("state: field " + name + " declared after the first record of " + s.name)
	}
	offset := s.size
	s.layout = append(s.layout, Slot{Name: s.names.unique(name), Offset: offset, Size: size})
	s.size += size
	return offset
}

// Derive marks the fields that declare adds as Derived.
func (s *Slab) Derive(declare func()) {
	from := len(s.layout)
	declare()
	for i := from; i < len(s.layout); i++ {
		s.layout[i].Derived = true
	}
}

// At returns the record with an id.
func (s *Slab) At(id ID) Rec {
	i := id - 1
	return unsafe.Add(s.chunks[i>>(s.shift&31)], uintptr(i&s.mask)*uintptr(s.size))
}

// Alloc returns a new record, all of whose fields are zero or null.
func (s *Slab) Alloc() (ID, Rec) {
	var id ID
	var rec Rec
	if s.turns != nil {
		id = s.nextInTurn()
		rec = s.At(id)
	} else {
		if id = s.free; id == 0 {
			id = s.extend()
		}
		rec = s.At(id)
		s.free = *(*ID)(rec)
	}
	clear(s.bytesOf(rec))
	s.live++
	s.store.bytes += int64(s.size)
	return id, rec
}

func (s *Slab) extend() ID {
	if s.used == 0 {
		s.settle()
	}
	if int(s.used>>s.shift) == len(s.chunks) {
		s.chunks = append(s.chunks, unsafe.Pointer(unsafe.SliceData(make([]byte, s.chunkSize()))))
	}
	s.used++
	return s.used
}

// settle fixes the sizes, once all fields are declared.
func (s *Slab) settle() {
	s.size = max(s.size, uint32(unsafe.Sizeof(ID(0))))
	// A record that is read at random costs one cache miss, not two, if it lies within a line.
	if aligned := uint32(1) << bits.Len32(s.size-1); s.turns == nil && aligned <= 2*cacheLine && aligned-s.size <= aligned/8 {
		s.size = aligned
	}
	if !s.single {
		s.shift = uint32(bits.Len32(chunkBytes / s.size))
		s.shift -= min(s.shift, 1)
	}
	s.mask = 1<<s.shift - 1
}

func (s *Slab) chunkSize() int { return int(s.size) << s.shift }

func (s *Slab) bytesOf(rec Rec) []byte { return unsafe.Slice((*byte)(rec), s.size) }

// Blank returns a record that is in no slab, and reads as a new one. It must not be written.
func (s *Slab) Blank() Rec {
	if len(s.blank) <= int(s.size) {
		s.blank = make([]byte, s.size+1)
	}
	return Rec(unsafe.SliceData(s.blank))
}

// Free gives a record up at the next sweep.
func (s *Slab) Free(id ID) {
	if s.turns != nil {
		if s.retired++; s.retired > 1 {
			return // the first stands for those after it
		}
	}
	s.store.garbage = append(s.store.garbage, garbage{s, id})
}

func (s *Slab) releaseCells(rec Rec) {
	for _, offset := range s.cells {
		s.store.release((*cell)(unsafe.Add(rec, offset)))
	}
}

func (s *Slab) reclaim(id ID) {
	n := uint32(1)
	if s.turns == nil {
		rec := s.At(id)
		s.releaseCells(rec)
		*(*ID)(rec), s.free = s.free, id
	} else {
		n = s.reclaimInTurn(id)
	}
	s.store.bytes -= int64(n) * int64(s.size)
	if s.live -= n; s.live == 0 && len(s.chunks) > keptChunks {
		s.reset()
	}
}

func (s *Slab) reset() {
	if s.chunks, s.used, s.free, s.live = nil, 0, 0, 0; s.turns != nil {
		*s.turns, s.retired = turns{}, 0
	}
}

// Clone returns a new record with the content of another, links included.
func (s *Slab) Clone(of Rec) (ID, Rec) {
	id, rec := s.Alloc()
	copy(s.bytesOf(rec), s.bytesOf(of))
	for _, offset := range s.cells {
		if c := (*cell)(unsafe.Add(rec, offset)); c.inBlob() {
			*c = s.store.newCell(s.store.text(c))
		}
	}
	return id, rec
}

// Single reports whether the slab is that of a root scope, which has just one record.
func (s *Slab) Single() bool { return s.single }

// Holds reports whether an id is within the slab, so that At may be called on it. Its record may be free.
func (s *Slab) Holds(id ID) bool { return id <= s.used }
