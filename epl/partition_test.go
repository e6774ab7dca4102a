package epl_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

// divided is one run of a case on the partitions of a program.
type divided struct {
	partitions int
	trusting   bool // the engines are told that the routing is exact
	flooded    bool // each event also goes to the partitions that do not need it
	restores   bool // every engine is saved and restored at every tenth event
}

// rows returns what each partition emits, in order.
func (d divided) rows(t *testing.T, c recordedCase) [][]string {
	program, err := epl.Compile(c.Rules, epl.WithPartitions(d.partitions))
	require.NoError(t, err, c.Name)
	at := func(event map[string]any) time.Time { return time.UnixMilli(int64(event["@time"].(float64))) }
	rows, engines, router := make([][]string, d.partitions), make([]*epl.Engine, d.partitions), program.NewRouter()
	adopt := func(i int, engine *epl.Engine) {
		if engines[i] = engine; d.trusting {
			engine.TrustRouting()
		}
		engine.Listen(func(m *epl.Match) {
			rows[i] = append(rows[i], fmt.Sprintln(m.Rule.Name, m.Time.UnixMilli(), m.Removed, m.State, m.Values))
		})
	}
	for i := range engines {
		adopt(i, program.NewPartition(i, at(c.Events[0])))
	}
	for n, event := range c.Events {
		for i, engine := range engines {
			if d.restores && n%10 == 9 {
				adopt(i, restored(t, program, engine))
			}
			require.NoError(t, engines[i].AdvanceTo(at(event)), c.Rules)
		}
		if name, ok := event["@event"].(string); ok {
			values, err := engines[0].ValuesOf(name, event)
			require.NoError(t, err)
			needed := router.Route(program.Schema(name), values, uint64(n), nil)
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(needed))), len(needed))
			for i, engine := range engines {
				if engine.SetSecondary(i != needed[0]); d.flooded || slices.Contains(needed, i) {
					require.NoError(t, engine.SendValues(program.Schema(name), values), c.Rules)
				}
			}
		}
	}
	return rows
}

func restored(t *testing.T, program *epl.Program, engine *epl.Engine) *epl.Engine {
	var saved bytes.Buffer
	_, err := engine.Snapshot().WriteTo(&saved)
	require.NoError(t, err)
	snapshot, err := epl.ReadSnapshot(&saved)
	require.NoError(t, err)
	engine, changes, err := program.RestorePartition(engine.Partition(), snapshot)
	require.NoError(t, err)
	require.Len(t, changes.Kept, len(program.Rules()))
	return engine
}

func isSubsequence(part, whole []string) bool {
	for _, row := range whole {
		if len(part) > 0 && part[0] == row {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// assertDivides checks that partitions give one engine's rows between them, and that each gives its own in that
// engine's order, which covers the order of each key and of time. It returns the rules whose rows came from several.
func assertDivides(t *testing.T, c recordedCase) map[string]bool {
	want, shared := divided{partitions: 1}.rows(t, c)[0], map[string]bool{}
	for _, d := range []divided{{partitions: 2, trusting: true, restores: true}, {partitions: 7, trusting: true}, {partitions: 11, flooded: true}} {
		got, givers := d.rows(t, c), map[string]int{}
		if !assert.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(slices.Concat(got...))), "%s, %+v: %s", c.Name, d, c.Rules) {
			break
		}
		for i, rows := range got {
			assert.True(t, isSubsequence(rows, want), "%s, %+v: partition %d is out of order: %s", c.Name, d, i, c.Rules)
			for _, row := range rows {
				rule, _, _ := strings.Cut(row, " ")
				if giver, seen := givers[rule]; seen && giver != i {
					shared[rule] = true
				}
				givers[rule] = i
			}
		}
	}
	return shared
}

// namesKey finds the cases that group or match events by something. Some must still run whole, since all their keys
// share a window of so many events, or one output clause.
var (
	// Each assembled case declares this window, whether it uses it or not.
	creation      = regexp.MustCompile(`create window Last[^;]*`)
	namesKey      = regexp.MustCompile(`group by|partition by|groupwin|\w+ = \w+\.\w+`)
	sharesOneTurn = regexp.MustCompile(`length|_batch|_accum|ext_timed|sort|rank|lastevent|firstevent|output|order by`)
)

func TestPartitionsChangeNoRow(t *testing.T) {
	suites := map[string]struct {
		cases func(testing.TB) []recordedCase
		floor float64 // of the cases with a natural key, the share in which a keyed rule's rows come from several partitions
	}{
		"own":         {func(t testing.TB) []recordedCase { return ownCases(t, 2) }, 0.7},
		"scripts":     {scriptCases, 0}, // few have rows of two keys
		"assembled":   {assembledCases, 0.5},
		"conformance": {conformanceCases, 0.45},
	}
	for name, suite := range suites {
		t.Run(name, func(t *testing.T) {
			cases, natural, keyed, divided := suite.cases(t), 0, 0, 0
			for _, c := range cases {
				program, err := epl.Compile(c.Rules)
				require.NoError(t, err, c.Name)
				require.NotEmpty(t, program.Explain())
				shared := assertDivides(t, c)
				if text := creation.ReplaceAllString(c.Rules, ""); !namesKey.MatchString(text) || sharesOneTurn.MatchString(text) {
					continue
				}
				if natural++; slices.ContainsFunc(program.Rules(), func(r *epl.Rule) bool { return r.Placement == epl.Keyed && r.Emits }) {
					keyed++
				}
				if slices.ContainsFunc(program.Rules(), func(r *epl.Rule) bool { return r.Placement == epl.Keyed && shared[r.Name] }) {
					divided++
				}
			}
			t.Logf("of %d cases, %d name a key, %d of those are keyed, and %d give rows from several partitions", len(cases), natural, keyed, divided)
			assert.Greater(t, float64(keyed), 0.55*float64(natural))
			assert.GreaterOrEqual(t, float64(divided), suite.floor*float64(natural))
		})
	}
}
