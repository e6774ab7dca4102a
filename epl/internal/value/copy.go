package value

import "strings"

// Clone returns a copy of v that shares no memory with it.
func (v Value) Clone() Value {
	if v.Kind() == KindString {
		return String(strings.Clone(v.UncheckedStr()))
	}
	items := v.Items()
	if len(items) == 0 {
		return v
	}
	copies := make([]Value, len(items))
	for i, item := range items {
		copies[i] = item.Clone()
	}
	return v.withItems(copies)
}

func (v Value) withItems(items []Value) Value {
	if v.Kind() == KindMap {
		return Map(items)
	}
	return List(items)
}

// Arena makes short-lived copies without allocating. They are valid until Reset.
type Arena struct {
	text   []byte
	values []Value
}

// arenaBlock is how many bytes or values an arena takes at a time.
const arenaBlock = 1024

// Make returns n null values.
func (a *Arena) Make(n int) []Value {
	made := a.take(n)
	clear(made)
	return made
}

func (a *Arena) take(n int) []Value {
	if n > cap(a.values)-len(a.values) {
		a.values = make([]Value, 0, max(n, arenaBlock))
	}
	start := len(a.values)
	a.values = a.values[:start+n]
	return a.values[start : start+n : start+n]
}

// Keep returns a copy of v.
func (a *Arena) Keep(v Value) Value {
	switch v.Kind() {
	case KindString:
		s := v.UncheckedStr()
		if len(s) > cap(a.text)-len(a.text) {
			a.text = make([]byte, 0, max(len(s), 16*arenaBlock))
		}
		start := len(a.text)
		a.text = append(a.text, s...)
		return Bytes(a.text[start:])
	case KindList, KindMap:
		return v.withItems(a.KeepAll(v.Items()))
	default:
		return v
	}
}

// KeepAll returns a copy of values.
func (a *Arena) KeepAll(values []Value) []Value {
	kept := a.take(len(values))
	for i, v := range values {
		if kept[i] = v; v.Kind() >= KindString {
			kept[i] = a.Keep(v)
		}
	}
	return kept
}

// Reset lets the arena reuse its memory.
func (a *Arena) Reset() { a.text, a.values = a.text[:0], a.values[:0] }
