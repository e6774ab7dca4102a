package modbus

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/internal/framing"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// maxPending is four times the 16 open transactions that the specification's guide allows a client.
const maxPending = 64

// The functions that write.
const (
	writeCoil      = 5
	writeRegister  = 6
	writeCoils     = 15
	writeRegisters = 16
)

type request struct {
	transaction int
	unit        byte
	span
}

// conversation decodes both directions of a connection. A response has no address, so it is paired with its request.
type conversation struct {
	registers *Map
	pending   []request
}

// Decode implements decoder.Decoder.
func (c *conversation) Decode(data []byte, out *decoder.Output) error {
	framing.Measure(measure).Each(data, func(frame []byte, err error) {
		out.Record(frame, func() error {
			if err != nil {
				return err
			}
			return c.hear(frame, out)
		})
	})
	return nil
}

func (c *conversation) hear(a adu, out *decoder.Output) error {
	function := a.function() &^ exceptionBit
	reads := function >= readCoils && function <= readInput
	if !reads && !slices.Contains([]byte{writeCoil, writeRegister, writeCoils, writeRegisters}, function) {
		return fmt.Errorf("function %d is not one that reads or writes coils or registers", function)
	}
	if i := slices.IndexFunc(c.pending, func(r request) bool { return r.transaction == a.transaction() && r.unit == a.unit() }); i >= 0 {
		asked := c.pending[i].span
		c.pending = slices.Delete(c.pending, i, i+1)
		if !reads && len(a.data()) == 4 && a.asked() == asked {
			if function < writeCoils {
				asked.count = 1 // in its place stands the value
			}
			emitSpan(writeEvent.Name, a.unit(), asked, out)
			return nil
		}
		if data, err := a.answer(asked); err == nil && reads {
			c.emitRead(a.unit(), asked, data, out)
			return nil
		} else if !a.isRequest() { // else the first was not answered, and its number is used again
			return cmp.Or(err, errUnasked)
		}
	}
	if !a.isRequest() {
		return errUnasked
	}
	if len(c.pending) == maxPending {
		c.pending = slices.Delete(c.pending, 0, 1)
	}
	c.pending = append(c.pending, request{a.transaction(), a.unit(), a.asked()})
	return nil
}

var errUnasked = errors.New("a response came without its request")

func (a adu) isRequest() bool {
	if f := a.function(); f == writeCoils || f == writeRegisters {
		return len(a.data()) > 4
	}
	return a.function() < exceptionBit && len(a.data()) == 4
}

func (c *conversation) emitRead(unit byte, read span, data []byte, out *decoder.Output) {
	if slices.ContainsFunc(c.registers.registers, read.covers) {
		out.Event(c.registers.event)
		out.Int(unitField.Name, int64(unit))
		c.registers.addValues(read, data, out)
		return
	}
	values := make([]any, read.count)
	for i := range values {
		if read.ofBits() {
			values[i] = bit(data, i)
		} else {
			values[i] = int64(binary.BigEndian.Uint16(data[2*i:]))
		}
	}
	emitSpan(readEvent.Name, unit, read, out)
	out.Value("data", values)
}

func emitSpan(event string, unit byte, s span, out *decoder.Output) {
	out.Event(event)
	out.Int(unitField.Name, int64(unit))
	out.Int("function", int64(s.function))
	out.Int("address", int64(s.address))
	out.Int("quantity", int64(s.count))
}
