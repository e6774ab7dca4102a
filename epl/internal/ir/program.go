package ir

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Program is a whole set of rule files.
type Program struct {
	Schemas    []*Schema
	Statements []*Statement
	Zone       *time.Location
	Partitions int // how many engines it is divided among
	Watch      *Watch

	Units []*Unit // planned
	// Planned: whether filters are found through an index, and their literals by one scan.
	IndexFilters, ShareScans bool
}

// Unit is the statements that share one state, which is saved, limited and reset as a whole. It is one
// statement, except for a table with those that aggregate into it, and a context that holds stores or variables.
type Unit struct {
	Version    string
	Statements []*Statement
	Context    *Context
}

// Statement is a statement that runs. It has one of Query, On, Store, Variable and Update.
type Statement struct {
	Name     string
	Index    int
	Version  string
	Meaning  string // planned: Version, before the placement is made part of it
	Syntax   *syntax.Statement
	Context  *Context
	Query    *Query
	On       *On
	Store    *Store
	Variable *Variable
	Update   *Update

	// Where a query's rows go: to listeners, and to Insert, whose Values read them through Row.
	Emits     bool
	Emitted   syntax.Streams
	Insert    *Insert
	Inserted  syntax.Streams
	Row       *Source
	IntoTable *IntoTable

	Type     *types.Type // of the rows that it can emit
	Severity string
	Message  []MessagePart
	Actions  []Action

	// Everything in it that takes events or holds a query, wherever it stands.
	Filters    []*Filter
	Patterns   []*Pattern
	Subqueries []*Subquery
	// LongestSpan is the longest constant length of time that it names, in milliseconds.
	LongestSpan int64
	// Needs are the statements whose state it reads or changes.
	Needs []*Statement
	// Calls names, in lower case, the functions of a Go program that it calls.
	Calls []string

	Placement *Placement // planned
}

// MessagePart is literal text, followed by a column's value unless Column is negative.
type MessagePart struct {
	Text   string
	Column int
}

// Action is an @Action annotation.
type Action struct {
	To     string
	Names  []string
	Values []value.Value
	Span   syntax.Span
}

// Insert makes an event or a row. Values has one expression for each column of Target.
type Insert struct {
	Target *Schema
	Values []*Expr
}

// Store is a named window or a table.
type Store struct {
	Statement *Statement
	Schema    *Schema
	Table     bool
	Stream    *Stream // a named window's windows; its Source reads a row

	Key        []int
	Unique     [][]int
	Aggregates []*Aggregate // for each column of a table, or nil
	Writers    []*Statement // that aggregate into the table
	Copied     bool         // a subquery or a join reads the named window, which in Esper has a copy of its rows
	Seed       *Query       // `create window … insert`
}

// IntoTable feeds each of Aggregates to a column, in the table's row for Keys.
type IntoTable struct {
	Table      *Store
	Keys       []*Expr
	Aggregates []*Aggregate
	Columns    []int
}

// Variable is a variable that is not constant.
type Variable struct {
	Statement *Statement
	Name      string
	Type      *types.Type
	Initial   *Expr
	Constant  bool // it cannot be set, though its value is not known until it starts
}

// Assignment sets a Variable, or else a Column.
type Assignment struct {
	Variable *Variable
	Column   int
	Value    *Expr
}

// Update is `update istream`.
type Update struct {
	Filter   *Filter
	Set      []*Assignment
	Priority int64 // the highest goes last
	Drop     bool  // the event is dropped, not changed
}

// On is any on statement but select. Delete and update are merges with one clause; set and split have no Store.
type On struct {
	Trigger      *Stream
	Store        *Store
	Row, Initial *Source
	Where        *Expr
	Clauses      []*Clause
	Result       []*Expr // the row that it emits after a clause has run

	Lookup *Lookup // planned
}

// Clause runs its actions if it is the first whose condition holds.
type Clause struct {
	Matched, Always bool
	If              *Expr
	Actions         []*Change
}

// Change is an Insert, a Delete, or assignments.
type Change struct {
	Where     *Expr
	Contained []*Contained
	Insert    *Insert
	Delete    bool
	Set       []*Assignment
}

// Context partitions statements. Each partition of a level holds partitions of the next.
type Context struct {
	Name    string
	Version string
	Levels  []*Level
	Shared  bool // it holds stores or variables
	// Filters, Patterns and Subqueries of its conditions.
	Parts *Statement
}

// LevelKind says how a level makes its partitions.
type LevelKind uint8

// The kinds of level.
const (
	Keyed    LevelKind = iota // one for each key
	Category                  // one for each category
	Spanning                  // one at a time, from Start to End
	Overlap                   // one for each match of Start
)

// Level is one way of partitioning.
type Level struct {
	Kind  LevelKind
	Name  string
	Facts *Source // the columns below, then the keys

	Keys      []*LevelKey
	Transient bool // a key is forgotten while the level below has no partition for it

	From       *Filter
	Labels     []string
	Categories []*Expr

	Start, End *Pattern
	Now        bool       // a partition starts at once; without Start, again whenever one ends
	Inclusive  bool       // the event that starts a partition is part of it
	Patterned  bool       // Start is written as a pattern, so in an overlapping level it runs only once
	Replayed   []Replayed // the events of Start's match, which a partition is given as it starts
	Distinct   []*Expr
}

// Replayed is a list of events, which Events reads of a match.
type Replayed struct {
	Schema *Schema
	Events *Expr
}

// The columns of Level.Facts.
const (
	FactID = iota
	FactStartTime
	FactEndTime
	FactLabel
	FactKeys
)

// LevelKey is how one event type is keyed. Tagged, if the key has an alias, holds the partition's first event.
type LevelKey struct {
	Filter *Filter
	Keys   []*Expr
	Tagged *Tagged
}

// CustomAggregate is an aggregate that a Go program registered. Its state is a value, so that it can be saved.
type CustomAggregate struct {
	Enter, Leave func(state value.Value, args []value.Value) value.Value
	Result       func(state value.Value) value.Value
	Params       []*types.Type
	Type         *types.Type
}
