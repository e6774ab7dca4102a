package check

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// maxPositions bounds a row pattern once its repeats and permutations are written out.
const maxPositions = 2000

// recognition is a match_recognize clause being checked.
type recognition struct {
	*statement
	*ir.Recognize
	variables map[string]*ir.RowVariable
	schema    *ir.Schema
	defining  string // the variable whose definition this is
}

func (s *statement) recognize(x *syntax.Recognize, input *ir.Stream, event operand, outer *scope) (*ir.Stream, operand) {
	out := &ir.Recognize{Tagged: newTagged(), Input: input, AllMatches: x.AllMatches, Skip: x.Skip, OrTerminated: x.OrTerminated}
	stream := &ir.Stream{Name: input.Name, Recognize: out, Source: &ir.Source{Shape: &ir.Shape{}}}
	if event.invalid() {
		return stream, event
	} else if input.Pattern != nil {
		return stream, plain(s.hintf(x, "insert the pattern's matches into a stream first", "match_recognize cannot read a pattern"))
	}
	r := &recognition{statement: s, Recognize: out, variables: map[string]*ir.RowVariable{}}
	r.schema = &ir.Schema{Shape: input.Source.Shape, Name: "row", Type: event.row, Start: -1}
	out.Current = &ir.Source{Shape: input.Source.Shape}
	out.PartitionBy = s.exprs(x.PartitionBy, outer.inner("partition by").show(input.Name, s.eventOf(out.Current, event.row, event.schema)))
	r.declareVariables(x.Pattern, false, outer)
	whole := r.fragment(x.Pattern, outer)
	out.First = whole.first
	for _, last := range whole.last {
		out.Positions[last].Final = true
	}
	for _, define := range x.Defines {
		r.define(define, event, outer)
	}
	if x.Interval != nil {
		out.Interval = s.positiveDuration(x.Interval, outer.inner("interval"))
	}
	q := s.newQuery(r.scope("measures", outer))
	q.scope.query, q.scope.recognize = nil, r
	out.Measures, stream.Source.Shape = s.columns(q, x.Measures), ir.NewShape(q.Type.Fields)
	return stream, s.eventOf(stream.Source, q.Type, nil)
}

func (r *recognition) scope(place string, outer *scope) *scope {
	sc := outer.inner(place)
	sc.recognize = r
	for _, tag := range r.Tags {
		sc.define(tag.Name, r.tagOperand(&r.Tagged, tag))
	}
	return sc
}

func (r *recognition) declareVariables(x *syntax.RowPattern, repeated bool, sc *scope) {
	if x.Op == "variable" {
		if v := r.variables[x.Variable.Value]; v != nil {
			v.Tag.Array = v.Tag.Array || repeated
			return
		}
		tag := &ir.Tag{Name: x.Variable.Value, Schema: r.schema, Array: repeated}
		r.Tags, r.variables[tag.Name] = append(r.Tags, tag), &ir.RowVariable{Tag: tag}
	}
	low, high := r.bounds(x, sc)
	for _, item := range x.Items {
		r.declareVariables(item, repeated || high > 1, sc)
		if v := r.variables[item.Variable.Value]; v != nil && low != high {
			v.Greed = map[bool]int{false: 1, true: -1}[x.Reluctant]
		}
	}
}

func (r *recognition) bounds(x *syntax.RowPattern, sc *scope) (low, high int) {
	if x.Op != "repeat" {
		return 1, 1
	}
	if low, high = 0, many; x.Min != nil {
		low = r.fixedCount(x.Min, sc, 0, "the bound of a repeat")
	}
	if x.Max != nil {
		high = r.fixedCount(x.Max, sc, int64(max(low, 1)), "the bound of a repeat")
	}
	return low, high
}

// fragment is a part of the pattern, as the positions that can begin and end it.
type fragment struct {
	first, last []int
	optional    bool
}

func (r *recognition) link(from, to []int) {
	for _, position := range from {
		for _, next := range to {
			if !slices.Contains(r.Positions[position].Next, next) {
				r.Positions[position].Next = append(r.Positions[position].Next, next)
			}
		}
	}
}

func (r *recognition) then(a, b fragment) fragment {
	r.link(a.last, b.first)
	joined := fragment{a.first, b.last, a.optional && b.optional}
	if a.optional {
		joined.first = slices.Concat(a.first, b.first)
	}
	if b.optional {
		joined.last = slices.Concat(a.last, b.last)
	}
	return joined
}

func either(a, b fragment) fragment {
	return fragment{slices.Concat(a.first, b.first), slices.Concat(a.last, b.last), a.optional || b.optional}
}

func (r *recognition) full() bool { return len(r.Positions) > maxPositions }

func (r *recognition) fragment(x *syntax.RowPattern, sc *scope) fragment {
	whole := fragment{optional: true}
	switch x.Op {
	case "variable":
		if r.Positions = append(r.Positions, &ir.Position{Variable: r.variables[x.Variable.Value]}); len(r.Positions) == maxPositions+1 {
			r.errorf(x, "this pattern has more than %d steps, with its repeats written out", maxPositions)
		}
		return fragment{first: []int{len(r.Positions) - 1}, last: []int{len(r.Positions) - 1}}
	case "sequence":
		for _, item := range x.Items {
			whole = r.then(whole, r.fragment(item, sc))
		}
	case "alternatives":
		whole.optional = false
		for _, item := range x.Items {
			whole = either(whole, r.fragment(item, sc))
		}
	case "permute":
		return r.permutations(x.Items, sc)
	default:
		low, high := r.bounds(x, sc)
		for i := 0; i < low && !r.full(); i++ {
			once := r.fragment(x.Items[0], sc)
			if whole = r.then(whole, once); high == many && i == low-1 {
				r.link(once.last, once.first)
				return whole
			}
		}
		return r.then(whole, r.upTo(high-low, x.Items[0], sc))
	}
	return whole
}

// upTo is (x (x (…)?)?)?, or x* without a bound.
func (r *recognition) upTo(n int, x *syntax.RowPattern, sc *scope) fragment {
	if n == 0 || r.full() {
		return fragment{optional: true}
	}
	some := r.fragment(x, sc)
	if n > many/2 {
		r.link(some.last, some.first)
	} else {
		some = r.then(some, r.upTo(n-1, x, sc))
	}
	some.optional = true
	return some
}

func (r *recognition) permutations(items []*syntax.RowPattern, sc *scope) fragment {
	whole := fragment{optional: len(items) == 0}
	for i := 0; i < len(items) && !r.full(); i++ {
		first := r.fragment(items[i], sc)
		whole = either(whole, r.then(first, r.permutations(slices.Delete(slices.Clone(items), i, i+1), sc)))
	}
	return whole
}

func (r *recognition) define(x syntax.Column, event operand, outer *scope) {
	v := r.variables[x.Alias.Value]
	if v == nil {
		r.errorf(x.Alias, "the pattern has no variable named %s", x.Alias.Value)
		return
	} else if v.Condition != nil {
		r.errorf(x.Alias, "%s is defined twice", x.Alias.Value)
	}
	current, earlier := r.eventOf(r.Current, event.row, event.schema), r.tagOperand(&r.Tagged, v.Tag)
	current.item, current.count, current.list = earlier.item, earlier.count, earlier.list
	r.defining = x.Alias.Value
	v.Condition = r.condition(x.X, r.scope("define", outer).same().show(x.Alias.Value, current))
	r.defining = ""
}

// prevInDefinition is prev(A.x, n): a column of an earlier row of the partition.
func (s *statement) prevInDefinition(x *syntax.Call, sc *scope) *ir.Expr {
	r, lag := sc.recognize, 1
	if len(x.Args) == 2 {
		lag = s.fixedCount(x.Args[1], sc, 0, "the place")
	}
	of := s.expr(x.Args[0], sc)
	if of.Type == invalidType {
		return invalid
	} else if r.defining == "" || !of.Only(r.Current) {
		return s.errorf(x, "here prev reads a property of the variable that is being defined")
	}
	return extra(r.Current, of, lag)
}

// aggregateOverTag checks an aggregate over the rows that one variable has matched.
func (s *statement) aggregateOverTag(name string, x *syntax.Call, sc *scope) operand {
	r := sc.recognize
	var tag *ir.Tag
	syntax.Walk(x, func(n syntax.Node) bool {
		if ident, ok := n.(*syntax.Ident); ok && r.variables[ident.Value] != nil && (tag == nil || !tag.Array) {
			tag = r.variables[ident.Value].Tag
		}
		return true
	})
	if tag == nil {
		return plain(s.errorf(x, "an aggregate here reads a variable of the pattern, as in count(B.id)"))
	}
	item := &ir.Param{Type: r.schema.Type}
	row := &ir.Expr{Op: ir.OpParam, Type: item.Type, Ref: item}
	inner := sc.at("another aggregate")
	inner.recognize = nil
	var over *ir.Expr
	if tag.Array {
		over = s.column(r.Source, r.Column(tag, ir.TagList))
		inner.show(tag.Name, s.itemOperand(&r.Tagged, tag, row))
	} else {
		over = &ir.Expr{Op: ir.OpList, Type: types.ListOf(types.Long), Args: []*ir.Expr{long(0)}} // its one row, which Args read directly
	}
	a, subject := s.aggregate(name, x, inner)
	return s.aggregated(a, subject, func(a *ir.Aggregate) *ir.Expr {
		a.Over, a.Item = over, item
		return &ir.Expr{Op: ir.OpAggregate, Type: a.Type, Ref: a}
	})
}
