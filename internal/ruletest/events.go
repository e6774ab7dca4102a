package ruletest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
	"github.com/otelcol-reflex/reflex/internal/stamp"
)

// maxRepeat allows an event each second for over a week.
const maxRepeat = 1_000_000

// event is a record, sent one or more times.
type event struct {
	millis, every, repeat int64
	typeName              string
	text                  epl.Value
	fields                binding.Pairs
}

func (e *event) last() int64 { return e.millis + e.every*(e.repeat-1) }

func (l *loader) events(c testCase) []event {
	events := make([]event, len(c.Events))
	millis := l.start
	for i, item := range c.Events {
		if item.At.given() {
			millis = l.instant(item.At)
		}
		e := event{millis: millis, repeat: 1, typeName: item.Event.text}
		if item.Log.given() {
			e.text = epl.String(item.Log.text)
		} else if !item.Event.given() {
			l.fail(cmp.Or(item.At.line, c.Name.line), `an event needs "event", its type, or "log", a line of text`)
		}
		l.repetition(item, &e)
		e.fields = l.fields(item)
		events[i], millis = e, e.last()
	}
	return events
}

func (l *loader) repetition(item eventItem, e *event) {
	if item.Repeat.given() {
		n, err := strconv.ParseInt(item.Repeat.text, 10, 64)
		if err != nil || n < 1 || n > maxRepeat {
			l.fail(item.Repeat.line, "repeat must be a whole number from 1 to %d", maxRepeat)
			return
		}
		e.repeat = n
	}
	if !item.Every.given() {
		return
	}
	every, err := stamp.ParseDuration(item.Every.text)
	if e.every = every.Milliseconds(); err != nil {
		l.fail(item.Every.line, "every: %v", err)
	} else if !item.Repeat.given() {
		l.fail(item.Every.line, `"every" needs "repeat"`)
	}
}

// fields refuses what the schema does not declare, since a misspelt name would make "nothing fires"
// pass for the wrong reason. A log line may carry any attribute.
func (l *loader) fields(item eventItem) (fields binding.Pairs) {
	schema := l.schema(item.Event)
	for _, name := range slices.Sorted(maps.Keys(item.With)) {
		node := item.With[name]
		var declared *epl.Type
		if schema != nil && !item.Log.given() && name != binding.ResourceField {
			declared = l.propertyType(schema, name, node.Line)
		}
		v := l.value(&node, declared)
		if declared != nil {
			if _, ok := declared.Convert(v); !ok {
				l.fail(node.Line, "%s.%s is declared %s, so it cannot be %q", schema.Name, name, declared, v)
			}
		}
		fields = append(fields, epl.String(name), v)
	}
	return fields
}

func (l *loader) schema(name scalar) *epl.Schema {
	schema := l.program.Schema(name.text)
	if schema == nil && name.given() {
		var known []string
		for _, s := range l.program.Schemas() {
			if s.Used || !s.Builtin {
				known = append(known, s.Name)
			}
		}
		l.fail(name.line, "%s", unknown("event type", name.text, known))
	}
	return schema
}

// propertyType returns nil for a map that holds dotted properties.
func (l *loader) propertyType(schema *epl.Schema, name string, line int) *epl.Type {
	known := make([]string, len(schema.Properties))
	for i, p := range schema.Properties {
		if known[i] = p.Name; p.Name == name && schema.Name != epl.LogType {
			return p.Type
		}
	}
	if !slices.ContainsFunc(known, func(k string) bool { return k == name || strings.HasPrefix(k, name+".") }) {
		l.fail(line, "%s", unknown("property of "+schema.Name, name, known))
	}
	return nil
}

// value reads a YAML value. Where text is wanted it takes a scalar as it is written, so 007 stays 007.
func (l *loader) value(node *yaml.Node, wanted *epl.Type) epl.Value {
	if err := node.Decode(new(any)); err != nil { // refuses aliases that expand without bound
		l.errs = append(l.errs, explain(l.path, err))
		return epl.Value{}
	}
	return valueOf(node, wanted != nil && wanted.Kind == epl.TypeString, 0)
}

func valueOf(node *yaml.Node, asText bool, depth int) epl.Value {
	switch {
	case depth > binding.MaxDepth:
		return epl.Value{}
	case node.Kind == yaml.AliasNode:
		return valueOf(node.Alias, asText, depth)
	case node.Kind == yaml.ScalarNode:
		return scalarValue(node, asText)
	}
	items := make([]epl.Value, len(node.Content))
	for i, item := range node.Content {
		items[i] = valueOf(item, node.Kind == yaml.MappingNode && i%2 == 0, depth+1)
	}
	if node.Kind == yaml.MappingNode {
		return epl.Map(items...)
	}
	return epl.List(items...)
}

func scalarValue(node *yaml.Node, asText bool) epl.Value {
	var decoded any
	if err := node.Decode(&decoded); err == nil && decoded == nil {
		return epl.Value{}
	} else if asText {
		return epl.String(node.Value)
	}
	switch v := decoded.(type) {
	case bool:
		return epl.Bool(v)
	case int:
		return epl.Int(int64(v))
	case float64:
		return epl.Float(v)
	}
	return epl.String(node.Value)
}
