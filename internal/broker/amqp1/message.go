package amqp1

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/Azure/go-amqp"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

// maxNesting keeps the client library, which recurses without a limit, within Go's greatest stack.
// An overflow cannot be recovered from, so the message would end the collector at every start.
const maxNesting = 100_000

// decode reads a message. A text or bytes message gives its body, and a map or stream message gives JSON.
func decode(raw []byte, m *broker.Message) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the AMQP message is malformed: %v", cause)
		}
	}()
	flat, rest := cutFlatBody(raw)
	if mayNest(rest) > maxNesting {
		return errors.New("the AMQP message's maps and lists are too large")
	}
	var message amqp.Message
	if err := message.UnmarshalBinary(rest); err != nil {
		return fmt.Errorf("the AMQP message cannot be read: %w", err)
	}
	m.Headers = message.ApplicationProperties
	if p := message.Properties; p != nil {
		if p.MessageID != nil {
			m.ID = fmt.Sprint(p.MessageID)
		}
		if p.To != nil && *p.To != "" {
			m.Destination = *p.To
		}
		if p.CreationTime != nil {
			m.Time = *p.CreationTime
		}
		if p.ContentType != nil {
			m.ContentType = *p.ContentType
		}
	}
	switch value := message.Value.(type) {
	case string:
		m.Body = []byte(value)
	case []byte:
		m.Body = value
	case nil:
		if m.Body = append(flat, bytes.Join(message.Data, nil)...); message.Sequence != nil {
			m.Body, err = json.Marshal(broker.Plain(slices.Concat(message.Sequence...)))
		}
	default:
		m.Body, err = json.Marshal(broker.Plain(value))
	}
	return err
}

// cutFlatBody takes the content of a text or bytes body out of a message, and returns the other sections too.
func cutFlatBody(raw []byte) (flat, rest []byte) {
	const data, value = 0x75, 0x77
	for len(raw) >= 8 && raw[0] == 0x00 && raw[1] == 0x53 {
		section, format := raw[2], raw[3]
		start, size := uint64(4), uint64(0)
		switch format >> 4 { // which says how wide the size is
		case 0x4:
		case 0xa, 0xc:
			start, size = 5, uint64(raw[4])
		case 0xb, 0xd:
			start, size = 8, uint64(binary.BigEndian.Uint32(raw[4:]))
		default:
			return flat, append(rest, raw...)
		}
		if start+size > uint64(len(raw)) {
			break
		}
		if (section == data || section == value) && format&0xe0 == 0xa0 {
			flat = append(flat, raw[start:start+size]...)
		} else {
			rest = append(rest, raw[:start+size]...)
		}
		raw = raw[start+size:]
	}
	return flat, append(rest, raw...)
}

// mayNest counts the bytes that could begin a described value, a list or a map, and so bounds the depth.
func mayNest(encoded []byte) (n int) {
	for _, b := range encoded {
		if b == 0x00 || b == 0xc0 || b == 0xc1 || b == 0xd0 || b == 0xd1 {
			n++
		}
	}
	return n
}
