package state

import (
	"math/bits"
	"strconv"
	"unsafe"
)

// A cell holds text. Its last byte is 0 for null, the length plus one for up to 15 bytes held in the
// cell itself, or blobMark. A blob cell has the blob's id and length in its first word and its size
// class in the second. Unused bytes are zero, so that short texts compare as two words.
type cell struct{ a, b uint64 }

const (
	inlineBytes = 15
	markShift   = 56
	blobMark    = 0x80
)

func (c *cell) inBlob() bool { return c.b>>markShift == blobMark }

// inlineCell packs up to 15 bytes with overlapping loads. Keys of varying length take the same branch.
func inlineCell(s string) cell {
	n := uint(len(s))
	p := unsafe.Pointer(unsafe.StringData(s))
	c := cell{b: uint64(n+1) << markShift}
	switch {
	case n >= 4:
		load := func(at uint) uint64 { return uint64(*(*uint32)(unsafe.Add(p, at))) }
		second := min(4, n-4)
		c.a = load(0) | load(second)<<(8*second&63)
		c.b |= (load(max(n, 8)-8) | load(n-4)<<32) >> (8 * (16 - n))
	case n > 0:
		c.a = uint64(s[0]) | uint64(s[n/2])<<(8*(n/2)&63) | uint64(s[n-1])<<(8*(n-1)&63)
	}
	return c
}

func (s *Store) newCell(text string) cell {
	if len(text) <= inlineBytes {
		return inlineCell(text)
	}
	c, room := s.newBlob(len(text))
	copy(room, text)
	return c
}

// Size classes alternate between 2^k and 1.5 * 2^k bytes, from 24 up.
func classOf(length int) int {
	n := uint(max(length, 17) - 1)
	top := bits.Len(n) - 1
	return 2*(top-4) + int(n>>(top-1)&1)
}

func classSize(class int) int { return (3 + class&1) << (3 + class/2) }

func blobName(class int) string { return "texts of up to " + strconv.Itoa(classSize(class)) + " bytes" }

func (s *Store) blobSlab(class int) *Slab {
	for len(s.blobs) <= class {
		slab := s.NewSlab(blobName(len(s.blobs)))
		slab.size = uint32(classSize(len(s.blobs)))
		s.blobs = append(s.blobs, slab)
	}
	return s.blobs[class]
}

func (s *Store) newBlob(length int) (cell, []byte) {
	class := classOf(length)
	slab := s.blobSlab(class)
	id, rec := slab.Alloc()
	return cell{uint64(id) | uint64(length)<<32, uint64(class) | blobMark<<markShift}, slab.bytesOf(rec)
}

// text returns the content of a cell that is not null, without copying it.
func (s *Store) text(c *cell) string {
	if c.inBlob() {
		return unsafe.String((*byte)(s.blobs[uint8(c.b)].At(ID(c.a))), c.a>>32)
	}
	return unsafe.String((*byte)(unsafe.Pointer(c)), c.b>>markShift-1)
}

func (s *Store) release(c *cell) {
	if c.inBlob() {
		s.blobs[uint8(c.b)].Free(ID(c.a))
	}
}

// replaceTail replaces the last byte of a cell's text, in place while its blob has room.
func (s *Store) replaceTail(c *cell, tail []byte) {
	old := s.text(c)
	kept := len(old) - 1
	length := kept + len(tail)
	switch {
	case length <= inlineBytes:
		room := (*[16]byte)(unsafe.Pointer(c))
		copy(room[kept:], tail)
		room[inlineBytes] = byte(length + 1)
	case c.inBlob() && length <= classSize(int(uint8(c.b))):
		copy(unsafe.Slice(unsafe.StringData(old), length)[kept:], tail)
		c.a = uint64(ID(c.a)) | uint64(length)<<32
	default:
		grown, room := s.newBlob(length)
		copy(room, old[:kept])
		copy(room[kept:], tail)
		s.release(c)
		*c = grown
	}
}
