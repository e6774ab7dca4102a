package aggregate

import (
	"github.com/otelcol-reflex/reflex/epl/internal/state"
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
}

func newTally(groups *state.Slab, name string, field func(*state.Slab) *state.Field) tally {
	slab := groups.Store().NewSlab(name)
	t := tally{slab: slab, links: slab.Links("group"), first: groups.Ref(name), value: field(slab), copies: slab.Count("copies")}
	t.index = slab.NewIndex("value", slab.Owner("group"), t.value)
	return t
}

// add counts a value, and returns its record if the value is new to the group.
func (t *tally) add(group state.ID, rec state.Rec, key []value.Value) state.ID {
	id, entry, added := t.index.FindOrAdd(group, key)
	if *t.copies.At(entry)++; !added {
		return 0
	}
	t.links.Append(t.first.At(rec), id, entry)
	return id
}

// remove reports whether the value was in the group, and whether this was the last of it.
func (t *tally) remove(group state.ID, rec state.Rec, key []value.Value) (found, last bool) {
	id := t.index.Find(group, key)
	if id == 0 {
		return false, false
	}
	entry := t.slab.At(id)
	if *t.copies.At(entry)--; t.copies.Get(entry) > 0 {
		return true, false
	}
	t.links.Remove(t.first.At(rec), id, entry)
	t.forget(id)
	return true, true
}

func (t *tally) forget(id state.ID) {
	t.index.Remove(id, t.slab.At(id))
	t.slab.Free(id)
}

func (t *tally) clear(rec state.Rec) { t.links.Drain(t.first.At(rec), t.forget) }

// distinct passes each value on once.
type distinct struct {
	Aggregator
	seen tally
}

func newDistinct(s site, inner Aggregator) Aggregator {
	return &distinct{inner, newTally(s.slab, "distinct values", func(slab *state.Slab) *state.Field { return slab.Field("value", s.Args[0].Type) })}
}

func (d *distinct) Enter(id state.ID, rec state.Rec, args []value.Value) {
	if !args[0].IsNull() && d.seen.add(id, rec, args[:1]) != 0 {
		d.Aggregator.Enter(id, rec, args)
	}
}

func (d *distinct) Leave(id state.ID, rec state.Rec, args []value.Value) {
	if _, last := d.seen.remove(id, rec, args[:1]); last {
		d.Aggregator.Leave(id, rec, args)
	}
}

func (d *distinct) Clear(rec state.Rec) {
	d.seen.clear(rec)
	d.Aggregator.Clear(rec)
}
