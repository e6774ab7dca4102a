// Package wire writes and reads the fields that Reflex's stored formats are made of.
package wire

import (
	"encoding/binary"
	"errors"

	"github.com/otelcol-reflex/reflex/epl"
)

// ErrMalformed is returned for bytes that a Writer did not write.
var ErrMalformed = errors.New("malformed stored data")

// Writer is a buffer to which fields are appended.
type Writer []byte

// Uint appends a number that is usually small.
func (w *Writer) Uint(n uint64) { *w = binary.AppendUvarint(*w, n) }

// Int appends a number that is usually near zero.
func (w *Writer) Int(n int64) { *w = binary.AppendVarint(*w, n) }

// Len appends the number of the items that follow, each of at least a byte.
func (w *Writer) Len(n int) { w.Uint(uint64(n)) }

// Fixed appends a number in eight bytes, as suits a hash.
func (w *Writer) Fixed(n uint64) { *w = binary.LittleEndian.AppendUint64(*w, n) }

// Bool appends a flag.
func (w *Writer) Bool(b bool) {
	if b {
		w.Uint(1)
	} else {
		w.Uint(0)
	}
}

// Bytes appends b after its length.
func (w *Writer) Bytes(b []byte) {
	w.Len(len(b))
	*w = append(*w, b...)
}

// Text appends s after its length.
func (w *Writer) Text(s string) {
	w.Len(len(s))
	*w = append(*w, s...)
}

// Value appends v.
func (w *Writer) Value(v epl.Value) { *w = epl.AppendValue(*w, v) }

// Reader reads fields in the order that they were written. After the first that is malformed,
// every read gives zero and Err says so.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader reads from data.
func NewReader(data []byte) *Reader { return &Reader{rest: data} }

// Err returns ErrMalformed if any read failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// Fail marks the data as malformed.
func (r *Reader) Fail() { r.rest, r.failed = nil, true }

// Rest returns what has not been read.
func (r *Reader) Rest() []byte { return r.rest }

// Uint reads what Writer.Uint wrote.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Int reads what Writer.Int wrote.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Len reads what Writer.Len wrote. It is never more than the bytes left, so it is safe to allocate by.
func (r *Reader) Len() int {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Fixed reads what Writer.Fixed wrote.
func (r *Reader) Fixed() uint64 {
	if len(r.rest) < 8 {
		r.Fail()
		return 0
	}
	n := binary.LittleEndian.Uint64(r.rest)
	r.rest = r.rest[8:]
	return n
}

// Bool reads what Writer.Bool wrote.
func (r *Reader) Bool() bool { return r.Uint() != 0 }

// Bytes reads what Writer.Bytes wrote. The result shares the data's memory.
func (r *Reader) Bytes() []byte {
	n := r.Len()
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Text reads what Writer.Text wrote.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Value reads what Writer.Value wrote. The result shares the data's memory.
func (r *Reader) Value() epl.Value {
	v, rest, err := epl.DecodeValue(r.rest)
	if err != nil {
		r.Fail()
		return epl.Value{}
	}
	r.rest = rest
	return v
}
