package amqp1

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
)

// opaqueConn wraps the payload of each incoming transfer frame in a data section.
//
// The client library decodes a message as it arrives, and closes the link if it cannot: it knows neither
// JMS's char nor decimals. The broker would then offer the same message for ever, and a durable
// subscription would be deleted with its link. Wrapped, every message arrives as its own bytes, to be
// decoded where it can be set aside.
type opaqueConn struct {
	net.Conn
	ready bytes.Buffer
	frame []byte
}

const (
	frameHeaderSize = 8
	// maxFrameSize is far above the 64 KiB that the library asks the broker to keep to.
	maxFrameSize = 1 << 20
)

// dataSection is followed by a length of four bytes.
var dataSection = []byte{0x00, 0x53, 0x75, 0xb0}

func (c *opaqueConn) Read(p []byte) (int, error) {
	if c.ready.Len() == 0 {
		if err := c.nextFrame(); err != nil {
			return 0, err
		}
	}
	return c.ready.Read(p)
}

func (c *opaqueConn) nextFrame() error {
	c.frame = slices.Grow(c.frame[:0], frameHeaderSize)[:frameHeaderSize]
	header := c.frame
	if _, err := io.ReadFull(c.Conn, header); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header)
	if bytes.HasPrefix(header, []byte("AMQP")) { // a protocol header, which is no frame
		size = frameHeaderSize
	} else if size < frameHeaderSize || size > maxFrameSize {
		return fmt.Errorf("the broker does not speak AMQP 1.0 here: it sent %q", header)
	}
	c.frame = slices.Grow(header, int(size))[:size]
	if _, err := io.ReadFull(c.Conn, c.frame[frameHeaderSize:]); err != nil {
		return err
	}
	at := payloadOffset(c.frame)
	if at == len(c.frame) {
		c.ready.Write(c.frame)
		return nil
	}
	binary.BigEndian.PutUint32(c.frame, size+uint32(len(dataSection))+4)
	c.ready.Write(c.frame[:at])
	c.ready.Write(binary.BigEndian.AppendUint32(append(c.ready.AvailableBuffer(), dataSection...), size-uint32(at)))
	c.ready.Write(c.frame[at:])
	return nil
}

// transferDescriptors are the ways in which a transfer's fields may be announced.
var transferDescriptors = [...]string{"\x00\x53\x14", "\x00\x80\x00\x00\x00\x00\x00\x00\x00\x14", "\x00\xa3\x12amqp:transfer:list"}

// payloadOffset returns where a transfer's payload begins. For any other frame it returns the length.
func payloadOffset(frame []byte) int {
	const list8, list32 = 0xc0, 0xd0
	body := frame[min(4*int(frame[4]), len(frame)):]
	for _, descriptor := range transferDescriptors {
		fields, isTransfer := bytes.CutPrefix(body, []byte(descriptor))
		at := uint64(len(frame) - len(fields))
		switch {
		case !isTransfer:
		case len(fields) >= 2 && fields[0] == list8:
			return int(min(at+2+uint64(fields[1]), uint64(len(frame))))
		case len(fields) >= 5 && fields[0] == list32:
			return int(min(at+5+uint64(binary.BigEndian.Uint32(fields[1:])), uint64(len(frame))))
		}
	}
	return len(frame)
}
