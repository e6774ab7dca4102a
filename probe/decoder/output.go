package decoder

import (
	"encoding/hex"
	"math"
	"time"
	"unicode/utf8"
)

const (
	// MaxEvents bounds one frame's events. A megabyte of real records gives some 20,000.
	MaxEvents = 100_000
	// MaxProperties bounds one event's properties, since a log record looks through them all to add one.
	MaxProperties = 1000
	// maxQuoted keeps a device.error small enough for any backend.
	maxQuoted = 4 << 10
)

// Output takes a decoder's events. Event begins one, and the calls that follow give its properties.
// A property that is left out is null.
type Output struct {
	events     []event
	properties []property
	origin     Origin
	given      int // events begun for this frame
	rejected   error
}

type event struct {
	name     string
	origin   Origin
	index    int       // among its frame's events
	time     time.Time // its own, if it has one
	from, to int       // its properties
}

type kind uint8

const (
	kindString kind = iota
	kindInt
	kindFloat
	kindBool
	kindNested
)

type property struct {
	name   string
	kind   kind
	bits   uint64
	text   string
	nested any
}

// limitError unwinds a decoder that passes a limit, so that no decoder has to check for that.
type limitError string

func (e limitError) Error() string { return string(e) }

// Event begins an event, which happened when its frame arrived.
func (o *Output) Event(name string) {
	if o.given == MaxEvents {
		panic(limitError("the frame holds over 100,000 records"))
	}
	o.events = append(o.events, event{name: name, origin: o.origin, index: o.given, from: len(o.properties), to: len(o.properties)})
	o.given++
}

func (o *Output) current() *event { return &o.events[len(o.events)-1] }

// Time gives the event a time of its own.
func (o *Output) Time(t time.Time) { o.current().time = t }

// Device gives the event a device.id of its own, in place of its sender's, unless a certificate has settled that.
func (o *Output) Device(id string) {
	if e := o.current(); !e.origin.Proven {
		e.origin.Device = id
	}
}

// String adds a property.
func (o *Output) String(name, value string) { o.add(property{name: name, text: value}) }

// Int adds a property.
func (o *Output) Int(name string, value int64) {
	o.add(property{name: name, kind: kindInt, bits: uint64(value)})
}

// Float adds a property.
func (o *Output) Float(name string, value float64) {
	o.add(property{name: name, kind: kindFloat, bits: math.Float64bits(value)})
}

// Bool adds a property.
func (o *Output) Bool(name string, value bool) {
	p := property{name: name, kind: kindBool}
	if value {
		p.bits = 1
	}
	o.add(p)
}

// Value adds a property that is nil, a string, an int64, a float64, a bool, a []byte, or a []any or
// map[string]any of those. It keeps the value.
func (o *Output) Value(name string, value any) {
	switch value := value.(type) {
	case nil:
	case string:
		o.String(name, value)
	case int64:
		o.Int(name, value)
	case float64:
		o.Float(name, value)
	case bool:
		o.Bool(name, value)
	default:
		o.add(property{name: name, kind: kindNested, nested: value})
	}
}

func (o *Output) add(p property) {
	e := o.current()
	if e.to-e.from == MaxProperties {
		panic(limitError("a record has over 1,000 fields"))
	}
	o.properties = append(o.properties, p)
	e.to++
}

// Record runs decode for one of a frame's several records. If that fails, its events give way to a device.error
// that quotes raw, and the frame's other records stand.
func (o *Output) Record(raw []byte, decode func() error) {
	events, properties := len(o.events), len(o.properties)
	if err := decode(); err != nil {
		o.truncate(events, properties)
		o.reject(raw, len(raw), err)
	}
}

func (o *Output) reject(raw []byte, size int, err error) {
	o.rejected = err
	o.Event(ErrorEvent.Name)
	message := err.Error()
	o.String("error", message[:min(len(message), maxQuoted)])
	if size > 0 {
		raw = raw[:min(len(raw), maxQuoted)]
		o.String("bytes", hex.EncodeToString(raw))
		if utf8.Valid(raw) {
			o.String("text", string(raw))
		}
		o.Int("size", int64(size))
	}
}

func (o *Output) truncate(events, properties int) {
	clear(o.events[events:])
	clear(o.properties[properties:])
	o.events, o.properties = o.events[:events], o.properties[:properties]
}
