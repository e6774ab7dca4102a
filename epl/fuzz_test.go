package epl_test

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

// survives compiles any text, and runs what compiles. Nothing may panic, and no rule may fail but by a cycle.
func survives(t *testing.T, rules string) {
	program, err := epl.Compile(rules)
	if err != nil {
		var diagnostics epl.Diagnostics
		require.ErrorAs(t, err, &diagnostics)
		return
	}
	program.Explain()
	events := randomEvents(rand.New(rand.NewPCG(1, 1)), 20)
	at := func(event map[string]any) time.Time { return time.UnixMilli(int64(event["@time"].(float64))) }
	engine := program.NewEngine(at(events[0]))
	engine.SetStateLimit(1 << 16)
	for _, event := range events[1 : len(events)-1] {
		for _, err := range []error{engine.AdvanceTo(at(event)), engine.Send(event["@event"].(string), event)} {
			if err != nil {
				require.NotContains(t, err.Error(), "it failed", rules)
			}
		}
		if slices.ContainsFunc(engine.Stats(), func(s epl.RuleStats) bool { return s.Events+s.Matches > 20_000 }) {
			return // it is meant to grow fast
		}
	}
}

func shapeStatements(t testing.TB) (schemas string, programs []string) {
	text, err := os.ReadFile("testdata/shapes.epl")
	require.NoError(t, err)
	paragraphs := strings.Split(string(text), "\n\n")
	for _, paragraph := range paragraphs[1:] {
		if programs = append(programs, paragraph); !strings.Contains(paragraph, "create") {
			programs = append(programs, strings.SplitAfter(paragraph, ";")...)
		}
	}
	return paragraphs[0] + "\n", programs
}

func FuzzCompile(f *testing.F) {
	schemas, programs := shapeStatements(f)
	for _, program := range programs {
		f.Add(program)
	}
	f.Fuzz(func(t *testing.T, rules string) { survives(t, schemas+rules) })
}

var word = regexp.MustCompile(`\w+\([^()]*\)|#\w+\([^()]*\)|'[^']*'|\w+|->|\S`)

// FuzzCompileWords swaps whole words and calls between rules, which reaches the checker far more often than bytes do.
func FuzzCompileWords(f *testing.F) {
	schemas, programs := shapeStatements(f)
	words := word.FindAllString(strings.Join(programs, " ")+" null * previous(n) event_time() (select * from B#lastevent) {1} new{a=1} context", -1)
	for seed := range uint64(20) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		r := rand.New(rand.NewPCG(seed, 0))
		for range 100 {
			rules := programs[r.IntN(len(programs))]
			for range 1 + r.IntN(2) {
				if spans := word.FindAllStringIndex(rules, -1); spans != nil {
					span, with := spans[r.IntN(len(spans))], words[r.IntN(len(words))]
					for try := 0; try < 20 && strings.Contains(with, "(") != strings.Contains(rules[span[0]:span[1]], "("); try++ {
						with = words[r.IntN(len(words))]
					}
					rules = rules[:span[r.IntN(8)/7]] + with + rules[span[1]:]
				}
			}
			require.NotPanics(t, func() { survives(t, schemas+rules) }, rules)
		}
	})
}
