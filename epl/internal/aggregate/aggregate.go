// Package aggregate computes aggregate functions, in fields of the group's record.
//
// A result depends only on the rows that are in the group now: nothing that has left leaves a trace.
package aggregate

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Aggregator is one aggregate function. An outer join can make a row leave that never entered.
type Aggregator interface {
	Enter(id state.ID, rec state.Rec, args []value.Value)
	Leave(id state.ID, rec state.Rec, args []value.Value)
	Value(rec state.Rec) value.Value
	// Clear frees what the group owns, and leaves it as new.
	Clear(rec state.Rec)
}

// Leaving says how rows leave a group, which decides how much must be remembered.
type Leaving uint8

// The ways of leaving.
const (
	Never Leaving = iota
	InTurn
	AnyOrder
)

// Options say how the groups of an aggregate are used.
type Options struct {
	Leaving Leaving
	// Drained promises that a group is only cleared once all of its rows have left.
	Drained bool
}

// site is what an aggregator is built from.
type site struct {
	*ir.Aggregate
	function *Function
	slab     *state.Slab
	leaving  Leaving
	drained  bool
	builder  *eval.Builder
}

// New declares an aggregate's state in the slab of its groups.
func New(a *ir.Aggregate, groups *state.Slab, options Options, b *eval.Builder) Aggregator {
	function, leaving := functions[a.Name], options.Leaving
	if a.Custom != nil {
		function = &Function{build: newCustom}
	}
	s := site{a, function, groups, leaving, options.Drained && !function.Ever, b}
	if function.Ever {
		s.leaving = Never
	}
	if a.Distinct && leaving == InTurn {
		s.leaving = AnyOrder // a value leaves with its last row
	}
	aggregator := function.build(s)
	if a.Distinct {
		aggregator = newDistinct(s, aggregator)
	}
	if function.Ever {
		return forever{aggregator}
	}
	return aggregator
}

// forever ignores the rows that leave.
type forever struct{ Aggregator }

func (forever) Leave(state.ID, state.Rec, []value.Value) {}

// Feed hands each row to several aggregators. The caller evaluates Inputs into Values first.
type Feed struct {
	Inputs []*ir.Expr
	Values []value.Value
	// ToLeave says which inputs matter when a row leaves.
	ToLeave []bool
	parts   []feedPart
}

type feedPart struct {
	Aggregator
	args   []value.Value
	first  int // the place of args in Values
	filter *value.Value
}

// NewFeed ties aggregates to the aggregators that compute them.
func NewFeed(aggregates []*ir.Aggregate, aggregators []Aggregator, leaving Leaving) *Feed {
	f := &Feed{}
	ends := make([]int, len(aggregates))
	for i, a := range aggregates {
		function := functions[a.Name]
		if f.add(a, function, a.Args...); function != nil && function.Ordered && leaving == AnyOrder {
			f.add(a, nil, &ir.Expr{Op: ir.OpRowID, Type: types.Long})
		}
		if ends[i] = len(f.Inputs); a.Filter != nil {
			f.add(a, nil, a.Filter)
		}
	}
	f.Values = make([]value.Value, len(f.Inputs))
	start := 0
	for i, a := range aggregates {
		part := feedPart{Aggregator: aggregators[i], args: f.Values[start:ends[i]], first: start}
		if start = ends[i]; a.Filter != nil {
			part.filter = &f.Values[start]
			start++
		}
		f.parts = append(f.parts, part)
	}
	return f
}

func (f *Feed) add(a *ir.Aggregate, function *Function, inputs ...*ir.Expr) {
	for i, input := range inputs {
		unread := function != nil && !a.Distinct && (function.Ever || function.Ordered && (i == 0 || !function.Sorted))
		f.Inputs, f.ToLeave = append(f.Inputs, input), append(f.ToLeave, !unread)
	}
}

// Receipts returns values that stand in for some inputs when a row leaves. Each is an int, which Enter sets,
// and which the caller must put back before Leave.
func (f *Feed) Receipts() (receipts []Receipt) {
	for _, part := range f.parts {
		if d, ok := part.Aggregator.(*distinct); ok {
			d.receipt, f.ToLeave[part.first] = new(value.Value), false
			receipts = append(receipts, Receipt{d.receipt, &d.seen})
		}
	}
	return receipts
}

// Enter adds the row in Values to a group.
func (f *Feed) Enter(id state.ID, rec state.Rec) {
	for i := range f.parts {
		if part := &f.parts[i]; part.filter == nil || part.filter.Bool() {
			part.Enter(id, rec, part.args)
		}
	}
}

// Leave takes the row in Values out of a group.
func (f *Feed) Leave(id state.ID, rec state.Rec) {
	for i := range f.parts {
		if part := &f.parts[i]; part.filter == nil || part.filter.Bool() {
			part.Leave(id, rec, part.args)
		}
	}
}

// Clear empties a group.
func (f *Feed) Clear(rec state.Rec) {
	for i := range f.parts {
		f.parts[i].Clear(rec)
	}
}
