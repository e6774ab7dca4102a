package lint

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// query is a select, checked and as written.
type query struct {
	rule
	*ir.Query
	x *syntax.Select
}

func (q query) lint() {
	for _, stream := range q.Streams {
		q.filterHidesRecovery(stream)
	}
	if q.Query != q.Statement.Query {
		return
	}
	if q.historyAcrossGroups(); len(q.Streams) > 1 {
		q.multipliedSum()
		return
	}
	if !q.sustainedFromOneSample() {
		q.repeatedAction()
	}
	q.insertHidesRecovery()
	q.groupsForEver()
	q.outlierInBaseline()
	q.silentOnNoTraffic()
	q.driftingBatch()
	q.limitOverChanges()
	q.firstHidesOthers()
}

// windows returns those of a stream, or of the named window that it reads.
func windows(stream *ir.Stream) []*ir.Window {
	if store := stream.Store(); store != nil && store.Stream != nil {
		return store.Stream.Windows
	}
	return stream.Windows
}

// soleWindow returns the window of the query's stream, if it has just one, and it is one of those named.
func (q query) soleWindow(names ...string) *ir.Window {
	if all := windows(q.Streams[0]); len(all) == 1 && slices.Contains(names, all[0].Name) {
		return all[0]
	}
	return nil
}

func (q query) batched() bool {
	return slices.ContainsFunc(windows(q.Streams[0]), func(w *ir.Window) bool { return w.Batch })
}

// lastWindow returns the text of the stream's last window, or nil if it reads a named window.
func (q query) lastWindow() *syntax.Window {
	if written := q.x.From[0].Windows; len(written) > 0 {
		return written[len(written)-1]
	}
	return nil
}

// aggregateIn returns the aggregate that e is, if it has one of the names or none are given.
func aggregateIn(e *ir.Expr, names ...string) *ir.Aggregate {
	if a, ok := bare(e).Ref.(*ir.Aggregate); ok && (names == nil || slices.Contains(names, a.Name)) {
		return a
	}
	return nil
}

func hasAggregate(e *ir.Expr, names ...string) bool {
	return e.Has(func(part *ir.Expr) bool { return aggregateIn(part, names...) != nil })
}

// threshold reads a condition as `measure op limit`, in which only the measure has aggregates. Otherwise op is "".
func threshold(e *ir.Expr) (measure *ir.Expr, op string, limit *ir.Expr) {
	if e == nil || e.Op != ir.OpCompare || hasAggregate(e.Args[0]) == hasAggregate(e.Args[1]) {
		return nil, "", nil
	} else if hasAggregate(e.Args[0]) {
		return bare(e.Args[0]), e.Name, e.Args[1]
	}
	return bare(e.Args[1]), ir.Mirrored[e.Name], e.Args[0]
}

// leastCount returns the n of a condition that means count(…) >= n, or 0.
func leastCount(e *ir.Expr) float64 {
	measure, op, limit := threshold(e)
	if op == "" || aggregateIn(measure, "count") == nil || limit.Op != ir.OpConst {
		return 0
	}
	n := limit.Value.Number()
	return map[string]float64{">": n + 1, ">=": n, "!=": max(0, 1-n)}[op]
}

// calls visits the query's own calls of some functions, and says whether each is inside an aggregate.
// It leaves out subqueries and what previous holds.
func (q query) calls(names []string, visit func(call *syntax.Call, aggregated bool)) {
	var enclosing syntax.Span
	syntax.Walk(q.x, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Select:
			return n == q.x
		case *syntax.Call:
			name := strings.ToLower(n.Name.Value)
			if n.Receiver == nil && slices.Contains(names, name) {
				visit(n, within(n.Span, enclosing))
			}
			if n.Receiver == nil && aggregate.Lookup(name) != nil && !within(n.Span, enclosing) {
				enclosing = n.Span
			}
			return name != "previous"
		}
		return true
	})
}

// addWhere adds a condition to the where clause, which it makes if there is none.
func (q query) addWhere(condition string) []edit {
	if q.x.Where == nil {
		return []edit{insert(q.x.File, q.endOfFrom(), " where "+condition)}
	}
	return and(q.x.Where, condition)
}

func and(x syntax.Expr, condition string) []edit {
	if binary, ok := x.(*syntax.Binary); ok && binary.Op == "or" {
		return []edit{before(x, "("), after(x, ") and "+condition)}
	}
	return []edit{after(x, " and "+condition)}
}

// endOfFrom is past the on of a join, too.
func (q query) endOfFrom() int {
	end := q.x.End
	switch x := q.x; {
	case x.Where != nil:
		end = keywordBefore("where", x.Where).Start
	case x.GroupBy != nil:
		end = keywordBefore("group", x.GroupBy[0]).Start
	case x.Having != nil:
		end = keywordBefore("having", x.Having).Start
	case x.Output != nil:
		end = x.Output.Start
	case x.OrderBy != nil:
		end = keywordBefore("order", &x.OrderBy[0]).Start
	case x.Limit != nil:
		end = keywordBefore("limit", x.Limit).Start
	}
	last := q.x.From[len(q.x.From)-1].End
	if gap := strings.TrimSpace(q.x.File.Text[last:max(end, last)]); gap == "" || strings.ContainsAny(gap[:1], "/-") {
		return last // only comments lie between
	}
	return len(strings.TrimRight(q.x.File.Text[:end], " \t\r\n"))
}

// asAlert returns the edits that give the statement an @Alert, or nil if it could not take one.
func (q query) asAlert(alert string) []edit {
	if x := q.x; x.Insert != nil || x.IntoTable.Value != "" || x.Limit != nil || x.Distinct || x.Streams != syntax.Inserted || q.Streams[0].Prev {
		return nil
	}
	edits := []edit{before(q.tree, alert+" ")}
	if note := q.annotation("alert"); note != nil {
		edits[0] = replace(note, alert)
	} else if q.x.Output != nil {
		edits = append(edits, remove(q.x.Output))
	}
	return edits
}
