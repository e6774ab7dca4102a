package document

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"golang.org/x/text/encoding/unicode"

	"github.com/otelcol-reflex/reflex/probe/decoder/decodertest"
)

const meterTable = "{type: csv, event: m, properties: {meter_id: string, kwh: double}}"

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const clean = "meter_id,kwh,note\n007,1.5,\"a, b\"\n8,,\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	want := []event{{"@event": "m", "meter_id": "007", "kwh": 1.5, "note": "a, b"}, {"@event": "m", "meter_id": "8"}}
	for _, saved := range []string{
		clean, "\uFEFF" + clean, wide, strings.ReplaceAll(clean, "\n", "\r"),
		"Readings, May\r\n\r\nMeter ID;KWH;note;\r\n007; 1,5 ;a, b;\r\n;;;\r\nMeter ID;KWH;note\r\n8;;",
	} {
		assert.Equal(t, want, decode(t, meterTable, saved), saved)
	}
	assert.Equal(t, want, decode(t, meterTable, strings.Split(clean, "\n")...), "a line to a frame")
	assert.Equal(t, []event{{"@event": "csv.message", "a": "1", "c": "3"}}, decode(t, `{type: csv, columns: [a, "", c]}`, "1|2|3"))
	assert.Equal(t, []event{{"@event": "csv.message", "a": "1,5"}}, decode(t, `{type: csv, columns: [a, b, c]}`, "1,5;;"))
}

func TestBadCSVNamesItsCause(t *testing.T) {
	requireRefused(t, meterTable, "7,1.5", "no header names the columns")
	requireRefused(t, "csv", "7,1.5", "no header names the columns")
	requireRefused(t, "{type: csv, columns: [a, b]}", "7", "has 1 cells")
	requireRefused(t, meterTable, "7,1.5\nmeter_id,kwh", "before the header")
	requireRefused(t, meterTable, "kwh,KWH\n1,2", `two columns are named "kwh"`)
	requireRefused(t, meterTable, "meter_id,kwh\n7,1,5", "has 3 cells")
	requireRefused(t, meterTable, "meter_id;kwh\n7;1.500", "set decimal")
	requireRefused(t, meterTable, "meter_id,kwh\n\xe9,1", "not UTF-8")
	assert.Equal(t, 1.5, decode(t, "{type: csv, decimal: comma, properties: {kwh: double}}", "kwh;n\n1,500;1")[0]["kwh"])
}

func TestAnOpenQuoteSpoilsOnlyItsRow(t *testing.T) {
	events := decode(t, meterTable, "meter_id,kwh\n\n\"6,1\n7,2\n\"8\",3\n\"9,4\n10,5")
	require.Len(t, events, 5)
	assert.Equal(t, []any{`"6,1`, 2.0, 3.0, `"9,4`, 5.0}, []any{events[0]["text"], events[1]["kwh"], events[2]["kwh"], events[3]["text"], events[4]["kwh"]})
}

func TestAHeaderInAnotherOrderIsFollowed(t *testing.T) {
	want := event{"@event": "m", "meter_id": "7", "kwh": 1.0}
	assert.Equal(t, []event{want, want}, decode(t, meterTable, "meter_id,kwh\n7,1", "KWH,Meter ID\n1,7"))
}

func TestXMLWithoutItsRecordsIsRefusedUnlessItIsEmpty(t *testing.T) {
	const setting = "{type: xml, record: r, properties: {a: int, b: int}}"
	requireRefused(t, setting, `<all><R a="1"/></all>`, `no element is named "r"`)
	requireRefused(t, setting, `<a>1</a>`, `no element is named "r"`)
	assert.Empty(t, decode(t, setting, `<all xmlns="urn:x"> </all>`))
	assert.Equal(t, []event{{"@event": "xml.message", "b": int64(2)}},
		decode(t, setting, `<r xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><a i:nil="true"/><b i:type="int">2</b></r>`))
}

func TestXML(t *testing.T) {
	const document = `<?xml version="1.0" encoding="ISO-8859-1"?>
<report xmlns="urn:x"><!-- two --><lane id="1"><speed unit="kmh">88</speed><plate>A</plate><plate>` + "\xc9" + `</plate></lane>
<lane id="2"><speed unit="kmh"><![CDATA[9]]></speed><plate>B&amp;B</plate></lane></report>`
	assert.Equal(t, []event{
		{"@event": "xml.message", "device.id": "1", "id": "1", "plate": []any{"A", "É"}, "speed": map[string]any{"unit": "kmh", "text": int64(88)}},
		{"@event": "xml.message", "device.id": "2", "id": "2", "plate": []any{"B&B"}, "speed": map[string]any{"unit": "kmh", "text": int64(9)}},
	}, decode(t, "{type: xml, record: lane, device_field: id, properties: {speed.text: int, plate: list}}", document))
	assert.Equal(t, []event{{"@event": "xml.message", "a": "1"}}, decode(t, "xml", "<r><a> 1 </a></r>"))

	requireRefused(t, "xml", "<r><a></r>", "syntax error")
	requireRefused(t, "xml", "{}", "not XML")
	requireRefused(t, "xml", `<!DOCTYPE r [<!ENTITY e "x">]><r>&e;</r>`, "entity")
	requireRefused(t, "xml", strings.Repeat("<a>", 10_000), "nested over 100")
}

const readingSchema = `{"type": "record", "name": "Reading", "fields": [{"name": "id", "type": "string"}, {"name": "n", "type": ["null", "int"]}]}`

func TestAvroDatums(t *testing.T) {
	const datum = "\x02a\x02\x05" // by the specification: "a", then the union's second branch, then -3
	want := []event{{"@event": "avro.message", "id": "a", "n": int64(-3)}}
	asText, asYAML := "{type: avro, schema: '"+readingSchema+"'}", "{type: avro, schema: "+readingSchema+"}"
	assert.Equal(t, want, decode(t, asText, datum))
	assert.Contains(t, decodertest.Build(t, asYAML).Schemas(), "`id` string, `n` int")

	single, err := avro.MustParse(readingSchema).AppendSingleObject(nil, record{"id": "a", "n": -3})
	require.NoError(t, err)
	assert.Equal(t, want, decode(t, asYAML, string(single)))

	registered := "{type: avro, schema_id: 7, schema: " + readingSchema + "}"
	assert.Equal(t, want, decode(t, registered, "\x00\x00\x00\x00\x07"+datum))
	requireRefused(t, registered, "\x00\x00\x00\x00\x08"+datum, "schema_id")
	requireRefused(t, asText, datum+"\x00", "another schema")
	requireRefused(t, "avro", datum, "no schema")
	assert.Equal(t, []string{datum, "b"}, decodertest.Frames(t, decodertest.Build(t, "avro"), strings.NewReader("\x00\x00\x00\x04"+datum+"\x00\x00\x00\x01b")))
}

func container(t *testing.T, fields string, records ...record) string {
	var file bytes.Buffer
	writer, err := ocf.NewWriter(&file, avro.MustParse(`{"type": "record", "name": "R", "fields": [`+fields+`]}`), ocf.WithCodec(ocf.DeflateCodec(1)))
	require.NoError(t, err)
	for _, r := range records {
		require.NoError(t, writer.Encode(r))
	}
	require.NoError(t, writer.Close())
	return file.String()
}

func TestAvroFiles(t *testing.T) {
	file := container(t, `{"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}}, {"name": "raw", "type": "bytes"},
		{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}}, {"name": "x", "type": {"type": "array", "items": "float"}}`,
		record{"at": time.UnixMilli(1714986000250), "raw": []byte{0xff}, "price": big.NewRat(5, 4), "x": []float32{21.3}})
	assert.Equal(t, []event{{"@event": "avro.message", "@time": "2024-05-06T09:00:00.25Z", "at": int64(1714986000250), "raw": "ff", "price": 1.25, "x": []any{21.3}}},
		decode(t, "{type: avro, time_field: at}", file))

	large := slices.Repeat([]record{{"s": strings.Repeat("x", 1<<20)}}, 130)
	requireRefused(t, "avro", container(t, `{"name": "s", "type": "string"}`, large...), "unpacks to over 128 MiB")
}

func TestAFewBytesCannotUnpackToGigabytes(t *testing.T) {
	schema := `{"type": "record", "name": "R0", "fields": []}`
	for i := range 40 { // each is twice the one before
		schema = fmt.Sprintf(`{"type": "record", "name": "R%d", "fields": [{"name": "a", "type": %s}, {"name": "b", "type": "R%d"}]}`, i+1, schema, i)
	}
	sync := strings.Repeat("s", 16)
	requireRefused(t, "avro", "Obj\x01\x02\x16avro.schema"+string(binary.AppendVarint(nil, int64(len(schema))))+schema+"\x00"+sync+"\x02\x00"+sync, "unpacks to over")
	requireRefused(t, "json", `{"a": [`+strings.Repeat("{},", maxValues/2)+`{}]}`, "over 1,000,000 values")
	requireRefused(t, "xml", "<r>"+strings.Repeat("<a/>", maxValues)+"</r>", "over 1,000,000 values")
}
