package result

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// projection is having, and the columns followed by the sort keys.
type projection struct {
	having  eval.Test
	columns eval.Tuple
}

func newProjection(q *ir.Query, b *eval.Builder) *projection {
	return &projection{b.Test(q.Having), b.Tuple(projected(q))}
}

func projected(q *ir.Query) []*ir.Expr {
	exprs := slices.Clone(q.Columns)
	for _, order := range q.OrderBy {
		exprs = append(exprs, order.X)
	}
	return exprs
}

// supply compiles what reads the current group.
func (r *Result) supply(b *eval.Builder, e *ir.Expr) eval.Eval {
	switch e.Op {
	case ir.OpRowID:
		return RowID(r.Cursors)
	case ir.OpAggregate:
		return r.aggregateOf(e.Ref.(*ir.Aggregate), b)
	case ir.OpGroupKey:
		field := r.groups.keys[e.Index]
		return func() value.Value { return field.Get(r.current.rec) }
	case ir.OpGrouping:
		return func() value.Value {
			if r.groups.levels[r.groups.level.Get(r.current.rec).Int()][e.Index] {
				return value.Int(0)
			}
			return value.Int(1)
		}
	case ir.OpArriving:
		return func() value.Value { return value.Bool(!r.givingOld) }
	case ir.OpPrevious:
		return func() value.Value { return r.previous[e.Index].shown.Get(r.current.rec) }
	default:
		return nil
	}
}

// RowID compiles what tells tuples apart: exactly for two streams, and by a 64-bit hash for more.
func RowID(cursors []*eval.Cursor) eval.Eval {
	return func() value.Value {
		var id uint64
		for i, c := range cursors {
			if i > 1 {
				id = (id ^ id>>29) * 0x9e3779b97f4a7c15
			}
			id = (id<<32 | id>>32) ^ uint64(c.ID)
		}
		return value.Int(int64(id))
	}
}

func (r *Result) aggregateOf(a *ir.Aggregate, b *eval.Builder) eval.Eval {
	for _, local := range r.locals {
		if aggregator := local.aggregators[a]; aggregator != nil {
			key := b.Tuple(a.LocalKeys)
			return func() value.Value { return aggregator.Value(local.peek(key.Values())) }
		}
	}
	if r.groups == nil || r.groups.aggregators[a] == nil {
		return nil
	}
	aggregator := r.groups.aggregators[a]
	if count, ok := aggregator.(rowCount); ok {
		return func() value.Value { return count.Value(r.current.rec) }
	}
	return func() value.Value { return aggregator.Value(r.current.rec) }
}

// carried is a column of the last row to enter a group, kept for when the group is read without a row.
type carried struct {
	source *ir.Source
	index  int
	field  *state.Field
	column eval.Eval
}

// groupBinding reads a stream's columns from the current group.
type groupBinding struct {
	result *Result
	source *ir.Source
}

func (r *Result) groupBuilder(b *eval.Builder) *eval.Builder {
	for _, source := range r.query.Sources() {
		b = b.With(source, groupBinding{r, source})
	}
	return b
}

func (gb groupBinding) Column(i int) eval.Eval {
	r := gb.result
	var field *state.Field
	if key := slices.IndexFunc(r.query.GroupBy, func(e *ir.Expr) bool { return e.Op == ir.OpColumn && e.Source == gb.source && e.Index == i }); key >= 0 {
		field = r.groups.keys[key]
	} else if known := slices.IndexFunc(r.carried, func(c carried) bool { return c.source == gb.source && c.index == i }); known >= 0 {
		field = r.carried[known].field
	} else {
		declared := gb.source.Field(i)
		field = r.groups.Field(declared.Name, declared.Type)
		column := &ir.Expr{Op: ir.OpColumn, Type: declared.Type, Source: gb.source, Index: i}
		r.carried = append(r.carried, carried{gb.source, i, field, r.Builder.Value(column)})
	}
	return func() value.Value { return field.Get(r.current.rec) }
}

func (groupBinding) Present() eval.Test { return func() bool { return true } }

// previous holds an expression's value at a group's last event, and at the one before, which is what is shown.
type previous struct {
	eval         eval.Eval
	shown, later *state.Field
}

func (r *Result) buildPrevious() {
	b := r.Builder
	if r.query.PerGroup {
		b = r.groupBuilder(b)
	}
	for _, e := range r.query.Previous {
		r.previous = append(r.previous, previous{b.Value(e), r.groups.Field("previous", e.Type), r.groups.Field("latest", e.Type)})
	}
}

func (r *Result) shiftPrevious(it group) {
	r.current = it
	for _, p := range r.previous {
		p.shown.Set(it.rec, p.later.Get(it.rec))
		p.later.Set(it.rec, p.eval())
	}
}

// Reader compiles one place where a subquery's kept aggregates are read. It gives the first column for a
// key, which is nil for none, and whether having holds.
func (r *Result) Reader(b *eval.Builder) func(key []value.Value) (value.Value, bool) {
	b = b.Supplying(r.supply)
	having, column := b.Test(r.query.Having), func() value.Value { return value.Null }
	if len(r.query.Columns) > 0 {
		column = b.Value(r.query.Columns[0])
	}
	return func(key []value.Value) (value.Value, bool) {
		if r.current.rec = r.groups.Blank(); key != nil {
			r.current.rec = r.groups.peek(key)
		}
		if !eval.Holds(having) {
			return value.Null, false
		}
		return column(), true
	}
}

// Test compiles a condition over the aggregates of a query without keys.
func (r *Result) Test(e *ir.Expr) eval.Test {
	test := r.Builder.Test(e)
	return func() bool {
		if r.groups != nil {
			r.current.rec = r.groups.peek(nil)
		}
		return test()
	}
}

// OverList compiles an aggregate of the items of a list.
func OverList(a *ir.Aggregate, store *state.Store, b *eval.Builder, arena *value.Arena) eval.Eval {
	slab := store.NewSlab("measures")
	aggregator := aggregate.New(a, slab, aggregate.Options{}, b)
	feed := aggregate.NewFeed([]*ir.Aggregate{a}, []aggregate.Aggregator{aggregator}, aggregate.Never)
	list, item, inputs := b.Value(a.Over), b.Param(a.Item), b.All(feed.Inputs)
	return func() value.Value {
		id, rec := slab.Alloc()
		for _, *item = range list().Items() {
			eval.Fill(feed.Values, inputs)
			feed.Enter(id, rec)
		}
		result := arena.Keep(aggregator.Value(rec))
		feed.Clear(rec)
		slab.Free(id)
		return result
	}
}
