package broker

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Plain turns a value of AMQP's many types into one that both JSON and a log record can hold: nil, a bool,
// an int64, a finite float64, a string, a []byte, or a []any or map[string]any of those.
func Plain(value any) any {
	switch value := value.(type) {
	case nil, []byte:
		return value
	case time.Time:
		return value.UnixMilli()
	case fmt.Stringer:
		return value.String()
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.CanInt():
		return v.Int()
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return int64(v.Uint())
	case v.CanFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		// By way of its shortest text, so that a 32-bit 0.1 does not become 0.10000000149.
		number, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()), 64)
		return number
	case v.Kind() == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = Plain(v.Index(i).Interface())
		}
		return items
	case v.Kind() == reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, item := range v.Seq2() {
			entries[validText(fmt.Sprint(key))] = Plain(item.Interface())
		}
		return entries
	}
	return validText(fmt.Sprint(value))
}

// validText keeps one stray byte from making a backend refuse a whole batch.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
