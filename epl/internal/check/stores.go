package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// storeNamed returns the named window or table of a name, or nil without an error.
func (s *statement) storeNamed(name syntax.Name) *ir.Store {
	declaring := s.declarations[eventTypes][name.Value]
	if declaring == nil || declaring.tree == nil {
		return nil
	}
	switch declaring.tree.Body.(type) {
	case *syntax.CreateWindow, *syntax.CreateTable:
		declaring.check()
		s.needStore(declaring.out.Store, name)
		return declaring.out.Store
	}
	return nil
}

func (s *statement) needStore(store *ir.Store, at syntax.Name) {
	if store == nil {
		return
	}
	if s.need(store.Statement, at); !store.Table {
		s.meaning[store.Statement.Version] = true // what reads a named window may remember its rows
	}
}

func (s *statement) need(other *ir.Statement, at syntax.Name) {
	if other.Context != nil && other.Context != s.out.Context {
		s.errorf(at, "%s belongs to the context %s, so this statement must too", at.Value, other.Context.Name)
	}
	if other != s.out && !slices.Contains(s.out.Needs, other) {
		s.out.Needs = append(s.out.Needs, other)
	}
}

func (s *statement) newStore(name syntax.Name, fields []types.Field) *ir.Store {
	store := &ir.Store{Statement: s.out, Schema: s.newSchema(name.Value, fields)}
	store.Schema.Store, store.Stream = store, &ir.Stream{Name: name.Value, Source: &ir.Source{Shape: store.Schema.Shape}}
	for i := range fields {
		s.column(store.Stream.Source, i)
	}
	if s.out.Store = store; s.out.Context != nil {
		s.out.Context.Shared = true
	}
	return store
}

func (s *statement) createWindow(x *syntax.CreateWindow, top *scope) {
	fields := s.fields(x.Columns, nil)
	var like *ir.Schema
	var seed *query
	if x.Like.Value != "" {
		if like = s.schemaNamed(x.Like); like == nil {
			return
		}
		all := selectAll(x.Like, nil)
		if x.Select != nil {
			all.Columns = x.Select
		}
		seed = s.newQuery(top)
		source := &ir.Source{Shape: like.Shape}
		seed.addStream(&ir.Stream{Source: source, Filter: &ir.Filter{Schema: like, Source: source}}, s.eventOf(source, like.Type, like))
		seed.scope.query = nil
		seed.Columns = s.columns(seed, all.Columns)
		fields = seed.Type.Fields
	}
	store := s.newStore(x.Name, fields)
	if s.out.Type = store.Schema.Type; like != nil && x.Select == nil {
		store.Schema.Start, store.Schema.End = like.Start, like.End
	}
	if x.Insert && like != nil {
		if seed.Where, store.Seed = s.condition(x.InsertWhere, seed.scope), seed.Query; like.Store == nil || like.Store.Table {
			s.errorf(x.Like, "insert copies the rows of another named window")
		}
		s.needStore(like.Store, x.Like)
	}
	store.Stream.Union = x.RetainUnion
	stream, _ := s.windows(store.Stream, s.eventOf(store.Stream.Source, store.Schema.Type, store.Schema), x.Windows, top)
	if (stream != store.Stream || len(stream.Windows) == 0) && !s.failed {
		s.hintf(x.Name, "add one, such as #keepall or #time(1 hour)", "a named window needs a window that keeps its rows")
	}
	if len(store.Stream.Source.Extras) > 0 {
		s.errorf(x.Name, "the rows of a named window have no time of their own; store event_time() in a column")
	}
}

func (s *statement) createTable(x *syntax.CreateTable) {
	var fields []types.Field
	var aggregates []*ir.Aggregate
	var key []int
	for i, column := range x.Columns {
		field := types.Field{Name: column.Name.Value}
		var a *ir.Aggregate
		if column.Aggregate == nil {
			field.Type = s.typeOf(column.Type)
		} else if a, field.Type = s.aggregateColumn(column), invalidType; a != nil {
			field.Type = a.Type
		}
		if column.PrimaryKey && a != nil {
			s.errorf(column, "an aggregate cannot be a primary key")
		} else if column.PrimaryKey {
			key = append(key, i)
		}
		if slices.ContainsFunc(fields, func(f types.Field) bool { return f.Name == field.Name }) {
			s.errorf(column.Name, "two columns are named %s", field.Name)
		}
		fields, aggregates = append(fields, field), append(aggregates, a)
	}
	store := s.newStore(x.Name, fields)
	store.Table, store.Key, store.Aggregates = true, key, aggregates
	for i, a := range aggregates {
		if a != nil {
			store.Schema.Computed = append(store.Schema.Computed, i)
		}
	}
}

// aggregateColumn checks avg(double) as a call whose arguments are values of those types.
func (s *statement) aggregateColumn(column syntax.ColumnDef) *ir.Aggregate {
	name, sc := strings.ToLower(column.Aggregate.Name.Value), &scope{place: "a table"}
	if hint, ok := leftOut[name]; ok {
		s.hintf(column.Aggregate.Name, hint, "Reflex leaves out %s", column.Aggregate.Name.Value)
		return nil
	} else if function := aggregate.Lookup(name); (function == nil || function.Internal) && s.Aggregates[name] == nil {
		s.misspelt(column.Aggregate.Name, aggregate.Names(), "there is no aggregate named %s", name)
		return nil
	}
	for typeName, t := range typeNames {
		sample := plain(&ir.Expr{Op: ir.OpParam, Type: t})
		sc.define(typeName, sample)
		sc.define(strings.ToUpper(typeName[:1])+typeName[1:], sample)
	}
	event := operand{row: types.RowOf("", nil), member: func(int) operand { return plain(invalid) }, time: func() *ir.Expr { return long(0) }}
	if column.EventType.Value != "" {
		schema := s.schemaNamed(column.EventType)
		if schema == nil {
			return nil
		}
		event = s.eventOf(&ir.Source{Shape: schema.Shape}, schema.Type, schema)
	}
	a, subject := s.aggregate(name, column.Aggregate, sc.inner("a table").show("", event))
	if a != nil && subject != nil {
		a.Args = slices.Insert(a.Args, 0, subject.value())
		a.Type = aggregate.Lookup(a.Name).Result(a.Args[0].Type)
	}
	return a
}

func (s *statement) createIndex(x *syntax.CreateIndex) {
	store := s.store(x.Store)
	if store == nil {
		return
	}
	var columns []int
	for _, name := range x.Columns {
		if i := store.Schema.Type.FieldIndex(name.Value); i >= 0 && (!store.Table || store.Aggregates[i] == nil) {
			columns = append(columns, i)
		} else {
			s.misspelt(name, operand{row: store.Schema.Type}.memberNames(), "%s has no plain column %s", x.Store.Value, name.Value)
		}
	}
	if x.Unique { // the planner makes every other index that rules need
		store.Unique = append(store.Unique, columns)
	}
}

// store returns the named window or table that a statement changes, or nil after an error.
func (s *statement) store(name syntax.Name) *ir.Store {
	if store := s.storeNamed(name); store != nil {
		return store
	} else if s.declarations[eventTypes][name.Value] == nil {
		s.unknown(eventTypes, name)
	} else if s.schemaNamed(name) != nil {
		s.errorf(name, "%s is a type of event, not a named window or a table", name.Value)
	}
	return nil
}

// tableRow is Table[keys].
func (s *statement) tableRow(table *ir.Store, at syntax.Node, keys []syntax.Expr, sc *scope) operand {
	if len(keys) != len(table.Key) {
		return plain(s.errorf(at, "%s has %d key columns, not %d", table.Schema.Name, len(table.Key), len(keys)))
	}
	var args []*ir.Expr
	for i, key := range keys {
		args = append(args, s.typed(key, sc, table.Schema.Columns[table.Key[i]].Type, "this key"))
	}
	source := &ir.Source{Shape: table.Schema.Shape}
	row := s.eventOf(source, table.Schema.Type, nil)
	row.time = nil
	return row.through(func(e *ir.Expr) *ir.Expr {
		return s.node(at, &ir.Expr{Op: ir.OpTableRow, Type: e.Type, Args: append([]*ir.Expr{e}, args...), Source: source, Ref: table})
	})
}

func (s *statement) intoTable(q *query, x *syntax.Select) {
	table := s.store(x.IntoTable)
	switch {
	case table == nil || s.failed:
		return
	case !table.Table:
		s.errorf(x.IntoTable, "%s is a named window; use insert into", x.IntoTable.Value)
		return
	case len(q.GroupBy) != len(table.Key):
		s.errorf(x.IntoTable, "%s has %d key columns, so group by must have as many keys", x.IntoTable.Value, len(table.Key))
		return
	case table.Statement.Context != s.out.Context:
		s.errorf(x.IntoTable, "into table must be in the same context as its table")
	}
	into := &ir.IntoTable{Table: table}
	for i, key := range q.GroupBy {
		into.Keys = append(into.Keys, s.as(key, table.Schema.Columns[table.Key[i]].Type, "key "+strconv.Itoa(i+1)))
	}
	for i, column := range q.Columns {
		a, ok := column.Ref.(*ir.Aggregate)
		if !ok {
			continue
		}
		name := syntax.Name{Span: q.spans[i], Value: q.Type.Fields[i].Name}
		j := table.Schema.Type.FieldIndex(name.Value)
		if j < 0 || table.Aggregates[j] == nil {
			s.misspelt(name, operand{row: table.Schema.Type}.memberNames(), "%s has no aggregate column %s", table.Schema.Name, name.Value)
		} else if fed := s.feeding(a, table.Aggregates[j], name); fed != nil {
			into.Aggregates, into.Columns = append(into.Aggregates, fed), append(into.Columns, j)
		}
	}
	if len(into.Aggregates) == 0 && !s.failed {
		s.errorf(x.IntoTable, "into table needs an aggregate that is named after a column")
	}
	s.out.IntoTable, table.Writers = into, append(table.Writers, s.out)
}

// withTableKeys gives `into table T select sorted() as c` the sort keys that the column c was declared with.
func (s *statement) withTableKeys(x *syntax.Call) *syntax.Call {
	query, _ := s.tree.Body.(*syntax.Select)
	function := aggregate.Lookup(strings.ToLower(x.Name.Value))
	if query == nil || len(x.Args) > 0 || function == nil || function.Takes != aggregate.Keys || s.storeNamed(query.IntoTable) == nil {
		return x
	}
	table, _ := s.declarations[eventTypes][query.IntoTable.Value].tree.Body.(*syntax.CreateTable)
	place := slices.IndexFunc(query.Columns, func(c syntax.Column) bool { return c.X == x })
	for i := 0; table != nil && place >= 0 && i < len(table.Columns); i++ {
		if column := table.Columns[i]; column.Name.Value == query.Columns[place].Alias.Value && column.Aggregate != nil {
			return &syntax.Call{Span: x.Span, Name: x.Name, Args: column.Aggregate.Args}
		}
	}
	return x
}

// feeding returns an aggregate with its arguments converted to those that a column was declared with.
func (s *statement) feeding(a, declared *ir.Aggregate, at syntax.Name) *ir.Aggregate {
	if a.Name != declared.Name || a.Distinct != declared.Distinct || a.Local || len(a.Args) != len(declared.Args) && !strings.HasPrefix(a.Name, "count") {
		s.errorf(at, "the column %s is declared as %s, which this aggregate is not", at.Value, declared.Name)
		return nil
	}
	fed := *a
	fed.Args = slices.Clone(a.Args)
	for i := range min(len(a.Args), len(declared.Args)) {
		fed.Args[i] = s.as(a.Args[i], declared.Args[i].Type, "the argument of "+at.Value)
	}
	return &fed
}

func (s *statement) createVariable(x *syntax.CreateVariable, top *scope) {
	t := s.typeOf(x.Type)
	initial := ir.Const(t, value.Null)
	if x.Value != nil {
		initial = s.typed(x.Value, top.inner("a variable's first value"), t, x.Name.Value)
	}
	if x.Constant && initial.Op == ir.OpConst {
		s.variable = initial
		return
	}
	s.out.Variable = &ir.Variable{Statement: s.out, Name: x.Name.Value, Type: t, Initial: initial, Constant: x.Constant}
	if s.variable = (&ir.Expr{Op: ir.OpVariable, Type: t, Ref: s.out.Variable}); s.out.Context != nil {
		s.out.Context.Shared = true
	}
}

func (s *statement) readVariable(name syntax.Name, declaring *statement) *ir.Expr {
	e := declaring.variable
	if e == nil {
		return s.errorf(name, "the variable %s is needed to work out its own first value", name.Value)
	} else if e.Op == ir.OpVariable {
		s.need(declaring.out, name)
	}
	s.meaning[name.Value+" "+describe(e.Type)+" "+e.Value.String()] = true
	return e
}
