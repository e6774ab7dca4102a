package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// multipliedSum finds a sum of one stream's rows, each of which the join repeats for every partner that it has.
func (q query) multipliedSum() {
	for _, a := range q.Aggregates {
		own := q.streamOf(a)
		if own == nil || a.Distinct || a.Name != "sum" && a.Name != "count" || q.Unidirectional() >= 0 {
			continue
		}
		for _, other := range q.Streams {
			if other == own || q.hasOnePartner(other) {
				continue
			}
			var at syntax.Node = q.x
			q.calls([]string{a.Name}, func(call *syntax.Call, _ bool) {
				if within(bare(a.Args[0]).Span, call.Span) {
					at = call
				}
			})
			q.warn(at, "work out each stream's total in a subquery of its own", q.asSubqueries(),
				"this %s is multiplied: the join repeats each row of %s for every matching row of %s", a.Name, own.Name, other.Name)
			return
		}
	}
}

// streamOf returns the one stream that an aggregate reads, or nil.
func (q query) streamOf(a *ir.Aggregate) *ir.Stream {
	read := slices.DeleteFunc(slices.Clone(q.Streams), func(s *ir.Stream) bool { return !ir.And(a.Args).Reads(s.Source) })
	if len(read) != 1 {
		return nil
	}
	return read[0]
}

// hasOnePartner reports whether a stream holds at most one row for the values that it is joined on.
func (q query) hasOnePartner(stream *ir.Stream) bool {
	store, groups := stream.Store(), stream.GroupWin
	if store != nil && store.Table || stream.Filter == nil && stream.Pattern == nil {
		return true
	} else if store != nil {
		groups = store.Stream.GroupWin
	}
	joined := map[string]bool{}
	conditions := q.JoinConditions()
	if stream.Filter != nil {
		conditions = append(conditions, stream.Filter.Conditions...)
	}
	ir.Equalities(conditions, func(x, y *ir.Expr) {
		if x.Reads(stream.Source) && !y.Reads(stream.Source) {
			joined[bare(x).Key()] = true
		}
	})
	for _, key := range q.GroupBy { // rows that differ in these are summed apart
		joined[key.Key()] = joined[key.Key()] || key.Reads(stream.Source)
	}
	return slices.ContainsFunc(windows(stream), func(w *ir.Window) bool {
		single := w.Name == "unique" || w.Name == "firstunique" || w.Size != nil && w.Size.Op == ir.OpConst && w.Size.Value.Int() == 1
		return single && !slices.ContainsFunc(slices.Concat(w.Keys, groups), func(key *ir.Expr) bool { return !joined[key.Key()] })
	}) || store != nil && len(store.Unique) > 0
}

// asSubqueries rewrites a join of two streams on equal keys. It returns nil for anything more involved.
func (q query) asSubqueries() []edit {
	x := q.x
	if len(q.Streams) != 2 || q.Alert != nil || x.Output != nil || x.OrderBy != nil || x.Limit != nil || len(q.Previous) > 0 ||
		slices.ContainsFunc(q.Streams, func(s *ir.Stream) bool { return s.Filter == nil || s.Store() != nil || s.Batched() }) {
		return nil
	}
	driver, other := q.Streams[0], q.Streams[1]
	if ir.And(q.GroupBy).Reads(other.Source) {
		driver, other = other, driver
	}
	keys, conditions := map[*ir.Stream][]*ir.Expr{}, q.JoinConditions()
	ir.Equalities(conditions, func(x, y *ir.Expr) {
		if x, y = bare(x), bare(y); isColumn(x) && isColumn(y) && x.Source == driver.Source && y.Source == other.Source {
			keys[driver], keys[other] = append(keys[driver], x), append(keys[other], y)
		}
	})
	possible := len(keys[driver]) == len(conditions) && len(q.mixedKeys(driver, keys[driver])) == 0 && !ir.And(q.GroupBy).Reads(other.Source)
	alias := driver.Syntax.Alias.Value
	if alias == "" {
		alias = driver.Name
	}
	var edits []edit
	for _, root := range append(slices.Clone(q.Columns), q.Having) {
		root.Has(func(e *ir.Expr) bool {
			a, isAggregate := e.Ref.(*ir.Aggregate)
			if possible = possible && e.Source != other.Source; !isAggregate {
				return false
			}
			own := q.streamOf(a)
			if possible = possible && own != nil && len(a.Args) == 1 && a.Filter == nil && !a.Distinct && !a.Local && e.Span.File != nil; possible {
				edits = append(edits, replace(e.Span, subquery(a, own, keys[own], alias, keys[driver])))
			}
			return false
		})
	}
	if !possible {
		return nil
	}
	for i, column := range x.Columns {
		if call, ok := column.X.(*syntax.Call); ok && column.Alias.Value == "" { // or two subqueries might have one name
			edits = append(edits, after(call, fmt.Sprintf(" as %s%d", call.Name.Value, i+1)))
		}
	}
	from, rest := driver.Syntax.Filter.Text(), syntax.Span{File: x.File, Start: x.From[0].Start, End: x.End}
	if driver.Syntax.Alias.Value != "" {
		from += " as " + alias
	}
	if x.Having != nil {
		from, rest.End = from+" having", keywordBefore("having", x.Having).End
	}
	return append(edits, replace(rest, from))
}

// subquery writes an aggregate over the rows of one stream whose keys equal those of the outer event.
func subquery(a *ir.Aggregate, own *ir.Stream, keys []*ir.Expr, outer string, outerKeys []*ir.Expr) string {
	alias, written := "w", own.Syntax.Windows
	if outer == alias {
		alias = "v"
	}
	rows := syntax.Span{File: own.Syntax.File, Start: own.Syntax.Filter.Start, End: own.Syntax.Filter.End}
	if len(written) > 0 {
		rows.End = written[len(written)-1].End
	}
	text := fmt.Sprintf("(select %s(%s) from %s as %s", a.Name, renamed(bare(a.Args[0]), own.Source, alias), rows.Text(), alias)
	var tests []string
	for i, key := range keys {
		tests = append(tests, fmt.Sprintf("%s.%s = %s.%s", alias, columnName(key), outer, columnName(outerKeys[i])))
	}
	if tests != nil {
		text += " where " + strings.Join(tests, " and ")
	}
	return text + ")"
}
