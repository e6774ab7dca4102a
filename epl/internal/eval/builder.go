// Package eval turns typed expressions into closures.
package eval

import (
	"fmt"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Eval computes an expression from the rows that its bindings point at.
type Eval = builtin.Eval

// Test reports whether a condition is true; null is not.
type Test = func() bool

// Clock is the engine's time, in milliseconds.
type Clock struct {
	Now int64
	Own int64 // the own time of the event being taken in; Now during a timer
}

// Binding says where a source's columns are read from.
type Binding interface {
	Column(i int) Eval
	Present() Test
}

// Builder compiles expressions. With and Supplying return a builder that knows more.
type Builder struct {
	Clock *Clock
	Zone  *time.Location
	// Arena holds the lists that expressions make, until whoever runs them resets it.
	Arena *value.Arena

	outer   *Builder
	source  *ir.Source
	binding Binding
	supply  func(*Builder, *ir.Expr) Eval
	params  map[*ir.Param]*value.Value
}

// NewBuilder returns a builder that knows no source.
func NewBuilder(clock *Clock, zone *time.Location) *Builder {
	return &Builder{Clock: clock, Zone: zone, Arena: &value.Arena{}, params: map[*ir.Param]*value.Value{}}
}

// With binds a source.
func (b *Builder) With(source *ir.Source, binding Binding) *Builder {
	return &Builder{Clock: b.Clock, Zone: b.Zone, Arena: b.Arena, outer: b, params: b.params, source: source, binding: binding}
}

// Supplying adds a compiler of operations that need state. It returns nil for those that are not its own.
func (b *Builder) Supplying(supply func(*Builder, *ir.Expr) Eval) *Builder {
	return &Builder{Clock: b.Clock, Zone: b.Zone, Arena: b.Arena, outer: b, params: b.params, supply: supply}
}

func (b *Builder) bindingOf(source *ir.Source) Binding {
	for b.source != source {
		b = b.outer
	}
	return b.binding
}

// All compiles each expression.
func (b *Builder) All(exprs []*ir.Expr) []Eval {
	evals := make([]Eval, len(exprs))
	for i, e := range exprs {
		evals[i] = b.Value(e)
	}
	return evals
}

// Value compiles an expression. It returns nil for nil.
func (b *Builder) Value(e *ir.Expr) Eval {
	if e == nil {
		return nil
	}
	switch e.Op {
	case ir.OpConst:
		v := e.Value
		return func() value.Value { return v }
	case ir.OpColumn:
		return b.bindingOf(e.Source).Column(e.Index)
	case ir.OpPresent, ir.OpIs:
		test := b.Test(e)
		return func() value.Value { return value.Bool(test()) }
	case ir.OpNot, ir.OpAnd, ir.OpOr:
		return b.logic(e)
	case ir.OpCompare:
		return b.comparison(e)
	case ir.OpRange:
		return b.between(e)
	case ir.OpAny, ir.OpAll:
		return b.quantified(e)
	case ir.OpArithmetic:
		return b.arithmetic(e)
	case ir.OpCase, ir.OpCoalesce, ir.OpExtreme:
		return b.choice(e)
	case ir.OpField, ir.OpItem, ir.OpEntry, ir.OpList, ir.OpConcat:
		return b.composite(e)
	case ir.OpConvert, ir.OpExport, ir.OpKind, ir.OpHash:
		return b.conversion(e)
	case ir.OpMatch, ir.OpCast, ir.OpParseDate, ir.OpCall, ir.OpUserCall:
		call, _ := b.call(e) // Validate has seen the error
		return call
	case ir.OpEnumerate:
		return b.enumeration(e)
	case ir.OpParam:
		param := b.Param(e.Ref.(*ir.Param))
		return func() value.Value { return *param }
	case ir.OpNow:
		clock := b.Clock
		return func() value.Value { return value.Int(clock.Now) }
	case ir.OpOwnTime:
		clock := b.Clock
		return func() value.Value { return value.Int(clock.Own) }
	default:
		return b.supplied(e)
	}
}

func (b *Builder) supplied(e *ir.Expr) Eval {
	for at := b; at != nil; at = at.outer {
		if at.supply != nil {
			if supplied := at.supply(b, e); supplied != nil {
				return supplied
			}
		}
	}
	panic(fmt.Sprintf("eval: nothing supplies operation %d, in %s", e.Op, e.Text()))
}

// Test compiles a condition. It returns nil for nil.
func (b *Builder) Test(e *ir.Expr) Test {
	if e == nil {
		return nil
	}
	switch e.Op {
	case ir.OpPresent:
		return b.bindingOf(e.Source).Present()
	case ir.OpIs:
		x, y := b.Value(e.Args[0]), b.Value(e.Args[1])
		return func() bool { return value.Equal(x(), y()) }
	case ir.OpAnd, ir.OpOr:
		return b.shortCircuit(e)
	case ir.OpCompare:
		if test := b.numberTest(e); test != nil {
			return test
		}
	default:
	}
	x := b.Value(e)
	return func() bool { return x().Bool() }
}

// Holds runs a test that may be nil, which holds.
func Holds(test Test) bool { return test == nil || test() }

// Fill evaluates each expression into values.
func Fill(values []value.Value, evals []Eval) {
	for i, e := range evals {
		values[i] = e()
	}
}

// Tuple evaluates several expressions into a buffer of its own.
type Tuple struct {
	evals  []Eval
	values []value.Value
	// If the tuple is one column of a live row, as most keys are, that is read in place.
	row    *Cursor
	column int
}

// Tuple compiles expressions that are evaluated together.
func (b *Builder) Tuple(exprs []*ir.Expr) Tuple {
	t := Tuple{evals: b.All(exprs), values: make([]value.Value, len(exprs))}
	if len(exprs) == 1 && exprs[0].Op == ir.OpColumn && exprs[0].Index >= 0 {
		t.row, _ = b.bindingOf(exprs[0].Source).(*Cursor)
		t.column = exprs[0].Index
	}
	return t
}

// Values returns the tuple's values, which are valid until the next call and must not be changed.
func (t *Tuple) Values() []value.Value {
	if t.row != nil && t.row.Rec == nil && t.column < len(t.row.Live) {
		return t.row.Live[t.column : t.column+1 : t.column+1]
	}
	Fill(t.values, t.evals)
	return t.values
}

// Probe returns the tuple's values, and whether none is null: a null equals nothing.
func (t *Tuple) Probe() ([]value.Value, bool) {
	values := t.Values()
	for _, v := range values {
		if v.IsNull() {
			return nil, false
		}
	}
	return values, true
}
