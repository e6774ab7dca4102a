package decoders

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/framing"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
	"github.com/otelcol-reflex/reflex/probe/decoder/decodertest"
)

// fuzz feeds a stream to decoders both whole and in frames. None may panic, and each declared property must have its type.
func fuzz(f *testing.F, settings []string, prepare func(string) string, seeds ...string) {
	var protocols []*decoder.Protocol
	for _, setting := range settings {
		protocols = append(protocols, decodertest.Build(f, setting))
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		if prepare != nil {
			stream += prepare(stream)
		}
		for _, protocol := range protocols {
			rule, err := framing.Config{}.Rule(protocol.Split, 1<<16)
			require.NoError(t, err)
			cutter, frames := rule.NewCutter(), []string{stream}
			_ = cutter.Feed([]byte(stream), true, func(frame []byte, _ error) { frames = append(frames, string(frame)) })
			for _, event := range decodertest.Decode(t, protocol, frames...) {
				requireDeclaredTypes(t, protocol, event)
			}
		}
	})
}

func requireDeclaredTypes(t *testing.T, protocol *decoder.Protocol, event decodertest.Event) {
	for _, declared := range protocol.Events {
		for _, property := range declared.Properties {
			if value := event[property.Name]; value != nil && declared.Name == event["@event"] && property.Type != probe.List {
				_, err := property.Type.Convert(value)
				require.NoError(t, err, "%s.%s", declared.Name, property.Name)
			}
		}
	}
}

func FuzzNMEA(f *testing.F) {
	// The fuzzer seldom finds a checksum, so it is also given the lines without theirs.
	unsummed := func(stream string) string { return "\n" + strings.ReplaceAll(stream, "*", ",") }
	fuzz(f, []string{"{type: nmea, checksum_optional: true}"}, unsummed,
		"$GPRMC,120000.5,A,3330.00,S,07045.00,W,5.5,270,311216,1.5,W\n$IIHDT,12.5,T*14", "\\s:a*00\\$GPZDA,010203,04,05,1998", "$GPGSV,3,1,10,02,10,039,31\r$WIMWV,9,R,1,K,A",
		"!AIVDM,2,1,7,A,5"+strings.Repeat("1", 50)+",0\n!AIVDM,2,2,7,A,"+strings.Repeat("w", 20)+",2", "!AIVDO,1,1,,B,H"+strings.Repeat("5", 44)+",0")
}

func FuzzModbus(f *testing.F) {
	fuzz(f, []string{"{type: modbus, registers: [{name: a, address: 1, type: float32}, {name: b, address: 3, table: coil}, {name: s, address: 0, type: string, size: 3}]}"}, nil,
		"\x00\x01\x00\x00\x00\x06\x01\x03\x00\x00\x00\x03\x00\x01\x00\x00\x00\x09\x01\x03\x06abcdef",
		"\x00\x01\x00\x00\x00\x06\x01\x01\x00\x00\x00\x08\x00\x01\x00\x00\x00\x04\x01\x01\x01a", strings.Repeat("\x00\x01\x00\x00\x00\x06\x01\x06\x00\x00\x00\x08", 2))
}

func FuzzBinary(f *testing.F) {
	const fields = `fields: [{name: kind, offset: 2, type: uint8, bit: 0, bits: 2}], messages: [{event: a, when: {kind: 1}, fields: [{name: x, type: float32}]},
		{event: b, fields: [{name: x, type: int24, scale: 0.5}, {name: s, type: string, size: 2}]}]`
	fuzz(f, []string{
		`{type: binary, start: "aa", length: {offset: 1, size: 1, adjust: -1}, time_field: x, ` + fields + `}`,
		`{type: binary, length: {size: 2}, checksum: {type: sum8, from: 4, trailer: 1}, ` + fields + `}`,
		`{type: binary, checksum: {type: crc16_xmodem}, device_field: x, ` + fields + `}`,
	}, nil, "\xaa\x07\x01abcde", "\x00\x08\x02abcde\x00\n", strings.Repeat("\x00", 12))
}

const typed = "properties: {n: int, x: double, on: boolean, a.b: string, l: list, d: duration}"

func FuzzJSON(f *testing.F) {
	fuzz(f, []string{"{type: json, " + typed + "}", "{type: json, time_field: t, device_field: a.b}"}, nil,
		`{"n": 1, "x": "2.5", "on": true, "a": {"b": [null]}, "l": "[1]", "d": "1s", "@time": 5}`, `[{"t": "2024-05-06 09:00", "a.b": 1, "@event": "e"}]`)
}

func FuzzCSV(f *testing.F) {
	fuzz(f, []string{"csv", "{type: csv, " + typed + "}", "{type: csv, columns: [n, x], decimal: comma, " + typed + "}"}, nil,
		"title\nn;X;on\n1;\"2,5\";true\r\n", "\xff\xfen\x00,\x00x\x00", "1\t2,5")
}

func FuzzXML(f *testing.F) {
	fuzz(f, []string{"xml", "{type: xml, record: r, " + typed + "}"}, nil,
		`<?xml version="1.0" encoding="latin1"?><all><r n="1"><x>2</x><a><b>&lt;</b></a><l/><l/>t</r></all>`)
}

func FuzzAvro(f *testing.F) {
	const schema = `{"type":"record","name":"R","fields":[{"name":"s","type":"string"},{"name":"next","type":["null","R"]},{"name":"m","type":{"type":"map","values":"float"}}]}`
	sync := strings.Repeat("s", 16)
	fuzz(f, []string{"{type: avro, schema: '" + schema + "'}"}, nil, "\x02a\x00\x00", "\x00\x00\x00\x04\x02a\x00\x00",
		"Obj\x01\x02\x16avro.schema"+string(binary.AppendVarint(nil, int64(len(schema))))+schema+"\x00"+sync+"\x02\x08\x02a\x00\x00"+sync)
}
