package types

import (
	"math"
	"strconv"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Convert returns v as a value of type t, where that loses nothing: "500" and 500.0 are the int 500.
// Otherwise it returns null and false. Null converts to every type. A row is made from a map.
func (t *Type) Convert(v value.Value) (value.Value, bool) {
	kind := v.Kind()
	if kind == value.KindNull || t.Kind == KindAny {
		return v, true
	}
	switch t.Kind {
	case KindBool:
		return toBool(v)
	case KindInt:
		if n, ok := toLong(v); ok && n.Int() == int64(int32(n.Int())) {
			return n, true
		}
	case KindLong:
		return toLong(v)
	case KindDouble:
		return toDouble(v)
	case KindString:
		if kind == value.KindString {
			return v, true
		} else if kind < value.KindString {
			return value.Bytes(v.AppendText(nil)), true
		}
	case KindList:
		if kind == value.KindList {
			return convertParts(v.Items(), func(_ int, item value.Value) (value.Value, bool) { return t.Elem.Convert(item) })
		}
	case KindMap:
		if kind == value.KindMap {
			return v, true
		}
	case KindRow:
		if kind == value.KindMap {
			return convertParts(make([]value.Value, len(t.Fields)), func(i int, _ value.Value) (value.Value, bool) {
				return t.Fields[i].Type.Convert(v.Lookup(value.String(t.Fields[i].Name)))
			})
		}
	default:
	}
	return value.Null, false
}

// convertParts keeps the parts that convert; the others become null.
func convertParts(parts []value.Value, convert func(int, value.Value) (value.Value, bool)) (value.Value, bool) {
	converted, all := make([]value.Value, len(parts)), true
	for i, part := range parts {
		var ok bool
		converted[i], ok = convert(i, part)
		all = all && ok
	}
	return value.List(converted), all
}

func toBool(v value.Value) (value.Value, bool) {
	switch text := strings.TrimSpace(v.Str()); {
	case v.Kind() == value.KindBool:
		return v, true
	case strings.EqualFold(text, "true"):
		return value.Bool(true), true
	case strings.EqualFold(text, "false"):
		return value.Bool(false), true
	}
	return value.Null, false
}

func toLong(v value.Value) (value.Value, bool) {
	switch v.Kind() {
	case value.KindInt:
		return v, true
	case value.KindFloat:
		if f := v.Float(); f == math.Trunc(f) && f >= math.MinInt64 && f < math.MaxInt64 {
			return value.Int(int64(f)), true
		}
	case value.KindString:
		if n, err := strconv.ParseInt(strings.TrimSpace(v.Str()), 10, 64); err == nil {
			return value.Int(n), true
		}
		// Past 2^53 the float may be a neighbour of the number that was written.
		if f, ok := toDouble(v); ok && math.Abs(f.Float()) < 1<<53 {
			return toLong(f)
		}
	default:
	}
	return value.Null, false
}

func toDouble(v value.Value) (value.Value, bool) {
	switch v.Kind() {
	case value.KindFloat:
		return v, true
	case value.KindInt:
		if f := float64(v.Int()); f < math.MaxInt64 && int64(f) == v.Int() {
			return value.Float(f), true
		}
	case value.KindString:
		if f, err := strconv.ParseFloat(strings.TrimSpace(v.Str()), 64); err == nil {
			return value.Float(f), true
		}
	default:
	}
	return value.Null, false
}

// HasRows reports whether values of t need Export before they can describe themselves.
func (t *Type) HasRows() bool { return t.Kind == KindRow || t.Elem != nil && t.Elem.HasRows() }

// Export returns v, of type t, with each row in it turned into a map. It undoes Convert.
func (t *Type) Export(v value.Value) value.Value {
	if v.IsNull() || !t.HasRows() {
		return v
	}
	items := v.Items()
	if t.Kind == KindRow {
		pairs := make([]value.Value, 0, 2*len(items))
		for i, field := range t.Fields[:min(len(items), len(t.Fields))] {
			pairs = append(pairs, value.String(field.Name), field.Type.Export(items[i]))
		}
		return value.Map(pairs)
	}
	exported := make([]value.Value, len(items))
	for i, item := range items {
		if exported[i] = item; t.Kind == KindList || i%2 == 1 {
			exported[i] = t.Elem.Export(item)
		}
	}
	if t.Kind == KindMap {
		return value.Map(exported)
	}
	return value.List(exported)
}
