//go:build unix

package commandprobe

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/probetest"
)

func parse(t *testing.T, text string) (settings row) {
	require.NoError(t, yaml.Unmarshal([]byte(text), &settings))
	return settings
}

func TestAttributesAndOperations(t *testing.T) {
	p := probetest.Start(t, NewFactory(), parse(t, `
directory: `+t.TempDir()+`
attributes:
  level: {command: [cat, level], type: long, write: [sh, -c, 'echo "$1" > level', sh, "{value}"]}
operations:
  greet:
    command: [printf, "%s|%s", "{who}", "n={n}"]
    parameters: {who: {}, n: {type: int, default: 1, pattern: '\d'}}
  flood: {command: [yes]}
`), nil)
	_, err := p.Read(t.Context(), "level")
	require.ErrorContains(t, err, "exit status is 1: cat: level")
	require.NoError(t, p.Write(t.Context(), "level", "42"))
	assert.InDelta(t, 42, p.Get("level"), 0)

	assert.Equal(t, "a b; $(id) {n}|n=1", p.Do("greet", row{"who": "a b; $(id) {n}"}))
	_, err = p.Call(t.Context(), "greet", row{"who": "--help"})
	require.ErrorContains(t, err, "would be read as an option")
	_, err = p.Call(t.Context(), "greet", row{"who": "x", "n": 10})
	require.ErrorContains(t, err, "n must match")
	_, err = p.Call(t.Context(), "flood", nil)
	require.ErrorContains(t, err, "printed over 1 MiB")
}

func TestEventsFromOutput(t *testing.T) {
	for name, test := range map[string]struct {
		event, wanted string
		want          row
	}{
		"json":      {`{format: json, command: [printf, '\357\273\277[{"n": "5", "x": 1}]'], properties: {n: long}}`, "e", row{"n": int64(5)}},
		"lines":     {`{format: lines, command: [printf, 'title\r\n\r\nsda 7\r\n'], pattern: '^(?P<disk>\w+) (?P<n>\d+)$', properties: {n: int}}`, "e", row{"disk": "sda", "n": int64(7)}},
		"nagios":    {`{format: nagios, command: [sh, -c, 'echo "DISK LOW | free=12.5%;20;10"; exit 2'], properties: {free: double}}`, "e", row{"status": "critical", "message": "DISK LOW", "free": 12.5}},
		"no plugin": {`{format: nagios, command: [no-such-plugin]}`, "e", row{"status": "unknown"}},
		"not json":  {`{format: json, command: [echo, "7"]}`, "command.error", row{"message": "the output must be JSON objects, or lists of them"}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Subset(t, probetest.Start(t, NewFactory(), parse(t, "events: {e: "+test.event+"}"), nil).Next(test.wanted), test.want)
		})
	}
}

func TestASlowCommandIsEnded(t *testing.T) {
	p := probetest.Start(t, NewFactory(), parse(t, `{timeout: 200ms, events: {e: {format: lines, command: [sh, -c, 'sleep 100; true']}}}`), nil)
	assert.Equal(t, "the command did not end within 200ms", p.Next("command.error")["message"])
}

func TestNagiosPerformanceData(t *testing.T) {
	got := readNagios(outcome{output: "OK | /=2643MB;5948;5958;0;5968 u=U\n/ 15272 MB (77%) a=1\n/boot | 'it''s here'=0,5s\nt=-1e3c\n"}, nil)
	assert.Equal(t, row{"/": 2643.0, "it's here": 0.5, "t": -1000.0}, got["perfdata"])
}

func FuzzNagios(f *testing.F) {
	f.Add("OK | status=1 'a b'=2\n|", -1)
	f.Fuzz(func(t *testing.T, output string, code int) {
		assert.Contains(t, nagiosStatuses, readNagios(outcome{output: output, exitCode: code}, nil)["status"])
	})
}

func TestBadSettings(t *testing.T) {
	for text, want := range map[string]string{
		`{}`: "declare at least one",
		`operations: {o: {command: ["{p}"], parameters: {p: {}}}}`:          "not in its program",
		`operations: {o: {command: [a.BAT, "{p}"], parameters: {p: {}}}}`:   "batch file",
		`operations: {o: {command: [a, "{node}"], parameters: {node: {}}}}`: `"node" is taken`,
		`events: {e: {command: [a]}}`:                                       "format must be",
		`events: {e: {command: [a], format: json, properties: {n: big}}}`:   `not "big"`,
	} {
		_, err := probe.Build(component.NewID(NewFactory().Type()), parse(t, text), componenttest.NewNopTelemetrySettings())
		assert.ErrorContains(t, err, want)
	}
}
