package epl

import (
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Value is null (the zero Value), a boolean, a number, a string, a list or a map, in two words.
// It borrows its text and items: the engine copies what it keeps, and a listener must too, with Clone or Any.
type Value = value.Value

// Kind says what a Value holds.
type Kind = value.Kind

// The kinds of Value.
const (
	KindNull   = value.KindNull
	KindBool   = value.KindBool
	KindInt    = value.KindInt
	KindFloat  = value.KindFloat
	KindString = value.KindString
	KindList   = value.KindList
	KindMap    = value.KindMap
)

// Bool returns b as a Value.
func Bool(b bool) Value { return value.Bool(b) }

// Int returns i as a Value, for a property of type int or long.
func Int(i int64) Value { return value.Int(i) }

// Float returns f as a Value, for a property of type double.
func Float(f float64) Value { return value.Float(f) }

// String returns s as a Value.
func String(s string) Value { return value.String(s) }

// Bytes returns a string Value that shares b's memory.
func Bytes(b []byte) Value { return value.Bytes(b) }

// List returns a list Value.
func List(items ...Value) Value { return value.List(items) }

// Map returns a map Value, from keys and values in turn.
func Map(pairs ...Value) Value { return value.Map(pairs) }

// Arena makes short-lived copies of values, with few allocations. They are valid until its Reset.
type Arena = value.Arena

// AppendValue adds v's binary encoding, which is stable between releases, to buf.
func AppendValue(buf []byte, v Value) []byte { return value.Append(buf, v) }

// DecodeValue reads what AppendValue wrote, and returns the bytes after it. The Value shares buf's memory.
func DecodeValue(buf []byte) (Value, []byte, error) { return value.Decode(buf) }

// Type is the declared type of a property or a column. Its Convert method turns any Value into one
// of that type, where that loses nothing.
type Type = types.Type

// TypeKind is the family of a Type.
type TypeKind = types.Kind

// The kinds of Type.
const (
	TypeNull   = types.KindNull
	TypeBool   = types.KindBool
	TypeInt    = types.KindInt
	TypeLong   = types.KindLong
	TypeDouble = types.KindDouble
	TypeString = types.KindString
	TypeList   = types.KindList
	TypeMap    = types.KindMap
	TypeEvent  = types.KindRow
	TypeAny    = types.KindAny
)
