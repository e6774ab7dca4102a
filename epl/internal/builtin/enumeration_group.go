package builtin

import (
	"math"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// groupingMethods tell equal items or keys from different ones. Null is a key like any other.
func groupingMethods() []*EnumMethod {
	return []*EnumMethod{
		enumerate("distinctOf", sameList, distinctOf, selector.orNone()),
		enumerate("groupBy", func(_, f *operand) *typ { return types.MapOf(types.ListOf(f.Type)) }, groupBy, selector, selector.orNone()),
		enumerate("toMap", func(_, f *operand) *typ { return types.MapOf(f.Type) }, toMap, selector, selector),
		enumerate("mostFrequent", firstType, frequent(slices.Max), selector.orNone()),
		enumerate("leastFrequent", firstType, frequent(slices.Min), selector.orNone()),
		enumerate("union", commonList, union, likeList),
		enumerate("except", sameList, sifting(false), likeList),
		enumerate("intersect", sameList, sifting(true), likeList),
	}
}

// keySet numbers keys in the order that it first sees them.
type keySet struct {
	keys    []val
	numbers map[string]int // by encoding; made once a search of keys would be slow
	buf     []byte
}

const searchedKeys = 8

func (s *keySet) encode(key val) []byte {
	// Keys that are equal must have one encoding.
	if x := key.Float(); key.Kind() == value.KindFloat && float64(toLong(x)) == x {
		key = value.Int(toLong(x))
	} else if key.Kind() == value.KindFloat && math.IsNaN(x) {
		key = value.Float(math.NaN())
	}
	s.buf = value.Append(s.buf[:0], key)
	return s.buf
}

func (s *keySet) find(key val) (int, bool) {
	if s.numbers == nil {
		n := slices.IndexFunc(s.keys, func(k val) bool { return value.Equal(k, key) })
		return n, n >= 0
	}
	n, ok := s.numbers[string(s.encode(key))]
	return n, ok
}

func (s *keySet) add(key val) (number int, added bool) {
	if n, ok := s.find(key); ok {
		return n, false
	}
	if s.keys = append(s.keys, key); len(s.keys) > searchedKeys {
		unindexed := len(s.keys) - 1
		if s.numbers == nil {
			s.numbers, unindexed = map[string]int{}, 0
		}
		for n := unindexed; n < len(s.keys); n++ {
			s.numbers[string(s.encode(s.keys[n]))] = n
		}
	}
	return len(s.keys) - 1, true
}

func distinctOf(items []val, key, _ *operand) val {
	var seen keySet
	return filter(items, func(i int) bool {
		_, added := seen.add(key.of(items, i))
		return added
	})
}

// collect makes a map from each key to what merge makes of the results that have it.
func collect(items []val, key, f *operand, merge func([]val) val) val {
	var seen keySet
	var groups [][]val
	for i := range items {
		n, added := seen.add(key.Type.Export(key.of(items, i)))
		if added {
			groups = append(groups, nil)
		}
		groups[n] = append(groups[n], f.of(items, i))
	}
	pairs := make([]val, 0, 2*len(groups))
	for n, group := range groups {
		pairs = append(pairs, seen.keys[n], merge(group))
	}
	return value.Map(pairs)
}

func groupBy(items []val, key, f *operand) val { return collect(items, key, f, value.List) }

func toMap(items []val, key, f *operand) val {
	return collect(items, key, f, func(group []val) val { return group[len(group)-1] })
}

// frequent gives the first key whose count is the one picked.
func frequent(pick func(counts []int) int) body {
	return func(items []val, key, _ *operand) val {
		if len(items) == 0 {
			return value.Null
		}
		var seen keySet
		var counts []int
		for i := range items {
			n, added := seen.add(key.of(items, i))
			if added {
				counts = append(counts, 0)
			}
			counts[n]++
		}
		return seen.keys[slices.Index(counts, pick(counts))]
	}
}

func commonList(other, _ *operand) *typ { return types.Common(types.ListOf(other.item), other.Type) }

// union keeps repeats, as Esper does.
func union(items []val, other, _ *operand) val {
	both := commonList(other, nil)
	first, second := widen(value.List(items), types.ListOf(other.item), both), widen(other.Eval(), other.Type, both)
	return value.List(slices.Concat(first.Items(), second.Items()))
}

// sifting keeps the items that the other list has, or those that it lacks. As in Esper, both keep
// every item if the other list is empty.
func sifting(shared bool) body {
	return func(items []val, other, _ *operand) val {
		var others keySet
		for _, item := range other.Eval().Items() {
			others.add(item)
		}
		return filter(items, func(i int) bool {
			_, found := others.find(items[i])
			return found == shared || len(others.keys) == 0
		})
	}
}
