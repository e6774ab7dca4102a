package run

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// mirror ties a stream's own rows to those of the named window that it reads, so that all else can treat it
// as any window. The original's ids are dense, so without partitions an array by id does it; with them, an index.
type mirror struct {
	rows  *eval.Rows
	scope *state.Scope

	array *state.Slab // each record is one place, and is never freed
	own   state.Ref

	index    *state.Index
	original *state.Field
	owner    state.Owner
	key      [1]value.Value
}

func newMirror(rows *eval.Rows, scope *state.Scope) *mirror {
	m := &mirror{rows: rows, scope: scope}
	if scope.Single() {
		m.array = scope.Store().NewSlab("places of a named window's rows")
		m.own = m.array.Ref("row")
		return m
	}
	m.original, m.owner = rows.Field("original", types.Long), scope.Owning(rows.Slab)
	m.index = rows.NewIndex("original", m.owner, m.original)
	return m
}

func (m *mirror) find(original state.ID) state.ID {
	if m.index != nil {
		m.key[0] = value.Int(int64(original))
		return m.index.Find(m.scope.ID, m.key[:])
	} else if !m.array.Holds(original) {
		return 0
	}
	return m.own.Get(m.array.At(original))
}

func (m *mirror) tie(original, id state.ID) {
	if m.index != nil {
		rec := m.rows.At(id)
		m.original.Set(rec, value.Int(int64(original)))
		m.owner.Set(rec, m.scope.ID)
		m.index.Add(id, rec)
		return
	}
	for !m.array.Holds(original) {
		m.array.Alloc()
	}
	m.own.Set(m.array.At(original), id)
}

func (m *mirror) untie(original, id state.ID) {
	if m.index != nil {
		m.index.Remove(id, m.rows.At(id))
	} else {
		m.own.Set(m.array.At(original), 0)
	}
}
