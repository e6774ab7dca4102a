package plan

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// What each operator requires of a partition key.

func (d *division) checkStore(store *ir.Store) {
	d.require(store.Seed == nil, "it starts with the rows of another named window")
	d.useStore(store, func(i int) bool {
		if store.Table && !slices.Contains(store.Key, i) || !all(store.Unique, func(index []int) bool { return slices.Contains(index, i) }) {
			return false
		}
		inner := &division{}
		if !store.Table {
			inner.known = append(inner.known, columnOf(store.Stream.Source, i))
			inner.checkWindows(store.Stream)
		}
		return inner.obstacle == ""
	})
}

func (d *division) checkOn(on *ir.On) {
	d.checkStream(on.Trigger)
	if on.Store != nil {
		d.bind(on.Row, ir.Conjuncts(on.Where))
		if !all(on.Clauses, func(c *ir.Clause) bool { return c.Always }) || on.Where != nil {
			d.useStore(on.Store, func(i int) bool { return d.isKey(columnOf(on.Row, i)) })
		}
	}
	d.checkLookups()
	for _, change := range on.Changes() {
		d.checkInsert(change.Insert, func(e *ir.Expr) *ir.Expr { return e })
		for _, set := range change.Set {
			if set.Variable == nil {
				d.useStore(on.Store, func(i int) bool { return i != set.Column || d.isKey(set.Value) })
			}
		}
	}
}

func (d *division) checkInsert(insert *ir.Insert, valueOf func(*ir.Expr) *ir.Expr) {
	if insert != nil && insert.Target.Store != nil {
		d.useStore(insert.Target.Store, func(i int) bool { return d.isKey(valueOf(unwidened(insert.Values[i]))) })
	}
}

func (d *division) checkQuery(q *ir.Query) {
	d.checkJoin(q)
	d.checkLookups()
	d.checkRows(q)
	d.checkInsert(d.Insert, func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.OpColumn && e.Source == d.Row {
			return ungrouped(q, q.Columns[e.Index])
		}
		return e
	})
	if into := d.IntoTable; into != nil {
		d.useStore(into.Table, func(i int) bool {
			place := slices.Index(into.Table.Key, i)
			return place >= 0 && d.isKey(into.Keys[place])
		})
	}
}

func (d *division) checkJoin(q *ir.Query) {
	joins := func(kinds ...string) bool {
		return slices.ContainsFunc(q.Streams, func(s *ir.Stream) bool { return slices.Contains(kinds, s.Join) })
	}
	outer, conditions := joins("left", "right", "full"), q.JoinConditions()
	d.checkStream(q.Streams[0])
	// A row of the other streams is in one partition, where it meets all the rows of a broadcast store.
	lookedUp := func(s *ir.Stream) bool {
		return d.isBroadcast(s.Filter) && !s.Unidirectional && !q.Triggered && !joins("right", "full")
	}
	for waiting := slices.DeleteFunc(slices.Clone(q.Streams[1:]), lookedUp); len(waiting) > 0; {
		i := slices.IndexFunc(waiting, func(s *ir.Stream) bool {
			if outer {
				conditions = ir.Conjuncts(s.On)
			}
			return d.bind(anchorOf(s), conditions)
		})
		if d.require(i >= 0, "%s is not joined on a key", waiting[0].Name); i < 0 {
			return
		}
		d.checkStream(waiting[i])
		waiting = slices.Delete(waiting, i, i+1)
	}
	if joins("right", "full") {
		d.forget(nil)
	} else if outer {
		d.forget(d.anchor())
	}
}

// checkLookups covers subqueries and table[key].
func (d *division) checkLookups() {
	for _, sub := range slices.Backward(d.Subqueries) { // each is listed before the one that holds it
		stream := sub.Streams[0]
		if d.isBroadcast(stream.Input().Filter) {
			continue
		}
		d.require(d.bind(anchorOf(stream), ir.Conjuncts(sub.Where)), "its subquery over %s is not matched on a key", stream.Name)
		d.checkStream(stream)
	}
	for _, root := range d.Exprs() {
		root.Has(func(e *ir.Expr) bool {
			if table, ok := e.Ref.(*ir.Store); ok && e.Op == ir.OpTableRow && !d.broadcast[table.Statement] {
				d.useStore(table, func(i int) bool {
					place := slices.Index(table.Key, i)
					return place >= 0 && d.isKey(e.Args[1+place])
				})
			}
			return false
		})
	}
}

func (d *division) checkRows(q *ir.Query) {
	if q.Grouped() {
		d.require(len(q.GroupBy) > 0, "it aggregates all events together")
		keys := q.GroupBy
		for _, level := range q.Levels {
			keys = slices.DeleteFunc(slices.Clone(keys), func(key *ir.Expr) bool { return !level[slices.Index(q.GroupBy, key)] })
		}
		d.require(len(keys) > 0, "its rollup has totals over several keys")
		d.require(d.anyKey(keys), "its groups hold events that it does not match by key")
	}
	d.require(all(q.Aggregates, func(a *ir.Aggregate) bool { return !a.Local || d.anyKey(a.LocalKeys) }), "an aggregate has a group_by of its own")
	d.require(q.Limit == nil && q.Offset == nil && q.OrderBy == nil, "it sorts or limits the rows of all keys")
	d.require(!q.Distinct, "distinct compares the rows of all keys")
	if o := q.Output; o != nil {
		// Periods and calendars alike run from the first event of any key. Only `output first every` has one for each group.
		byGroup := o.Mode == "first" && len(q.GroupBy) > 0 && (o.Every != nil || o.EveryEvents != nil)
		atEnd := o.Every == nil && o.EveryEvents == nil && o.At == nil && o.When == nil && len(q.GroupBy) > 0
		d.require(o.After == nil && o.AfterEvents == nil && (byGroup || atEnd), "its output clause paces the rows of all keys together")
	}
}

func (d *division) checkStream(stream *ir.Stream) {
	switch {
	case stream.Recognize != nil:
		d.checkStream(stream.Recognize.Input)
		d.require(d.anyKey(stream.Recognize.PartitionBy), "match_recognize follows all events as one sequence")
	case stream.Derived != nil:
		d.checkStream(stream.Derived.Streams[0])
		d.checkRows(stream.Derived)
	case stream.Pattern != nil:
		d.checkPattern(stream.Pattern)
	case stream.Filter != nil && stream.Filter.Schema.Store != nil:
		d.useStore(stream.Filter.Schema.Store, func(i int) bool { return d.isKey(columnOf(stream.Filter.Source, i)) || d.passesThrough() })
	}
	d.checkWindows(stream)
}

// passesThrough reports whether the statement is being tried without a key, on a named window's rows alone.
// Whatever has state will fail that trial, and what has none can follow any division of the window.
func (d *division) passesThrough() bool { return len(d.keys) == 0 && len(d.Filters) == 1 }

func (d *division) checkWindows(stream *ir.Stream) {
	d.require(!slices.ContainsFunc(stream.Source.Extras, func(e ir.Extra) bool { return e.Lag > 0 }), "prior reads the events of all keys in turn")
	if stream.GroupWin != nil && (d.anyKey(stream.GroupWin) || stream.Prev) {
		d.require(d.anyKey(stream.GroupWin), "prev reads the events of several keys in turn")
		return
	}
	d.require(!stream.Prev, "prev reads the events of all keys in turn")
	for _, w := range stream.Windows {
		switch w.Name {
		case "keepall", "time", "firsttime", "timetolive", "time_order", "tumble":
		case "unique", "firstunique":
			d.require(d.anyKey(w.Keys), "#%s keeps rows by something other than a key of the whole rule", w.Name)
		case "time_batch":
			d.require(w.Reference != nil && !w.ForceUpdate, "#time_batch starts its periods at the first event of any key; #tumble does not")
		default:
			d.require(false, "the events of all keys share one #%s window", w.Name)
		}
	}
}

// checkPattern requires the form `every a -> …`, in which each match is independent of the others.
func (d *division) checkPattern(p *ir.Pattern) {
	head, first := p.Root, firstSource(p)
	for head.Kind == ir.NodeSequence {
		d.require(head.Max == nil, "its pattern limits the waiting matches of all keys together")
		head = head.Children[0]
	}
	d.require(head.Kind == ir.NodeEvery && head.Children[0].Kind == ir.NodeEvent, "its pattern does not start afresh at every event, as `every a -> …` does")
	d.require(head.Distinct == nil || d.anyKey(head.Distinct), "every-distinct keeps events apart by something other than a key of the whole rule")
	d.require(!p.Discard && !p.Suppress, "a match of its pattern ends others that share an event with it")
	optional := false
	p.Root.Walk(func(n *ir.Node) {
		d.require(n.Consume == 0, "its pattern keeps an event from other matches with @consume")
		if n.Filter != nil && n.Filter.Source != first {
			d.require(d.bind(n.Filter.Source, n.Filter.Conditions), "the %s in its pattern is not matched to the first event by a key", n.Filter.Schema.Name)
		}
		if optional = optional || n.Kind == ir.NodeOr || n.Kind == ir.NodeRepeat && len(n.Children) > 1; n.Filter != nil && n.Filter.Schema.Store != nil {
			d.useStore(n.Filter.Schema.Store, func(i int) bool { return d.isKey(columnOf(n.Filter.Source, i)) })
		}
	})
	if optional {
		d.forget(first)
	}
}
