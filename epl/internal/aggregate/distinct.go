package aggregate

import (
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// tally counts how often each value is in each group.
type tally struct {
	slab   *state.Slab
	index  *state.Index
	links  state.Links
	first  state.Ref
	value  *state.Field
	copies state.Count
	listed bool // a group's values are in a list, so that it can be cleared
}

func newTally(s site, name string, of *types.Type) tally {
	slab := s.slab.Store().NewSlab(name)
	t := tally{slab: slab, value: slab.Field("value", of), copies: slab.Count("copies"), listed: !s.drained}
	if t.listed {
		t.links, t.first = slab.Links("group"), s.slab.Ref(name)
	}
	t.index = slab.NewIndex("value", slab.Owner("group"), t.value)
	return t
}

// add counts a value, and returns its record and whether it is new to the group.
func (t *tally) add(group state.ID, rec state.Rec, key []value.Value) (state.ID, bool) {
	id, entry, added := t.index.FindOrAdd(group, key)
	if *t.copies.At(entry)++; added && t.listed {
		t.links.Append(t.first.At(rec), id, entry)
	}
	return id, added
}

// remove takes away one copy of a value, and reports whether that was the last.
func (t *tally) remove(rec state.Rec, id state.ID) bool {
	entry := t.slab.At(id)
	if *t.copies.At(entry)--; t.copies.Get(entry) > 0 {
		return false
	} else if t.listed {
		t.links.Remove(t.first.At(rec), id, entry)
	}
	t.forget(id)
	return true
}

func (t *tally) forget(id state.ID) {
	t.index.Remove(id, t.slab.At(id))
	t.slab.Free(id)
}

func (t *tally) clear(rec state.Rec) {
	if t.listed {
		t.links.Drain(t.first.At(rec), t.forget)
	}
}

// Receipt stands for a row's value in a distinct aggregate.
type Receipt struct {
	Value *value.Value
	of    *tally
}

// Warm reads what a receipt names, so that the cache misses of several overlap.
func (r Receipt) Warm(id state.ID) int64 { return int64(r.of.copies.Get(r.of.slab.At(id))) }

// distinct passes each value on once.
type distinct struct {
	Aggregator
	seen    tally
	receipt *value.Value // if not nil, the id of the row's value, which spares looking it up when the row leaves
}

func newDistinct(s site, inner Aggregator) Aggregator {
	return &distinct{Aggregator: inner, seen: newTally(s, "distinct values", s.Args[0].Type)}
}

func (d *distinct) Enter(group state.ID, rec state.Rec, args []value.Value) {
	var id state.ID
	if !args[0].IsNull() {
		var added bool
		if id, added = d.seen.add(group, rec, args[:1]); added {
			d.Aggregator.Enter(group, rec, args)
		}
	}
	if d.receipt != nil {
		*d.receipt = value.Int(int64(id))
	}
}

func (d *distinct) Leave(group state.ID, rec state.Rec, args []value.Value) {
	var id state.ID
	if d.receipt != nil {
		id = state.ID(d.receipt.Int())
	} else {
		id = d.seen.index.Find(group, args[:1])
	}
	if id != 0 && d.seen.remove(rec, id) {
		args[0] = d.seen.value.Get(d.seen.slab.At(id))
		d.Aggregator.Leave(group, rec, args)
	}
}

func (d *distinct) Clear(rec state.Rec) {
	d.seen.clear(rec)
	d.Aggregator.Clear(rec)
}
