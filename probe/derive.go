package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// member is what the tags of a probe's field say.
type member struct {
	name, doc string
	writable  bool
}

type binder interface {
	bind(*Instance, member) error
}

// derive adds the members of a struct to the instance's description.
func (in *Instance) derive(probe any) error {
	pointer := reflect.ValueOf(probe)
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("a probe must be a pointer to a struct, not %T", probe)
	}
	for field, value := range pointer.Elem().Fields() {
		name, option, _ := strings.Cut(cmp.Or(field.Tag.Get("attribute"), field.Tag.Get("event")), ",")
		var b binder
		if field.IsExported() {
			b, _ = value.Addr().Interface().(binder)
		}
		if b != nil {
			if err := b.bind(in, member{name: name, doc: field.Tag.Get("doc"), writable: option == "writable"}); err != nil {
				return err
			}
		} else if name != "" {
			return fmt.Errorf("the field %s must be an exported Var, Getter or Event", field.Name)
		}
	}
	for method, value := range pointer.Methods() {
		if operation, ok := operationOf(method.Name, value); ok {
			in.description.Operations = append(in.description.Operations, operation)
		}
	}
	if declarer, ok := probe.(Declarer); ok {
		declared, d := declarer.Declare(), &in.description
		d.Attributes = append(d.Attributes, declared.Attributes...)
		d.Operations = append(d.Operations, declared.Operations...)
		d.Events = append(d.Events, declared.Events...)
	}
	return nil
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func operationOf(name string, method reflect.Value) (Operation, bool) {
	t := method.Type()
	if t.NumIn() != 2 || t.In(0) != reflect.TypeFor[context.Context]() || t.In(1).Kind() != reflect.Struct ||
		t.NumOut() != 2 || t.Out(1) != reflect.TypeFor[error]() {
		return Operation{}, false
	}
	for marker := range t.In(1).Fields() {
		if changes := marker.Type == reflect.TypeFor[Changes](); changes || marker.Type == reflect.TypeFor[Reads]() {
			return Operation{
				Name: strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")), Doc: marker.Tag.Get("doc"),
				Changes: changes, Parameters: describe(fieldsOf(t.In(1))),
				Call: func(ctx context.Context, arguments map[string]any) (any, error) {
					parameters := reflect.New(t.In(1))
					if err := recast(arguments, parameters.Interface()); err != nil {
						return nil, Errorf(Invalid, "%w", err)
					}
					results := method.Call([]reflect.Value{reflect.ValueOf(ctx), parameters.Elem()})
					err, _ := results[1].Interface().(error)
					return results[0].Interface(), err
				},
			}, true
		}
	}
	return Operation{}, false
}

type structField struct {
	Field
	index []int
}

func fieldsOf(t reflect.Type) (fields []structField) {
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && !field.Anonymous && name != "-" {
			fields = append(fields, structField{index: field.Index, Field: Field{
				Name: cmp.Or(name, strings.ToLower(field.Name)), Type: typeOf(field.Type),
				Doc: field.Tag.Get("doc"), Required: field.Tag.Get("required") == "true", Secret: field.Tag.Get("secret") == "true",
			}})
		}
	}
	return fields
}

func describe(fields []structField) []Field {
	described := make([]Field, len(fields))
	for i, field := range fields {
		described[i] = field.Field
	}
	return described
}

func typeOf(t reflect.Type) Type {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Duration]():
		return Duration
	case kind == reflect.Pointer:
		return typeOf(t.Elem())
	case kind == reflect.String:
		return String
	case kind == reflect.Bool:
		return Boolean
	case kind == reflect.Int32:
		return Int
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return Long
	case kind == reflect.Float32 || kind == reflect.Float64:
		return Double
	case kind == reflect.Slice || kind == reflect.Array:
		return List
	}
	return Map
}

var (
	memberName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	dottedName = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`)
)

// Validate refuses what rules, allow lists or URLs could not name.
func (m *Members) Validate() error {
	var callable, events []string // attributes and operations share the allow list
	var errs []error
	check := func(seen *[]string, name string, pattern *regexp.Regexp) {
		if !pattern.MatchString(name) {
			errs = append(errs, fmt.Errorf("%q is not a valid name: use letters, digits and underscores", name))
		} else if slices.Contains(*seen, name) {
			errs = append(errs, fmt.Errorf("the name %q is taken", name))
		}
		*seen = append(*seen, name)
	}
	checkFields := func(seen []string, pattern *regexp.Regexp, fields ...Field) {
		for _, field := range fields {
			check(&seen, field.Name, pattern)
			if _, known := eplKinds[field.Type]; !known {
				errs = append(errs, fmt.Errorf("%s: the type must be string, boolean, int, long, double, duration, list or map, not %q", field.Name, field.Type))
			}
		}
	}
	for _, attribute := range m.Attributes {
		checkFields(callable, memberName, Field{Name: attribute.Name, Type: attribute.Type})
		callable = append(callable, attribute.Name)
	}
	for _, operation := range m.Operations {
		check(&callable, operation.Name, memberName)
		checkFields([]string{"to", "call", "node"}, memberName, operation.Parameters...) // an @Action has those itself
	}
	for _, event := range m.Events {
		check(&events, event.Name, dottedName)
		checkFields([]string{NodeKey}, dottedName, event.Properties...)
	}
	return errors.Join(errs...)
}
