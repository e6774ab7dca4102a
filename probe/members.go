package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"time"
)

// Var is an attribute that holds its value. It is safe for concurrent use.
type Var[T any] struct {
	// Check, if set, may refuse a value that is written from outside the probe.
	Check func(T) error

	mu       sync.Mutex
	value    T
	changed  chan struct{}
	instance *Instance
}

// Get returns the value.
func (v *Var[T]) Get() T {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.value
}

// Set changes the value.
func (v *Var[T]) Set(value T) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.value = value
	if v.changed != nil {
		close(v.changed)
		v.changed = nil
	}
	if v.instance != nil {
		v.instance.announcer.wake()
	}
}

// Changed returns a channel that the next Set closes.
func (v *Var[T]) Changed() <-chan struct{} {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.changed == nil {
		v.changed = make(chan struct{})
	}
	return v.changed
}

func (v *Var[T]) bind(in *Instance, m member) error {
	v.instance = in
	attribute := Attribute{Name: m.name, Type: typeOf(reflect.TypeFor[T]()), Doc: m.doc, Writable: m.writable}
	attribute.Read = func(context.Context) (any, error) { return v.Get(), nil }
	attribute.Write = func(_ context.Context, written any) error {
		var value T
		err := recast(written, &value)
		if err == nil && v.Check != nil {
			err = v.Check(value)
		}
		if err != nil {
			return Errorf(Invalid, "%s: %w", m.name, err)
		}
		v.Set(value)
		return nil
	}
	in.description.Attributes = append(in.description.Attributes, attribute)
	return nil
}

// AtLeast returns a Check that refuses what is below least.
func AtLeast[T int | time.Duration](least T) func(T) error {
	return func(value T) error {
		if value < least {
			return fmt.Errorf("it must be at least %v", least)
		}
		return nil
	}
}

// Getter is an attribute that is worked out when it is read.
type Getter[T any] func(context.Context) (T, error)

func (g *Getter[T]) bind(in *Instance, m member) error {
	if *g == nil || m.writable {
		return fmt.Errorf("the getter %s must be set, and cannot be writable", m.name)
	}
	in.description.Attributes = append(in.description.Attributes, Attribute{
		Name: m.name, Type: typeOf(reflect.TypeFor[T]()), Doc: m.doc,
		Read: func(ctx context.Context) (any, error) { return (*g)(ctx) },
	})
	return nil
}

// Event sends one type of event, whose properties are the fields of the struct T. A nil pointer is null.
type Event[T any] struct {
	name     string
	fields   []structField
	instance *Instance
}

// Stamp is an event's time and identity. Each that is left out is made when the event is emitted.
type Stamp struct {
	Time time.Time
	// UID lets the rules count an event once although it is sent again.
	UID string
}

// Emit sends an event that happens now. It never waits.
func (e *Event[T]) Emit(event T) { e.EmitStamped(Stamp{}, event) }

// EmitStamped sends an event that has its own time or identity.
func (e *Event[T]) EmitStamped(stamp Stamp, event T) {
	value, properties := reflect.ValueOf(event), make(map[string]any, len(e.fields)+1)
	for _, field := range e.fields {
		if property := reflect.Indirect(value.FieldByIndex(field.index)); property.IsValid() {
			properties[field.Name] = property.Interface()
		}
	}
	e.instance.emit(e.name, stamp, properties)
}

// Subscribed reports whether a subscription names this type, so that costly events can be made on demand.
func (e *Event[T]) Subscribed() bool { return e.instance.subscriptions.Load().names(e.name) }

func (e *Event[T]) bind(in *Instance, m member) error {
	if reflect.TypeFor[T]().Kind() != reflect.Struct {
		return fmt.Errorf("the event %s must be a struct", m.name)
	}
	e.name, e.fields, e.instance = m.name, fieldsOf(reflect.TypeFor[T]()), in
	in.description.Events = append(in.description.Events, EventType{Name: m.name, Doc: m.doc, Properties: describe(e.fields)})
	return nil
}

// recast fills a typed value from a plain one.
func recast(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
