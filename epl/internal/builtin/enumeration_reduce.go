package builtin

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// reducingMethods make one value of the items.
func reducingMethods() []*EnumMethod {
	return []*EnumMethod{
		aggregateMethod(),
		enumerate("allOf", always(tBool), quantifier(false), condition),
		enumerate("anyOf", always(tBool), quantifier(true), condition),
		enumerate("countOf", always(tInt), countOf, condition.orNone()),
		enumerate("size", always(tInt), countOf),
		enumerate("isEmpty", always(tBool), func(items []val, _, _ *operand) val { return value.Bool(len(items) == 0) }),
		enumerate("contains", always(tBool), contains, likeItem),
		enumerate("sequenceEqual", always(tBool), sequenceEqual, likeList),
		enumerate("sumOf", sumType, sumOf, quantity.orNone()),
		enumerate("average", always(tDouble), average, quantity.orNone()),
		enumerate("min", firstType, extremeKey(-1), sortKey.orNone()),
		enumerate("max", firstType, extremeKey(1), sortKey.orNone()),
		enumerate("minBy", itemType, extremeItem(-1), sortKey),
		enumerate("maxBy", itemType, extremeItem(1), sortKey),
	}
}

// aggregateMethod differs from the rest: its lambda's first parameter is the result so far.
func aggregateMethod() *EnumMethod {
	method := enumerate("aggregate", func(start, _ *operand) *typ { return accumulatorType(start.Type) }, aggregate, anything, selector)
	method.LambdaParams = func(arg int, item *typ, earlier []*typ) []*typ {
		if arg != 1 || len(earlier) == 0 {
			return nil
		}
		return params{accumulatorType(earlier[0]), item, tInt, tInt}
	}
	checkSlots := method.Check
	method.Check = func(item *typ, args []EnumArg) (*typ, error) {
		result, err := checkSlots(item, args)
		if err != nil {
			return nil, err
		}
		if common := types.Common(result, args[1].Type); common == nil || !types.Same(common, result) {
			return nil, fmt.Errorf("aggregate starts with %s but its lambda gives %s; start with a value of that type", result, args[1].Type)
		}
		return result, nil
	}
	return method
}

func accumulatorType(start *typ) *typ {
	if start.Kind == types.KindNull {
		return tAny
	}
	return start
}

func aggregate(items []val, start, step *operand) val {
	result := start.Eval()
	for i, item := range items {
		declared := step.Params
		if len(declared) > 0 {
			*declared[0], declared = result, declared[1:]
		}
		result = widen(step.call(declared, item, i, len(items)), step.Type, accumulatorType(start.Type))
	}
	return result
}

// widen converts v to a type that its own has in common with another.
func widen(v val, from, to *typ) val {
	switch {
	case to.Kind == types.KindAny:
		return from.Export(v)
	case to.Kind == types.KindDouble && !v.IsNull():
		return value.Float(v.Number())
	case to.Kind == types.KindList && v.Kind() == value.KindList && !types.Same(from, to):
		items := slices.Clone(v.Items())
		for i, item := range items {
			items[i] = widen(item, from.Elem, to.Elem)
		}
		return value.List(items)
	}
	return v
}

// quantifier gives the decisive answer as soon as one item does. Here a null condition is false.
func quantifier(decisive bool) body {
	return func(items []val, test, _ *operand) val {
		for i := range items {
			if is(true, test.of(items, i)) == decisive {
				return value.Bool(decisive)
			}
		}
		return value.Bool(!decisive)
	}
}

func countOf(items []val, test, _ *operand) val {
	if test.Eval == nil {
		return integer(len(items))
	}
	n := 0
	for i := range items {
		if test.passes(items, i) {
			n++
		}
	}
	return integer(n)
}

func contains(items []val, wanted, _ *operand) val {
	v := wanted.Eval()
	return value.Bool(slices.ContainsFunc(items, func(item val) bool { return value.Equal(item, v) }))
}

func sequenceEqual(items []val, other, _ *operand) val {
	return value.Bool(value.Equal(value.List(items), other.Eval()))
}

func sumType(f, _ *operand) *typ {
	if f.Type.Integral() {
		return f.Type
	}
	return tDouble
}

// total adds up the results that are numbers, both as whole numbers and as doubles.
func total(items []val, f *operand) (whole int64, sum float64, n int) {
	for i := range items {
		if v := f.of(items, i); isNumber(v) {
			whole, sum, n = whole+v.Int(), sum+v.Number(), n+1
		}
	}
	return whole, sum, n
}

func sumOf(items []val, f, _ *operand) val {
	whole, sum, n := total(items, f)
	if f.Type.Integral() {
		return nullUnless(n > 0, value.Int(narrower(f.Type)(whole)))
	}
	return nullUnless(n > 0, value.Float(sum))
}

func average(items []val, f, _ *operand) val {
	_, sum, n := total(items, f)
	return nullUnless(n > 0, value.Float(sum/float64(n)))
}

// extreme returns the first item with the least or greatest key that is not null, and that key.
func extreme(items []val, f *operand, direction int) (item, key val) {
	for i := range items {
		if k := f.of(items, i); !k.IsNull() && (key.IsNull() || value.Compare(k, key)*direction > 0) {
			item, key = items[i], k
		}
	}
	return item, key
}

func extremeKey(direction int) body {
	return func(items []val, f, _ *operand) val {
		_, key := extreme(items, f, direction)
		return key
	}
}

func extremeItem(direction int) body {
	return func(items []val, f, _ *operand) val {
		item, _ := extreme(items, f, direction)
		return item
	}
}
