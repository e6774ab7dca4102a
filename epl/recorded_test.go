package epl_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

// recordedCase is rules with the events to run them on.
type recordedCase struct {
	Name, Rules string
	Events      []map[string]any
	Rejected    bool
}

// conformanceCases returns the cases that Esper has answered, or skips the test if they are not beside the checkout.
func conformanceCases(t testing.TB) []recordedCase { return conformanceFiles(t, "*") }

func conformanceFiles(t testing.TB, pattern string) (cases []recordedCase) {
	files, _ := filepath.Glob("../../shared/conformance/" + pattern + ".jsonl.gz")
	if len(files) == 0 {
		t.Skip("../shared/conformance is not there")
	}
	for _, name := range files {
		packed, err := os.ReadFile(name)
		require.NoError(t, err)
		lines, err := gzip.NewReader(bytes.NewReader(packed))
		require.NoError(t, err)
		for decoder := json.NewDecoder(lines); decoder.More(); {
			var c recordedCase
			if require.NoError(t, decoder.Decode(&c)); !c.Rejected {
				cases = append(cases, c)
			}
		}
	}
	return cases
}

// ownCases are one rule of each kind, on seeded random events. They need nothing outside the repository.
func ownCases(t testing.TB, seeds int) (cases []recordedCase) {
	text, err := os.ReadFile("testdata/shapes.epl")
	require.NoError(t, err)
	paragraphs := strings.Split(string(text), "\n\n")
	for i, rules := range paragraphs[1:] {
		for seed := range seeds {
			events := randomEvents(rand.New(rand.NewPCG(uint64(i), uint64(seed))), 150)
			cases = append(cases, recordedCase{Name: fmt.Sprintf("shape %d, seed %d", i+1, seed), Rules: paragraphs[0] + "\n" + rules, Events: events})
		}
	}
	return cases
}

func randomEvents(r *rand.Rand, n int) []map[string]any {
	now := float64(1_700_000_000_000)
	events := []map[string]any{{"@time": now}}
	for i := range n {
		now += float64(r.IntN(3) * r.IntN(4) * 125)
		event := map[string]any{
			"@time": now, "@event": []string{"A", "A", "B", "C"}[r.IntN(4)], "seq": i, "n": r.IntN(6), "x": float64(r.IntN(40)) / 10,
			"k":    []string{"a", "b", "", "a key that is too long to be inline"}[r.IntN(4)],
			"text": []string{"disk full", "disk slow after 12 ms", "link down", "all is well"}[r.IntN(4)],
		}
		if r.IntN(5) == 0 {
			delete(event, []string{"k", "n", "x", "text"}[r.IntN(4)])
		}
		events = append(events, event)
	}
	return append(events, map[string]any{"@time": now + 20_000})
}

// play is one run of a case. Between, if set, is called before each event and may replace the engine.
type play struct {
	options []epl.Option
	limit   int64
	between func(*epl.Program, *epl.Engine) *epl.Engine
}

// rows returns everything that the run emits, in order.
func (p play) rows(t testing.TB, c recordedCase) (rows []string) {
	program, err := epl.Compile(c.Rules, p.options...)
	require.NoError(t, err, c.Name)
	at := func(event map[string]any) time.Time { return time.UnixMilli(int64(event["@time"].(float64))) }
	listen := func(engine *epl.Engine) *epl.Engine {
		if p.limit > 0 {
			engine.SetStateLimit(p.limit)
		}
		engine.Listen(func(m *epl.Match) {
			rows = append(rows, fmt.Sprint(m.Rule.Name, m.Time.UnixMilli(), m.Epoch, m.Serial, m.Removed, m.State, m.Values))
		})
		engine.OnNotice(func(n epl.Notice) { rows = append(rows, n.Kind+n.Time.String()) })
		return engine
	}
	engine := listen(program.NewEngine(at(c.Events[0])))
	for _, event := range c.Events {
		if p.between != nil {
			if next := p.between(program, engine); next != engine {
				engine = listen(next)
			}
		}
		require.NoError(t, engine.AdvanceTo(at(event)), "%s: %s", c.Name, c.Rules)
		if name, ok := event["@event"].(string); ok {
			require.NoError(t, engine.Send(name, event), "%s: %s: %v", c.Name, c.Rules, slices.Collect(maps.Values(event)))
		}
	}
	return rows
}

// eachSuite runs a property on the project's own cases, and on the conformance cases where they are at hand.
func eachSuite(t *testing.T, property func(t *testing.T, c recordedCase)) {
	suites := map[string]func(testing.TB) []recordedCase{
		"own":         func(t testing.TB) []recordedCase { return ownCases(t, 4) },
		"conformance": conformanceCases,
	}
	for name, suite := range suites {
		t.Run(name, func(t *testing.T) {
			for _, c := range suite(t) {
				property(t, c)
			}
		})
	}
}
