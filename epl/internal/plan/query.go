package plan

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

func (p planner) query(q *ir.Query, mayFold bool) {
	for _, stream := range q.Streams {
		if stream.Derived != nil {
			p.query(stream.Derived, true)
		}
		stream.Queued = p.queued(stream)
	}
	if len(q.Streams) > 1 {
		p.join(q)
		return
	}
	p.filterEarly(q, q.Streams[0])
	q.InTurn = p.may(RowsInTurn) && leavesInTurn(q)
	q.Folded = mayFold && p.may(FoldedBatch) && foldable(q)
}

// filterEarly moves what where says of one stream into its filter, if no row's fate depends on another's.
func (p planner) filterEarly(q *ir.Query, stream *ir.Stream) {
	dependent := func(w *ir.Window) bool {
		return w.Name != "keepall" && (w.Name != "time" || w.Span.Months != nil || w.Span.Millis.Op != ir.OpConst)
	}
	if !p.may(EarlyWhere) || stream.Filter == nil || stream.Filter.Contained != nil || stream.Store() != nil || stream.Prev ||
		stream.Unidirectional || stream.GroupWin != nil || slices.ContainsFunc(stream.Windows, dependent) ||
		slices.ContainsFunc(stream.Source.Extras, func(e ir.Extra) bool { return e.Lag > 0 }) {
		return
	}
	early, rest := partition(ir.Conjuncts(q.Where), func(e *ir.Expr) bool { return e.Only(stream.Source) })
	stream.Filter.Conditions, q.Where = append(stream.Filter.Conditions, early...), ir.And(rest)
}

func (p planner) queued(stream *ir.Stream) bool {
	return p.may(RowsInTurn) && len(stream.Windows) == 1 && stream.GroupWin == nil && !stream.Prev &&
		slices.Contains([]string{"time", "ext_timed", "length", "keepall"}, stream.Windows[0].Name)
}

func leavesInTurn(q *ir.Query) bool {
	stream := q.Streams[0]
	grouped := func(key *ir.Expr) bool {
		return slices.ContainsFunc(q.GroupBy, func(e *ir.Expr) bool { return ir.Same(e, key) })
	}
	local := slices.ContainsFunc(q.Aggregates, func(a *ir.Aggregate) bool { return a.Local })
	return len(stream.Windows) == 1 && stream.Windows[0].InTurn && stream.Store() == nil &&
		(stream.GroupWin == nil || q.Levels == nil && !local && all(stream.GroupWin, grouped))
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// foldable reports whether each batch's rows can be aggregated as they arrive, and then dropped.
func foldable(q *ir.Query) bool {
	stream := q.Streams[0]
	if !q.PerGroup || q.Removals || q.Output != nil || q.Alert != nil || stream.Prev || stream.GroupWin != nil || len(stream.Windows) != 1 {
		return false
	}
	w := stream.Windows[0]
	onArrival := append([]*ir.Expr{q.Where}, q.GroupBy...)
	for _, a := range q.Aggregates {
		if function := aggregate.Lookup(a.Name); a.Local || function == nil || function.Ever || a.Name == "leaving" || a.Name == "rate" {
			return false
		}
		onArrival = append(onArrival, a.Exprs()...)
	}
	return w.Batch && w.Condition == nil && w.Name != "session" && all(onArrival, (*ir.Expr).Pure)
}

func (p planner) subquery(sub *ir.Subquery) {
	stream, store := sub.Streams[0], sub.Streams[0].Store()
	if stream.Derived != nil {
		p.query(stream.Derived, true)
	}
	if stream.Queued = p.queued(stream); p.keepAggregates(sub) {
		return
	}
	if stream.Direct = store != nil; store == nil && len(stream.Windows) == 0 {
		stream.Windows = []*ir.Window{{Name: "keepall", InTurn: true}}
	}
	p.filterEarly(sub.Query, stream)
	conditions := ir.Conjuncts(sub.Where)
	sub.Lookup, sub.Where = p.streamLookup(conditions, stream), nil
	if sub.Needle == nil || sub.Grouped() || sub.Having != nil || sub.Limit != nil || sub.Offset != nil {
		return
	}
	isNeedle := &ir.Expr{Op: ir.OpCompare, Name: "=", Type: sub.Needle.Type, Args: []*ir.Expr{sub.Columns[0], sub.Needle}}
	if member := p.streamLookup(append(conditions, isNeedle), stream); len(member.Keys) > len(sub.Lookup.Keys) && sub.Lookup.Range == nil {
		sub.Member = member
	}
}

// keepAggregates turns an aggregating subquery into one that groups by what it is correlated on.
func (p planner) keepAggregates(sub *ir.Subquery) bool {
	stream, source := sub.Streams[0], sub.Streams[0].Source
	own := func(e *ir.Expr) bool {
		return e.Pure() && !e.Has(func(part *ir.Expr) bool { return part.Source != nil && part.Source != source })
	}
	historic := func(a *ir.Aggregate) bool {
		function := aggregate.Lookup(a.Name)
		return function == nil || function.Ever || a.Name == "leaving" || a.Name == "rate"
	}
	if len(sub.Aggregates) == 0 || len(sub.GroupBy) > 0 || !sub.PerGroup || stream.Store() != nil && stream.Store().Table ||
		!all(sub.Aggregates, func(a *ir.Aggregate) bool { return !a.Local && all(a.Exprs(), own) }) ||
		!p.may(KeptAggregates) && !slices.ContainsFunc(sub.Aggregates, historic) {
		return false
	}
	local, correlated := partition(ir.Conjuncts(sub.Where), own)
	l := planner{[]Optimisation{RangeIndex}}.rowLookup(correlated, source)
	if l.Rest != nil {
		return false
	}
	sub.Kept, sub.Lookup, sub.GroupBy, sub.Where = true, l, l.Keys, ir.And(local)
	p.filterEarly(sub.Query, stream)
	sub.InTurn = p.may(RowsInTurn) && leavesInTurn(sub.Query)
	return true
}
