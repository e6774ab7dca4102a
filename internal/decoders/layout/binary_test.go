package layout

import (
	"encoding/binary"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/probe/decoder/decodertest"
)

type event = decodertest.Event

func TestValues(t *testing.T) {
	for _, test := range []struct {
		value Value
		data  string
		want  any
	}{
		{Value{Type: "int16"}, "\xff\xd6", int64(-42)},
		{Value{Type: "int24", ByteOrder: "little"}, "\xfe\xff\xff", int64(-2)},
		{Value{Type: "uint32", ByteOrder: "cdab"}, "\x03\x04\x01\x02", int64(0x01020304)},
		{Value{Type: "uint32", ByteOrder: "badc"}, "\x02\x01\x04\x03", int64(0x01020304)},
		{Value{Type: "uint16", ByteOrder: "cdab"}, "\x01\x02", int64(0x0102)},
		{Value{Type: "uint64"}, strings.Repeat("\xff", 8), "18446744073709551615"},
		{Value{Type: "float32"}, "\x41\xaa\x66\x66", 21.3},
		{Value{Type: "float64", ByteOrder: "cdab", Scale: 2}, "\x00\x00\x00\x00\x00\x00\x3f\xf8", 3.0},
		{Value{Type: "uint8", Scale: 0.1}, "\x03", 0.3},
		{Value{Type: "uint16", Scale: 0.1, Add: -40}, "\x02\x65", 21.3},
		{Value{Type: "uint16", Bit: new(9)}, "\x02\x00", true},
		{Value{Type: "uint8", Bit: new(4), Bits: 3}, "\xef", int64(6)},
		{Value{Type: "int8", Bit: new(4), Bits: 3}, "\xef", int64(-2)},
		{Value{Type: "string", Size: 5}, "ab \x00c", "ab"},
		{Value{Type: "bytes", Size: 2}, "\x00\xff", "00ff"},
	} {
		reader, err := test.value.Reader("")
		require.NoError(t, err)
		assert.Equal(t, test.want, reader.Read([]byte(test.data)), "%+v", test.value)
	}
}

// The values are the "check" of each in the catalogue of parametrised CRC algorithms.
func TestChecksums(t *testing.T) {
	want := map[string]int64{"xor8": 0x31, "sum8": 0xdd, "crc8": 0xf4, "crc8_maxim": 0xa1, "crc16_modbus": 0x4b37, "crc16_arc": 0xbb3d,
		"crc16_ccitt": 0x29b1, "crc16_xmodem": 0x31c3, "crc16_kermit": 0x2189, "crc32": 0xcbf43926}
	for name, a := range algorithms {
		assert.Equal(t, want[name], a.sum([]byte("123456789")), name)
	}
}

const meter = `
type: binary
start: "aa55"
length: {offset: 2, size: 1, adjust: 2}
checksum: {type: crc16_modbus, from: 2}
device_field: serial
fields: [{name: kind, offset: 3, type: uint8}, {name: serial, type: uint8}]
messages:
  - {event: meter.reading, when: {kind: 1}, fields: [{name: volts, type: uint16, scale: 0.1}]}
  - {event: meter.alarm, when: {kind: 2}}`

func meterFrame(body string) string {
	covered := append([]byte{byte(len(body))}, body...)
	return "\xaa\x55" + string(binary.LittleEndian.AppendUint16(covered, uint16(algorithms["crc16_modbus"].sum(covered))))
}

func summary(events []event) (all []any) {
	for _, e := range events {
		if e["@event"] == "device.error" {
			all = append(all, e["error"])
		} else {
			all = append(all, e)
		}
	}
	return all
}

func TestAStreamFindsItsNextFrame(t *testing.T) {
	reading := meterFrame("\x01\x07\x08\xfd")
	stream := "noise" + reading + reading[:6] + meterFrame("\x02\x09") + meterFrame("\x03\x09") + meterFrame("\x01\x07") + reading[:4]
	want := []any{
		errNoStart.Error(),
		event{"@event": "meter.reading", "device.id": "7", "kind": int64(1), "serial": int64(7), "volts": 230.1},
		"a frame that was cut short",
		event{"@event": "meter.alarm", "device.id": "9", "kind": int64(2), "serial": int64(9)},
		"the frame fits the `when` of no message",
		"meter.reading needs 7 bytes, but the frame has 5",
		"the stream ended inside a frame",
	}
	protocol := decodertest.Build(t, meter)
	for _, frames := range [][]string{{stream}, decodertest.Frames(t, protocol, iotest.OneByteReader(strings.NewReader(stream)))} {
		got := summary(decodertest.Decode(t, protocol, frames...))
		require.Len(t, got, len(want))
		assert.IsType(t, "", got[2])
		got[2] = want[2]
		assert.Equal(t, want, got)
	}
}

func TestAWeakChecksumAloneKeepsTheStride(t *testing.T) {
	protocol := decodertest.Build(t, `{type: binary, checksum: {type: xor8}, time_field: at, fields: [{name: at, type: uint8, add: 1e9}]}`)
	assert.Equal(t, []any{"the checksum is 0x2, but the frame sums to 0x1", event{"@event": "binary.message", "at": 1e9 + 2, "@time": "2001-09-09T01:46:42Z"}},
		summary(decodertest.Decode(t, protocol, "\x01\x02\x02\x02")))
}

func TestBadLayoutsNameTheirCause(t *testing.T) {
	for settings, cause := range map[string]string{
		``:                                  "fields must list",
		`fields: [{name: a, type: word}]`:   "a: type must be",
		`fields: [{name: a, type: string}]`: "needs a size",
		`fields: [{name: a, type: uint8, bit: 6, bits: 3}]`:                        "within an integer",
		`fields: [{name: a, type: uint8, offset: -1}]`:                             "must lie within",
		`fields: [{name: a, type: uint8}, {name: a, type: uint8}]`:                 "is taken",
		`size: 1, fields: [{name: a, type: uint16}]`:                               "size must be from 2",
		`device_field: b, fields: [{name: a, type: uint8}]`:                        `has no field "b"`,
		`fields: [{name: a, type: uint8}], messages: [{event: e, when: {a: one}}]`: "not of type long",
		`checksum: {type: md5}`:                                                    "must be one of",
	} {
		_, err := decodertest.Parse("{type: binary, " + settings + "}")
		assert.ErrorContains(t, err, cause, settings)
	}
}

func TestTextIsSwappedOnlyByItsOwnByteOrder(t *testing.T) {
	protocol := decodertest.Build(t, "{type: binary, byte_order: badc, fields: [{name: a, type: string, size: 4}, {name: b, type: string, size: 4, byte_order: badc}]}")
	assert.Equal(t, []decodertest.Event{{"@event": "binary.message", "a": "PUMP", "b": "PM5"}}, decodertest.Decode(t, protocol, "PUMPMP\x005"))
	_, err := decodertest.Parse("{type: binary, fields: [{name: a, type: string, size: 4, byte_order: cdab}]}")
	assert.ErrorContains(t, err, "must be big or")
}
