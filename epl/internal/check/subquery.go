package check

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// subquery checks a select in an expression. The form "items" is for a list's method: it is the list of
// the rows' values, or null for no row; unless the one value is a list already.
func (s *statement) subquery(x *syntax.Select, form string, sc *scope) *ir.Expr {
	if len(x.From) != 1 || x.Insert != nil || x.Output != nil || x.Recognize != nil || x.IntoTable.Value != "" {
		return s.errorf(x, "a subquery reads one stream, and has no insert into, output or match_recognize")
	}
	q := s.newQuery(sc.inner("a subquery"))
	s.from(q, x, q.scope.outer)
	stream := q.Streams[0]
	if form == "exists" && len(x.Columns) == 1 && x.Having == nil {
		if _, isStar := x.Columns[0].X.(*syntax.Star); isStar {
			shortened := *x
			x, shortened.Columns = &shortened, nil // so that no column is stored for it
		}
	}
	s.clauses(q, x, x.Where)
	if len(stream.Windows) == 0 && stream.Store() == nil && len(q.Aggregates) == 0 && !s.failed {
		return s.hintf(x.From[0], "add one, such as #lastevent, #time(1 min) or #keepall", "the stream of a subquery needs a window")
	} else if len(q.Previous) > 0 {
		return s.errorf(x, "previous cannot be used in a subquery")
	}
	s.correlateFilter(q, x)
	t := q.Type
	if len(q.Columns) == 1 && !q.starred {
		t = q.Columns[0].Type
	} else if form != "exists" {
		q.Columns = []*ir.Expr{{Op: ir.OpList, Type: t, Args: q.Columns}}
	}
	if form == "items" && t.Kind == types.KindList {
		form = "value"
	}
	sub := &ir.Subquery{Query: q.Query, Form: form, Outer: outerReads(q.Query)}
	if s.out.Subqueries = append(s.out.Subqueries, sub); s.failed {
		return invalid
	}
	t = map[string]*types.Type{"value": t, "list": types.ListOf(t), "items": types.ListOf(t), "exists": types.Bool}[form]
	e := &ir.Expr{Op: ir.OpSubquery, Type: t, Ref: sub}
	if form == "value" && len(x.Columns) > 1 && len(q.GroupBy) == 0 { // with no row, each column is null
		return &ir.Expr{Op: ir.OpCoalesce, Type: t, Args: []*ir.Expr{e, ir.Const(t, value.List(make([]value.Value, len(t.Fields))))}}
	}
	return e
}

// correlateFilter moves a store's filter into where: its rows are tested as they are looked up.
// Any other stream is filtered as events arrive, when the statement around it has no row.
func (s *statement) correlateFilter(q *query, x *syntax.Select) {
	stream := q.Streams[0]
	if store := stream.Store(); store != nil {
		store.Copied = !store.Table
		q.Where = ir.And(slices.Concat(stream.Filter.Conditions, ir.Conjuncts(q.Where)))
		stream.Filter.Conditions = nil
		return
	}
	for outer := q.scope.outer; outer != nil && stream.Filter != nil; outer = outer.outer {
		for _, event := range outer.open {
			if event.present != nil && ir.And(stream.Filter.Conditions).Reads(sourcesIn(event.present())...) {
				s.hintf(x.From[0], "move that condition to the subquery's where", "the filter of a subquery cannot read the statement around it")
			}
		}
	}
}

func sourcesIn(e *ir.Expr) (sources []*ir.Source) {
	e.Has(func(part *ir.Expr) bool {
		if part.Source != nil {
			sources = append(sources, part.Source)
		}
		return false
	})
	return sources
}

// outerReads lists the columns and parameters that a query reads and does not supply itself.
func outerReads(q *ir.Query) (reads []*ir.Expr) {
	for _, e := range q.Exprs() {
		readsAny(e, func(part *ir.Expr) bool {
			if (part.Op == ir.OpColumn || part.Op == ir.OpPresent) && part.Source != q.Streams[0].Source {
				reads = append(reads, part)
			}
			return false
		})
	}
	return reads
}
