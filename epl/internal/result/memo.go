package result

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// memo remembers, in a window's row, the group that the row entered and what it gave the aggregates.
// Leaving then needs no hashing and none of the row's columns, and undoes exactly what entering did,
// even if a variable or the clock has moved since.
type memo struct {
	rows     *state.Slab
	group    state.Ref
	inputs   []memoInput
	receipts []memoReceipt
	warmth   int64
}

type memoReceipt struct {
	field state.Ref
	aggregate.Receipt
}

type memoInput struct {
	field  *state.Field
	input  *value.Value
	shared bool // an earlier input is the same, and has saved it
}

func newMemo(rows *state.Slab, feed *aggregate.Feed) *memo {
	m := &memo{rows: rows, group: rows.Ref("group")}
	var saved []*ir.Expr
	for _, receipt := range feed.Receipts() {
		m.receipts = append(m.receipts, memoReceipt{rows.Ref("receipt"), receipt})
	}
	for i, e := range feed.Inputs {
		if !feed.ToLeave[i] {
			continue
		}
		input := memoInput{input: &feed.Values[i]}
		if j := slices.IndexFunc(saved, func(other *ir.Expr) bool { return ir.Same(e, other) }); j >= 0 {
			input.field, input.shared = m.inputs[j].field, true
		} else {
			input.field = rows.Field("input", e.Type)
		}
		saved, m.inputs = append(saved, e), append(m.inputs, input)
	}
	return m
}

func (m *memo) save(row, group state.ID) {
	rec := m.rows.At(row)
	m.group.Set(rec, group)
	for _, r := range m.receipts {
		r.field.Set(rec, state.ID(r.Value.Int()))
	}
	for i := range m.inputs {
		if in := &m.inputs[i]; !in.shared {
			in.field.Set(rec, *in.input)
		}
	}
}

// load puts a row back in the feed, and returns its group, or 0 if it entered none.
func (m *memo) load(row state.ID) state.ID {
	rec := m.rows.At(row)
	for i := range m.inputs {
		*m.inputs[i].input = m.inputs[i].field.Get(rec)
	}
	for _, r := range m.receipts {
		*r.Value = value.Int(int64(r.field.Get(rec)))
	}
	return m.group.Get(rec)
}

// warm reads the groups of rows that are about to leave, so that their cache misses overlap.
func (m *memo) warm(rows []state.ID, g *groups) {
	for _, row := range rows {
		if id := m.group.Get(m.rows.At(row)); id != 0 {
			m.warmth += g.rows.Get(g.At(id))
		}
	}
	for _, r := range m.receipts {
		for _, row := range rows {
			if id := r.field.Get(m.rows.At(row)); id != 0 {
				m.warmth += r.Warm(id)
			}
		}
	}
}
