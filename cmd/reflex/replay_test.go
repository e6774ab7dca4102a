package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// outcome is what one command printed and returned.
type outcome struct {
	stdout, stderr string
	exitCode       int
}

func runReflex(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	code := run(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{stdout.String(), stderr.String(), code}
}

func inDirectoryWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func TestReplayMergesFilesInTimeOrder(t *testing.T) {
	inDirectoryWith(t, map[string]string{
		"r.epl":   "create schema E(id string); @Name('e') select id from E;",
		"a.jsonl": `{"@time":3000,"@event":"E","id":"a3"}` + "\n" + `{"@time":1000,"@event":"E","id":"a1"}`,
		"b.csv":   "@time,id\n1000,b1\n2000,b2\n",
	})
	assert.Equal(t, outcome{stdout: `{"rule":"e","time":"1970-01-01T00:00:00.500Z","row":{"id":"piped"}}
{"rule":"e","time":"1970-01-01T00:00:01.000Z","row":{"id":"a1"}}
{"rule":"e","time":"1970-01-01T00:00:01.000Z","row":{"id":"b1"}}
{"rule":"e","time":"1970-01-01T00:00:02.000Z","row":{"id":"b2"}}
{"rule":"e","time":"1970-01-01T00:00:03.000Z","row":{"id":"a3"}}
`}, runReflex(`{"@time":500,"@event":"E","id":"piped"}`, "replay", "--rules", "r.epl", "--output", "json", "a.jsonl", "b.csv", "-"))
}

func TestTheClockStopsAtTheLastLineOrAtUntil(t *testing.T) {
	inDirectoryWith(t, map[string]string{"r.epl": "create schema E(n int); @Name('e') select irstream n from E#time(10 sec);"})
	const events = `{"@time":0,"@event":"E","n":1}` + "\n" + `{"@time":5000,"@event":"E","n":2}` + "\n"
	for until, want := range map[string]int{"": 2, "4999": 1, "+4999ms": 2, "+5s": 3, "1970-01-01T00:00:15Z": 4} {
		got := runReflex(events, "replay", "-r", "r.epl", "-o", "json", "--until", until)
		assert.Equal(t, want, strings.Count(got.stdout, "\n"), "--until %s: %+v", until, got)
	}
	assert.Contains(t, runReflex(events+`{"@time":10000}`, "replay", "-r", "r.epl", "-o", "json").stdout,
		`{"rule":"e","time":"1970-01-01T00:00:10.000Z","row":{"n":1},"removed":true}`)
}

func TestJSONOutputWritesDoublesAsEspersDriverDoes(t *testing.T) {
	inDirectoryWith(t, map[string]string{"r.epl": "create schema E(x double); select x / 4 as a, x / 0 as b, -x / 0 as c, (x - x) / 0 as d from E;"})
	got := runReflex(`{"@time":0,"@event":"E","x":1}`, "replay", "-r", "r.epl", "-o", "json")
	assert.Contains(t, got.stdout, `"row":{"a":0.25,"b":"Infinity","c":"-Infinity","d":"NaN"}`)
}

func TestEventTextCannotSteerTheTerminal(t *testing.T) {
	inDirectoryWith(t, map[string]string{"r.epl": "create schema E(s string, n int); @Message('{s}') select s, n from E;"})
	for _, output := range []string{"table", "json"} {
		got := runReflex(`{"@time":0,"@event":"E","s":"\u001b[2J\r\u009b\u202e","n":"\u001b[2J"}`, "replay", "-r", "r.epl", "-o", output)
		assert.Contains(t, got.stdout, "[2J")
		assert.Contains(t, got.stderr, "[2J")
		assert.False(t, strings.ContainsAny(got.stdout+got.stderr, "\x1b\r\u009b\u202e"), "%+q", got.stdout+got.stderr)
	}
}

func TestFailuresExitOne(t *testing.T) {
	inDirectoryWith(t, map[string]string{
		"bad.epl":   "create schema E(n int);\nselect m from E;\nselect n from F;",
		"good.epl":  "create schema E(n int); select n from E;",
		"bad.jsonl": `{"@time":5000,"@event":"E","n":1}` + "\nnonsense\n",
		"ok.jsonl":  `{"@time":5000,"@event":"E","n":1}`,
	})
	for command, want := range map[string]string{
		"check bad.epl":                              "bad.epl:3:15",
		"explain bad.epl":                            "bad.epl:2:8",
		"replay -r bad.epl ok.jsonl":                 "bad.epl:2:8",
		"replay -r good.epl bad.jsonl":               "bad.jsonl:2: each line must be a JSON object",
		"replay -r good.epl gone.jsonl":              "gone.jsonl",
		"replay ok.jsonl":                            "name the rules with --rules",
		"replay -r good.epl -o xml":                  "one of table, json",
		"replay -r good.epl --timezone Mars":         "such as Europe/Berlin",
		"replay -r good.epl --until soon":            `--until: "soon" is not a time`,
		"replay -r good.epl --until 10 ok.jsonl":     "--until is before the first record",
		"replay -r good.epl --time-layout yyyy-MM-d": "no strptime directives",
		"bench -r good.epl":                          "nothing to time",
		"test .":                                     "holds no .test.yaml",
		"check":                                      "name at least one rule file",
	} {
		got := runReflex("", strings.Fields(command)...)
		assert.Equal(t, outcome{stderr: got.stderr, exitCode: 1}, got, command)
		assert.Contains(t, got.stderr, want, command)
	}
}

func TestBenchPrintsTheDriversFields(t *testing.T) {
	inDirectoryWith(t, map[string]string{"r.epl": "create schema E(n int); select n from E(n > 1);"})
	got := runReflex("@time,n\n1,1\n2,2\n3,3\n", "bench", "-r", "r.epl", "-o", "json")
	assert.Regexp(t, `^\{"events":3,"matches":2,"events_per_second":\d+,"state_bytes":\d+\}\n$`, got.stdout)
}
