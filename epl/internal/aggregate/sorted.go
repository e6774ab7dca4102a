package aggregate

import (
	"math"

	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// sortedValues keeps every value in order, for median and avedev, and for min and max when rows leave in any order.
type sortedValues struct {
	lister
	name  string
	slab  *state.Slab
	tree  *state.Tree
	root  state.Ref
	value *state.Field
}

func newSortedValues(s site) Aggregator {
	v := &sortedValues{lister: lister{arena: s.builder.Arena}, name: s.Name, slab: s.slab.Store().NewSlab(s.Name + " values"), root: s.slab.Ref(s.Name)}
	v.value = v.slab.Field("value", s.Args[0].Type)
	v.tree = v.slab.NewTree("order", state.SortKey{Field: v.value, Descending: s.function.Reversed})
	return v
}

func (v *sortedValues) Enter(_ state.ID, rec state.Rec, args []value.Value) {
	if !args[0].IsNull() {
		id, entry := v.slab.Alloc()
		v.value.Set(entry, args[0])
		v.tree.Insert(v.root.At(rec), id, entry)
	}
}

func (v *sortedValues) Leave(_ state.ID, rec state.Rec, args []value.Value) {
	if id := v.tree.Remove(v.root.At(rec), args[:1]); id != 0 {
		v.slab.Free(id)
	}
}

func (v *sortedValues) Value(rec state.Rec) value.Value {
	root := v.root.Get(rec)
	n := v.tree.Len(root)
	nth := func(rank int) value.Value { return v.value.Get(v.slab.At(v.tree.Nth(root, rank))) }
	switch {
	case n == 0:
		return value.Null
	case v.name == "median":
		return value.Float(nth((n-1)/2).Number()/2 + nth(n/2).Number()/2)
	case v.name == "avedev":
		return meanDeviation(v.listOf(v.slab, v.value, v.tree.Collect(root, v.ids)).Items())
	}
	return nth(0)
}

func meanDeviation(values []value.Value) value.Value {
	var sum, deviations float64
	n := float64(len(values))
	for _, v := range values {
		sum += v.Number()
	}
	for _, v := range values {
		deviations += math.Abs(v.Number() - sum/n)
	}
	return value.Float(deviations / n)
}

func (v *sortedValues) Clear(rec state.Rec) { v.tree.FreeAll(v.root.At(rec)) }

// sortedRows keeps a value of each row in the order of some keys, and then of arrival.
type sortedRows struct {
	entries
	tree     *state.Tree
	root     state.Ref
	arrivals state.Int
	value    *state.Field
	keys     []state.SortKey
	whole    bool
	bestOnly bool
	key      []value.Value
}

func newSortedRows(s site) Aggregator {
	r := &sortedRows{entries: newEntries(s, s.Name+" rows", s.leaving == AnyOrder), root: s.slab.Ref("order"), arrivals: s.slab.Int("arrivals")}
	r.value, r.whole = r.slab.Field("value", s.Args[0].Type), s.Name == "sorted"
	r.bestOnly = !r.whole && s.leaving == Never
	for i, key := range s.Args[1:] {
		r.keys = append(r.keys, state.SortKey{Field: r.slab.Field("key", key.Type), Descending: s.Descending[i] != s.function.Reversed})
	}
	r.keys = append(r.keys, state.SortKey{Field: r.slab.Field("arrival", types.Long)})
	r.tree = r.slab.NewTree("order", r.keys...)
	return r
}

func (r *sortedRows) Enter(id state.ID, rec state.Rec, args []value.Value) {
	keys := args[1:len(r.keys)]
	if r.bestOnly {
		if r.tree.Rank(r.root.Get(rec), keys, true) > 0 {
			return
		}
		r.Clear(rec)
	}
	entry := r.push(id, rec, args)
	r.value.Set(entry, args[0])
	for i, key := range keys {
		r.keys[i].Set(entry, key)
	}
	*r.arrivals.At(rec)++
	r.keys[len(keys)].Set(entry, value.Int(r.arrivals.Get(rec)))
	r.tree.Insert(r.root.At(rec), r.Last(r.first.Get(rec)), entry)
}

func (r *sortedRows) Leave(group state.ID, rec state.Rec, args []value.Value) {
	if id := r.leaver(group, rec, args); id != 0 {
		r.key = r.tree.Key(r.slab.At(id), r.key[:0])
		r.tree.Remove(r.root.At(rec), r.key)
		r.drop(rec, id)
	}
}

func (r *sortedRows) Value(rec state.Rec) value.Value {
	if r.whole {
		return r.listOf(r.slab, r.value, r.tree.Collect(r.root.Get(rec), r.ids))
	}
	return r.read(r.value, r.tree.Nth(r.root.Get(rec), 0))
}

func (r *sortedRows) Clear(rec state.Rec) {
	r.entries.Clear(rec)
	r.root.Set(rec, 0)
}
