// Package plan decides how a checked program will run: on which partitions, with which indexes, and what it need not keep.
package plan

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// Optimisation is a choice that changes speed or memory, and never a row.
type Optimisation string

// The optimisations.
const (
	FilterIndex    Optimisation = "filter index"    // an event finds its rules through an index of their filters
	SharedScan     Optimisation = "shared scan"     // one scan of a property finds the literals of all text tests
	EarlyWhere     Optimisation = "early where"     // where is tested before a window stores the event
	KeyIndex       Optimisation = "key index"       // patterns, joins, subqueries and contexts look rows up by key
	RangeIndex     Optimisation = "range index"     // and, without a key, by range
	FoldedBatch    Optimisation = "folded batch"    // a batch that only feeds aggregates keeps no rows
	RowsInTurn     Optimisation = "rows in turn"    // aggregates rely on rows leaving in the order that they came
	KeptAggregates Optimisation = "kept aggregates" // a subquery's aggregates are kept up to date, not worked out on demand
)

// Optimisations lists them all.
var Optimisations = []Optimisation{FilterIndex, SharedScan, EarlyWhere, KeyIndex, RangeIndex, FoldedBatch, RowsInTurn, KeptAggregates}

type planner struct{ disabled []Optimisation }

func (p planner) may(o Optimisation) bool { return !slices.Contains(p.disabled, o) }

// Plan fills in a program's planned fields.
func Plan(program *ir.Program, disabled ...Optimisation) {
	p := planner{disabled}
	program.IndexFilters, program.ShareScans = p.may(FilterIndex), p.may(SharedScan)
	placer := place(program)
	planned := map[*ir.Context]bool{nil: true}
	for _, s := range program.Statements {
		p.statement(s, s.Context)
		if !planned[s.Context] {
			planned[s.Context] = true
			p.statement(s.Context.Parts, s.Context)
		}
	}
	if program.Partitions > 1 {
		placer.route()
		versionByPlacement(program)
	}
	program.Units = units(program.Statements)
}

func (p planner) statement(s *ir.Statement, context *ir.Context) {
	if s.Query != nil {
		p.query(s.Query, s.IntoTable == nil)
	}
	if s.On != nil && s.On.Store != nil {
		s.On.Lookup = p.storeLookup(ir.Conjuncts(s.On.Where), s.On.Row)
	}
	for _, sub := range s.Subqueries {
		p.subquery(sub)
	}
	for _, f := range s.Filters {
		p.filter(f, context)
	}
	for _, pattern := range s.Patterns {
		pattern.Root.Walk(func(n *ir.Node) {
			if n.Filter != nil {
				p.correlate(n.Filter, pattern.Source)
			}
		})
	}
}

// partition splits conditions into those that pass a test and the rest.
func partition(conditions []*ir.Expr, test func(*ir.Expr) bool) (pass, rest []*ir.Expr) {
	for _, condition := range conditions {
		if test(condition) {
			pass = append(pass, condition)
		} else {
			rest = append(rest, condition)
		}
	}
	return pass, rest
}

func (p planner) filter(f *ir.Filter, context *ir.Context) {
	static, dynamic := f.Split()
	f.Static, f.Correlation = static, &ir.Lookup{Rest: ir.And(dynamic)}
	for i := 0; context != nil && i < len(context.Levels) && f.Partitions == nil; i++ {
		if level := context.Levels[i]; level.Kind == ir.Overlap && level.Start != nil {
			started := func(e *ir.Expr) bool { return e.Reads(level.Start.Source) && e.Only(level.Start.Source) }
			if l := p.lookup(dynamic, started, func(e *ir.Expr) bool { return e.Only(f.Source) }); len(l.Keys) > 0 {
				f.Partitions = l
			}
		}
	}
}

// correlate indexes the partial matches that wait for an event by what it must equal.
func (p planner) correlate(f *ir.Filter, tags *ir.Source) {
	held := func(e *ir.Expr) bool { return e.Reads(tags) && e.Only(tags) }
	f.Correlation = p.lookup(ir.Conjuncts(f.Correlation.Rest), held, func(e *ir.Expr) bool { return e.Only(f.Source) })
}
