// Package decoder turns the bytes that devices and brokers send into events.
//
// A package adds a protocol by calling Register from its init function. From then on the device receiver and the
// broker receivers take its name as their `decoder`, and its events are declared to the rules.
package decoder

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"

	"github.com/otelcol-reflex/reflex/probe"
)

// Decoder reads the frames of one stream, such as a connection, in order. It is never called concurrently.
type Decoder interface {
	// Decode gives out the events of a frame, which may hold several records, as a datagram or a broker's message
	// does. It must not keep the frame. After an error or a panic, what it gave for this frame is discarded.
	Decode(frame []byte, out *Output) error
}

// Func is a Decoder that keeps nothing between frames.
type Func func(frame []byte, out *Output) error

// Decode implements Decoder.
func (f Func) Decode(frame []byte, out *Output) error { return f(frame, out) }

// Protocol is a decoder with its settings applied. It is safe for concurrent use.
type Protocol struct {
	// Name is the registered name, and the events' device.protocol. Build sets it.
	Name string
	// Events are the types that its decoders give. Build adds device.id and device.protocol to each.
	Events []probe.EventType
	// Split cuts a stream into frames, unless the user sets a framing. Nil means lines. It must keep no state.
	Split bufio.SplitFunc
	// Streamed says that an upload may be cut as a stream is. Otherwise it is one frame.
	Streamed bool
	// New returns the decoder of one more stream.
	New func() Decoder
}

var registered = map[string]func(*confmap.Conf) (Protocol, error){}

// Register adds a protocol, and must be called from an init function. The settings S are a struct with mapstructure
// tags. The function build checks them, and must start nothing: protocols are also built only to be described.
func Register[S any](name string, build func(S) (Protocol, error)) {
	if registered[name] != nil {
		panic("two decoders are named " + name)
	}
	registered[name] = func(conf *confmap.Conf) (Protocol, error) {
		var settings S
		if err := conf.Unmarshal(&settings); err != nil {
			return Protocol{}, err
		}
		return build(settings)
	}
}

// Config chooses a protocol in YAML: `nmea`, or `{type: json, event: meter.reading}`.
type Config struct {
	Type     string         `mapstructure:"type"`
	Settings map[string]any `mapstructure:",remain"`
}

// UnmarshalText reads the short form, which is a name alone.
func (c *Config) UnmarshalText(name []byte) error {
	*c = Config{Type: string(name)}
	return nil
}

// Build applies the settings.
func (c Config) Build() (*Protocol, error) {
	build := registered[c.Type]
	if build == nil {
		return nil, fmt.Errorf("decoder must be one of %s, not %q", strings.Join(slices.Sorted(maps.Keys(registered)), ", "), c.Type)
	}
	protocol, err := build(confmap.NewFromStringMap(c.Settings))
	if err == nil && protocol.New == nil {
		err = errors.New("it has no New function")
	}
	if err == nil {
		protocol.Name, protocol.Events = c.Type, slices.Clone(protocol.Events)
		for i, event := range protocol.Events {
			protocol.Events[i] = WithOrigin(event)
		}
		err = (&probe.Members{Events: protocol.Events}).Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("decoder %s: %w", c.Type, err)
	}
	return &protocol, nil
}

// Schemas declares the protocol's events to the rules.
func (p *Protocol) Schemas() string {
	return (&probe.Description{Members: probe.Members{Events: p.Events}}).Schemas()
}

// The properties that every event has.
const (
	DeviceKey   = "device.id"
	ProtocolKey = "device.protocol"
)

// WithOrigin returns a type of event with device.id and device.protocol added.
func WithOrigin(event probe.EventType) probe.EventType {
	event.Properties = append([]probe.Field{{Name: DeviceKey, Type: probe.String}, {Name: ProtocolKey, Type: probe.String}}, event.Properties...)
	return event
}

// ErrorEvent is the type of the event that stands for bytes that could not be decoded.
var ErrorEvent = WithOrigin(probe.EventType{Name: "device.error", Doc: "A frame could not be decoded, or a device could not be read", Properties: []probe.Field{
	{Name: "error", Type: probe.String},
	{Name: "bytes", Type: probe.String, Doc: "The frame's first 4 KiB, in hexadecimal"},
	{Name: "text", Type: probe.String, Doc: "The same as text, if it is UTF-8"},
	{Name: "size", Type: probe.Long, Doc: "The frame's whole length"},
}})
