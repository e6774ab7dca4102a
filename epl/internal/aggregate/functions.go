package aggregate

import (
	"maps"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// Takes says what an aggregate's arguments are.
type Takes uint8

// The kinds of argument list. Any of them but Placed and Keys may end with a filter.
const (
	Nothing    Takes = iota
	Anything         // a value, or *
	Number           //
	Comparable       //
	Placed           // a value or an event, and perhaps its place
	Keys             // sort keys; the first Arg of the aggregate is then what it gives of the event
	Numbers          // two numbers
)

// Constant says what the constant after an aggregate's argument is.
type Constant uint8

// The kinds of constant.
const (
	NoConstant Constant = iota
	Fraction
	Place
	Span
)

// Function describes an aggregate function.
type Function struct {
	Takes    Takes
	Constant Constant
	Result   func(arg *types.Type) *types.Type
	Timed    bool // the event's own time is one more argument
	Ever     bool // it ignores the rows that leave
	Ordered  bool // it must know which row leaves, not just its values
	Sorted   bool
	Reversed bool // it sorts from the greatest down
	Internal bool // rules cannot name it
	build    func(site) Aggregator
}

func same(t *types.Type) *types.Type { return t }
func long(*types.Type) *types.Type   { return types.Long }
func double(*types.Type) *types.Type { return types.Double }

func sumType(t *types.Type) *types.Type {
	if t.Kind == types.KindInt {
		return types.IntSum
	}
	return t
}

var functions = map[string]*Function{
	"count":     {Takes: Anything, Result: long, build: newCount},
	"countever": {Takes: Anything, Result: long, Ever: true, build: newCount},
	"sum":       {Takes: Number, Result: sumType, build: newSum},
	"avg":       {Takes: Number, Result: double, build: newSum},
	"min":       {Takes: Comparable, Result: same, build: newExtreme},
	"max":       {Takes: Comparable, Result: same, Reversed: true, build: newExtreme},
	"minever":   {Takes: Comparable, Result: same, Ever: true, build: newExtreme},
	"maxever":   {Takes: Comparable, Result: same, Reversed: true, Ever: true, build: newExtreme},
	"median":    {Takes: Number, Result: double, build: newSortedValues},
	"avedev":    {Takes: Number, Result: double, build: newSortedValues},
	"stddev":    {Takes: Number, Result: double, build: newMoments},

	"first":     {Takes: Placed, Result: same, Ordered: true, build: newSequence},
	"last":      {Takes: Placed, Result: same, Ordered: true, build: newSequence},
	"window":    {Takes: Anything, Result: types.ListOf, Ordered: true, build: newSequence},
	"firstever": {Takes: Anything, Result: same, Ever: true, build: newSequence},
	"lastever":  {Takes: Anything, Result: same, Ever: true, build: newSequence},
	"nth":       {Takes: Anything, Constant: Place, Result: same, build: newNth},

	"sorted":    {Takes: Keys, Result: types.ListOf, Ordered: true, Sorted: true, build: newSortedRows},
	"minby":     {Takes: Keys, Result: same, Ordered: true, Sorted: true, build: newSortedRows},
	"maxby":     {Takes: Keys, Result: same, Ordered: true, Sorted: true, Reversed: true, build: newSortedRows},
	"minbyever": {Takes: Keys, Result: same, Ever: true, build: newSortedRows},
	"maxbyever": {Takes: Keys, Result: same, Ever: true, Reversed: true, build: newSortedRows},

	"leaving": {Takes: Nothing, Result: func(*types.Type) *types.Type { return types.Bool }, build: newLeaving},
	"rate":    {Takes: Numbers, Result: double, build: newStampedRate},

	"percentile": {Takes: Number, Constant: Fraction, Result: double, build: newPercentile},
	"ewma":       {Takes: Number, Constant: Span, Result: double, Timed: true, Ordered: true, build: newEWMA},
	"increase":   {Takes: Number, Result: sumType, Ordered: true, build: newIncrease},
	"slope":      {Takes: Number, Result: double, Timed: true, build: newMoments},

	"recent rate":        {Takes: Nothing, Result: double, Ever: true, Internal: true, build: newRecentRate},
	"variance":           {Takes: Number, Result: double, Internal: true, build: newMoments},
	"population stddev":  {Takes: Number, Result: double, Internal: true, build: newMoments},
	"regression slope":   {Takes: Numbers, Result: double, Internal: true, build: newMoments},
	"regression at zero": {Takes: Numbers, Result: double, Internal: true, build: newMoments},
	"correlation":        {Takes: Numbers, Result: double, Internal: true, build: newMoments},
}

// Lookup returns the aggregate function of a lower-case name, or nil.
func Lookup(name string) *Function { return functions[name] }

// Names lists the aggregate functions that rules can name.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(functions)), func(name string) bool { return functions[name].Internal })
}
