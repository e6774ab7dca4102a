package ir

import "slices"

// Placement says on which partitions of a divided program a statement runs, and what it takes there.
type Placement struct {
	Kind PlacementKind
	// Reason says why it is Whole or Broadcast.
	Reason string
	// Home is the partition of a Whole statement.
	Home int
	// Relay is set for an Anywhere statement with no state. It runs for every copy of an event, since what it
	// inserts may be needed where that copy is, but emits only for the primary one.
	Relay bool
	// Inputs leaves out the filters that take whatever reaches the partition.
	Inputs []*Input
	// Stores has the column by which each named window or table that a Keyed statement uses is divided.
	Stores map[*Store]int
}

// PlacementKind is a way of running a statement in a divided program.
type PlacementKind string

// The kinds of placement.
const (
	Whole     PlacementKind = "whole"     // on its home partition alone
	ByKey     PlacementKind = "keyed"     // on each partition, for that partition's keys
	Anywhere  PlacementKind = "anywhere"  // on each partition, for the primary copies of events: none affects another
	Broadcast PlacementKind = "broadcast" // on each partition, for all events; only partition 0 emits
)

// Input says which of a filter's events a statement takes in one partition.
type Input struct {
	Filter *Filter
	Takes  Takes
	Key    []*Expr // for OwnKeys; it reads Filter.Source
	// Implied is set if no other events arrive, provided that this very program has routed them.
	Implied bool
}

// Takes is a share of a filter's events.
type Takes uint8

// The shares.
const (
	Everything Takes = iota
	OwnKeys
	Primaries
)

// Routes says where events of one type must be sent.
type Routes struct {
	Source     *Source // what the keys read
	Everywhere *Route
	Others     []*Route
}

// Route sends an event to the partition of Key, or without one to Home.
type Route struct {
	Key  []*Expr
	Home int
	// Filters, unless there are none, limit it to the events that pass the static conditions of one of them.
	Filters []*Filter
}

// Watch is Go code that runs beside partition 0. It reads one type, sends others, and answers some functions.
type Watch struct {
	Reads     *Schema
	Sends     []*Schema
	Functions []string
}

// AllFilters lists the statement's filters, after those of its context.
func (s *Statement) AllFilters() []*Filter {
	if s.Context == nil {
		return s.Filters
	}
	return slices.Concat(s.Context.Parts.Filters, s.Filters)
}

// AllNeeds lists the statements whose state the statement or its context uses.
func (s *Statement) AllNeeds() []*Statement {
	if s.Context == nil {
		return s.Needs
	}
	return slices.Concat(s.Needs, s.Context.Parts.Needs)
}

// Inserts lists the events and rows that the statement makes.
func (s *Statement) Inserts() (inserts []*Insert) {
	if s.Insert != nil {
		return []*Insert{s.Insert}
	} else if s.On == nil {
		return nil
	}
	for _, change := range s.On.Changes() {
		if change.Insert != nil {
			inserts = append(inserts, change.Insert)
		}
	}
	return inserts
}

// StateName names the store or the variable that the statement creates, for people.
func (s *Statement) StateName() string {
	if s.Store != nil {
		return s.Store.Schema.Name
	}
	return "the variable " + s.Variable.Name
}

// KeepsState reports whether the statement may remember anything of its own from one event to the next.
func (s *Statement) KeepsState() bool {
	if s.Context != nil || s.Store != nil || s.Variable != nil || len(s.Patterns) > 0 {
		return true
	}
	keeps := func(stream *Stream) bool {
		return stream.Filter == nil || stream.Store() == nil && len(stream.Windows)+len(stream.Source.Extras) > 0
	}
	q := s.Query
	return slices.ContainsFunc(s.Subqueries, func(sub *Subquery) bool { return sub.Streams[0].Store() == nil }) ||
		s.On != nil && keeps(s.On.Trigger) ||
		q != nil && (q.Grouped() && !q.Triggered || q.Output != nil || slices.ContainsFunc(q.Streams, keeps))
}
