package run

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/lookup"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
	"github.com/otelcol-reflex/reflex/epl/internal/window"
)

// store is a named window or a table: rows that other statements change and look up.
type store struct {
	spec      *ir.Store
	statement *statement
	scope     *state.Scope
	rows      *eval.Rows
	owner     state.Owner
	cursor    eval.Cursor
	builder   *eval.Builder
	indexes   []*storeIndex
	uniques   []*uniqueIndex // a table's primary key comes first

	// A named window's.
	stack                  *window.Stack
	seeder                 func()
	batched                bool // others look up the rows that wait for the next batch, not those of the last
	addedSeen, removedSeen int  // how much of the stack's change the indexes have seen

	// A table's.
	roster      *state.Roster
	aggregators map[int]aggregate.Aggregator
	leaving     aggregate.Leaving
	writers     int
}

// storeIndex is an index that some other statement asked for.
type storeIndex struct {
	*lookup.Index
	name    string
	columns []int
}

type uniqueIndex struct {
	*state.Index
	columns []int
	key     []value.Value
}

func (s *statement) newStore() *store {
	spec := s.spec.Store
	st := &store{spec: spec, statement: s, scope: s.scope, rows: eval.NewRows(s.unit.store.NewSlab("rows"), spec.Stream.Source)}
	st.cursor.Rows, st.owner = st.rows, s.scope.Owning(st.rows.Slab)
	st.builder = s.builder.With(spec.Stream.Source, &st.cursor)
	for i := range spec.Schema.Columns {
		if !slices.Contains(spec.Schema.Computed, i) {
			st.rows.Column(i)
		}
	}
	if spec.Table {
		st.buildTable()
	} else {
		st.buildWindow()
	}
	for _, columns := range spec.Unique {
		st.addUnique(columns)
	}
	return st
}

func (st *store) addUnique(columns []int) {
	fields := make([]*state.Field, len(columns))
	for i, column := range columns {
		fields[i] = st.rows.Column(column)
	}
	st.uniques = append(st.uniques, &uniqueIndex{st.rows.NewIndex(fmt.Sprint("unique", columns), st.owner, fields...), columns, make([]value.Value, len(columns))})
}

func (st *store) buildWindow() {
	s := st.statement
	st.stack = window.New(st.spec.Stream, st.spec.Stream.Windows, st.rows, st.scope, st.builder, window.Options{Condition: s.conditionOf(st.rows, &st.cursor, st.builder)})
	st.stack.OnTimer, st.batched = st.publish, st.spec.Stream.Batched()
	st.stack.OnUnseen = st.unindex
	s.add(operator{
		open: func() { st.stack.Open(); st.seed() },
		close: func(string) {
			for _, id := range st.all() {
				st.unindex(id)
			}
			st.stack.Close()
		},
		bytes:   st.rows.Bytes,
		shed:    func() bool { defer st.publish(); return st.stack.Shed() },
		abandon: st.forgetChange,
	})
	if seed := st.spec.Seed; seed != nil {
		row := &eval.Cursor{}
		b := s.builder.With(seed.Streams[0].Source, row)
		from, where, columns := s.storeOf(seed.Streams[0].Store()), b.Test(seed.Where), b.Tuple(seed.Columns)
		st.seeder = func() {
			for _, id := range from.stack.Shown(nil) {
				if row.Live = from.valuesOf(id); eval.Holds(where) {
					st.add(s, columns.Values())
				}
			}
			st.reindex()
			st.forgetChange()
		}
	}
}

func (st *store) seed() {
	if st.seeder != nil {
		st.seeder()
	}
}

// finder compiles a lookup by another statement, whose builder reads the cursor.
func (st *store) finder(l *ir.Lookup, b *eval.Builder, cursor *eval.Cursor) *lookup.Finder {
	site := lookup.Site{Rows: st.rows, Scope: st.scope, Owner: st.owner}
	keys := l.Keys
	if l.Range != nil {
		keys = []*ir.Expr{l.Range.Key}
	}
	var columns []int
	for _, key := range keys {
		site.Source, columns = key.Source, append(columns, key.Index)
	}
	if st.spec.Table && len(st.spec.Key) > 0 && l.Range == nil && len(columns) == len(st.spec.Key) {
		byKey := &ir.Lookup{Rest: l.Rest}
		for _, column := range st.spec.Key {
			if i := slices.Index(columns, column); i >= 0 {
				byKey.Probes = append(byKey.Probes, l.Probes[i])
			}
		}
		if len(byKey.Probes) == len(columns) {
			return lookup.OfUnique(site, st.uniques[0].Index).Finder(byKey, b, cursor.Visit)
		}
	}
	name := fmt.Sprint("lookup ", columns, l.Range != nil)
	i := slices.IndexFunc(st.indexes, func(x *storeIndex) bool { return x.name == name })
	if i < 0 {
		i = len(st.indexes)
		st.rows.Derive(func() {
			st.scope.Derive(func() {
				st.indexes = append(st.indexes, &storeIndex{lookup.New(st.spec.Schema.Name+" "+name, site, l), name, columns})
			})
		})
	}
	finder := st.indexes[i].Finder(l, b, cursor.Visit)
	finder.ByID = st.spec.Table
	return finder
}

func (st *store) all() []state.ID {
	if st.spec.Table {
		return st.roster.All()
	}
	return st.stack.Collect(nil)
}

// fillNewIndexes builds the indexes that restored state lacks, since the rules that ask for them are new.
func (st *store) fillNewIndexes() {
	for _, index := range st.indexes {
		if st.scope.Single() && index.Empty() {
			for _, id := range st.all() {
				index.Add(id, st.rows.At(id))
			}
		}
	}
}

func (st *store) index(id state.ID) {
	rec := st.rows.At(id)
	for _, index := range st.indexes {
		index.Add(id, rec)
	}
	for _, unique := range st.uniques {
		unique.Put(id, rec)
	}
}

func (st *store) unindex(id state.ID) {
	rec := st.rows.At(id)
	for _, index := range st.indexes {
		index.Remove(id, rec)
	}
	for _, unique := range st.uniques {
		unique.Remove(id, rec)
	}
}

// clashes reports, as a failure of the statement that tried it, a row whose unique key another holds.
func (st *store) clashes(by *statement, rec state.Rec) bool {
	for _, unique := range st.uniques {
		for i, column := range unique.columns {
			unique.key[i] = st.rows.Column(column).Get(rec)
		}
		if unique.Find(st.scope.ID, unique.key) != 0 {
			by.notice(NoticeFailure, fmt.Sprintf("%s already has a row with the key %s, so it was left as it was; merge replaces a row", st.spec.Schema.Name, value.List(unique.key)))
			return true
		}
	}
	return false
}

// add adds a row. A named window's change is not passed on until publish.
func (st *store) add(by *statement, values []value.Value) state.ID {
	id, rec := st.rows.Alloc()
	st.owner.Set(rec, st.scope.ID)
	if st.rows.Save(rec, values, nil); st.clashes(by, rec) {
		st.rows.Free(id)
		return 0
	}
	if st.spec.Table {
		st.roster.Add(id, rec)
		st.index(id)
	} else {
		st.cursor.Rec = rec
		if st.stack.Add(id, rec) && st.batched && st.stack.Holds(rec) {
			st.index(id)
		}
		st.reindex()
	}
	return id
}

func (st *store) insert(by *statement, values []value.Value) {
	st.add(by, values)
	st.publish()
}

func (st *store) insertQueued(values []value.Value) {
	u := st.statement.unit
	defer u.rescue()
	st.insert(st.statement, values)
	u.tidy()
}

func (st *store) remove(id state.ID) {
	if st.spec.Table {
		st.removeFromTable(id)
	} else if st.stack.Holds(st.rows.At(id)) {
		st.stack.Delete(id)
		st.reindex()
	}
}

// replace removes a named window's row and adds another, as one change.
func (st *store) replace(by *statement, id state.ID, values []value.Value) state.ID {
	st.remove(id)
	return st.add(by, values)
}

// reindex brings the indexes up to date with the windows.
func (st *store) reindex() {
	for _, id := range st.stack.New[st.addedSeen:] {
		if st.batched {
			st.unindex(id)
		} else {
			st.index(id)
		}
	}
	for _, id := range st.stack.Old[st.removedSeen:] {
		st.unindex(id)
	}
	st.addedSeen, st.removedSeen = len(st.stack.New), len(st.stack.Old)
}

func (st *store) forgetChange() {
	st.stack.Reset()
	st.addedSeen, st.removedSeen = 0, 0
}

// valuesOf returns a row's columns. Its text is borrowed from the row.
func (st *store) valuesOf(id state.ID) []value.Value {
	values := st.statement.unit.engine.arena.Make(len(st.spec.Schema.Columns))
	st.rows.Load(st.rows.At(id), values)
	return values
}

// publish queues a named window's change for the statements that read it.
func (st *store) publish() {
	if st.spec.Table || !st.stack.Changed() {
		return
	}
	st.reindex()
	s, e := st.statement, st.statement.unit.engine
	for i := 0; s.spec.Emits && i < len(st.stack.New); i++ {
		s.emitValues(st.valuesOf(st.stack.New[i]))
	}
	if left := len(st.stack.New) + len(st.stack.Old); len(e.types[st.spec.Schema.Index].inputs) > 0 && !s.cycles(st.spec.Schema) {
		for side, ids := range [2][]state.ID{st.stack.New, st.stack.Old} {
			for _, id := range ids {
				left--
				ev := e.changes.push()
				ev.schema, ev.own, ev.depth, ev.partition = st.spec.Schema, e.Clock.Own, e.depth+1, s.unit.currentPartition()
				ev.values, ev.row, ev.removed, ev.more = st.valuesOf(id), id, side == 1, left > 0
				for i, v := range ev.values {
					ev.values[i] = e.arena.Keep(v)
				}
			}
		}
	}
	st.forgetChange()
}
