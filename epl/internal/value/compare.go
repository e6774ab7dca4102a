package value

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unsafe"
)

// Equal reports whether two values are the same as keys: null equals null, and NaN equals NaN.
func Equal(a, b Value) bool {
	return a.p == b.p && a.n == b.n || Compare(a, b) == 0
}

// Identical reports whether two values have the same encoding. Unlike Equal, it tells 1 from 1.0.
func Identical(a, b Value) bool {
	switch kind := a.Kind(); {
	case kind != b.Kind() || a.n != b.n:
		return false
	case kind == KindString:
		return a.UncheckedStr() == b.UncheckedStr()
	}
	return slices.EqualFunc(a.Items(), b.Items(), Identical)
}

// Compare orders all values: null first, numbers by size with NaN last, the rest by kind and content.
func Compare(a, b Value) int {
	if a.p == b.p && a.p == unsafe.Pointer(&tags[KindFloat]) {
		if x, y := a.Float(), b.Float(); x < y {
			return -1
		} else if x > y {
			return 1
		}
	}
	ka, kb := a.Kind(), b.Kind()
	switch {
	case ka == kb && ka <= KindInt:
		return cmp.Compare(a.Int(), b.Int())
	case ka.numeric() && kb.numeric():
		return compareFloats(a.Number(), b.Number())
	case ka != kb:
		return cmp.Compare(ka, kb)
	case ka == KindString:
		return strings.Compare(a.UncheckedStr(), b.UncheckedStr())
	}
	return slices.CompareFunc(a.Items(), b.Items(), Compare)
}

func (k Kind) numeric() bool { return k == KindInt || k == KindFloat }

func compareFloats(x, y float64) int {
	if math.IsNaN(x) || math.IsNaN(y) {
		return cmp.Compare(y, x) // cmp puts NaN first
	}
	return cmp.Compare(x, y)
}
