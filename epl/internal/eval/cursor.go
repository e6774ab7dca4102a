package eval

import (
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Rows keeps a source's rows in a slab. A column gets a field when an expression first asks for it,
// so a rule stores only what it will read again.
type Rows struct {
	*state.Slab
	source  *ir.Source
	columns []int
	fields  []*state.Field
	// Computed reads the columns that are not plain fields: a table's aggregates.
	Computed map[int]func(state.Rec) value.Value
}

// NewRows returns rows of a source in a slab, which may hold other fields too.
func NewRows(slab *state.Slab, source *ir.Source) *Rows { return &Rows{Slab: slab, source: source} }

// Declared returns the field of a column, or nil if nothing has asked for it.
func (r *Rows) Declared(i int) *state.Field {
	for place, column := range r.columns {
		if column == i {
			return r.fields[place]
		}
	}
	return nil
}

// Column returns the field of a column, declaring it if it is new.
func (r *Rows) Column(i int) *state.Field {
	if field := r.Declared(i); field != nil {
		return field
	}
	declared := r.source.Field(i)
	field := r.Field(declared.Name, declared.Type)
	r.columns, r.fields = append(r.columns, i), append(r.fields, field)
	return field
}

// Save copies a live row's declared columns into a record.
func (r *Rows) Save(rec state.Rec, live, extras []value.Value) {
	for place, column := range r.columns {
		if column >= 0 {
			r.fields[place].Set(rec, live[column])
		} else {
			r.fields[place].Set(rec, extras[-1-column])
		}
	}
}

// Load reads a record's declared columns into live.
func (r *Rows) Load(rec state.Rec, live []value.Value) {
	for place, column := range r.columns {
		if column >= 0 {
			live[column] = r.fields[place].Get(rec)
		}
	}
}

// KeyFields returns a field for each key: the column's own where the key is just a column of source.
// The function, which may be nil, fills in the others from the row that b points at.
func (r *Rows) KeyFields(b *Builder, source *ir.Source, keys []*ir.Expr) ([]*state.Field, func(state.Rec)) {
	fields := make([]*state.Field, len(keys))
	var computed []*state.Field
	var evals []Eval
	for i, key := range keys {
		if key.Op == ir.OpColumn && key.Source == source {
			fields[i] = r.Column(key.Index)
		} else {
			fields[i] = r.Field("key", key.Type)
			computed, evals = append(computed, fields[i]), append(evals, b.Value(key))
		}
	}
	if computed == nil {
		return fields, nil
	}
	return fields, func(rec state.Rec) {
		for i, field := range computed {
			field.Set(rec, evals[i]())
		}
	}
}

// Cursor binds a source to its current row: a stored one if Rec is set, else the live one.
// Without Rows it reads live rows only.
type Cursor struct {
	Live   []value.Value // nil when there is no row
	Extras []value.Value
	Rec    state.Rec
	Rows   *Rows

	// ID is the row last visited. Leaving is set while that is a row of the remove stream.
	ID      state.ID
	Leaving bool
	// LiveID, if it is not 0, is the id of the live row, which Visit need not read back.
	LiveID state.ID
}

// Column implements Binding.
func (c *Cursor) Column(i int) Eval {
	if c.Rows == nil && i >= 0 {
		return func() value.Value { return c.live(i) }
	} else if c.Rows == nil {
		return func() value.Value { return c.extra(i) }
	} else if computed := c.Rows.Computed[i]; computed != nil {
		return func() value.Value {
			if c.Rec == nil {
				return value.Null
			}
			return computed(c.Rec)
		}
	}
	field := c.Rows.Column(i)
	return func() value.Value {
		if c.Rec != nil {
			return field.Get(c.Rec)
		} else if i < 0 {
			return c.extra(i)
		}
		return c.live(i)
	}
}

func (c *Cursor) live(i int) value.Value {
	if uint(i) < uint(len(c.Live)) {
		return c.Live[i]
	}
	return value.Null
}

func (c *Cursor) extra(i int) value.Value {
	if c.Live == nil {
		return value.Null
	}
	return c.Extras[-1-i]
}

// Present implements Binding.
func (c *Cursor) Present() Test { return func() bool { return c.Rec != nil || c.Live != nil } }

// Seek points at a stored row, or for 0 at none.
func (c *Cursor) Seek(id state.ID) {
	if id == 0 {
		c.Rec, c.Live = nil, nil
	} else {
		c.Rec = c.Rows.At(id)
	}
}

// Visit points at a row of a window: the live one, a stored one, or for 0 none.
func (c *Cursor) Visit(id state.ID) {
	if c.ID = id; id == c.LiveID && id != 0 {
		c.Rec = nil
	} else if c.Rows != nil {
		c.Seek(id)
	}
}

// Point points at a live row.
func (c *Cursor) Point(live []value.Value) { c.Rec, c.Live = nil, live }

// ScopeRows binds a source to a scope's current record.
type ScopeRows struct {
	*Rows
	Scope *state.Scope
}

// Column implements Binding.
func (s ScopeRows) Column(i int) Eval {
	field, scope := s.Rows.Column(i), s.Scope
	return func() value.Value { return field.Get(scope.Rec) }
}

// Present implements Binding.
func (ScopeRows) Present() Test { return func() bool { return true } }
