package epl_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

const sampleSchema = "create schema A(n long, x double, s string, none string, list int[]);"

func valuesOf(engine *epl.Engine) *[]any {
	var got []any
	engine.Listen(func(m *epl.Match) { got = append(got, m.Get("v")) })
	return &got
}

func TestFunctions(t *testing.T) {
	type point struct{ X, Y int }
	for _, c := range []struct {
		call string
		fn   any
		want any
	}{
		{"F(s, 2)", strings.Repeat, "abab"},
		{"f(n)", func(x float64) float32 { return float32(x / 2) }, 150.0},
		{"f(none)", func(string) bool { return true }, nil},
		{"f(none)", func(s *string) bool { return s == nil }, true},
		{"f(none)", epl.Value.IsNull, true},
		{"f(s)", func(s *string) *string { return s }, "ab"},
		{"f(s)", func(string) *float64 { return nil }, nil},
		{"f(x)", func(x any) any { return x }, 1.5},
		{"f(n)", func(n int8) int8 { return n }, nil},
		{"f(-n)", func(n uint64) bool { return true }, nil},
		{"f(n)", func(int) (int, error) { return 1, errors.New("no") }, nil},
		{"f(n)", func(n int) (int, error) { return n, nil }, int64(300)},
		{"f(n)", func(int) int { panic("no") }, nil},
		{"f()", func(ns ...int) int { return len(ns) }, int64(0)},
		{"f(s, 1, n)", func(_ string, ns ...int) []int { return ns }, []any{int64(1), int64(300)}},
		{"f(list)", func(ns []int) int { return ns[1] }, int64(8)},
		{"f(n, 1000)", time.Time.Add, int64(1300)},
		{"f(n).y", func(n int) point { return point{1, n} }, int64(300)},
		{"f(list.toMap(k => s, k => k))", func(m map[string]int) map[string]int { return m }, map[string]any{"ab": int64(8)}},
	} {
		program, err := epl.Compile(sampleSchema+"select "+c.call+" as v from A", epl.WithFunction("f", c.fn))
		require.NoError(t, err, c.call)
		engine := program.NewEngine(time.Now())
		got := valuesOf(engine)
		require.NoError(t, engine.Send("A", []any{300, 1.5, "ab", nil, []int{7, 8}}))
		assert.Equal(t, []any{c.want}, *got, "%s as %T", c.call, c.fn)
	}
}

func TestAFunctionMayKeepItsArgumentsAndIsNotCalledWhileCompiling(t *testing.T) {
	var kept []string
	program, err := epl.Compile("create schema A(s string); select f('c'), f(s) from A", epl.WithFunction("f", func(s string) int {
		kept = append(kept, s)
		return 0
	}))
	require.NoError(t, err)
	require.Empty(t, kept)
	buffer := []byte("ab")
	require.NoError(t, program.NewEngine(time.Now()).SendValues(program.Schema("A"), []epl.Value{epl.Bytes(buffer)}))
	clear(buffer)
	assert.Equal(t, []string{"c", "ab"}, kept)
}

func TestWhatCannotBeRegistered(t *testing.T) {
	type hidden struct{ total int }
	type endless []endless
	for want, option := range map[string]epl.Option{
		"it is not a function":                 epl.WithFunction("f", nil),
		"it must return one value":             epl.WithFunction("f", func() (int, int) { return 0, 0 }),
		"no type for chan int":                 epl.WithFunction("f", func(chan int) int { return 0 }),
		"holds itself":                         epl.WithFunction("f", func(endless) int { return 0 }),
		"a name is letters":                    epl.WithFunction("a b", strings.ToUpper),
		"a built-in aggregate has that name":   epl.WithFunction("Sum", strings.ToUpper),
		"f cannot be applied to (long)":        epl.WithFunction("f", strings.ToUpper),
		"it needs Enter, Leave and Result":     epl.WithAggregate("f", epl.Aggregate[int, int, int]{}),
		"total of epl_test.hidden must be exp": epl.WithAggregate("f", epl.Aggregate[hidden, int, int]{Result: func(h hidden) int { return h.total }}),
	} {
		_, err := epl.Compile(sampleSchema+"select f(n) from A", option)
		assert.ErrorContains(t, err, want)
	}
}

func TestACustomAggregateSurvivesNullsPanicsAndRestoring(t *testing.T) {
	type tally struct{ Counts map[string]int }
	change := func(by int) func(*tally, string) {
		return func(s *tally, word string) {
			if s.Counts == nil {
				s.Counts = map[string]int{}
			}
			if s.Counts[word] += by; word == "bad" {
				panic(word)
			}
		}
	}
	program, err := epl.Compile(sampleSchema+"select tally(s) as v from A#length(3)", epl.WithAggregate("tally", epl.Aggregate[tally, string, map[string]int]{
		Enter: change(1), Leave: change(-1), Result: func(s tally) map[string]int { return s.Counts },
	}))
	require.NoError(t, err)
	engine := program.NewEngine(time.Now())
	var last any
	for _, word := range []any{"a", "b", nil, "bad", "b"} {
		var saved bytes.Buffer
		_, err := engine.Snapshot().WriteTo(&saved)
		require.NoError(t, err)
		snapshot, err := epl.ReadSnapshot(&saved)
		require.NoError(t, err)
		engine, _, err = program.Restore(snapshot)
		require.NoError(t, err)
		got := valuesOf(engine)
		require.NoError(t, engine.Send("A", map[string]any{"s": word}))
		last = (*got)[0]
	}
	assert.Equal(t, map[string]any{"a": int64(0), "b": int64(1)}, last)
}
