// Package ir is the checked form of a program: names are resolved and every expression has a type.
// The checker builds it, the planner fills in the fields marked "planned", and each engine only reads it.
package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Op says what an Expr computes.
type Op uint8

// Operations whose result depends on their arguments and on the columns that they name, alone.
const (
	OpConst      Op = iota // Value
	OpColumn               // column Index of Source; a negative Index is one of its Extras
	OpPresent              // whether Source has a row: false on the empty side of an outer join
	OpField                // field Index of a row
	OpItem                 // Args: list, place
	OpEntry                // Args: map, key
	OpList                 // a list or a row of Args
	OpNot                  //
	OpAnd                  // any number of Args
	OpOr                   //
	OpCompare              // Name is =, !=, <, <=, > or >=
	OpIs                   // equality in which null equals null
	OpRange                // Args: x, low, high; Name is the brackets, such as "[)"
	OpAny                  // Args: x, list; Name is the comparison
	OpAll                  //
	OpMatch                // Args: text, pattern; Name is like or regexp; Index is the escape character
	OpArithmetic           // Name is +, -, *, /, %, &, | or ^
	OpConcat               //
	OpExtreme              // Name is min or max
	OpCase                 // Args: condition, result, …, otherwise
	OpCoalesce             //
	OpConvert              // to Type, where that loses nothing
	OpExport               // to an object, with its rows as maps
	OpCast                 // to Type, as Java casts
	OpParseDate            // Args: text, format
	OpKind                 // the name of an object's type
	OpHash                 // of Args; Name is consistent_hash_crc32 or hash_code
	OpCall                 // Ref is a *builtin.Function
	OpEnumerate            // Args: list, arguments; Ref is a *builtin.EnumMethod
	OpLambda               // Args: body; Ref is its []*Param
	OpParam                // Ref is a *Param

	firstImpure
)

// Operations that read something else.
const (
	OpUserCall    = iota + firstImpure // Ref is a *builtin.Function that a Go program registered
	OpNow                              // the clock
	OpOwnTime                          // the own time of the event being taken in
	OpVariable                         // Ref is a *Variable
	OpTableRow                         // Args: result, keys; Ref is a *Store; result reads the row through Source
	OpSubquery                         // Ref is a *Subquery
	OpAggregate                        // Ref is an *Aggregate
	OpRowID                            // a long that tells the rows of a query's windows apart
	OpGroupKey                         // key Index of the group
	OpGrouping                         // 1 if this level of a rollup leaves key Index out
	OpPrevious                         // Index is its place in Query.Previous
	OpPrev                             // Args: result, place; Name is prev, prevtail, prevcount or prevwindow; Source is the stream
	OpArriving                         // whether the row being given is of the insert stream
	OpWindowBound                      // Name is window_start or window_end
)

// Expr is a typed expression.
type Expr struct {
	Op     Op
	Type   *types.Type
	Args   []*Expr
	Name   string
	Index  int
	Source *Source
	Value  value.Value
	Ref    any
	Span   syntax.Span
}

// Mirrored gives, for each comparison, the one that holds with its two sides swapped.
var Mirrored = map[string]string{"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// Param is a parameter of a lambda.
type Param struct {
	Name string
	Type *types.Type
}

// Duration is a length of time, as two longs. Months is nil unless the calendar is needed.
type Duration struct{ Months, Millis *Expr }

// Order is a sort key.
type Order struct {
	X          *Expr
	Descending bool
}

// Const returns a constant.
func Const(t *types.Type, v value.Value) *Expr { return &Expr{Op: OpConst, Type: t, Value: v} }

// And joins conditions. It returns nil for none.
func And(conditions []*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return &Expr{Op: OpAnd, Type: types.Bool, Args: conditions}
}

// Conjuncts splits a condition, which may be nil, at its ands.
func Conjuncts(e *Expr) []*Expr {
	if e == nil {
		return nil
	} else if e.Op != OpAnd {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, Conjuncts(arg)...)
	}
	return all
}

// Has reports whether e or a part of it passes a test. It does not look inside aggregates or subqueries.
func (e *Expr) Has(test func(*Expr) bool) bool {
	return e != nil && (test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Has(test) }))
}

// HasOp reports whether e uses an operation.
func (e *Expr) HasOp(op Op) bool { return e.Has(func(part *Expr) bool { return part.Op == op }) }

// Pure reports whether e gives the same result whenever the columns that it reads are the same.
func (e *Expr) Pure() bool { return !e.Has(func(part *Expr) bool { return part.Op >= firstImpure }) }

// Reads reports whether e may read any of the sources.
func (e *Expr) Reads(sources ...*Source) bool {
	return e.Has(func(part *Expr) bool {
		if subquery, ok := part.Ref.(*Subquery); ok {
			return slices.ContainsFunc(subquery.Outer, func(outer *Expr) bool { return outer.Reads(sources...) })
		}
		return part.Source != nil && slices.Contains(sources, part.Source)
	})
}

// Only reports whether e is pure, and reads no more than the columns that one source's events arrive with.
func (e *Expr) Only(source *Source) bool {
	return e.Pure() && !e.Has(func(part *Expr) bool { return part.Source != nil && (part.Source != source || part.Index < 0) })
}

// Same reports whether two expressions compute the same thing from the same sources.
func Same(a, b *Expr) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a == b || a.Op == b.Op && a.Op != OpLambda && a.Name == b.Name && a.Index == b.Index && a.Source == b.Source &&
		a.Ref == b.Ref && value.Equal(a.Value, b.Value) && types.Same(a.Type, b.Type) && slices.EqualFunc(a.Args, b.Args, Same)
}

// Key is equal for two pure expressions that compute the same thing from events of one type.
func (e *Expr) Key() string {
	var key strings.Builder
	e.Has(func(part *Expr) bool {
		fmt.Fprintf(&key, "%d %s %d %d %s %q", part.Op, part.Name, part.Index, len(part.Args), part.Type, part.Value)
		if part.Ref != nil {
			fmt.Fprintf(&key, "%p", part.Ref)
		}
		key.WriteByte(';')
		return false
	})
	return key.String()
}

// Rewrite returns e with each outermost part for which replace gives something replaced.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	} else if replacement := replace(e); replacement != nil {
		return replacement
	}
	rewritten := *e
	rewritten.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		rewritten.Args[i] = arg.Rewrite(replace)
	}
	return &rewritten
}

// Text returns the source text of e, or of its parts where the checker made it.
func (e *Expr) Text() string {
	switch {
	case e.Span.File != nil:
		return strings.Join(strings.Fields(e.Span.Text()), " ")
	case e.Op == OpConst:
		return e.Value.String()
	case e.Op == OpColumn && e.Index >= 0:
		return e.Source.Columns[e.Index].Name
	}
	parts := make([]string, len(e.Args))
	for i, arg := range e.Args {
		parts[i] = arg.Text()
	}
	return strings.Join(parts, ", ")
}
