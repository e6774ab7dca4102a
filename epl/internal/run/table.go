package run

import (
	"slices"
	"sync"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func (st *store) buildTable() {
	spec, s := st.spec, st.statement
	st.roster = st.rows.NewRoster(spec.Schema.Name, st.scope)
	st.addUnique(spec.Key)
	for _, writer := range spec.Writers {
		if slices.ContainsFunc(writer.Query.Streams, func(stream *ir.Stream) bool { return len(stream.Windows) > 0 || stream.Store() != nil }) {
			st.leaving = aggregate.AnyOrder
		}
	}
	st.aggregators, st.rows.Computed = map[int]aggregate.Aggregator{}, map[int]func(state.Rec) value.Value{}
	for _, column := range spec.Schema.Computed {
		st.aggregators[column] = aggregate.New(spec.Aggregates[column], st.rows.Slab, aggregate.Options{Leaving: st.leaving}, s.builder)
		st.rows.Computed[column] = st.aggregators[column].Value
	}
	s.add(operator{bytes: st.rows.Bytes, shed: st.dropOldest, close: func(string) {
		for st.dropOldest() { // until none is left
		}
	}})
}

func (st *store) dropOldest() bool {
	id := st.roster.Oldest()
	if id != 0 {
		st.removeFromTable(id)
	}
	return id != 0
}

func (st *store) removeFromTable(id state.ID) {
	rec := st.rows.At(id)
	if !st.roster.Remove(id, rec) {
		return
	}
	st.unindex(id)
	for _, column := range st.spec.Schema.Computed {
		st.aggregators[column].Clear(rec)
	}
	st.rows.Free(id)
}

// rowReader compiles Table[keys].
func (st *store) rowReader(e *ir.Expr, b *eval.Builder) eval.Eval {
	row := &eval.Cursor{Rows: st.rows}
	read, key := b.With(e.Source, row).Value(e.Args[0]), b.Tuple(e.Args[1:])
	return func() value.Value {
		if row.Seek(st.uniques[0].Find(st.scope.ID, key.Values())); row.Rec == nil {
			return value.Null
		}
		return read()
	}
}

// updater compiles assignments to the row at a cursor, and returns what applies them to a row and gives its new id.
// The assignments read the row as it was before them through initial.
func (st *store) updater(by *statement, set []*ir.Assignment, b *eval.Builder, row, initial *eval.Cursor, readsInitial bool) func(state.ID) state.ID {
	arena := &by.unit.engine.arena
	inPlace := sync.OnceValue(func() bool { return st.spec.Table && !readsInitial && !st.indexesAny(set) }) // once every index is known
	assign := by.assigner(set, b, func(column int) func(value.Value) {
		field := st.rows.Column(column)
		return func(v value.Value) {
			if st.spec.Table {
				field.Set(row.Rec, v)
			} else {
				row.Live[column] = arena.Keep(v)
			}
		}
	})
	return func(id state.ID) state.ID {
		if inPlace() {
			assign()
			return id
		}
		initial.Live = arena.KeepAll(st.valuesOf(id))
		if !st.spec.Table {
			row.Point(append(arena.Make(len(initial.Live))[:0], initial.Live...))
			assign()
			return st.replace(by, id, row.Live)
		}
		st.unindex(id)
		if assign(); st.clashes(by, row.Rec) {
			st.rows.Save(row.Rec, initial.Live, nil)
		}
		st.index(id)
		return id
	}
}

// indexesAny reports whether assignments may change a key.
func (st *store) indexesAny(set []*ir.Assignment) bool {
	return slices.ContainsFunc(set, func(a *ir.Assignment) bool {
		return a.Variable == nil && (slices.ContainsFunc(st.indexes, func(x *storeIndex) bool { return slices.Contains(x.columns, a.Column) }) ||
			slices.ContainsFunc(st.uniques, func(u *uniqueIndex) bool { return slices.Contains(u.columns, a.Column) }))
	})
}

// writer compiles `into table`, and returns what takes the changes of the query's windows.
func (st *store) writer(into *ir.IntoTable, q *ir.Query, site result.Site) func(added, removed []state.ID) {
	aggregators := make([]aggregate.Aggregator, len(into.Columns))
	for i, column := range into.Columns {
		aggregators[i] = st.aggregators[column]
	}
	// Rows of two writers must not be taken for one another.
	rowID, salt := result.RowID(site.Cursors), int64(st.writers)<<56
	st.writers++
	b := site.Builder.Supplying(func(_ *eval.Builder, e *ir.Expr) eval.Eval {
		if e.Op != ir.OpRowID {
			return nil
		}
		return func() value.Value { return value.Int(rowID().Int() ^ salt) }
	})
	feed := aggregate.NewFeed(into.Aggregates, aggregators, st.leaving)
	where, key, inputs, width := b.Test(q.Where), b.Tuple(into.Keys), b.All(feed.Inputs), len(site.Cursors)
	return func(added, removed []state.ID) {
		for leaving, tuples := range [2][]state.ID{added, removed} {
			for ; len(tuples) > 0; tuples = tuples[width:] {
				for i, c := range site.Cursors {
					c.Visit(tuples[i])
				}
				if !eval.Holds(where) {
					continue
				}
				if eval.Fill(feed.Values, inputs); leaving == 0 {
					feed.Enter(st.open(key.Values()))
				} else if id := st.uniques[0].Find(st.scope.ID, key.Values()); id != 0 {
					feed.Leave(id, st.rows.At(id))
				}
			}
		}
	}
}

// open returns a table's row for a key, adding it if there is none.
func (st *store) open(key []value.Value) (state.ID, state.Rec) {
	id, rec, added := st.uniques[0].FindOrAdd(st.scope.ID, key)
	if added {
		st.roster.Add(id, rec)
		st.index(id)
	}
	return id, rec
}
