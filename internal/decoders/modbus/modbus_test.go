package modbus

import (
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/probe/decoder"
	"github.com/otelcol-reflex/reflex/probe/decoder/decodertest"
)

type event = decodertest.Event

const pump = `{type: modbus, event: pump, registers: [
  {name: bar, address: 10, type: int16, scale: 0.1}, {name: litres, address: 11, type: uint32}, {name: running, table: coil, address: 9}]}`

// frame puts the header for unit 1 before a function and its data.
func frame(transaction int, pdu string) string {
	pdu = strings.ReplaceAll(pdu, " ", "")
	data, _ := hex.DecodeString(fmt.Sprintf("%04x0000%04x01%s", transaction, 1+len(pdu)/2, pdu))
	return string(data)
}

func TestAnOverheardConversation(t *testing.T) {
	events := decodertest.Decode(t, decodertest.Build(t, pump),
		frame(1, "03 000a 0003"), frame(2, "01 0000 0018"), // answered out of order, the second as long as a request
		frame(2, "01 03 000200"), frame(1, "03 06 ffd6 0001 0000"),
		frame(3, "03 000a 0002")+frame(3, "03 04 0001 0002"), // half of litres
		frame(4, "04 0000 0001"), frame(4, "04 02 002a"),
		frame(5, "06 0007 0100"), frame(5, "06 0007 0100"),
		frame(6, "10 0007 0002 04 00010002"), frame(6, "10 0007 0002"),
		frame(7, "03 0063 0001"), frame(7, "83 02"),
		"noise"+frame(8, "03 02 0001"))
	require.Len(t, events, 9)
	one := int64(1)
	assert.Equal(t, []event{
		{"@event": "pump", "unit": one, "running": true},
		{"@event": "pump", "unit": one, "bar": -4.2, "litres": int64(65536)},
		{"@event": "pump", "unit": one, "bar": 0.1},
		{"@event": "modbus.read", "unit": one, "function": int64(4), "address": int64(0), "quantity": one, "data": []any{int64(42)}},
		{"@event": "modbus.write", "unit": one, "function": int64(6), "address": int64(7), "quantity": one},
		{"@event": "modbus.write", "unit": one, "function": int64(16), "address": int64(7), "quantity": int64(2)},
	}, events[:6])
	assert.Contains(t, events[6]["error"], "exception 2 (illegal data address)")
	assert.Equal(t, "noise", events[7]["text"])
	assert.Equal(t, errUnasked.Error(), events[8]["error"])
}

func TestReadsJoinNeighboursUpToTheLimit(t *testing.T) {
	m, err := MapOf(decodertest.Build(t, `{type: modbus, registers: [{name: a, address: 0, type: string, size: 246}, {name: b, address: 123, type: int32},
		{name: c, address: 125}, {name: d, address: 125, bit: 1}, {name: e, address: 127}, {name: f, address: 128, table: input}]}`))
	require.NoError(t, err)
	assert.Equal(t, []span{{readHolding, 0, 125}, {readHolding, 125, 1}, {readHolding, 127, 1}, {readInput, 128, 1}}, m.reads)
}

// poll runs one poll against a device that gives these responses.
func poll(t *testing.T, responses ...string) ([]event, error) {
	m, err := MapOf(decodertest.Build(t, pump))
	require.NoError(t, err)
	ours, theirs := net.Pipe()
	defer ours.Close()
	go func() {
		defer theirs.Close()
		for _, response := range responses {
			_, _ = io.ReadFull(theirs, make([]byte, 12)) // Poll reports what fails
			_, _ = io.WriteString(theirs, response)
		}
	}()
	polled, err := (&Poller{Map: m, Conn: ours, Unit: 1, Timeout: time.Minute}).Poll()
	if err != nil {
		return nil, err
	}
	return decodertest.Decode(t, &decoder.Protocol{New: func() decoder.Decoder { return m }}, string(polled)), nil
}

func TestAPollSurvivesARefusalButNoStrayResponse(t *testing.T) {
	events, err := poll(t, frame(1, "81 01"), frame(2, "03 06 0001 0000 0002"))
	require.NoError(t, err)
	assert.Contains(t, events[0]["error"], "illegal function")
	assert.Equal(t, []event{{"@event": "pump", "unit": int64(1), "bar": 0.1, "litres": int64(2)}}, events[1:])

	_, err = poll(t, frame(9, "01 01 01"))
	assert.ErrorContains(t, err, "no response to the request")
}

func FuzzPoll(f *testing.F) {
	f.Add(frame(1, "01 01 01"), frame(2, "03 06 0001 0000 0002"))
	f.Fuzz(func(t *testing.T, first, second string) {
		if size, _ := measure([]byte(first)); size != len(first) || first == "" {
			return // each side would wait for the other
		}
		if events, err := poll(t, first, second); err == nil {
			require.NotEmpty(t, events)
		}
	})
}
