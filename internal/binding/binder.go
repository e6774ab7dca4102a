// Package binding turns records into the typed events that rules read.
//
// A record gives up to three kinds of event, in this order: a Log event, one event for each schema
// whose @Match or @Parse it fits, and one of the type that it names. No type is given twice, and
// only the types and properties that some rule uses are read. The collector and the reflex tool
// share this package, so a rule sees the same events in both.
package binding

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl"
)

// TypeAttribute names a record's type when the record has no name of its own.
const TypeAttribute = "event.name"

// Sink takes one event. The values are valid only during the call, as for epl.Engine.SendValues.
type Sink func(schema *epl.Schema, values []epl.Value)

// Binder makes the events of one program. It is not for concurrent use.
type Binder struct {
	types []*eventType          // by Schema.Index
	named map[string]*eventType // nil for a name that was seen but is not declared
	last  *eventType            // records of one type tend to come together
	seen  names                 // the undeclared type names that records had

	log        *eventType // nil if no rule needs it
	readsBody  bool
	classifier *epl.Classifier
	onFit      func(*epl.Schema, []epl.Value)

	resource       Fields
	resourceSerial uint64

	record record
	serial uint64 // counts records
	send   Sink

	attributeMap, bodyMap, resourceMap pdataFields
	flat                               flatAttributes
}

// record is the record being bound, in any format.
type record struct {
	attributes Fields
	bodyFields Fields    // nil unless the body is a map
	body       epl.Value // set, with severity, only if rules need the Log event
	severity   epl.Value
}

// New returns a Binder for program's schemas.
func New(program *epl.Program) *Binder {
	b := &Binder{named: map[string]*eventType{}, seen: names{}, resourceSerial: 1}
	var log *eventType
	for _, schema := range program.Schemas() {
		t := newEventType(schema)
		b.types = append(b.types, t)
		if isLog(schema) {
			log = t
			continue
		}
		b.named[schema.Name] = t
		if schema.Used && schema.FromLog && b.classifier == nil {
			b.classifier, b.onFit = program.NewClassifier(), b.sendFitting
		}
	}
	if log != nil && (log.schema.Used || b.classifier != nil) {
		b.log = log
		b.readsBody = slices.ContainsFunc(b.types, func(t *eventType) bool {
			return (t == log || t.schema.FromLog) && slices.ContainsFunc(t.properties, func(p property) bool { return p.key == bodyName })
		})
	}
	return b
}

// isLog tells the built-in Log from a rule file's own schema of that name.
func isLog(schema *epl.Schema) bool { return schema.Builtin && schema.Name == epl.LogType }

func (b *Binder) setResource(fields Fields) {
	b.resource = fields
	b.resourceSerial++
}

// bind sends the events of b.record.
func (b *Binder) bind(typeName string, send Sink) {
	b.serial++
	typeName = typeOf(typeName, b.record.attributes)
	if b.log != nil {
		b.sendLog(send)
		if typeName != "" && b.record.body.IsNull() {
			b.log.bodiless++
		}
	}
	if t := b.typeNamed(typeName); t != nil && t.schema.Used && t.sentFor != b.serial {
		b.fill(t, nil)
		send(t.schema, t.values)
	}
}

func typeOf(ownName string, attributes Fields) string {
	if ownName != "" {
		return ownName
	}
	return Find(attributes, TypeAttribute).Str()
}

func (b *Binder) typeNamed(name string) *eventType {
	if b.last != nil && b.last.schema.Name == name {
		return b.last
	}
	if name == "" {
		return nil
	}
	t, known := b.named[name]
	switch {
	case t != nil:
		b.last = t
	case !known && b.seen.add(name):
		b.named[strings.Clone(name)] = nil
	}
	return t
}

func (b *Binder) sendLog(send Sink) {
	t := b.log
	for i := range t.properties {
		p := &t.properties[i]
		t.set(p, b.logValue(p))
	}
	b.count(t)
	if t.schema.Used {
		send(t.schema, t.values)
	}
	if b.classifier != nil {
		b.send = send
		b.classifier.Classify(t.values, b.onFit)
	}
}

func (b *Binder) logValue(p *property) epl.Value {
	switch p.part {
	case partBody:
		return b.record.body
	case partSeverity:
		return b.record.severity
	case partAttributes:
		return all(b.record.attributes)
	case partAttribute:
		return Find(b.record.attributes, p.key)
	default:
		return b.fromResource(p)
	}
}

func (b *Binder) sendFitting(schema *epl.Schema, captured []epl.Value) {
	t := b.types[schema.Index]
	b.fill(t, captured)
	b.send(schema, t.values)
}

// fill sets t's values from the record. captured is nil unless the record fits t's @Match or @Parse.
func (b *Binder) fill(t *eventType, captured []epl.Value) {
	for i := range t.properties {
		p := &t.properties[i]
		var v epl.Value
		if captured != nil {
			v = captured[p.index]
		}
		if v.IsNull() {
			v = p.findIn(b.record.attributes)
		}
		if v.IsNull() {
			v = b.beyondAttributes(p, captured != nil)
		}
		t.set(p, v)
	}
	b.count(t)
}

func (b *Binder) beyondAttributes(p *property, fromLog bool) epl.Value {
	if v := p.findIn(b.record.bodyFields); !v.IsNull() {
		return v
	}
	if v := b.fromResource(p); !v.IsNull() || !fromLog {
		return v
	}
	switch p.key {
	case bodyName:
		return b.record.body
	case severityName:
		return b.record.severity
	}
	return epl.Value{}
}

// fromResource looks p up once for each resource.
func (b *Binder) fromResource(p *property) epl.Value {
	if p.resourceSerial != b.resourceSerial {
		p.resourceSerial = b.resourceSerial
		if p.part == partResource {
			p.inResource = all(b.resource)
		} else {
			p.inResource = p.findIn(b.resource)
		}
	}
	return p.inResource
}

func (b *Binder) count(t *eventType) {
	t.sentFor = b.serial
	t.events++
	if t.unfilled > 0 && sampled(t.events) {
		t.keys.addKeys(b.record.attributes, b.record.bodyFields, b.resource)
	}
}
