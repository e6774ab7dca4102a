package state

import "unsafe"

// Word is a field that holds a plain number.
type Word[T uint8 | uint16 | uint32 | int64 | float64] struct{ offset uint32 }

// The words that operators use.
type (
	Byte  = Word[uint8]
	Ref   = Word[ID]
	Count = Word[uint32]
	Int   = Word[int64]
	Float = Word[float64]
)

// Get reads the field.
func (w Word[T]) Get(r Rec) T { return *(*T)(unsafe.Add(r, w.offset)) }

// Set writes the field.
func (w Word[T]) Set(r Rec, v T) { *(*T)(unsafe.Add(r, w.offset)) = v }

// At returns the field's address.
func (w Word[T]) At(r Rec) *T { return (*T)(unsafe.Add(r, w.offset)) }

// Byte declares a one-byte field.
func (s *Slab) Byte(name string) Byte { return Byte{s.declare(name, 1)} }

// Ref declares a field for a record's id.
func (s *Slab) Ref(name string) Ref { return Ref{s.declare(name, 4)} }

// Count declares a field for a number of records.
func (s *Slab) Count(name string) Count { return Count{s.declare(name, 4)} }

// Int declares a 64-bit field.
func (s *Slab) Int(name string) Int { return Int{s.declare(name, 8)} }

// Float declares a floating-point field.
func (s *Slab) Float(name string) Float { return Float{s.declare(name, 8)} }
