package check

import (
	"slices"
	"strconv"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// query is a select being checked.
type query struct {
	*ir.Query
	scope       *scope
	spans       []syntax.Span // of its columns
	starred     bool          // its columns include a *
	isCondition bool          // it only holds the aggregates of an expression window
}

const (
	maxStreams = 64
	maxLevels  = 4096
)

func (s *statement) newQuery(outer *scope) *query {
	q := &query{Query: &ir.Query{Type: types.RowOf("", nil)}, scope: outer.inner("select")}
	q.scope.query = q
	return q
}

func (q *query) addStream(stream *ir.Stream, event operand) {
	q.Streams = append(q.Streams, stream)
	q.scope.streams = q.Streams
	q.scope.show(stream.Name, event)
}

func (s *statement) from(q *query, x *syntax.Select, outer *scope) {
	if len(x.From) == 0 {
		s.errorf(x, "this select needs a from clause, to say which events it reads")
		q.scope.show("", plain(invalid))
	} else if len(x.From) > maxStreams {
		s.errorf(x.From[maxStreams], "a join can have at most %d streams", maxStreams)
		return
	}
	for _, item := range x.From {
		stream, event := s.stream(item, outer)
		if x.Recognize != nil {
			stream, event = s.recognize(x.Recognize, stream, event, outer)
		}
		if stream.Name != "" && item.Alias.Value != "" && s.isNamed(q.scope, stream.Name) {
			s.errorf(item.Alias, "two streams are named %s", stream.Name)
		}
		q.addStream(stream, event)
	}
	if len(x.From) > 1 {
		s.join(q, x)
	} else if len(x.From) == 1 && q.Streams[0].Store() != nil && q.Streams[0].Store().Table && outer.place != "a subquery" {
		s.hintf(x.From[0], "read it with a join, a subquery, on … select or "+q.Streams[0].Store().Schema.Name+"[key]", "a table is not a stream of events")
	}
}

func (s *statement) join(q *query, x *syntax.Select) {
	if x.Recognize != nil {
		s.errorf(x.Recognize, "match_recognize cannot be used in a join")
	}
	unidirectional := q.Unidirectional()
	for i, item := range x.From {
		stream := q.Streams[i]
		if store := stream.Store(); store != nil {
			store.Copied = !store.Table
		}
		stream.Join, stream.On = item.Join, s.condition(item.On, q.scope.at("on"))
		switch {
		case stream.Unidirectional && len(stream.Windows) > 0:
			s.errorf(item, "a unidirectional stream keeps no events, so it takes no window")
		case stream.Unidirectional && i != unidirectional:
			s.errorf(item, "only one stream of a join can be unidirectional")
		case stream.Unidirectional || len(stream.Windows) > 0 || stream.Store() != nil || s.failed:
		case unidirectional < 0 && countTables(q.Streams) == len(q.Streams)-1:
		default:
			s.hintf(item, "add one, such as #time(1 min) or #keepall, or mark the stream unidirectional", "each stream of a join needs a window")
		}
		if stream.On.Reads(q.Sources()[i+1:]...) {
			s.errorf(item.On, "on can only read this stream and those before it")
		}
	}
}

func countTables(streams []*ir.Stream) (n int) {
	for _, stream := range streams {
		if store := stream.Store(); store != nil && store.Table {
			n++
		}
	}
	return n
}

// clauses checks all of a select but its from clause.
func (s *statement) clauses(q *query, x *syntax.Select, where syntax.Expr) {
	s.groupBy(q, x.GroupBy)
	q.Where = s.condition(where, q.scope.at("where"))
	q.Columns, q.Distinct = s.columns(q, x.Columns), x.Distinct
	aliased := q.withAliases(x.Columns)
	q.Having = s.condition(x.Having, q.withAliasesAsFallback(aliased))
	for _, order := range x.OrderBy {
		q.OrderBy = append(q.OrderBy, ir.Order{X: s.expr(order.X, aliased), Descending: order.Descending})
	}
	q.Limit, q.Offset = s.typed(x.Limit, q.scope.outer.at("limit"), types.Long, "a limit"), s.typed(x.Offset, q.scope.outer.at("limit"), types.Long, "an offset")
	if x.Output != nil {
		q.Output = s.output(x.Output, q.scope.outer)
	}
	var early, late []*ir.Expr
	for _, condition := range ir.Conjuncts(q.Where) {
		if condition.HasOp(ir.OpPrevious) {
			late = append(late, condition)
		} else {
			early = append(early, condition)
		}
	}
	if late != nil {
		q.Where, q.Having = ir.And(early), ir.And(append(late, ir.Conjuncts(q.Having)...))
	}
	s.groupSessions(q, x)
	s.settleRows(q, x)
}

// withAliases returns the scope of order by, in which a column's alias wins over a property.
func (q *query) withAliases(columns []syntax.Column) *scope {
	sc := q.scope.same()
	for _, column := range columns {
		if i := q.Type.FieldIndex(column.Alias.Value); i >= 0 {
			sc.define(column.Alias.Value, plain(q.Columns[i]))
		}
	}
	return sc
}

// withAliasesAsFallback returns the scope of having, in which an alias counts only if no stream has the name.
func (q *query) withAliasesAsFallback(aliased *scope) *scope {
	sc := q.scope.same()
	for _, alias := range aliased.names {
		taken := func(event named) bool {
			return event.name == alias.name || slices.Contains(event.memberNames(), alias.name)
		}
		if !slices.ContainsFunc(q.scope.open, taken) {
			sc.names = append(sc.names, alias)
		}
	}
	return sc
}

// groupSessions gives each group a session of its own.
func (s *statement) groupSessions(q *query, x *syntax.Select) {
	for i, stream := range q.Streams {
		if len(stream.Windows) == 0 || stream.Windows[0].Name != "session" || stream.GroupWin != nil {
			continue
		}
		if len(q.Streams) > 1 || q.Levels != nil || slices.ContainsFunc(q.GroupBy, func(key *ir.Expr) bool { return !key.Pure() }) {
			s.errorf(x.From[min(i, len(x.From)-1)], "#session needs a single stream, and a plain group by of its properties")
		}
		stream.GroupWin = q.GroupBy
	}
}

func (s *statement) columns(q *query, columns []syntax.Column) []*ir.Expr {
	var exprs []*ir.Expr
	taken := map[string]bool{}
	add := func(name string, e *ir.Expr, at syntax.Node) {
		if taken[name] {
			s.errorf(at, "two columns are named %s", name)
		}
		taken[name], exprs, q.spans = true, append(exprs, e), append(q.spans, at.Pos())
		q.Type.Fields = append(q.Type.Fields, types.Field{Name: name, Type: e.Type})
	}
	for _, column := range columns {
		star, isStar := column.X.(*syntax.Star)
		switch events := q.scope.events(); {
		case column.Alias.Value != "":
			add(column.Alias.Value, s.expr(column.X, q.scope), column.Alias)
		case !isStar:
			add(columnName(column.X), s.expr(column.X, q.scope), column.X)
		case star.Stream.Value == "" && len(events) > 1:
			if events = slices.Clone(events); q.Triggered {
				slices.Reverse(events) // Esper counts the store first
			}
			for i, event := range events {
				if event.name == "" || event.schema != nil && event.name == event.schema.Name {
					event.name = "stream_" + strconv.Itoa(i)
				}
				add(event.name, event.value(), star)
			}
		default:
			q.starred = true
			event := s.starColumns(star, q).opened()
			for i, name := range event.memberNames() {
				add(name, event.member(i).value(), star)
			}
		}
	}
	return exprs
}

func (s *statement) starColumns(star *syntax.Star, q *query) operand {
	if events := q.scope.events(); star.Stream.Value == "" && len(events) > 0 {
		return events[len(events)-1].operand
	}
	event := s.star(star, q.scope)
	if event.opened().member == nil && !event.invalid() {
		s.errorf(star, "%s is not an event, so it has no columns", star.Stream.Value)
	}
	return event
}

// columnName is the name of a column without an alias: its text, or for a subquery that of its own column.
func columnName(x syntax.Expr) string {
	if sub, ok := x.(*syntax.Subquery); ok && !sub.Exists && len(sub.Query.Columns) == 1 {
		if column := sub.Query.Columns[0]; column.Alias.Value != "" {
			return column.Alias.Value
		}
		return columnName(sub.Query.Columns[0].X)
	} else if base, path := pathOf(x); base == nil {
		return dotted(path).Value
	}
	return syntax.Print(x)
}

// settleRows decides between a row for each event and a row for each group. As in Esper, it is the second
// when every property outside an aggregate is one that group by reads.
func (s *statement) settleRows(q *query, x *syntax.Select) {
	if !q.Grouped() {
		return
	}
	sources := q.Sources()
	loose := func(e *ir.Expr) bool {
		return e.Op == ir.OpPrev || slices.Contains(sources, e.Source) && s.contextKey(q, e) == nil && !slices.ContainsFunc(q.GroupBy, func(key *ir.Expr) bool {
			return key.Has(func(part *ir.Expr) bool { return ir.Same(part, e) })
		})
	}
	results := slices.Concat(q.Columns, q.Previous, []*ir.Expr{q.Having})
	for _, order := range q.OrderBy {
		results = append(results, order.X)
	}
	q.PerGroup = q.Alert != nil || !slices.ContainsFunc(results, func(e *ir.Expr) bool { return readsAny(e, loose) })
	if q.PerGroup = q.PerGroup && (len(q.Aggregates)+len(q.GroupBy) > 0 || q.Alert != nil); !q.PerGroup {
		if q.Levels != nil {
			s.errorf(x.GroupBy[0], "with a rollup, every property outside an aggregate must be one of its keys")
		}
		return
	}
	keyed := func(e *ir.Expr) *ir.Expr {
		if i := slices.IndexFunc(q.GroupBy, func(key *ir.Expr) bool { return ir.Same(key, e) }); i >= 0 {
			return &ir.Expr{Op: ir.OpGroupKey, Type: e.Type, Index: i, Span: e.Span}
		} else if e.Op == ir.OpPrev && q.Alert != nil {
			return s.errorf(s.spanOf(e), "an alert is about a group, so it cannot use prev; use previous")
		}
		return s.contextKey(q, e)
	}
	for i, column := range q.Columns {
		q.Columns[i] = column.Rewrite(keyed)
	}
	for i, order := range q.OrderBy {
		q.OrderBy[i].X = order.X.Rewrite(keyed)
	}
	if q.Having = q.Having.Rewrite(keyed); q.Alert != nil {
		// A property in an alert's condition is that of the group's newest row, for as long as the window holds one.
		q.Having = q.Having.Rewrite(func(e *ir.Expr) *ir.Expr {
			if e.Op == ir.OpColumn && loose(e) {
				return q.aggregateOf("last", e)
			}
			return nil
		})
	}
}

// contextKey returns the key of the partition if e is the column that the context partitions the query's one stream by.
func (s *statement) contextKey(q *query, e *ir.Expr) *ir.Expr {
	if s.out.Context == nil || e.Op != ir.OpColumn || len(q.Streams) != 1 || e.Source != q.Streams[0].Source || q.Streams[0].Filter == nil || q.Streams[0].Filter.Contained != nil {
		return nil
	}
	for _, level := range s.out.Context.Levels {
		for _, keyed := range level.Keys {
			i := slices.IndexFunc(keyed.Keys, func(key *ir.Expr) bool { return key.Op == ir.OpColumn && key.Index == e.Index })
			if i >= 0 && keyed.Filter.Schema == q.Streams[0].Filter.Schema {
				return level.Facts.Column(ir.FactKeys + i)
			}
		}
	}
	return nil
}

// readsAny is Has, but it looks at what subqueries and local groupings read too.
func readsAny(e *ir.Expr, test func(*ir.Expr) bool) bool {
	return e.Has(func(part *ir.Expr) bool {
		var inner []*ir.Expr
		switch ref := part.Ref.(type) {
		case *ir.Subquery:
			inner = ref.Outer
		case *ir.Aggregate:
			inner = ref.LocalKeys
		}
		return test(part) || slices.ContainsFunc(inner, func(e *ir.Expr) bool { return readsAny(e, test) })
	})
}
