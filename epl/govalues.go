package epl

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// ValueOf converts a Go value: nil, a boolean, a number, a string, a time.Time or time.Duration (as milliseconds),
// a Value, or a slice, map, struct or pointer of those.
func ValueOf(x any) (Value, error) {
	switch x := x.(type) {
	case nil:
		return Value{}, nil
	case string:
		return String(x), nil
	case int:
		return Int(int64(x)), nil
	case int64:
		return Int(x), nil
	case float64:
		return Float(x), nil
	case bool:
		return Bool(x), nil
	}
	return reflected(reflect.ValueOf(x), 0)
}

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	valueType    = reflect.TypeFor[Value]()
)

func reflected(v reflect.Value, depth int) (Value, error) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return String(v.String()), nil
	case v.CanInt() && v.Type() == durationType:
		return Int(time.Duration(v.Int()).Milliseconds()), nil
	case v.CanInt():
		return Int(v.Int()), nil
	case v.CanFloat():
		return Float(v.Float()), nil
	case kind == reflect.Bool:
		return Bool(v.Bool()), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return Int(int64(v.Uint())), nil
	case v.CanUint():
		return Value{}, fmt.Errorf("%d is too large for a long", v.Uint())
	case depth > value.MaxDepth:
		return Value{}, errors.New("the value is nested too deeply, or holds itself")
	case kind == reflect.Invalid || (kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Slice || kind == reflect.Map) && v.IsNil():
		return Value{}, nil
	case kind == reflect.Pointer || kind == reflect.Interface:
		return reflected(v.Elem(), depth+1)
	case v.Type() == timeType:
		return Int(v.Interface().(time.Time).UnixMilli()), nil
	case v.Type() == valueType:
		return v.Interface().(Value), nil
	}
	return composite(v, depth+1)
}

func composite(v reflect.Value, depth int) (Value, error) {
	var parts []Value
	var err error
	add := func(part reflect.Value) {
		if err == nil {
			var converted Value
			converted, err = reflected(part, depth)
			parts = append(parts, converted)
		}
	}
	switch v.Kind() {
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			add(v.Index(i))
		}
		return List(parts...), err
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) // Go's order is random
		for _, key := range keys {
			add(key)
			add(v.MapIndex(key))
		}
	case reflect.Struct:
		for _, field := range exportedFields(v.Type()) {
			if part, absent := v.FieldByIndexErr(field.path); absent == nil {
				parts = append(parts, String(field.name))
				add(part)
			}
		}
	default:
		err = fmt.Errorf("a %s cannot be a value", v.Type())
	}
	return Map(parts...), err
}

type namedField struct {
	name string
	path []int
}

// exportedFields names a struct's fields by their tags, or else as rules spell names: Age is age, and URL is url.
func exportedFields(t reflect.Type) (fields []namedField) {
	for _, field := range reflect.VisibleFields(t) {
		tag := field.Tag.Get("epl")
		if !field.IsExported() || field.Anonymous && tag == "" || tag == "-" {
			continue
		}
		lower := strings.IndexFunc(field.Name, func(r rune) bool { return !unicode.IsUpper(r) })
		if lower < 0 {
			lower = len(field.Name)
		} else if lower > 1 && field.Name[lower-1] < unicode.MaxASCII {
			lower-- // the last capital of HTTPCode begins the next word
		}
		fields = append(fields, namedField{cmp.Or(tag, strings.ToLower(field.Name[:lower])+field.Name[lower:]), field.Index})
	}
	return fields
}
