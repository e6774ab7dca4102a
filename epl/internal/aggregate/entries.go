package aggregate

import (
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// entries is a list of records for each group. It can find the entry of a row, whose id is its last argument.
type entries struct {
	state.Links
	lister
	slab  *state.Slab
	first state.Ref

	byRow *state.Multi
	owner state.Owner
	row   *state.Field
}

func newEntries(s site, name string, findRows bool) entries {
	slab := s.slab.Store().NewSlab(name)
	e := entries{Links: slab.Links("order"), slab: slab, first: s.slab.Ref(name), lister: lister{arena: s.builder.Arena}}
	if findRows {
		e.owner, e.row = slab.Owner("group"), slab.Field("row", types.Long)
		e.byRow = slab.NewMulti("row", e.owner, e.row)
	}
	return e
}

func (e *entries) push(group state.ID, rec state.Rec, args []value.Value) state.Rec {
	id, entry := e.slab.Alloc()
	e.Append(e.first.At(rec), id, entry)
	if e.byRow != nil {
		e.owner.Set(entry, group)
		e.row.Set(entry, args[len(args)-1])
		e.byRow.Add(id, entry)
	}
	return entry
}

// leaver returns the entry of the row that leaves, or 0.
func (e *entries) leaver(group state.ID, rec state.Rec, args []value.Value) state.ID {
	if e.byRow != nil {
		return e.byRow.Find(group, args[len(args)-1:])
	}
	return e.first.Get(rec)
}

func (e *entries) drop(rec state.Rec, id state.ID) {
	entry := e.slab.At(id)
	e.Remove(e.first.At(rec), id, entry)
	if e.byRow != nil {
		e.byRow.Remove(id, entry)
	}
	e.slab.Free(id)
}

func (e *entries) Leave(group state.ID, rec state.Rec, args []value.Value) {
	if id := e.leaver(group, rec, args); id != 0 {
		e.drop(rec, id)
	}
}

func (e *entries) Clear(rec state.Rec) {
	for e.first.Get(rec) != 0 {
		e.drop(rec, e.first.Get(rec))
	}
}

func (e *entries) read(field *state.Field, id state.ID) value.Value {
	if id == 0 {
		return value.Null
	}
	return field.Get(e.slab.At(id))
}

// lister makes lists of one field of some records.
type lister struct {
	arena *value.Arena
	ids   []state.ID // room for the caller to collect them in
}

// listOf returns null for no records.
func (l *lister) listOf(slab *state.Slab, field *state.Field, ids []state.ID) value.Value {
	if l.ids = ids[:0]; len(ids) == 0 {
		return value.Null
	}
	items := l.arena.Make(len(ids))
	for i, id := range ids {
		items[i] = field.Get(slab.At(id))
	}
	return value.List(items)
}
