package check

import (
	"math"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// statistic is a view that turns a window into one row of figures. Each is an aggregating query in disguise.
type statistic struct {
	numbers int
	columns func(v *view, args []*ir.Expr)
}

type view struct {
	*statement
	*query
	at syntax.Node
}

func (v *view) put(name string, e *ir.Expr) {
	v.Columns, v.Type.Fields = append(v.Columns, e), append(v.Type.Fields, types.Field{Name: name, Type: e.Type})
}

// figure puts a number that has a stand-in where it is not defined.
func (v *view) figure(name string, e *ir.Expr, otherwise float64) {
	v.put(name, v.operation(v.at, ir.OpCoalesce, "", types.Double, e, ir.Const(types.Double, value.Float(otherwise))))
}

func (v *view) sumOfProducts(x, y *ir.Expr) *ir.Expr {
	return v.aggregateOf("sum", v.arithmetic(v.at, "*", x, y))
}

var statistics = map[string]*statistic{
	"size": {0, func(v *view, _ []*ir.Expr) { v.put("size", v.aggregateOf("count")) }},
	"uni": {1, func(v *view, args []*ir.Expr) {
		v.put("datapoints", v.aggregateOf("count", args...))
		v.figure("total", v.aggregateOf("sum", args...), 0)
		v.figure("stddev", v.aggregateOf("stddev", args...), math.NaN())
		v.figure("stddevpa", v.aggregateOf("population stddev", args...), math.NaN())
		v.figure("variance", v.aggregateOf("variance", args...), math.NaN())
		v.figure("average", v.aggregateOf("avg", args...), math.NaN())
	}},
	"weighted_avg": {2, func(v *view, args []*ir.Expr) {
		weight := v.operation(v.at, ir.OpCase, "", types.Double, v.isNull(v.at, args[0]), args[0], args[1])
		v.figure("average", v.arithmetic(v.at, "/", v.sumOfProducts(args[0], args[1]), v.aggregateOf("sum", weight)), math.NaN())
	}},
	"correl": {2, func(v *view, args []*ir.Expr) {
		v.figure("correlation", v.aggregateOf("correlation", args...), math.NaN())
	}},
	"linest": {2, regression},
}

func regression(v *view, args []*ir.Expr) {
	x, y := args[0], args[1]
	v.figure("slope", v.aggregateOf("regression slope", y, x), math.NaN())
	v.figure("YIntercept", v.aggregateOf("regression at zero", y, x), math.NaN())
	for i, axis := range []string{"X", "Y"} {
		v.figure(axis+"Average", v.aggregateOf("avg", args[i]), math.NaN())
		v.figure(axis+"StandardDeviationPop", v.aggregateOf("population stddev", args[i]), math.NaN())
		v.figure(axis+"StandardDeviationSample", v.aggregateOf("stddev", args[i]), math.NaN())
		v.figure(axis+"Sum", v.aggregateOf("sum", args[i]), 0)
		v.figure(axis+"Variance", v.aggregateOf("variance", args[i]), math.NaN())
		v.figure("sum"+axis, v.aggregateOf("sum", args[i]), 0)
		v.figure("sum"+axis+"Sq", v.sumOfProducts(args[i], args[i]), 0)
	}
	v.figure("sumXY", v.sumOfProducts(x, y), 0)
	v.put("dataPoints", v.aggregateOf("count", v.arithmetic(v.at, "*", x, y)))
	v.put("n", v.aggregateOf("count", v.arithmetic(v.at, "*", x, y)))
}

// statistic returns the stream of a view's rows. Each replaces the one before it, in its #groupwin group.
func (s *statement) statistic(input *ir.Stream, event operand, x *syntax.Window, outer *scope) (*ir.Stream, operand) {
	form, v := statistics[x.Name.Value], &view{s, s.newQuery(outer), x}
	if !s.arity(x, "#"+x.Name.Value, x.Args, form.numbers, many, "#"+x.Name.Value+[]string{"", "(value)", "(x, y)"}[form.numbers]) {
		return input, plain(invalid)
	}
	v.addStream(input, event)
	v.scope.query, v.scope.place, v.GroupBy, v.PerGroup = nil, "a window", input.GroupWin, true
	var numbers []*ir.Expr
	for _, arg := range x.Args[:form.numbers] {
		numbers = append(numbers, s.typed(arg, v.scope, types.Double, "this argument"))
	}
	form.columns(v, numbers)
	var carried []syntax.Column
	for _, arg := range x.Args[form.numbers:] {
		carried = append(carried, syntax.Column{X: arg})
	}
	v.Columns = append(v.Columns, s.columns(v.query, carried)...)
	var keyColumns []int
	for i, key := range v.GroupBy {
		name := key.Text()
		if v.Type.FieldIndex(name) >= 0 {
			name = "group " + name
		}
		v.put(name, &ir.Expr{Op: ir.OpGroupKey, Type: key.Type, Index: i})
		keyColumns = append(keyColumns, len(v.Columns)-1)
	}
	stream := &ir.Stream{Name: input.Name, Derived: v.Query, Source: &ir.Source{Shape: ir.NewShape(v.Type.Fields)}}
	latest := &ir.Window{Name: "unique"}
	for _, column := range keyColumns {
		latest.Keys = append(latest.Keys, stream.Source.Column(column))
	}
	stream.Windows = []*ir.Window{latest}
	return stream, s.eventOf(stream.Source, v.Type, nil)
}
