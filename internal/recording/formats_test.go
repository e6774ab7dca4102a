package recording

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNumbersFollowTheirGrammar(t *testing.T) {
	grammar := func(mark, other string) *regexp.Regexp {
		return regexp.MustCompile(`^[-+−]?((\d+|[1-9]\d{0,2}([` + other + ` '\x{a0}]\d{3})+)([` + mark + `]\d+)?|[` + mark + `]\d+)([eE][-+]?\d+)?$`)
	}
	parts, random := []string{"0", "1", "23", "456", "456", ".", ",", " ", "'", "\u00a0", "-", "−", "+", "e", "x"}, rand.New(rand.NewPCG(1, 1))
	for decimal, pattern := range map[Decimal]*regexp.Regexp{Point: grammar(".", ","), Comma: grammar(",", ".")} {
		for range 50_000 {
			var cell string
			for range random.IntN(7) {
				cell += parts[random.IntN(len(parts))]
			}
			if plain, ok := inStyle(cell, decimal); ok != pattern.MatchString(cell) || ok && numberIn(plain).IsNull() && !strings.Contains(plain, "e") {
				t.Fatalf("%q with a decimal %s gives %q, %v", cell, decimal, plain, ok)
			}
		}
	}
}

func TestAnIndentedArrayKeepsBracketsInItsText(t *testing.T) {
	program, random := compile(t, jobRules), rand.New(rand.NewPCG(2, 2))
	var records []map[string]any
	var want []string
	for range 5000 { // enough to cross the buffer's edge
		var id string
		for range 1 + random.IntN(6) {
			id += string(`{}[]"\,a`[random.IntN(8)])
		}
		records = append(records, map[string]any{"@time": 0, "@event": "Job", "job_id": id, "more": map[string]any{id: []any{map[string]any{}}}})
		want = append(want, "1970-01-01T00:00:00Z "+id+" null")
	}
	text, err := json.MarshalIndent(records, "", "  ")
	require.NoError(t, err)
	events, _, err := read(program, Options{}, "a.json", string(text))
	require.NoError(t, err)
	assert.Equal(t, want, events)
}

func TestABrokenArrayIsNamedByItsLine(t *testing.T) {
	for content, want := range map[string]string{
		"[\n{\"@time\": 1},\n":            "a.json:3: the array does not end",
		"[\n{\"@time\": 1},\n{\"@time\":": "a.json:3: the record that starts here is not valid JSON: it does not end",
		"[\n{\"@time\": 1},\n7]":          "a.json:3: each record must be a JSON object, but this starts with '7'",
		"[\n{\"@time\": 1}]\n[]":          "a.json:3: there is more after the last record",
	} {
		_, _, err := read(compile(t, jobRules), Options{}, "a.json", content)
		assert.EqualError(t, err, want)
	}
}

func TestMetricsAndSpansAreEventsIfRulesReadThem(t *testing.T) {
	counter := func(name string, start, end, value int) string {
		return fmt.Sprintf(`{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":%q,"sum":{"aggregationTemporality":2,"dataPoints":[`+
			`{"startTimeUnixNano":"%d000000000","timeUnixNano":"%d000000000","asInt":"%d"}]}}]}]}]}`+"\n", name, start, end, value)
	}
	content := counter("old", 1, 10, 500) + counter("old", 1, 20, 507) + counter("new", 15, 20, 3) +
		`{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"pay","endTimeUnixNano":"21000000000"}]}]}]}`

	events, _, err := read(compile(t, "create schema metric(name string, delta int); create schema span(name string); select * from metric; select * from span"),
		Options{}, "otlp.json", content)
	require.NoError(t, err)
	assert.Equal(t, []string{"1970-01-01T00:00:10Z old null", "1970-01-01T00:00:20Z old 7", "1970-01-01T00:00:20Z new 3", "1970-01-01T00:00:21Z pay"}, events)

	events, notes, err := read(compile(t, logRules), Options{}, "otlp.json", content)
	require.NoError(t, err)
	assert.Empty(t, events)
	assert.Contains(t, notes, "otlp.json: batches of metrics and spans (4) were left out, since no rule reads them")
}
