package recording

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/stamp"
)

const (
	jobRules = "create schema Job(job_id string, load double); select * from Job"
	logRules = "select body from Log"
)

// transcript is a Sink that writes each event as a line.
type transcript struct {
	now    int64
	events []string
}

func (t *transcript) At(millis int64) { t.now = millis }

func (t *transcript) Event(schema *epl.Schema, values []epl.Value) {
	line := time.UnixMilli(t.now).UTC().Format(time.RFC3339Nano)
	for i, v := range values {
		if schema.Properties[i].Used {
			line += " " + v.String()
		}
	}
	t.events = append(t.events, line)
}

func compile(t testing.TB, rules string) *epl.Program {
	program, err := epl.Compile(rules)
	require.NoError(t, err)
	return program
}

func read(program *epl.Program, options Options, name, content string) (events, notes []string, err error) {
	var got transcript
	reader := NewReader(program, options, &got)
	err = reader.Read(name, strings.NewReader(content))
	return got.events, reader.Notes(), err
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func utf16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

const otlpJobs = `{"resourceLogs":[{"resource":{"attributes":[{"key":"job_id","value":{"stringValue":"a"}}]},"scopeLogs":[{"logRecords":[` +
	`{"timeUnixNano":"1706695200000000000","observedTimeUnixNano":"1","eventName":"Job","attributes":[{"key":"load","value":{"doubleValue":1.5}}]}]}]}]}
{"resourceMetrics":[]}
{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"observedTimeUnixNano":"1706695201250000000","eventName":"Job",` +
	`"body":{"kvlistValue":{"values":[{"key":"job_id","value":{"stringValue":"b"}}]}}}]}]}]}
`

func TestEverySpellingGivesTheSameEvents(t *testing.T) {
	program := compile(t, jobRules)
	for name, content := range map[string]string{
		"lines.jsonl": `{"@time":1706695200000,"@event":"Job","job_id":"a","load":1.5}` + "\n\n" + `{"@time":1706695201000}` + "\n" +
			`{"@event":"Job","job_id":"\u0062","load":null,"@time":"2024-01-31T11:00:01.25+01:00"}`,
		"app.log":    `{"ts":1706695200,"event.name":"Job","job_id":"a","load":"1.5"}` + "\n" + `{"ts":1706695201.25,"event":{"name":"Job"},"job_id":"b"}`,
		"array.json": "[\n {\"time\":1706695200000000000,\"@event\":\"Job\",\n \"job_id\":\"a\",\"load\":1.5},\n {\"time\":1706695201250000,\"@event\":\"Job\",\"job_id\":\"b\"}\n]\n",
		"otlp.json":  otlpJobs,
		"plain.csv":  "@time,@event,job_id,load\n1706695200000,Job,a,1.5\n1706695201000,,,\n1706695201250,Job,b,\n",
		"german.csv": "Jobs, January\n\nDate;Time;Job ID;LOAD;;\n31.01.2024;10:00:00;a;1,5;;\n;;;;;\n31.01.2024;10:00:01,250;b\n",
		"tabs.tsv":   "sep=\t\njob_id\tload\tTimestamp\na\t1.5\t1/31/2024 10:00:00 AM\nb\t\t1/31/2024 10:00:01.25 AM\n",
		"joined":     "time, job_id, load\n2024-01-31 10:00:00, \"a\", 1.5\ntime, job_id, load\n2024-01-31 10:00:01.250, b,\n",
		"pipes.csv":  "time|job_id|load|note\n2024-01-31T10:00:00Z|a|1.5|\"two\nlines\"\n2024-01-31T10:00:01.25Z|b||\"a 5\"\" disk\"\n",
	} {
		for saved, content := range map[string]string{
			"as it is": content, "gzipped": gzipped(t, content), "UTF-16": utf16(content),
			"BOM and CRLF": "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n"), "CR": strings.ReplaceAll(content, "\n", "\r"),
		} {
			events, _, err := read(program, Options{}, name, content)
			require.NoError(t, err, "%s, %s", name, saved)
			assert.Equal(t, []string{"2024-01-31T10:00:00Z a 1.5", "2024-01-31T10:00:01.25Z b null"}, events, "%s, %s", name, saved)
		}
	}
}

func TestNumbersAreReadExactly(t *testing.T) {
	events, _, err := read(compile(t, "create schema N(n long, x double); select * from N"), Options{EventType: "N"}, "n.jsonl",
		`{"@time":0,"n":9007199254740993,"x":1.2345678901234567e-7}`+"\n"+`{"@time":0,"n":1e3,"x":"NaN"}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"1970-01-01T00:00:00Z 9007199254740993 1.2345678901234566E-7", "1970-01-01T00:00:00Z 1000 NaN"}, events)
}

func TestNumbersAsSpreadsheetsWriteThem(t *testing.T) {
	program := compile(t, "create schema N(x double); select x from N")
	loads := func(options Options, cells string) (string, error) {
		events, _, err := read(program, options, "n.csv", "@time;x\n0;"+strings.ReplaceAll(cells, "|", "\n0;"))
		return strings.ReplaceAll(strings.Join(events, ""), "1970-01-01T00:00:00Z", ""), err
	}
	for cells, want := range map[string]string{
		"1.200|0,5": " 1200.0 0.5", "1.200|0.5": " 1.2 0.5", "1,200|1,234,567": " 1200.0 1234567.0",
		"1 200,5|−3": " 1200.5 -3.0", "1'200.5|1e3|n/a": " 1200.5 1000.0 null",
	} {
		got, err := loads(Options{}, cells)
		require.NoError(t, err)
		assert.Equal(t, want, got, cells)
	}
	_, err := loads(Options{}, "7|1.200")
	assert.ErrorContains(t, err, `n.csv:3: in "1.200" the mark may be`)
	got, err := loads(Options{Decimal: Comma}, "1.200")
	require.NoError(t, err)
	assert.Equal(t, " 1200.0", got)
}

func TestLinesWithoutAStampKeepTheirPlace(t *testing.T) {
	events, notes, err := read(compile(t, logRules), Options{}, "app.log", "banner\n2024-01-31 10:00:00 failed\n\tat Main.java:7\n\n2024-01-31 10:00:05 caf\xe9\n")
	require.NoError(t, err)
	assert.Equal(t, []string{
		"2024-01-31T10:00:00Z banner", "2024-01-31T10:00:00Z 2024-01-31 10:00:00 failed",
		"2024-01-31T10:00:00Z at Main.java:7", "2024-01-31T10:00:05Z 2024-01-31 10:00:05 caf\ufffd",
	}, events)
	assert.Equal(t, []string{"app.log: lines without a time stamp (2) took the time of their neighbours"}, notes)
}

func TestALogLineIsNoHeader(t *testing.T) {
	events, _, err := read(compile(t, logRules), Options{}, "syslog", "2024-01-31 10:00:00 syncing locale, time, keyboard\n")
	require.NoError(t, err)
	assert.Len(t, events, 1)
}

func TestTimeFieldsAndLayout(t *testing.T) {
	layout, err := stamp.Compile("%d/%m/%y %H%M")
	require.NoError(t, err)
	options := Options{TimeFields: []string{"on", "at"}, EventType: "Job", Stamps: stamp.Options{Layout: layout}}
	for name, content := range map[string]string{"a.csv": "On,At,job_id\n01/02/24,0930,a", "a.jsonl": `{"on":"01/02/24","at":"0930","job_id":"a"}`} {
		events, _, err := read(compile(t, jobRules), options, name, content)
		require.NoError(t, err)
		assert.Equal(t, []string{"2024-02-01T09:30:00Z a null"}, events)
	}
}

func TestBadInputIsNamedByFileAndLine(t *testing.T) {
	const good = `{"@time":1,"@event":"Job"}` + "\n"
	program := compile(t, jobRules)
	for want, content := range map[string]string{
		"a.jsonl:3: not valid JSON at byte 11":                                     good + "\n" + `{"@time":2,` + "\n" + good,
		"a.jsonl:2: not valid JSON at byte":                                        good + `{"@time":2,"@event":"Job","load":1.2.3}`,
		"a.jsonl:2: each line must be a JSON object":                               good + "[1]",
		`a.jsonl:2: the record has no "@time"`:                                     good + `{"@event":"Job"}`,
		`a.jsonl:2: "soon" is not a time`:                                          good + `{"@time":"soon"}`,
		"a.jsonl:2: @time is 1706695200000000, which as unix millis":               good + `{"@time":1706695200000000}`,
		"a.jsonl:2: the text is not UTF-8":                                         good + `{"@time":2,"job_id":"` + "\xe9\"}",
		"a.jsonl:2: a record has neither":                                          good + `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{}]}]}]}`,
		"a.json:4: not valid JSON at byte 10":                                      "[\n{\"@time\":1\n},\n{\"@time\" 2}]",
		"a.json:3: the record has no":                                              "[{\"@time\":1},\n\n{\"x\":2}]",
		"a.csv:4: the row has 3 cells, but the header has 2":                       "title\ntime,load\n2024-01-01,1\n2024-01-01,1,5\n",
		"a.csv:2: the date in \"01/02/2024\" may have its day or its":              "time,load\n01/02/2024,1\n",
		`a.csv:3: the row has no time in "time": "Total,1"; if it is`:              "time,load\n2024-01-01,1\nTotal,1\n",
		`a.jsonl:1: each line must be a JSON object, not "Jobs"; if it is a title`: "Jobs\n" + good,
		"a.csv:2: a quoted cell":                                                   "time,job_id\n2024-01-01,\"a\n2024-01-02,b\n",
		"a.csv:2: time is 45322.5, too small for a unix time":                      "time,load\n45322.5,1\n",
		`a.csv:1: two columns are named "load"`:                                    "time,load,load\n",
		"a.csv: no header names a time column":                                     "when,load\n2024-01-01,1\n",
		"a.log: no line has a time stamp":                                          "hello\nworld\n",
		"a.xlsx: this is not UTF-8 text":                                           "PK\x03\x04\x14\x00\x06\x00",
		"a.gz: unexpected EOF":                                                     gzipped(t, good)[:25],
	} {
		name, _, _ := strings.Cut(want, ":")
		_, _, err := read(program, Options{}, name, content)
		assert.ErrorContains(t, err, want)
	}
}

func TestBadLinesCanBeSkipped(t *testing.T) {
	events, notes, err := read(compile(t, jobRules), Options{SkipBad: true}, "a.jsonl",
		`ob_id":"cut"}`+"\n"+`{"@time":0,"@event":"Job","job_id":"a","load":1}`+"\n"+`{"@time":`)
	require.NoError(t, err)
	assert.Len(t, events, 1)
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "skipped bad lines (2); the first was a.jsonl:1: ")
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestAnEndlessRecordIsRefused(t *testing.T) {
	for name, start := range map[string]string{"a.log": "2024-01-01 00:00:00 a\n", "a.csv": "time,job_id\n", "a.json": "[\n{\"a\":\""} {
		err := NewReader(compile(t, jobRules), Options{}, &transcript{}).Read(name, io.MultiReader(strings.NewReader(start), endless('x')))
		assert.ErrorIs(t, err, errTooLong, name)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{otlpJobs, `[{"@time":1,"@event":"Job","load":{"a":[1]}}]`, "time;load\n2024-01-01;1,5", "Jan  1 00:00:00 a\nb"} {
		f.Add(seed)
	}
	program := compile(f, jobRules+"; select * from Log")
	f.Fuzz(func(t *testing.T, content string) {
		for _, format := range []Format{JSON, CSV, Text} {
			if _, _, err := read(program, Options{Format: format}, "in", content); err != nil {
				require.True(t, strings.HasPrefix(err.Error(), "in:"), fmt.Sprint(err))
			}
		}
	})
}
