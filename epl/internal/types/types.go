// Package types describes the static types of EPL, and converts values between them.
package types

import "slices"

// Kind is the family of a Type.
type Kind uint8

// The kinds. Numbers are in the order that they widen in.
const (
	KindNull Kind = iota // the type of the literal null
	KindBool
	KindInt // 32 bits
	KindLong
	KindDouble
	KindString
	KindList
	KindMap
	KindRow // an event inside a value; at run time, the list of its fields
	KindAny // known only at run time
)

// Type is a static type. Every type includes null.
type Type struct {
	Kind   Kind
	Elem   *Type   // a list's items, or a map's values
	Name   string  // a row's event type, if it has one
	Fields []Field // a row's fields
}

// Field is a named part of a row.
type Field struct {
	Name string
	Type *Type
}

// The types that have no parts.
var (
	Null   = &Type{Kind: KindNull}
	Bool   = &Type{Kind: KindBool}
	Int    = &Type{Kind: KindInt}
	Long   = &Type{Kind: KindLong}
	Double = &Type{Kind: KindDouble}
	String = &Type{Kind: KindString}
	Any    = &Type{Kind: KindAny}

	// IntSum is the sum of ints: a long, so that it cannot wrap, which may still go where Esper's int could.
	IntSum = &Type{Kind: KindLong}
)

// ListOf returns the type of lists of elem.
func ListOf(elem *Type) *Type { return &Type{Kind: KindList, Elem: elem} }

// MapOf returns the type of maps whose values are elem.
func MapOf(elem *Type) *Type { return &Type{Kind: KindMap, Elem: elem} }

// RowOf returns a row type.
func RowOf(name string, fields []Field) *Type {
	return &Type{Kind: KindRow, Name: name, Fields: fields}
}

// Numeric reports whether t is int, long or double.
func (t *Type) Numeric() bool { return t.Kind >= KindInt && t.Kind <= KindDouble }

// Integral reports whether t is int or long.
func (t *Type) Integral() bool { return t.Kind == KindInt || t.Kind == KindLong }

// Scalar reports whether t is a boolean, a number or a string.
func (t *Type) Scalar() bool { return t.Kind >= KindBool && t.Kind <= KindString }

// FieldIndex returns the place of a row's field, or -1.
func (t *Type) FieldIndex(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
}

// Same reports whether two types hold the same values.
func Same(a, b *Type) bool {
	if a == b {
		return true
	}
	return a.Kind == b.Kind && (a.Elem == nil || Same(a.Elem, b.Elem)) &&
		slices.EqualFunc(a.Fields, b.Fields, func(x, y Field) bool { return x.Name == y.Name && Same(x.Type, y.Type) })
}

// Common returns the type that both a and b widen to, or nil.
func Common(a, b *Type) *Type {
	switch {
	case a.Kind == KindNull:
		return b
	case b.Kind == KindNull || Same(a, b):
		return a
	case a.Kind == KindAny || b.Kind == KindAny:
		return Any
	case a.Numeric() && b.Numeric():
		if a.Kind > b.Kind {
			return a
		}
		return b
	case a.Kind == KindList && b.Kind == KindList:
		if elem := Common(a.Elem, b.Elem); elem != nil {
			return ListOf(elem)
		}
	}
	return nil
}

// String returns the type as a rule writes it.
func (t *Type) String() string {
	switch {
	case t.Kind == KindList:
		return t.Elem.String() + "[]"
	case t.Name != "":
		return t.Name
	}
	return [...]string{"null", "boolean", "int", "long", "double", "string", "", "map", "event", "object"}[t.Kind]
}
