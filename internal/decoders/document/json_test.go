package document

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/probe/decoder/decodertest"
)

type event = decodertest.Event

func decode(t *testing.T, setting string, frames ...string) []event {
	t.Helper()
	return decodertest.Decode(t, decodertest.Build(t, setting), frames...)
}

func requireRefused(t *testing.T, setting, frame, cause string) {
	t.Helper()
	events := decode(t, setting, frame)
	require.Len(t, events, 1)
	require.Equal(t, "device.error", events[0]["@event"])
	require.Contains(t, events[0]["error"], cause)
}

func TestJSONKeepsEveryField(t *testing.T) {
	require.Equal(t, []event{{
		"@event": "json.message", "n": int64(-3), "x": 1.5, "on": true, "id": "18446744073709551615",
		"at": map[string]any{"tags": []any{"aé", nil}},
	}}, decode(t, "json", "\uFEFF"+`{"n": -3, "x": 15e-1, "on": true, "none": null, "id": 18446744073709551615, "at": {"tags": ["a\u00e9", null]}}`))
}

func TestJSONTakesListsAndSequences(t *testing.T) {
	want := []event{{"@event": "a", "n": int64(1)}, {"@event": "b", "@time": "2024-05-06T09:00:00.25Z", "device.id": "d"}}
	first, second := `{"@event": "a", "n": 1}`, `{"@event": "b", "@time": 1714986000250, "device.id": "d"}`
	require.Equal(t, want, decode(t, "json", "["+first+",\n"+second+"]"))
	require.Equal(t, want, decode(t, "json", first+"\r\n\r\n"+second+"\n", " "))
}

func TestANamedEventIsNotTheSendersToChange(t *testing.T) {
	require.Equal(t, []event{{"@event": "meter"}}, decode(t, "{type: json, event: meter}", `{"@event": "job.start"}`))
}

func TestTimesInEveryUnit(t *testing.T) {
	for _, spelt := range []string{`1714986000.25`, `1714986000250`, `1714986000250000`, `1714986000250000000`, `"1714986000250"`,
		`"2024-05-06T11:00:00.25+02:00"`, `"2024-05-06 11:00:00.250"`} {
		events := decode(t, "{type: json, time_field: t, timezone: Europe/Berlin}", `{"t": `+spelt+`}`)
		require.Equal(t, "2024-05-06T09:00:00.25Z", events[0]["@time"], spelt)
	}
	require.Equal(t, "2024-02-01T09:00:00Z", decode(t, `{type: json, time_field: t, time_layout: "%d/%m/%Y %H:%M"}`, `{"t": "01/02/2024 09:00"}`)[0]["@time"])
}

func TestDeclaredPropertiesAreConvertedAndKnownToRules(t *testing.T) {
	const setting = "{type: json, event: meter.reading, device_field: meter.serial, properties: {kwh: double, meter.phase: int, order: string}}"
	require.Equal(t, []event{{"@event": "meter.reading", "device.id": "7", "kwh": 2.0, "meter": map[string]any{"serial": int64(7), "phase": int64(3)}}},
		decode(t, setting, `{"kwh": "2", "meter": {"serial": 7, "phase": "3"}}`))

	program, err := epl.CompileSources([]epl.Source{{Text: "select device.id as id, meter.phase as phase from meter.reading(kwh > 1)"}},
		epl.WithSchemas(epl.Source{Text: decodertest.Build(t, setting).Schemas()}))
	require.NoError(t, err)
	engine, rows := program.NewEngine(time.Unix(0, 0)), 0
	engine.Listen(func(*epl.Match) { rows++ })
	require.NoError(t, engine.Send("meter.reading", map[string]any{"device.id": "7", "kwh": 2.0}))
	require.Equal(t, 1, rows)
}

func TestBadJSONNamesItsCause(t *testing.T) {
	requireRefused(t, "json", `{"a": 1} {"a": `, "not JSON")
	requireRefused(t, "json", "{\"a\": \"\xe9\"}", "not UTF-8")
	requireRefused(t, "json", `21.5`, "must be a JSON object")
	requireRefused(t, "json", `{"a": 1.2.3}`, "not a number")
	requireRefused(t, "json", `{"a":`+strings.Repeat("[", 200)+strings.Repeat("]", 200)+`}`, "nested over 100")
	requireRefused(t, "json", strings.Repeat("{}", 100_001), "over 100,000 records")
	requireRefused(t, "json", `{"@time": 1e300}`, "no unix time")
	requireRefused(t, "{type: json, properties: {n: int}}", `{"n": 1.5}`, `n: "1.5" is not of type int`)
	requireRefused(t, "{type: json, time_field: t}", `{"t": 12}`, "12 is no unix time")
	requireRefused(t, "{type: json, device_field: serial}", `{}`, `no device in "serial"`)
}

func TestDatesThatCouldBeMisreadAskForTheirLayout(t *testing.T) {
	for _, spelt := range []string{`240513090000`, `"202405130900"`, `20240513090000`, `"01/02/2024 09:00"`, `"soon"`} {
		requireRefused(t, "{type: json, time_field: t}", `{"t": `+spelt+`}`, " time_layout")
	}
	require.Equal(t, "2024-05-13T09:00:00Z", decode(t, `{type: json, time_field: t, time_layout: "%y%m%d%H%M%S"}`, `{"t": 240513090000}`)[0]["@time"])
}

func TestTheHourThatRepeatsIsTheNearerOne(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for hour := range 3 {
		now := time.Date(2024, 10, 27, hour, 30, 0, 0, time.UTC)
		read, err := time.ParseInLocation(time.DateTime, now.In(berlin).Format(time.DateTime), berlin)
		require.NoError(t, err)
		require.Equal(t, now, nearest(read, now).UTC())
	}
}
