package ir

import "slices"

// Queries lists a statement's own query and its subqueries.
func (s *Statement) Queries() (queries []*Query) {
	if s.Query != nil {
		queries = append(queries, s.Query)
	}
	for _, sub := range s.Subqueries {
		queries = append(queries, sub.Query)
	}
	return queries
}

// Changes lists the actions of all of an on statement's clauses.
func (o *On) Changes() (changes []*Change) {
	for _, clause := range o.Clauses {
		changes = append(changes, clause.Actions...)
	}
	return changes
}

// Exprs lists the conditions, keys and values of a statement that has not been planned. Some may be nil.
func (s *Statement) Exprs() (exprs []*Expr) {
	for _, q := range s.Queries() {
		exprs = append(append(exprs, q.GroupBy...), q.Exprs()...)
		for _, stream := range q.Streams {
			exprs = append(exprs, stream.exprs()...)
		}
	}
	for _, f := range s.Filters {
		exprs = append(exprs, f.Conditions...)
		for _, level := range f.Contained {
			exprs = append(append(exprs, level.List, level.Where), level.Columns...)
		}
	}
	for _, pattern := range s.Patterns {
		pattern.Root.Walk(func(n *Node) {
			if exprs = append(append(exprs, n.Distinct...), n.While, n.Low, n.Max); n.Span != nil {
				exprs = append(exprs, n.Span.Millis, n.Span.Months)
			}
		})
	}
	var set []*Assignment
	if s.Update != nil {
		set = slices.Clone(s.Update.Set)
	} else if s.On != nil {
		exprs = append(exprs, s.On.Where)
		for _, clause := range s.On.Clauses {
			exprs = append(exprs, clause.If)
		}
		for _, change := range s.On.Changes() {
			if exprs, set = append(exprs, change.Where), append(set, change.Set...); change.Insert != nil {
				exprs = append(exprs, change.Insert.Values...)
			}
		}
	}
	for _, assignment := range set {
		exprs = append(exprs, assignment.Value)
	}
	return exprs
}

func (s *Stream) exprs() []*Expr {
	exprs := append(slices.Clone(s.GroupWin), s.On)
	for _, w := range s.Windows {
		exprs = append(append(exprs, w.Keys...), w.Condition)
	}
	if r := s.Recognize; r != nil {
		exprs = slices.Concat(exprs, r.PartitionBy, r.Measures, r.Input.exprs())
		for _, position := range r.Positions {
			exprs = append(exprs, position.Variable.Condition)
		}
	} else if s.Derived != nil {
		exprs = slices.Concat(exprs, s.Derived.Exprs(), s.Derived.Streams[0].exprs())
	}
	return exprs
}

// Input returns the stream that a view or match_recognize reads, and otherwise the stream itself.
func (s *Stream) Input() *Stream {
	switch {
	case s.Recognize != nil:
		return s.Recognize.Input.Input()
	case s.Derived != nil:
		return s.Derived.Streams[0].Input()
	}
	return s
}

// Equalities calls visit with the two sides of each condition that is an equality, both ways round.
func Equalities(conditions []*Expr, visit func(x, y *Expr)) {
	for _, e := range conditions {
		if e.Op == OpCompare && e.Name == "=" {
			visit(e.Args[0], e.Args[1])
			visit(e.Args[1], e.Args[0])
		}
	}
}

// JoinConditions lists what where and each on say.
func (q *Query) JoinConditions() []*Expr {
	conditions := Conjuncts(q.Where)
	for _, stream := range q.Streams {
		conditions = append(conditions, Conjuncts(stream.On)...)
	}
	return conditions
}

// Ends reports whether a context, which may be nil, drops its partitions' state from time to time.
func (c *Context) Ends() bool {
	return c != nil && slices.ContainsFunc(c.Levels, func(level *Level) bool { return level.End != nil })
}

// Timed reports whether a node matches or gives up within some time, whatever events come.
func (n *Node) Timed() bool {
	untimed := func(child *Node) bool { return !child.Timed() }
	switch n.Kind {
	case NodeEvent, NodeEvery:
		return false
	case NodeGuard:
		return n.Span != nil || n.Children[0].Timed()
	case NodeOr:
		return slices.ContainsFunc(n.Children, (*Node).Timed)
	case NodeRepeat:
		return n.Children[len(n.Children)-1].Timed()
	case NodeNot:
		return true
	case NodeAnd:
		return slices.ContainsFunc(n.Children, (*Node).deadline) || !slices.ContainsFunc(n.Children, untimed)
	default:
		return !slices.ContainsFunc(n.Children, untimed)
	}
}

// deadline reports whether a node is `not timer:interval(…)`, which ends the `and` that it is in.
func (n *Node) deadline() bool {
	return n.Kind == NodeNot && n.Children[0].Kind != NodeNot && n.Children[0].Timed()
}
