package ir

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// Query is a select.
type Query struct {
	Streams    []*Stream
	Where      *Expr
	GroupBy    []*Expr
	Levels     [][]bool // for a rollup: which keys each level keeps
	Aggregates []*Aggregate
	Previous   []*Expr
	Type       *types.Type // of its rows
	Columns    []*Expr
	Having     *Expr
	OrderBy    []Order
	Distinct   bool
	Limit      *Expr
	Offset     *Expr
	Output     *Output
	Alert      *Alert

	// PerGroup is set if a change gives one row for each group that it touches, not one for each event.
	PerGroup bool
	// Removals is set if the remove stream's rows are needed.
	Removals bool
	// Triggered is set for `on … select`, whose first stream is the trigger. Consume deletes the rows found.
	Triggered, Consume bool

	Routes [][]*Step // planned: for each stream of a join, how its rows find their partners
	Folded bool      // planned: a batch is aggregated as it arrives, and no row is kept
	InTurn bool      // planned: a group's rows leave in the order that they came
}

// Grouped reports whether the query keeps groups, even just one.
func (q *Query) Grouped() bool {
	return len(q.Aggregates)+len(q.GroupBy)+len(q.Previous) > 0 || q.Alert != nil
}

// Exprs lists the expressions that the query evaluates on its rows. Some may be nil.
func (q *Query) Exprs() []*Expr {
	exprs := slices.Concat(q.Columns, q.GroupBy, q.Previous, []*Expr{q.Where, q.Having})
	for _, order := range q.OrderBy {
		exprs = append(exprs, order.X)
	}
	for _, a := range q.Aggregates {
		exprs = append(exprs, a.Exprs()...)
	}
	return exprs
}

// Sources returns the source of each stream.
func (q *Query) Sources() []*Source {
	sources := make([]*Source, len(q.Streams))
	for i, stream := range q.Streams {
		sources[i] = stream.Source
	}
	return sources
}

// Unidirectional returns the place of the one stream that makes a join produce rows, or -1 if all do.
func (q *Query) Unidirectional() int {
	return slices.IndexFunc(q.Streams, func(s *Stream) bool { return s.Unidirectional })
}

// Stream is an item of a from clause. Its rows come from one of Filter, Pattern, Derived and Recognize.
type Stream struct {
	Name      string
	Syntax    *syntax.Stream // nil for a view's or match_recognize's rows
	Source    *Source
	Filter    *Filter
	Pattern   *Pattern
	Derived   *Query // a statistics view such as #uni
	Recognize *Recognize

	GroupWin []*Expr
	Windows  []*Window
	Union    bool

	Unidirectional bool
	Join           string // "" for a comma, inner, left, right or full
	On             *Expr
	Prev           bool  // prev or its relatives read the window
	Queued         bool  // planned: its one window is a queue that only ever loses its oldest row
	Direct         bool  // planned: its rows are looked up in the store itself, which is not listened to
	Indexed        *Expr // planned: rows that fail this can find no partner in the join
}

// Store returns the named window or table that the stream reads, or nil.
func (s *Stream) Store() *Store {
	if s.Filter == nil || len(s.Filter.Contained) > 0 {
		return nil
	}
	return s.Filter.Schema.Store
}

// Batched reports whether the stream releases its rows in batches.
func (s *Stream) Batched() bool {
	return slices.ContainsFunc(s.Windows, func(w *Window) bool { return w.Batch })
}

// Filter selects events of a type.
type Filter struct {
	Schema     *Schema
	Source     *Source
	Conditions []*Expr
	Contained  []*Contained
	// Rank orders the statements that take one event, before their place in the text does.
	Rank Rank

	// Planned: Conditions, shared out.
	Static      []*Expr // of the event alone; tested once, through the index of all filters
	Correlation *Lookup // of what is waiting for the event; Rest is tested for each
	Partitions  *Lookup // of the context's partitions that can accept the event
}

// Rank stands in for Esper's order, in which all filters are tested before any statement runs,
// and statements whose filters have conditions run before those without.
type Rank uint8

// The ranks, from the last to run to the first.
const (
	Unconditional Rank = iota
	Conditional
	ReadsState // a condition reads a variable or a table
)

// RankOf returns the rank of a filter with a condition, which may be nil.
func RankOf(condition *Expr) Rank {
	switch {
	case condition.HasOp(OpVariable) || condition.HasOp(OpTableRow):
		return ReadsState
	case condition != nil:
		return Conditional
	}
	return Unconditional
}

// Contained turns an event into the items of one of its lists.
type Contained struct {
	List    *Expr
	Item    *Source
	Where   *Expr
	Source  *Source // of the events that result
	Columns []*Expr
}

// Lookup finds the rows whose Keys equal Probes, and then tests Rest.
// Where there is a Range, it finds only those whose Range.Key lies between its bounds.
type Lookup struct {
	Keys, Probes []*Expr
	Range        *Range
	Rest         *Expr
}

// Range bounds a key, inclusively, on one side or both. The conditions that it came from stay in Rest.
type Range struct{ Key, Low, High *Expr }

// Step joins one more stream.
type Step struct {
	Stream   int
	Lookup   *Lookup
	Optional bool // if it finds nothing, it and the steps before End give nulls
	End      int
}

// Window is one window of a stream. Which fields apply depends on Name.
type Window struct {
	Name      string
	Batch     bool
	InTurn    bool // rows leave in the order that they came
	Size      *Expr
	Span      *Duration
	Keys      []*Expr
	Order     []Order
	Stamp     *Expr // the event's time, for windows that take it from a property
	Reference *Expr
	Condition *Expr   // of an expression window
	Facts     *Source // current_count and the like, for Condition
	Query     *Query  // the aggregates in Condition

	ForceUpdate, StartEager bool
	KeepTrigger             bool // an expression batch includes the event that closes it
}

// The columns of Window.Facts.
const (
	FactCount = iota
	FactExpired
	FactOldestTime
	FactNewestTime
)

// Aggregate is one aggregate function of a query.
type Aggregate struct {
	Name       string
	Args       []*Expr
	Type       *types.Type
	Distinct   bool
	Filter     *Expr
	Descending []bool  // for the sort keys, which are the Args after the first
	Constant   float64 // percentile's fraction, nth's place, or the milliseconds of ewma and rate
	Place      *Expr   // of first(x, n) and last(x, n)
	Local      bool    // it has group_by:
	LocalKeys  []*Expr
	Custom     *CustomAggregate
	// Over, in match_recognize, is a list to aggregate in place of a group. Args read each item through Item.
	Over *Expr
	Item *Param
}

// Exprs lists what the aggregate evaluates on each row. Some may be nil.
func (a *Aggregate) Exprs() []*Expr { return slices.Concat(a.Args, a.LocalKeys, []*Expr{a.Filter}) }

// Output is an output clause. Mode is "", all, first, last or snapshot.
type Output struct {
	Mode         string
	After        *Duration
	AfterEvents  *Expr
	Every        *Duration
	EveryEvents  *Expr
	At           *Calendar
	When         *Expr
	Then         []*Assignment
	Terminated   bool
	TerminatedIf *Expr
	AtEnd        []*Assignment
	Counters     *Source
	Span         syntax.Span
}

// The columns of Output.Counters.
const (
	CountInsert = iota
	CountRemove
	CountInsertTotal
	CountRemoveTotal
	LastOutputTime
)

// Periodic reports whether the clause holds rows back, rather than only skipping the first of them.
func (o *Output) Periodic() bool {
	return o.Every != nil || o.EveryEvents != nil || o.At != nil || o.When != nil || o.Terminated
}

// Alert is the @Alert annotation. Its times are milliseconds.
type Alert struct{ For, KeepFiringFor int64 }

// Subquery is a select inside an expression. Form is value, exists, list, or items: a list that is null if empty.
type Subquery struct {
	*Query
	Form  string
	Outer []*Expr // what it reads of the statement around it

	// Needle is the x of `x in (select …)`. The list need only hold enough to decide that.
	Needle *Expr

	Lookup *Lookup // planned
	Member *Lookup // planned: Lookup with the selected value as one more key, for Needle
	Kept   bool    // planned: its aggregates are kept up to date, in the group that Lookup.Probes name
}

// Split divides a filter's conditions into those of the event alone, and the rest.
func (f *Filter) Split() (static, dynamic []*Expr) {
	for _, condition := range f.Conditions {
		if condition.Only(f.Source) {
			static = append(static, condition)
		} else {
			dynamic = append(dynamic, condition)
		}
	}
	return static, dynamic
}
