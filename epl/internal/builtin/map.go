package builtin

import (
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func mapMethods() []*Function {
	const keys, values = 0, 1
	tMap, tList := types.MapOf(tAny), types.ListOf(tAny)
	holds := func(name string, side int) *Function {
		return binary(name, tMap, tAny, tBool, func(m, wanted val) val {
			for pairs, i := m.Items(), side; i < len(pairs); i += 2 {
				if value.Equal(pairs[i], wanted) {
					return value.Bool(true)
				}
			}
			return value.Bool(false)
		})
	}
	column := func(name string, side int) *Function {
		return unary(name, tMap, tList, func(m val) val {
			pairs := m.Items()
			items := make([]val, len(pairs)/2)
			for i := range items {
				items[i] = pairs[2*i+side]
			}
			return value.List(items)
		})
	}
	return []*Function{
		binary("get", tMap, tAny, tAny, val.Lookup),
		unary("size", tMap, tInt, func(m val) val { return integer(len(m.Items()) / 2) }),
		unary("isEmpty", tMap, tBool, func(m val) val { return value.Bool(len(m.Items()) == 0) }),
		holds("containsKey", keys), holds("containsValue", values),
		column("keySet", keys), column("values", values),
	}
}
