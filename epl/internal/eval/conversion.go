package eval

import (
	"hash/crc32"
	"unicode/utf16"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// KindNames are what typeof gives for an object, by its kind.
var KindNames = [...]string{"", "Boolean", "Long", "Double", "String", "List", "Map"}

func (b *Builder) conversion(e *ir.Expr) Eval {
	x, from, to := b.Value(e.Args[0]), e.Args[0].Type, e.Type
	switch {
	case e.Op == ir.OpExport:
		return func() value.Value { return from.Export(x()) }
	case e.Op == ir.OpKind:
		return func() value.Value {
			if v := x(); !v.IsNull() {
				return value.String(KindNames[v.Kind()])
			}
			return value.Null
		}
	case e.Op == ir.OpHash:
		return hash(x, e.Name == "hash_code")
	case from.Integral() && to.Integral():
		return x
	case from.Integral() && to.Kind == types.KindDouble:
		return func() value.Value {
			if v := x(); !v.IsNull() {
				return value.Float(float64(v.Int()))
			}
			return value.Null
		}
	}
	return func() value.Value {
		converted, _ := to.Convert(from.Export(x()))
		return converted
	}
}

// hash spreads keys over a hash context's partitions, as Esper does for a string or an integer.
func hash(x Eval, java bool) Eval {
	return func() value.Value {
		v := x()
		var code int32
		switch {
		case v.IsNull():
		case !java:
			return value.Int(int64(crc32.ChecksumIEEE(v.AppendText(nil))))
		case v.Kind() == value.KindInt:
			code = int32(v.Int())
		default:
			for _, unit := range utf16.Encode([]rune(v.String())) {
				code = 31*code + int32(unit)
			}
		}
		return value.Int(max(int64(code), -int64(code)))
	}
}
