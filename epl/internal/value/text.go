package value

import (
	"math"
	"strconv"
	"strings"
)

// String returns v as `cast(v, string)` writes it, and "null" for null. The text is a copy.
func (v Value) String() string { return string(v.AppendText(nil)) }

// AppendText adds v's text to buf.
func (v Value) AppendText(buf []byte) []byte {
	switch v.Kind() {
	case KindNull:
		return append(buf, "null"...)
	case KindBool:
		return strconv.AppendBool(buf, v.Bool())
	case KindInt:
		return strconv.AppendInt(buf, v.Int(), 10)
	case KindFloat:
		return appendFloat(buf, v.Float())
	case KindString:
		return append(buf, v.UncheckedStr()...)
	case KindList:
		return append(appendItems(append(buf, '['), v.Items(), ", "), ']')
	default:
		return append(appendItems(append(buf, '{'), v.Items(), "="), '}')
	}
}

func appendItems(buf []byte, items []Value, beforeOdd string) []byte {
	for i, item := range items {
		if i%2 == 1 {
			buf = append(buf, beforeOdd...)
		} else if i > 0 {
			buf = append(buf, ", "...)
		}
		buf = item.AppendText(buf)
	}
	return buf
}

// appendFloat writes as Java does, since rules compare this text: 1.0, 0.001, 1.0E7.
func appendFloat(buf []byte, f float64) []byte {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return append(buf, "NaN"...)
	case math.IsInf(f, 1):
		return append(buf, "Infinity"...)
	case math.IsInf(f, -1):
		return append(buf, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		return appendWithPoint(buf, strconv.FormatFloat(f, 'f', -1, 64))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	power, _ := strconv.ParseInt(exponent, 10, 64)
	return strconv.AppendInt(append(appendWithPoint(buf, digits), 'E'), power, 10)
}

func appendWithPoint(buf []byte, digits string) []byte {
	buf = append(buf, digits...)
	if !strings.Contains(digits, ".") {
		buf = append(buf, ".0"...)
	}
	return buf
}

// Any returns a copy of v as nil, bool, int64, float64, string, []any or map[string]any.
func (v Value) Any() any {
	items := v.Items()
	switch v.Kind() {
	case KindNull:
		return nil
	case KindBool:
		return v.Bool()
	case KindInt:
		return v.Int()
	case KindFloat:
		return v.Float()
	case KindString:
		return strings.Clone(v.UncheckedStr())
	case KindList:
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = item.Any()
		}
		return list
	default:
		entries := make(map[string]any, len(items)/2)
		for i := 0; i+1 < len(items); i += 2 {
			entries[items[i].String()] = items[i+1].Any()
		}
		return entries
	}
}
