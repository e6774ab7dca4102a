package modbus

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// MapOf returns the register map of a modbus protocol that has one.
func MapOf(protocol *decoder.Protocol) (*Map, error) {
	if c, ok := protocol.New().(*conversation); ok && len(c.registers.reads) > 0 {
		return c.registers, nil
	}
	return nil, errors.New("polling needs a decoder of type modbus, with registers")
}

// ErrClosed is the error of a poll whose connection the device has closed.
var ErrClosed = errors.New("the device closed the connection")

// Poller reads a map's registers over one connection.
type Poller struct {
	Map     *Map
	Conn    net.Conn
	Unit    byte
	Timeout time.Duration // for each response

	transaction uint16
}

// Poll returns the responses to all the reads, as one frame for Map.Decode. After an error the connection is spoilt.
func (p *Poller) Poll() (frame []byte, err error) {
	for _, read := range p.Map.reads {
		p.transaction++
		request := append(binary.BigEndian.AppendUint16(nil, p.transaction), 0, 0, 0, 6, p.Unit, read.function)
		request = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(request, uint16(read.address)), uint16(read.count))
		response, err := p.exchange(request)
		if err != nil {
			return nil, fmt.Errorf("reading %d from address %d of unit %d: %w", read.count, read.address, p.Unit, err)
		}
		frame = append(frame, response...)
	}
	return frame, nil
}

func (p *Poller) exchange(request adu) (adu, error) {
	if err := p.Conn.SetDeadline(time.Now().Add(p.Timeout)); err != nil {
		return nil, err
	}
	response := make(adu, lengthEnd+maxLength)
	const head = lengthEnd + 3 // no response is shorter
	_, err := p.Conn.Write(request)
	if err == nil {
		_, err = io.ReadFull(p.Conn, response[:head])
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fmt.Errorf("no response came within %v", p.Timeout)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrClosed, err)
	}
	size, err := measure(response[:head])
	if err != nil || size < head || response.transaction() != request.transaction() {
		return nil, fmt.Errorf("what came is no response to the request: %x", []byte(response[:head]))
	}
	_, err = io.ReadFull(p.Conn, response[head:size])
	return response[:size], err
}

// Decode makes one event of a poll's frame. A read that the device refused gives a device.error, and leaves
// its registers null.
func (m *Map) Decode(frame []byte, out *decoder.Output) error {
	unit, answers, answered := adu(frame).unit(), make([][]byte, len(m.reads)), false
	for i, read := range m.reads {
		response := adu(frame[:lengthEnd+adu(frame).word(4)])
		frame = frame[len(response):]
		out.Record(response, func() (err error) {
			answers[i], err = response.answer(read)
			answered = answered || err == nil
			return err
		})
	}
	if !answered {
		return nil
	}
	out.Event(m.event)
	out.Int(unitField.Name, int64(unit))
	for i, read := range m.reads {
		if answers[i] != nil {
			m.addValues(read, answers[i], out)
		}
	}
	return nil
}
