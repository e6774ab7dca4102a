package builtin

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// selectingMethods pick, order or transform the items.
func selectingMethods() []*EnumMethod {
	return []*EnumMethod{
		enumerate("where", sameList, where, condition),
		enumerate("selectFrom", firstList, selectFrom, selector),
		enumerate("arrayOf", firstList, func(items []val, f, _ *operand) val { return value.List(results(items, f)) }, selector.orNone()),
		enumerate("firstOf", itemType, firstOf, condition.orNone()),
		enumerate("lastOf", itemType, lastOf, condition.orNone()),
		enumerate("get", itemType, get, count),
		enumerate("take", sameList, taking(func(items []val, n int) []val { return items[:n] }), count),
		enumerate("takeLast", sameList, taking(func(items []val, n int) []val { return items[len(items)-n:] }), count),
		enumerate("takeWhile", sameList, takeWhile, condition),
		enumerate("takeWhileLast", sameList, takeWhileLast, condition),
		enumerate("reverse", sameList, reverse),
		enumerate("orderBy", sameList, ordering(1), sortKey.orNone()),
		enumerate("orderByDesc", sameList, ordering(-1), sortKey.orNone()),
	}
}

func results(items []val, f *operand) []val {
	out := make([]val, len(items))
	for i := range items {
		out[i] = f.of(items, i)
	}
	return out
}

func filter(items []val, keep func(i int) bool) val {
	var kept []val
	for i, item := range items {
		if keep(i) {
			kept = append(kept, item)
		}
	}
	return value.List(kept)
}

func where(items []val, test, _ *operand) val {
	return filter(items, func(i int) bool { return test.passes(items, i) })
}

// selectFrom leaves out null results; arrayOf keeps them.
func selectFrom(items []val, f, _ *operand) val {
	return value.List(slices.DeleteFunc(results(items, f), val.IsNull))
}

// indexWhere returns the first item that passes the test or fails it, as outcome says, or the number of items.
func indexWhere(items []val, test *operand, outcome bool) int {
	i := 0
	for i < len(items) && test.passes(items, i) != outcome {
		i++
	}
	return i
}

func itemAt(items []val, i int64) val {
	if i < 0 || i >= int64(len(items)) {
		return value.Null
	}
	return items[i]
}

func firstOf(items []val, test, _ *operand) val {
	return itemAt(items, int64(indexWhere(items, test, true)))
}

func lastOf(items []val, test, _ *operand) val {
	for i, item := range slices.Backward(items) {
		if test.passes(items, i) {
			return item
		}
	}
	return value.Null
}

func get(items []val, index, _ *operand) val {
	i := index.Eval()
	return nullUnless(!i.IsNull(), itemAt(items, i.Int()))
}

func taking(part func(items []val, n int) []val) body {
	return func(items []val, wanted, _ *operand) val {
		n := wanted.Eval()
		return nullUnless(!n.IsNull(), value.List(part(items, int(min(max(n.Int(), 0), int64(len(items)))))))
	}
}

func takeWhile(items []val, test, _ *operand) val {
	return value.List(items[:indexWhere(items, test, false)])
}

// takeWhileLast counts its lambda's index from the end.
func takeWhileLast(items []val, test, _ *operand) val {
	size, taken := len(items), 0
	for taken < size && !is(false, test.call(test.Params, items[size-1-taken], taken, size)) {
		taken++
	}
	return value.List(items[size-taken:])
}

func reverse(items []val, _, _ *operand) val {
	reversed := slices.Clone(items)
	slices.Reverse(reversed)
	return value.List(reversed)
}

// ordering keeps items with equal keys in their order. Null is the least key.
func ordering(direction int) body {
	type keyed struct {
		key   val
		place int
	}
	return func(items []val, key, _ *operand) val {
		keys := make([]keyed, len(items))
		for i := range items {
			keys[i] = keyed{key.of(items, i), i}
		}
		slices.SortFunc(keys, func(a, b keyed) int {
			if order := value.Compare(a.key, b.key); order != 0 {
				return direction * order
			}
			return a.place - b.place
		})
		sorted := make([]val, len(items))
		for i, k := range keys {
			sorted[i] = items[k.place]
		}
		return value.List(sorted)
	}
}
