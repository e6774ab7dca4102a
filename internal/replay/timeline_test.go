package replay

import (
	"cmp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/otelcol-reflex/reflex/epl"
)

func compile(t *testing.T, rules string) *epl.Program {
	program, err := epl.Compile("create schema E(id string);" + rules)
	require.NoError(t, err)
	return program
}

type arrival struct {
	millis int64
	id     string
}

func timelineOf(program *epl.Program, chunk int, times []int64) (*Timeline, []arrival) {
	timeline := NewTimeline(program)
	timeline.limit = chunk
	arrivals := make([]arrival, len(times))
	for i, millis := range times {
		arrivals[i] = arrival{millis, strconv.Itoa(i)}
		timeline.At(millis)
		timeline.Event(program.Schema("E"), []epl.Value{epl.String(arrivals[i].id)})
	}
	return timeline, arrivals
}

func TestAnyChunkSizeGivesAStableSort(t *testing.T) {
	program := compile(t, "select id from E")
	rapid.Check(t, func(t *rapid.T) {
		timeline, want := timelineOf(program, rapid.IntRange(1, 1000).Draw(t, "chunk"), rapid.SliceOf(rapid.Int64Range(0, 9)).Draw(t, "times"))
		defer timeline.Close()
		slices.SortStableFunc(want, func(a, b arrival) int { return cmp.Compare(a.millis, b.millis) })
		got := []arrival{}
		require.NoError(t, timeline.Each(func(millis int64, _ *epl.Schema, values []epl.Value) bool {
			got = append(got, arrival{millis, values[0].String()})
			return true
		}))
		require.Equal(t, want, got)
	})
}

func TestOrderedInputIsOneRun(t *testing.T) {
	times := make([]int64, 10_000)
	for i := range times {
		times[i] = int64(i / 3)
	}
	timeline, _ := timelineOf(compile(t, "select id from E"), 1000, times)
	defer timeline.Close()
	assert.Len(t, timeline.spill.ends, 1)
	assert.Less(t, cap(timeline.data), 2000)
}

func TestAFailureToSpillIsReported(t *testing.T) {
	program := compile(t, "select id from E")
	missing := t.TempDir() + "/missing"
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	timeline, _ := timelineOf(program, 1, []int64{1, 2})
	assert.ErrorContains(t, timeline.Each(nil), "TMPDIR")
}

func TestBenchCountsInsertedRowsAndState(t *testing.T) {
	program := compile(t, "select irstream id from E#length(5000)")
	timeline, _ := timelineOf(program, chunkBytes, make([]int64, 6000))
	m, err := timeline.Bench(program)
	require.NoError(t, err)
	assert.EqualValues(t, 6000, m.Matches)
	assert.Greater(t, m.StateBytes, int64(5000*4), "the window holds 5,000 ids")
}
