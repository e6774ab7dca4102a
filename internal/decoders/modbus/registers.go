// Package modbus decodes Modbus TCP by a map of registers: a conversation that is overheard, or one's own polls.
package modbus

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/internal/decoders/layout"
	"github.com/otelcol-reflex/reflex/internal/framing"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// The functions that read.
const (
	readCoils byte = iota + 1
	readDiscrete
	readHolding
	readInput
)

var tables = map[string]byte{"coil": readCoils, "discrete": readDiscrete, "holding": readHolding, "input": readInput}

// The most that one request may read, by the specification.
const (
	maxRegisters = 125
	maxBits      = 2000
)

type settings struct {
	Event     string             `mapstructure:"event"`
	ByteOrder string             `mapstructure:"byte_order"`
	Registers []registerSettings `mapstructure:"registers"`
}

type registerSettings struct {
	layout.Value `mapstructure:",squash"`
	Table        string `mapstructure:"table"`
	Address      *int   `mapstructure:"address"` // as on the wire, from 0
}

// span is a run of registers or bits in the table that a function reads.
type span struct {
	function       byte
	address, count int
}

func (s span) ofBits() bool { return s.function <= readDiscrete }
func (s span) end() int     { return s.address + s.count }

func (s span) bytes() int {
	if s.ofBits() {
		return (s.count + 7) / 8
	}
	return 2 * s.count
}

func (s span) limit() int {
	if s.ofBits() {
		return maxBits
	}
	return maxRegisters
}

type register struct {
	*layout.Reader
	span
}

// Map names a device's registers.
type Map struct {
	event     string
	registers []register
	reads     []span // those that cover them all
}

var (
	unitField  = probe.Field{Name: "unit", Type: probe.Int}
	spanFields = []probe.Field{unitField, {Name: "function", Type: probe.Int}, {Name: "address", Type: probe.Int}, {Name: "quantity", Type: probe.Int}}
	readEvent  = probe.EventType{Name: "modbus.read", Doc: "An overheard read of registers that the map does not name",
		Properties: append(slices.Clone(spanFields), probe.Field{Name: "data", Type: probe.List})}
	writeEvent = probe.EventType{Name: "modbus.write", Doc: "An overheard write that the device has confirmed", Properties: spanFields}
)

func init() { decoder.Register("modbus", build) }

func build(s settings) (decoder.Protocol, error) {
	m := &Map{event: cmp.Or(s.Event, "modbus.reading")}
	protocol := decoder.Protocol{
		Events: []probe.EventType{readEvent, writeEvent}, Split: framing.Measure(measure).Split, Streamed: true,
		New: func() decoder.Decoder { return &conversation{registers: m} },
	}
	reading := probe.EventType{Name: m.event, Doc: "The values of the map's registers", Properties: []probe.Field{unitField}}
	for _, declared := range s.Registers {
		r, err := declared.build(s.ByteOrder)
		if err != nil {
			return protocol, fmt.Errorf("registers: %w", err)
		}
		m.registers, reading.Properties = append(m.registers, r), append(reading.Properties, r.Field())
	}
	if m.planReads(); len(m.registers) > 0 {
		protocol.Events = append(protocol.Events, reading)
	}
	return protocol, nil
}

func (s registerSettings) build(byteOrder string) (r register, err error) {
	if r.function = tables[cmp.Or(s.Table, "holding")]; r.function == 0 {
		return r, fmt.Errorf("%s: table must be holding, input, coil or discrete, not %q", s.Name, s.Table)
	}
	if r.ofBits() {
		s.Type = cmp.Or(s.Type, "bool")
	}
	s.Type = cmp.Or(s.Type, "uint16")
	if r.Reader, err = s.Reader(byteOrder); err != nil {
		return r, err
	}
	switch r.count = (r.Width + 1) / 2; {
	case r.ofBits() && s.Type != "bool":
		return r, fmt.Errorf("%s: a coil or a discrete input is of type bool", s.Name)
	case !r.ofBits() && r.Size == 0 && r.Width%2 == 1:
		return r, fmt.Errorf("%s: a %s does not fill whole registers; take a uint16 or an int16, with bit and bits", s.Name, s.Type)
	case s.Address == nil || *s.Address < 0 || *s.Address > 1<<16-r.count || r.count > maxRegisters:
		return r, fmt.Errorf("%s needs an address from 0 to 65535, and may take up to %d registers", s.Name, maxRegisters)
	}
	r.address = *s.Address
	return r, nil
}

// planReads joins neighbours but bridges no gap, since many devices refuse a read of addresses that they lack.
func (m *Map) planReads() {
	for _, r := range slices.SortedFunc(slices.Values(m.registers), func(a, b register) int {
		return cmp.Or(cmp.Compare(a.function, b.function), a.address-b.address)
	}) {
		if n := len(m.reads); n > 0 {
			if last := &m.reads[n-1]; last.function == r.function && r.address <= last.end() && r.end()-last.address <= r.limit() {
				last.count = max(last.count, r.end()-last.address)
				continue
			}
		}
		m.reads = append(m.reads, r.span)
	}
}

func (s span) covers(r register) bool {
	return s.function == r.function && s.address <= r.address && r.end() <= s.end()
}

// addValues adds the registers that lie wholly in what was read.
func (m *Map) addValues(read span, data []byte, out *decoder.Output) {
	for _, r := range m.registers {
		if at := r.address - read.address; read.covers(r) && r.ofBits() {
			out.Bool(r.Name, bit(data, at) == 1)
		} else if read.covers(r) {
			out.Value(r.Name, r.Read(data[2*at:]))
		}
	}
}

func bit(data []byte, at int) int64 { return int64(data[at/8] >> (at % 8) & 1) }
