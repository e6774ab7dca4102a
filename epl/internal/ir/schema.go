package ir

import (
	"regexp"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// LogType is the name of the event type that every record has.
const LogType = "Log"

// Shape is the columns of a kind of row. Used says which of them something reads.
type Shape struct {
	Columns []types.Field
	Used    []bool
	// Computed lists the columns of a table that are aggregates.
	Computed []int
}

// Add appends a column and returns its place.
func (s *Shape) Add(name string, t *types.Type) int {
	s.Columns, s.Used = append(s.Columns, types.Field{Name: name, Type: t}), append(s.Used, false)
	return len(s.Columns) - 1
}

// NewShape returns a shape with the given columns.
func NewShape(columns []types.Field) *Shape {
	return &Shape{Columns: columns[:len(columns):len(columns)], Used: make([]bool, len(columns))}
}

// Source is one place that expressions read rows from, such as a stream in a from clause.
type Source struct {
	*Shape
	Extras []Extra
}

// Extra is a value that is worked out when an event arrives and then kept with it:
// X as it was Lag events before. Extra i is column -1-i.
type Extra struct {
	X   *Expr
	Lag int
}

// Column returns an expression that reads a column, and marks it as used.
func (s *Source) Column(i int) *Expr {
	if i >= 0 {
		s.Used[i] = true
	}
	return &Expr{Op: OpColumn, Type: s.Field(i).Type, Source: s, Index: i}
}

// Field returns the name and type of a column or an extra.
func (s *Source) Field(i int) types.Field {
	if i < 0 {
		return types.Field{Name: "extra", Type: s.Extras[-1-i].X.Type}
	}
	return s.Columns[i]
}

// Schema is an event type.
type Schema struct {
	*Shape
	Name  string
	Index int
	// Type has the declared columns. Log has more: one for each key of its maps that rules name.
	Type    *types.Type
	Entries map[int]MapEntry

	Builtin, Derived, Listened bool
	Variant                    bool
	Supers                     []Super
	Start, End                 int // the columns of an interval, or -1
	Store                      *Store

	// FromLog is the condition of @Match, over the Log type. It is there, perhaps empty, for @Parse too.
	FromLog       *Filter
	Parse         *regexp.Regexp
	ParseLiterals []string

	Routes *Routes // planned, if there are several partitions
}

// MapEntry says that a column is the value of Key in the map in column Map.
type MapEntry struct {
	Map int
	Key string
}

// Super is a type that a schema inherits from, directly or not. Columns has the heir's place for each of its columns.
type Super struct {
	Schema  *Schema
	Columns []int
}

// Leads reports whether the type's columns are the first of the heir's, so that the heir's events can be read as they are.
func (s Super) Leads() bool {
	for i, column := range s.Columns {
		if column != i {
			return false
		}
	}
	return true
}

// Is reports whether the schema's events can be read, as they are, as those of another.
func (s *Schema) Is(other *Schema) bool {
	return s == other || slices.ContainsFunc(s.Supers, func(super Super) bool { return super.Schema == other && super.Leads() })
}

// PropertyOfGroup returns the column that a named group of @Parse fills, or -1.
// A group's name cannot hold a dot, so an underscore may stand for one.
func PropertyOfGroup(schema *Schema, group string) int {
	if i := schema.Type.FieldIndex(group); i >= 0 {
		return i
	}
	return slices.IndexFunc(schema.Type.Fields, func(f types.Field) bool { return strings.ReplaceAll(f.Name, ".", "_") == group })
}
