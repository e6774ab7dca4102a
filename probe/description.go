package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
)

// Type is the type of an attribute, a parameter or a property.
type Type string

// The types. A Duration is written as in "1m30s"; a List and a Map hold what JSON can.
const (
	String   Type = "string"
	Boolean  Type = "boolean"
	Int      Type = "int"
	Long     Type = "long"
	Double   Type = "double"
	Duration Type = "duration"
	List     Type = "list"
	Map      Type = "map"
)

var eplKinds = map[Type]epl.TypeKind{
	String: epl.TypeString, Boolean: epl.TypeBool, Int: epl.TypeInt, Long: epl.TypeLong, Double: epl.TypeDouble,
	Duration: epl.TypeString, List: epl.TypeAny, Map: epl.TypeAny,
}

// EPL returns the type as rules see it.
func (t Type) EPL() *epl.Type { return &epl.Type{Kind: eplKinds[t]} }

// Convert returns v as this type, where that loses nothing. Text may spell any type: a list or a map as JSON.
func (t Type) Convert(v any) (any, error) {
	if value, err := epl.ValueOf(v); err == nil && !value.IsNull() {
		if value, ok := t.EPL().Convert(value); ok {
			if converted, ok := t.fromPlain(value.Any()); ok {
				return converted, nil
			}
		}
	}
	return nil, fmt.Errorf("%.80q is not of type %s", fmt.Sprint(v), t)
}

func (t Type) fromPlain(v any) (converted any, ok bool) {
	text, isText := v.(string)
	switch t {
	case Duration:
		duration, err := time.ParseDuration(text)
		return duration, err == nil
	case List, Map:
		if isText && json.Unmarshal([]byte(text), &v) != nil {
			return []any{text}, t == List && !strings.HasPrefix(text, "[")
		}
		_, isList := v.([]any)
		_, isMap := v.(map[string]any)
		return v, isList && t == List || isMap && t == Map
	default:
		return v, true
	}
}

// Field is a parameter of an operation, or a property of an event.
type Field struct {
	Name     string `json:"name" mapstructure:"name"`
	Type     Type   `json:"type" mapstructure:"type"`
	Doc      string `json:"doc,omitempty" mapstructure:"doc"`
	Required bool   `json:"required,omitempty" mapstructure:"required"`
	// Secret keeps a parameter's value out of the audit trail and the log.
	Secret bool `json:"-" mapstructure:"-"`
}

// Attribute is a value that a probe shows.
type Attribute struct {
	Name     string `json:"name"`
	Type     Type   `json:"type"`
	Doc      string `json:"doc,omitempty"`
	Writable bool   `json:"writable,omitempty"`
	// External says that the value lives outside the collector, so a write is not repeated after a restart.
	External bool `json:"-"`

	// Read returns a value that encoding/json can write.
	Read func(context.Context) (any, error) `json:"-"`
	// Write is given a value of the attribute's type.
	Write func(context.Context, any) error `json:"-"`
}

// Operation is something that a probe can be asked to do.
type Operation struct {
	Name       string  `json:"name"`
	Doc        string  `json:"doc,omitempty"`
	Changes    bool    `json:"changes"`
	Parameters []Field `json:"parameters"`

	// Call is given arguments that fit Parameters, and returns a value that encoding/json can write.
	Call func(ctx context.Context, arguments map[string]any) (any, error) `json:"-"`
}

// Check returns the arguments as their parameters' types. A null counts as not given.
func (o *Operation) Check(arguments map[string]any) (map[string]any, error) {
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if _, err := find(o.Parameters, name, o.Name, "parameter"); err != nil {
			return nil, Errorf(Invalid, "%w", err)
		}
	}
	checked := make(map[string]any, len(arguments))
	for _, parameter := range o.Parameters {
		if given := arguments[parameter.Name]; given != nil {
			value, err := parameter.Type.Convert(given)
			if err != nil {
				return nil, Errorf(Invalid, "%s: %w", parameter.Name, err)
			}
			checked[parameter.Name] = value
		} else if parameter.Required {
			return nil, Errorf(Invalid, "%s needs the parameter %s", o.Name, parameter.Name)
		}
	}
	return checked, nil
}

// Redact returns the arguments as they may be logged.
func (o *Operation) Redact(arguments map[string]any) map[string]any {
	redacted := maps.Clone(arguments)
	for _, parameter := range o.Parameters {
		if parameter.Secret && arguments[parameter.Name] != nil {
			redacted[parameter.Name] = "[REDACTED]"
		}
	}
	return redacted
}

// EventType is a kind of event that a probe sends. Each also has the property host.name.
type EventType struct {
	Name       string  `json:"name"`
	Doc        string  `json:"doc,omitempty"`
	Properties []Field `json:"properties"`
}

// Schema declares the type to the rules.
func (e *EventType) Schema() string {
	var text strings.Builder
	fmt.Fprintf(&text, "create schema %s(", e.Name)
	for _, property := range e.Properties {
		declared := string(property.Type)
		switch property.Type {
		case Duration:
			declared = "string"
		case List, Map:
			declared = "object"
		}
		fmt.Fprintf(&text, "`%s` %s, ", property.Name, declared)
	}
	return text.String() + NodeKey + " string);\n"
}

// Members are what a probe has.
type Members struct {
	Attributes []Attribute `json:"attributes"`
	Operations []Operation `json:"operations"`
	Events     []EventType `json:"events"`
}

// Description says what a probe is.
type Description struct {
	ID string `json:"id"`
	// Loaded says that it was loaded at run time, and can be unloaded.
	Loaded bool `json:"loaded,omitempty"`
	Members
}

// Attribute returns the attribute of a name, or an error that lists them all.
func (d *Description) Attribute(name string) (*Attribute, error) {
	return find(d.Attributes, name, d.ID, "attribute")
}

// Operation returns the operation of a name, or an error that lists them all.
func (d *Description) Operation(name string) (*Operation, error) {
	return find(d.Operations, name, d.ID, "operation")
}

// Schemas declares the probe's events to the rules.
func (d *Description) Schemas() string {
	var text strings.Builder
	for _, event := range d.Events {
		text.WriteString(event.Schema())
	}
	return text.String()
}

type named interface{ name() string }

func (f Field) name() string     { return f.Name }
func (a Attribute) name() string { return a.Name }
func (o Operation) name() string { return o.Name }
func (e EventType) name() string { return e.Name }

func find[T named](members []T, name, owner, kind string) (*T, error) {
	var names []string
	for i, member := range members {
		if member.name() == name {
			return &members[i], nil
		}
		names = append(names, member.name())
	}
	if names == nil {
		names = []string{"none"}
	}
	return nil, Errorf(NotFound, "%s has no %s %q; it has %s", owner, kind, name, strings.Join(names, ", "))
}
