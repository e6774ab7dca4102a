package epl

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// sender reads the used properties of one Go type's events into values.
type sender func(event reflect.Value, values []Value) error

type senderKey struct {
	schema *Schema
	goType reflect.Type
}

// Send sends an event: a struct or a pointer to one, a map[string]any, or a []any in the order of the properties.
//
// A struct's field gives the property that its `epl` tag names, or else the one of its own name, in any case.
// Values are converted where that loses nothing, and a time.Time is milliseconds. If one cannot be, Send returns
// an error and sends nothing. Missing properties are null.
func (e *Engine) Send(eventType string, event any) error {
	schema := e.program.byName[eventType]
	if schema == nil {
		return e.unknownType(eventType)
	}
	// A listener may send too, while these values are in use.
	values := slices.Grow(e.values[:0], len(schema.Properties))[:len(schema.Properties)]
	clear(values)
	e.values = nil
	defer func() { e.values = values }()
	if err := e.read(schema, event, values); err != nil {
		return fmt.Errorf("sending %s: %w", eventType, err)
	}
	return e.SendValues(schema, values)
}

func (e *Engine) unknownType(name string) error {
	if nearest := syntax.Nearest(name, slices.Sorted(maps.Keys(e.program.byName))); nearest != "" {
		return fmt.Errorf("there is no event type named %s; did you mean %s?", name, nearest)
	}
	return fmt.Errorf("there is no event type named %s", name)
}

func (e *Engine) read(schema *Schema, event any, values []Value) (err error) {
	switch event := event.(type) {
	case map[string]any:
		for i := range schema.Properties {
			if p := &schema.Properties[i]; p.Used && err == nil {
				values[i], err = p.valueOf(event[p.root()])
			}
		}
		return err
	case []any:
		if declared := len(schema.planned.Type.Fields); len(event) != declared {
			return fmt.Errorf("it has %d properties, not %d", declared, len(event))
		}
		for i := range schema.Properties {
			if p := &schema.Properties[i]; p.Used && err == nil && p.Map == "" {
				values[i], err = p.valueOf(event[i])
			} else if p.Used && err == nil {
				values[i], err = p.valueOf(event[schema.planned.Entries[i].Map])
			}
		}
		return err
	}
	v := reflect.Indirect(reflect.ValueOf(event))
	if !v.IsValid() {
		return errors.New("the event is nil")
	}
	key := senderKey{schema, v.Type()}
	read := e.senders[key]
	if read == nil {
		if read, err = newSender(schema, v.Type()); err != nil {
			return err
		}
		e.senders[key] = read
	}
	return read(v, values)
}

// root is the name that an event has for the property, or for the map that it is a key of.
func (p *Property) root() string {
	if p.Map != "" {
		return p.Map
	}
	return p.Name
}

func (p *Property) valueOf(x any) (Value, error) {
	v, err := ValueOf(x)
	return p.convert(v, err)
}

func (p *Property) convert(v Value, err error) (Value, error) {
	if err != nil {
		return v, fmt.Errorf("%s: %w", p.Name, err)
	} else if p.Map != "" {
		return v.Lookup(String(p.Key)), nil
	}
	converted, ok := p.Type.Convert(v)
	if !ok {
		return converted, fmt.Errorf("%s is of type %s, which cannot hold %s", p.Name, p.Type, v)
	}
	return converted, nil
}

func newSender(schema *Schema, t reflect.Type) (sender, error) {
	if t.Kind() == reflect.Map {
		return func(event reflect.Value, values []Value) error {
			whole, err := reflected(event, 0)
			for i := range schema.Properties {
				if p := &schema.Properties[i]; p.Used && err == nil {
					values[i], err = p.convert(whole.Lookup(String(p.root())), nil)
				}
			}
			return err
		}, nil
	} else if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("an event is a struct, a map or a []any, not a %s", t)
	}
	fields, paths, shared := exportedFields(t), make([][]int, len(schema.Properties)), false
	for i := range schema.Properties {
		p := &schema.Properties[i]
		j := slices.IndexFunc(fields, func(f namedField) bool { return f.name == p.root() })
		if j < 0 {
			j = slices.IndexFunc(fields, func(f namedField) bool { return strings.EqualFold(f.name, p.root()) })
		}
		if shared = shared || j >= 0; j >= 0 && p.Used {
			paths[i] = fields[j].path
		}
	}
	if !shared && len(schema.Properties) > 0 {
		return nil, fmt.Errorf("no exported field of %s is named after one of its properties", t)
	}
	return func(event reflect.Value, values []Value) (err error) {
		for i, path := range paths {
			if path == nil || err != nil {
				continue
			}
			if field, absent := event.FieldByIndexErr(path); absent == nil {
				values[i], err = schema.Properties[i].convert(reflected(field, 0))
			}
		}
		return err
	}, nil
}
