package plan

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

func (p planner) join(q *ir.Query) {
	trigger, outer := q.Unidirectional(), false
	for i, stream := range q.Streams {
		store := stream.Store()
		stream.Direct = store != nil && i != trigger && (store.Table || trigger >= 0)
		outer = outer || stream.Join != "" && stream.Join != "inner"
	}
	route := p.outerRoutes(q)
	if !outer {
		route = p.innerRoutes(q)
	}
	q.Routes = make([][]*ir.Step, len(q.Streams))
	for i, stream := range q.Streams {
		if !stream.Direct && (trigger < 0 || i == trigger) {
			q.Routes[i] = route(i)
		}
	}
	if outer {
		requireRows(q)
	}
}

// innerRoutes tests each condition as soon as the streams that it reads are there.
func (p planner) innerRoutes(q *ir.Query) func(int) []*ir.Step {
	conditions := ir.Conjuncts(q.Where)
	for _, stream := range q.Streams {
		conditions = append(conditions, ir.Conjuncts(stream.On)...)
	}
	q.Where = ir.And(conditions)
	for _, stream := range q.Streams {
		if p.filterEarly(q, stream); p.may(EarlyWhere) && !stream.Direct && !stream.Unidirectional {
			own, rest := partition(ir.Conjuncts(q.Where), func(e *ir.Expr) bool { return e.Only(stream.Source) })
			stream.Indexed, q.Where = ir.And(own), ir.And(rest)
		}
	}
	last, conditions := partition(ir.Conjuncts(q.Where), func(e *ir.Expr) bool { return e.HasOp(ir.OpPrev) })
	q.Where = ir.And(last)
	return func(from int) (steps []*ir.Step) {
		waiting, unbound := conditions, slices.Delete(q.Sources(), from, from+1)
		for len(unbound) > 0 {
			// Any order would do. Streams that an equality ties to those already bound come first.
			next := max(0, slices.IndexFunc(unbound, func(source *ir.Source) bool {
				ready, _ := readyFor(waiting, source, unbound)
				return len(planner{}.rowLookup(ready, source).Keys) > 0
			}))
			var ready []*ir.Expr
			ready, waiting = readyFor(waiting, unbound[next], unbound)
			stream := slices.Index(q.Sources(), unbound[next])
			steps = append(steps, &ir.Step{Stream: stream, Lookup: p.streamLookup(ready, q.Streams[stream])})
			unbound = slices.Delete(unbound, next, next+1)
		}
		return steps
	}
}

// readyFor splits off the conditions that can be tested once one more source is bound.
func readyFor(conditions []*ir.Expr, source *ir.Source, unbound []*ir.Source) (ready, waiting []*ir.Expr) {
	others := slices.DeleteFunc(slices.Clone(unbound), func(s *ir.Source) bool { return s == source })
	return partition(conditions, func(e *ir.Expr) bool { return !e.Reads(others...) })
}

// outerRoutes walks the tree in which each stream hangs from the one that its on clause names.
func (p planner) outerRoutes(q *ir.Query) func(int) []*ir.Step {
	parents := make([]int, len(q.Streams))
	for i, stream := range q.Streams {
		parents[i] = i - 1
		for j, earlier := range q.Streams[:i] {
			if stream.On.Reads(earlier.Source) {
				parents[i] = j
			}
		}
	}
	return func(from int) (steps []*ir.Step) {
		unbound := slices.Delete(q.Sources(), from, from+1)
		var waiting []*ir.Expr
		var visit func(at int)
		visit = func(at int) {
			for next, stream := range q.Streams {
				edge, keeps := stream, "left"
				if parents[at] == next {
					edge, keeps = q.Streams[at], "right"
				} else if parents[next] != at {
					continue
				}
				if i := slices.Index(unbound, stream.Source); i >= 0 {
					var ready []*ir.Expr
					ready, waiting = readyFor(append(waiting, ir.Conjuncts(edge.On)...), stream.Source, unbound)
					step := &ir.Step{Stream: next, Lookup: p.streamLookup(ready, stream), Optional: edge.Join == keeps || edge.Join == "full"}
					steps, unbound = append(steps, step), slices.Delete(unbound, i, i+1)
					visit(next)
					step.End = len(steps)
				}
			}
		}
		visit(from)
		return steps
	}
}

// requireRows drops some padding that the tree allows: as in Esper, a stream that is joined by inner must be there,
// whatever joins follow.
func requireRows(q *ir.Query) {
	conditions := ir.Conjuncts(q.Where)
	for _, stream := range q.Streams {
		if stream.Join == "inner" {
			conditions = append(conditions, &ir.Expr{Op: ir.OpPresent, Type: types.Bool, Source: stream.Source})
		}
	}
	q.Where = ir.And(conditions)
}
