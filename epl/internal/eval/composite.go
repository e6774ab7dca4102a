package eval

import (
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// composite builds or takes apart rows, lists, maps and strings.
func (b *Builder) composite(e *ir.Expr) Eval {
	args := b.All(e.Args)
	switch e.Op {
	case ir.OpField:
		row, place := args[0], int64(e.Index)
		return func() value.Value { return item(row(), place) }
	case ir.OpItem:
		return func() value.Value {
			if list, place := args[0](), args[1](); !place.IsNull() && list.Kind() == value.KindList {
				return item(list, place.Int())
			}
			return value.Null
		}
	case ir.OpEntry:
		return func() value.Value { return args[0]().Lookup(args[1]()) }
	case ir.OpList:
		return func() value.Value {
			items := make([]value.Value, len(args))
			Fill(items, args)
			return value.List(items)
		}
	default:
		return concat(args)
	}
}

func item(list value.Value, place int64) value.Value {
	if items := list.Items(); place >= 0 && place < int64(len(items)) {
		return items[place]
	}
	return value.Null
}

// maxConcat keeps a rule that feeds a string back to itself from doubling it until memory runs out.
const maxConcat = 16 << 20

func concat(args []Eval) Eval {
	return func() value.Value {
		text := make([]byte, 0, 32)
		for _, arg := range args {
			v := arg()
			if text = v.AppendText(text); v.IsNull() || len(text) > maxConcat {
				return value.Null
			}
		}
		return value.Bytes(text)
	}
}
