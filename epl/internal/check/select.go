package check

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func (s *statement) selectStatement(x *syntax.Select, top *scope) {
	q := s.newQuery(top)
	if note := s.annotation("alert"); note != nil {
		if q.Alert = s.alert(note); x.Output != nil || x.Streams != syntax.Inserted || x.Limit != nil || x.Distinct {
			s.errorf(note, "an alert gives one row when it fires and one when it resolves, so it takes no output, limit, distinct or rstream")
		}
	}
	s.from(q, x, top)
	s.clauses(q, x, x.Where)
	readsTable := slices.ContainsFunc(s.out.Needs, func(other *ir.Statement) bool { return other.Store != nil && other.Store.Table })
	if len(q.Streams) == 1 && q.Streams[0].Filter != nil && q.Streams[0].Windows == nil && !q.Where.HasOp(ir.OpSubquery) && !readsTable {
		f := q.Streams[0].Filter
		f.Rank = max(f.Rank, ir.RankOf(q.Where)) // Esper makes such a where part of the filter
	}
	s.deliver(q, x)
}

// deliver settles where a statement's rows go.
func (s *statement) deliver(q *query, x *syntax.Select) {
	out := s.out
	out.Query, out.Type, out.Emitted = q.Query, q.Type, x.Streams
	out.Emits = x.Insert == nil && x.IntoTable.Value == ""
	if q.Removals = x.Streams != syntax.Inserted; x.Insert != nil {
		out.Row = &ir.Source{Shape: ir.NewShape(q.Type.Fields)}
		columns := make([]*ir.Expr, len(q.Columns))
		for i := range columns {
			columns[i] = out.Row.Column(i)
			columns[i].Span = q.spans[i]
		}
		out.Insert, out.Inserted = s.insert(x.Insert, x.Insert.Target, q, columns), x.Insert.Streams
		q.Removals = q.Removals || out.Inserted != syntax.Inserted
	}
	if x.IntoTable.Value != "" {
		s.intoTable(q, x)
	}
}

// insert lines a select's columns up with those of the target, which it declares if nothing else does.
func (s *statement) insert(x *syntax.Insert, target syntax.Name, q *query, columns []*ir.Expr) *ir.Insert {
	fields := slices.Clone(q.Type.Fields)
	if len(x.Columns) > 0 && len(x.Columns) != len(fields) {
		s.errorf(x, "insert names %d columns, but select gives %d", len(x.Columns), len(fields))
		return nil
	}
	for i, name := range x.Columns {
		fields[i].Name = name.Value
	}
	if s.declarations[eventTypes][target.Value] == s && s.schemas[target.Value] == nil && !slices.ContainsFunc(q.scope.events(), named.invalid) {
		schema := s.newSchema(target.Value, fields)
		if events := q.scope.events(); q.starred && len(events) == 1 && events[0].schema != nil && events[0].schema.Start >= 0 {
			from := events[0].schema
			schema.Start, schema.End = schema.Type.FieldIndex(from.Columns[from.Start].Name), schema.Type.FieldIndex(from.Columns[from.End].Name)
		}
	} else if s.declarations[eventTypes][target.Value] == s && s.schemas[target.Value] == nil {
		return nil
	}
	schema := s.schemaNamed(target)
	switch schema {
	case nil:
		return nil
	case s.log:
		s.errorf(target, "only records become Log events; insert into a type of your own")
		return nil
	}
	s.needStore(schema.Store, target)
	schema.Derived = true
	if len(columns) == 1 && schema.Type.FieldIndex(fields[0].Name) < 0 && columns[0].Type.Kind == types.KindRow && fits(columns[0].Type, schema.Type) {
		event := plain(columns[0]).opened() // a lone event, as in `select a from pattern […]`
		fields, columns = event.row.Fields, nil
		for i := range fields {
			columns = append(columns, event.member(i).value())
		}
	}
	return &ir.Insert{Target: schema, Values: s.lineUp(schema, fields, columns, q.starred || len(fields) != len(q.Type.Fields), target)}
}

// lineUp returns a value for each of a schema's columns. With spare set, columns that it lacks are dropped.
func (s *statement) lineUp(schema *ir.Schema, fields []types.Field, columns []*ir.Expr, spare bool, at syntax.Node) []*ir.Expr {
	values, used := make([]*ir.Expr, len(schema.Columns)), 0
	for i, column := range schema.Columns {
		values[i] = ir.Const(column.Type, value.Null)
	}
	for i, field := range fields {
		j := schema.Type.FieldIndex(field.Name)
		switch {
		case j >= 0 && schema.Store != nil && schema.Store.Table && schema.Store.Aggregates[j] != nil:
			s.errorf(s.spanOf(columns[i]), "%s is an aggregate, which only into table can change", field.Name)
		case j >= 0:
			values[j], used = s.as(columns[i], schema.Columns[j].Type, schema.Name+"."+field.Name), used+1
		case !spare:
			s.misspelt(syntax.Name{Span: s.spanOf(columns[i]), Value: field.Name}, operand{row: schema.Type}.memberNames(), "%s has no property %s", schema.Name, field.Name)
		}
	}
	if used == 0 && len(fields) > 0 && len(values) > 0 && !s.failed {
		s.errorf(at, "%s has none of the columns that are selected", schema.Name)
	}
	return values
}

func (s *statement) output(x *syntax.Output, outer *scope) *ir.Output {
	sc := outer.inner("output")
	o := &ir.Output{Mode: x.Mode, Terminated: x.Terminated, Span: x.Span, Counters: &ir.Source{Shape: ir.NewShape([]types.Field{
		{Name: "count_insert", Type: types.Int}, {Name: "count_remove", Type: types.Int},
		{Name: "count_insert_total", Type: types.Int}, {Name: "count_remove_total", Type: types.Int},
		{Name: "last_output_timestamp", Type: types.Long},
	})}}
	if x.After != nil {
		o.After = s.duration(x.After, sc)
	}
	if x.Every != nil {
		o.Every = s.positiveDuration(x.Every, sc)
	}
	if x.At != nil {
		o.At = s.calendar(x, x.At, sc)
	}
	o.AfterEvents = s.typed(x.AfterEvents, sc, types.Long, "a number of events")
	if o.EveryEvents = s.typed(x.EveryEvents, sc, types.Long, "a number of events"); o.EveryEvents != nil && o.EveryEvents.Op == ir.OpConst {
		s.fixedCount(x.EveryEvents, sc, 1, "a number of events")
	}
	counted := sc.same().show("", s.eventOf(o.Counters, types.RowOf("", o.Counters.Columns), nil))
	o.When, o.TerminatedIf = s.condition(x.When, counted), s.condition(x.TerminatedIf, counted)
	o.Then, o.AtEnd = s.assignments(x.Then, nil, "", counted), s.assignments(x.TerminatedThen, nil, "", counted)
	if o.Terminated && s.tree.Context.Value == "" {
		s.errorf(x, "when terminated needs a context whose partitions end")
	}
	return o
}
