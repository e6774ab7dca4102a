package epl

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// goType is how the values of a Go type look to rules. It is the reverse of ValueOf.
type goType struct {
	*Type
	reflected reflect.Type
	nullable  bool
	// set copies v, which is of Type, into a zero Go value. It reports false if v does not fit.
	set func(to reflect.Value, v Value) bool
}

// maxTypeDepth stops at a type that holds itself.
const maxTypeDepth = 16

func goTypeOf(t reflect.Type, depth int) (*goType, error) {
	g, zero := &goType{reflected: t}, reflect.Zero(t)
	switch kind := t.Kind(); {
	case depth > maxTypeDepth:
		return nil, fmt.Errorf("%s is nested too deeply, or holds itself", t)
	case t == valueType:
		g.Type, g.nullable, g.set = types.Any, true, setTo(func(v Value) any { return v.Clone() })
	case kind == reflect.Interface && t.NumMethod() == 0:
		g.Type, g.nullable, g.set = types.Any, true, setTo(Value.Any)
	case t == timeType:
		g.Type, g.set = types.Long, setTo(func(v Value) any { return time.UnixMilli(v.Int()).UTC() })
	case t == durationType:
		g.Type, g.set = types.Long, setTo(func(v Value) any { return time.Duration(v.Int()) * time.Millisecond })
	case kind == reflect.Bool:
		g.Type, g.set = types.Bool, func(to reflect.Value, v Value) bool { to.SetBool(v.Bool()); return true }
	case kind == reflect.String:
		g.Type, g.set = types.String, func(to reflect.Value, v Value) bool { to.SetString(strings.Clone(v.Str())); return true }
	case zero.CanFloat():
		g.Type, g.set = types.Double, func(to reflect.Value, v Value) bool { to.SetFloat(v.Number()); return true }
	case zero.CanInt():
		g.Type, g.set = types.Long, func(to reflect.Value, v Value) bool { to.SetInt(v.Int()); return to.Int() == v.Int() }
	case zero.CanUint():
		g.Type, g.set = types.Long, func(to reflect.Value, v Value) bool {
			to.SetUint(uint64(v.Int()))
			return v.Int() >= 0 && to.Uint() == uint64(v.Int())
		}
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
		return g, g.container(depth + 1)
	case kind == reflect.Struct:
		return g, g.record(depth + 1)
	default:
		return nil, fmt.Errorf("rules have no type for %s", t)
	}
	return g, nil
}

func setTo(convert func(Value) any) func(reflect.Value, Value) bool {
	return func(to reflect.Value, v Value) bool {
		to.Set(reflect.ValueOf(convert(v)))
		return true
	}
}

// fill leaves the zero value for null, and reports whether the type can say that it is null.
func (g *goType) fill(to reflect.Value, v Value) bool {
	if v.IsNull() {
		return g.nullable
	}
	return g.set(to, v)
}

// make returns v as a new Go value.
func (g *goType) make(v Value) (reflect.Value, bool) {
	made := reflect.New(g.reflected).Elem()
	return made, g.fill(made, v)
}

func (g *goType) container(depth int) error {
	t := g.reflected
	elem, err := goTypeOf(t.Elem(), depth)
	if g.nullable = true; err != nil {
		return err
	}
	switch t.Kind() {
	case reflect.Pointer:
		g.Type, g.set = elem.Type, func(to reflect.Value, v Value) bool {
			to.Set(reflect.New(t.Elem()))
			return elem.set(to.Elem(), v)
		}
	case reflect.Slice:
		g.Type, g.set = types.ListOf(elem.Type), func(to reflect.Value, v Value) bool {
			to.Set(reflect.MakeSlice(t, len(v.Items()), len(v.Items())))
			for i, item := range v.Items() {
				if !elem.fill(to.Index(i), item) {
					return false
				}
			}
			return true
		}
	default:
		var key *goType
		key, err = goTypeOf(t.Key(), depth)
		g.Type, g.set = types.MapOf(elem.Type), func(to reflect.Value, v Value) bool {
			to.Set(reflect.MakeMap(t))
			for pairs := v.Items(); len(pairs) > 1; pairs = pairs[2:] {
				k, keyFits := key.convert(pairs[0])
				item, itemFits := elem.convert(pairs[1])
				if !keyFits || !itemFits {
					return false
				}
				to.SetMapIndex(k, item)
			}
			return true
		}
	}
	return err
}

// convert is make for a value of any type.
func (g *goType) convert(v Value) (reflect.Value, bool) {
	v, converts := g.Convert(v)
	made, fits := g.make(v)
	return made, converts && fits
}

// record describes a struct as an event. A field that rules cannot see would be lost in silence, so it is refused.
func (g *goType) record(depth int) error {
	named := exportedFields(g.reflected)
	parts, fields := make([]*goType, len(named)), make([]types.Field, len(named))
	for i := range g.reflected.NumField() {
		if field := g.reflected.Field(i); !field.IsExported() || field.Anonymous {
			return fmt.Errorf("the field %s of %s must be exported, and not embedded", field.Name, g.reflected)
		}
	}
	for i, field := range named {
		var err error
		if parts[i], err = goTypeOf(g.reflected.FieldByIndex(field.path).Type, depth); err != nil {
			return err
		}
		fields[i] = types.Field{Name: field.name, Type: parts[i].Type}
	}
	g.Type, g.set = types.RowOf("", fields), func(to reflect.Value, v Value) bool {
		for i, item := range v.Items() {
			if !parts[i].fill(to.FieldByIndex(named[i].path), item) {
				return false
			}
		}
		return true
	}
	return nil
}

// value returns a Go value of this type as rules hold it, or null if they cannot.
func (g *goType) value(x reflect.Value) Value {
	v, err := reflected(x, 0)
	if err != nil {
		return Value{}
	}
	v, _ = g.Convert(v)
	return v
}
