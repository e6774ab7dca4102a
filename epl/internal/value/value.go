// Package value holds the two-word value that events, expressions and rows are made of.
package value

import (
	"math"
	"unsafe"
)

// Kind says what a Value holds.
type Kind uint8

// The kinds. EPL's int and long are both KindInt; an event nested in another is a KindList.
const (
	KindNull Kind = iota
	KindBool
	KindInt
	KindFloat
	KindString
	KindList
	KindMap
)

// Value is null, a scalar, a list or a map. The zero Value is null.
//
// It is two words, so that closures return it in registers. A scalar points into tags and keeps
// its bits in n. The others point at their data, and keep their kind and length in n.
//
// A Value borrows its data: whoever keeps one past the call that gave it must Clone it.
type Value struct {
	_ [0]func() // == would compare addresses
	p unsafe.Pointer
	n uint64
}

const (
	kindShift  = 56
	lengthMask = 1<<kindShift - 1
)

var (
	tags  [KindFloat + 1]byte
	empty [1]Value
)

// Null is the absent value.
var Null Value

// Bool returns b as a Value.
func Bool(b bool) Value {
	var n uint64
	if b {
		n = 1
	}
	return Value{p: unsafe.Pointer(&tags[KindBool]), n: n}
}

// Int returns i as a Value.
func Int(i int64) Value { return Value{p: unsafe.Pointer(&tags[KindInt]), n: uint64(i)} }

// Float returns f as a Value.
func Float(f float64) Value {
	return Value{p: unsafe.Pointer(&tags[KindFloat]), n: math.Float64bits(f)}
}

// String returns s as a Value.
func String(s string) Value { return borrow(KindString, unsafe.Pointer(unsafe.StringData(s)), len(s)) }

// Bytes returns a string Value that shares b's memory.
func Bytes(b []byte) Value { return borrow(KindString, unsafe.Pointer(unsafe.SliceData(b)), len(b)) }

// List returns a Value that shares items' memory.
func List(items []Value) Value {
	return borrow(KindList, unsafe.Pointer(unsafe.SliceData(items)), len(items))
}

// Map returns an ordered map from keys and values in turn.
func Map(pairs []Value) Value {
	return borrow(KindMap, unsafe.Pointer(unsafe.SliceData(pairs)), len(pairs))
}

func borrow(kind Kind, data unsafe.Pointer, length int) Value {
	if length == 0 {
		data = unsafe.Pointer(&empty)
	}
	return Value{p: data, n: uint64(kind)<<kindShift | uint64(length)}
}

// Kind says what v holds.
func (v Value) Kind() Kind {
	if v.p == nil {
		return KindNull
	}
	if tag := uintptr(v.p) - uintptr(unsafe.Pointer(&tags)); tag < uintptr(len(tags)) {
		return Kind(tag)
	}
	return Kind(v.n >> kindShift)
}

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.p == nil }

// Bool reports whether a boolean is true. It is false for null.
func (v Value) Bool() bool { return v.n != 0 }

// Int returns an integer's value, or 0 for null.
func (v Value) Int() int64 { return int64(v.n) }

// Float returns a float's value, or 0 for null.
func (v Value) Float() float64 { return math.Float64frombits(v.n) }

// Number returns an integer or a float as a float, or 0 for null.
func (v Value) Number() float64 {
	if v.p == unsafe.Pointer(&tags[KindInt]) {
		return float64(int64(v.n))
	}
	return v.Float()
}

// Str returns a string's text without copying it, or "" for anything else.
func (v Value) Str() string {
	if v.Kind() != KindString {
		return ""
	}
	return v.UncheckedStr()
}

// Items returns a list's items, a map's keys and values in turn, or nil for anything else.
func (v Value) Items() []Value {
	if v.Kind() < KindList {
		return nil
	}
	return unsafe.Slice((*Value)(v.p), v.n&lengthMask)
}

// UncheckedStr is Str for a value that is known to be a string or null.
func (v Value) UncheckedStr() string {
	header := struct {
		data   unsafe.Pointer
		length int
	}{v.p, int(v.n & lengthMask)}
	return *(*string)(unsafe.Pointer(&header))
}

// Lookup returns a map's value for a key, or null.
func (v Value) Lookup(key Value) Value {
	if v.Kind() != KindMap {
		return Null
	}
	pairs := v.Items()
	for i := 0; i+1 < len(pairs); i += 2 {
		if Equal(pairs[i], key) {
			return pairs[i+1]
		}
	}
	return Null
}
