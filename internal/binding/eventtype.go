package binding

import (
	"strings"

	"github.com/otelcol-reflex/reflex/epl"
)

// The properties of Log, and the maps that its constant keys read.
const (
	bodyName       = "body"
	severityName   = "severity"
	attributesName = "attributes"
	resourceName   = "resource"
)

// logPart says what a property of Log reads.
type logPart uint8

const (
	partResourceKey logPart = iota
	partResource
	partAttribute
	partAttributes
	partBody
	partSeverity
)

// eventType is a schema with what binding keeps for it.
type eventType struct {
	schema     *epl.Schema
	properties []property  // those that rules use
	values     []epl.Value // reused for each event
	sentFor    uint64      // the serial of the last record that gave one

	events   uint64
	bodiless uint64 // of Log's events, those such as a probe's, which no rule about log lines is meant for
	unfilled int    // how many properties no record has had
	keys     names  // what such records had instead
}

type property struct {
	index  int
	key    string
	dotted bool
	typ    *epl.Type
	part   logPart

	inResource     epl.Value
	resourceSerial uint64

	filled      bool
	unconverted uint64
	example     string // the first value that did not convert
}

func newEventType(schema *epl.Schema) *eventType {
	t := &eventType{schema: schema, values: make([]epl.Value, len(schema.Properties)), keys: names{}}
	for i, declared := range schema.Properties {
		if !declared.Used {
			continue
		}
		p := property{index: i, key: declared.Name, typ: declared.Type}
		if isLog(schema) {
			p.part, p.key = partOf(declared)
		}
		p.dotted = strings.Contains(p.key, ".")
		t.properties = append(t.properties, p)
	}
	t.unfilled = len(t.properties)
	return t
}

func partOf(p epl.Property) (part logPart, key string) {
	switch p.Map {
	case attributesName:
		return partAttribute, p.Key
	case resourceName:
		return partResourceKey, p.Key
	}
	return map[string]logPart{
		bodyName: partBody, severityName: partSeverity, attributesName: partAttributes, resourceName: partResource,
	}[p.Name], p.Name
}

func (p *property) findIn(fields Fields) epl.Value {
	switch {
	case fields == nil:
		return epl.Value{}
	case p.dotted:
		return Find(fields, p.key)
	}
	return fields.Get(p.key)
}

// set stores v as p's declared type, or null if that would lose something.
func (t *eventType) set(p *property, v epl.Value) {
	if !p.filled && !v.IsNull() {
		p.filled = true
		t.unfilled--
	}
	converted, ok := p.typ.Convert(v)
	if !ok {
		if p.unconverted++; p.unconverted == 1 {
			p.example = shorten(v.String())
		}
	}
	t.values[p.index] = converted
}
