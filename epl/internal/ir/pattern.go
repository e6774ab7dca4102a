package ir

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// Tagged is the row that a pattern or match_recognize builds: a column for each thing that is read of a tag.
type Tagged struct {
	Source *Source
	Tags   []*Tag
}

// Tag names an event of a match, or with Array the list of them.
type Tag struct {
	Name   string
	Schema *Schema
	Array  bool
	Item   *Tag // what an array collects, inside the repeat
	// Columns has the place in the tagged row of each event column, or of TagTime, TagList or TagCount.
	Columns []TagColumn
	// ItemColumns are the event columns that the rows of TagList hold; the rest are null.
	ItemColumns []int
}

// TagColumn says that column At of the tagged row holds From.
type TagColumn struct{ From, At int }

// What a tag offers besides its event's columns.
const (
	TagTime   = -1 - iota // the event's own time, which is null until the tag is matched
	TagList               // an array's events
	TagCount              // how many they are
	TagSerial             // a number that tells the event from others; for an array, a list of them
)

// Column returns the place in the tagged row of something about a tag, adding it if it is new.
func (t *Tagged) Column(tag *Tag, from int) int {
	for _, column := range tag.Columns {
		if column.From == from {
			return column.At
		}
	}
	var field types.Field
	switch from {
	case TagTime:
		field = types.Field{Name: "@time", Type: types.Long}
	case TagList:
		field = types.Field{Name: "@list", Type: types.ListOf(tag.Schema.Type)}
	case TagSerial:
		field = types.Field{Name: "@serial", Type: types.Any}
	case TagCount:
		field = types.Field{Name: "@count", Type: types.Int}
	default:
		field, tag.Schema.Used[from] = tag.Schema.Columns[from], true
	}
	at := t.Source.Add(tag.Name+"."+field.Name, field.Type)
	tag.Columns = append(tag.Columns, TagColumn{from, at})
	return at
}

// Pattern is `pattern [...]`, or a context's condition.
type Pattern struct {
	Tagged
	Root *Node
	// Discard ends the partial matches that share an event with a match; Suppress drops the later of two
	// matches that complete together and share one.
	Discard, Suppress bool
}

// NodeKind says what a pattern node does.
type NodeKind uint8

// The kinds of node.
const (
	NodeEvent    NodeKind = iota // Filter, Tag, Consume
	NodeInterval                 // Span
	NodeAt                       // Calendar
	NodeSchedule                 // Schedule
	NodeEvery                    // Distinct, Span
	NodeNot
	NodeAnd
	NodeOr
	NodeSequence // Max limits how many may wait at the last child
	NodeRepeat   // Low, Max, Arrays; a second child is the until
	NodeGuard    // Span, Max, While
)

// Node is a part of a pattern.
type Node struct {
	Kind     NodeKind
	Syntax   syntax.Pattern // nil for the steps before a limited arrow
	Children []*Node
	Defines  []*Tag // the tags that its matches may carry

	Filter   *Filter
	Tag      *Tag
	Consume  int
	Span     *Duration
	Calendar *Calendar
	Schedule *Schedule
	Distinct []*Expr
	Low, Max *Expr
	While    *Expr
	Arrays   []*Tag
	// Elapses is set for an interval that is a length of time, not a wait for something missing.
	Elapses bool
}

// Once reports whether the node matches at most once, and has ended when it does.
func (n *Node) Once() bool {
	switch n.Kind {
	case NodeEvery, NodeNot:
		return false
	case NodeRepeat:
		return true
	default:
		for _, child := range n.Children {
			if !child.Once() && (n.Kind != NodeAnd || child.Kind != NodeNot) {
				return false
			}
		}
		return true
	}
}

// Walk visits the node and all below it.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, child := range n.Children {
		child.Walk(visit)
	}
}

// Calendar is a crontab. Each of its positions is a union of fields.
type Calendar struct {
	Fields [][]CalendarField
	Zone   *time.Location
}

// CalendarField is a calendar.Field whose numbers are expressions.
type CalendarField struct {
	Form string
	Args []*Expr
}

// Schedule is timer:schedule: ISO, or any of the others.
type Schedule struct {
	ISO, Repetitions, Date *Expr
	Period                 *Duration
}

// Recognize is match_recognize over a stream.
type Recognize struct {
	Tagged
	Input        *Stream
	PartitionBy  []*Expr
	Measures     []*Expr
	Positions    []*Position
	First        []int   // the positions that may start a match
	Current      *Source // the row being tested; its extras are what prev reads, within the partition
	AllMatches   bool
	Skip         string
	Interval     *Duration
	OrTerminated bool
}

// Position is one occurrence of a variable in the row pattern, with repeats written out.
type Position struct {
	Variable *RowVariable
	Next     []int
	Final    bool
}

// RowVariable is a variable of a row pattern.
type RowVariable struct {
	Tag       *Tag
	Condition *Expr
	Greed     int // 1 if it takes as many rows as it can, -1 if as few, else 0
}
