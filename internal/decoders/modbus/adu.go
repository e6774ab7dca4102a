package modbus

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
)

// adu is a frame: transaction, protocol and length in two bytes each, then unit, function and data.
type adu []byte

const (
	lengthEnd    = 6
	maxLength    = 254
	exceptionBit = 0x80
)

func (a adu) word(at int) int  { return int(binary.BigEndian.Uint16(a[at:])) }
func (a adu) transaction() int { return a.word(0) }
func (a adu) unit() byte       { return a[6] }
func (a adu) function() byte   { return a[7] }
func (a adu) data() []byte     { return a[8:] }

// asked returns what a request, or the echo of a write, names. Its data must have four bytes.
func (a adu) asked() span { return span{a.function(), a.word(8), a.word(10)} }

var errNotModbus = errors.New("these bytes do not begin a Modbus TCP frame")

// measure is a framing.Measure. Frames have no checksum, so it looks at the function and its length too.
func measure(data []byte) (int, error) {
	if len(data) < lengthEnd+3 {
		return lengthEnd + 3, nil
	}
	a := adu(data)
	length, function := a.word(4), a.function()
	fits := a.word(2) == 0 && length >= 2 && length <= maxLength
	switch {
	case function > exceptionBit:
		fits = fits && length == 3
	case function >= readCoils && function <= readInput:
		fits = fits && (length == 6 || length == 3+int(a.data()[0]))
	default:
		fits = fits && function != 0 && function <= lastPublicFunction
	}
	if !fits {
		return 0, errNotModbus
	}
	return lengthEnd + length, nil
}

const lastPublicFunction = 43

var exceptions = map[byte]string{
	1: "illegal function", 2: "illegal data address", 3: "illegal data value", 4: "server device failure", 5: "acknowledge",
	6: "server device busy", 8: "memory parity error", 10: "gateway path unavailable", 11: "gateway target device failed to respond",
}

// answer returns the values in the response to a read.
func (a adu) answer(to span) ([]byte, error) {
	switch data := a.data(); {
	case a.function() == to.function|exceptionBit && len(data) == 1:
		return nil, fmt.Errorf("unit %d refuses function %d for %d from address %d: exception %d (%s)",
			a.unit(), to.function, to.count, to.address, data[0], cmp.Or(exceptions[data[0]], "not a standard one"))
	case a.function() != to.function || len(data) != 1+to.bytes() || int(data[0]) != to.bytes():
		return nil, fmt.Errorf("the response does not fit function %d for %d from address %d", to.function, to.count, to.address)
	default:
		return data[1:], nil
	}
}
