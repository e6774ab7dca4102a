package evaluator

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

func TestThreadsGiveOneThreadsMatchesAndTracesThroughCrashes(t *testing.T) {
	run := func(threads int) (rows []string) {
		random, w := rand.New(rand.NewPCG(1, 0)), newWorld(t, editions[1], defaults)
		w.divide(threads)
		for step := range 200 {
			logs, records := batchFrom("a")
			for i := range random.IntN(200) {
				at := w.wall.Add(-time.Duration(random.IntN(1e9)))
				record := add(records, []string{"Beat", "Start", "Finish"}[random.IntN(3)], at, fmt.Sprint(random.IntN(2000)))
				record.SetTraceID(pcommon.TraceID{byte(i % 3), byte(i % 3 * step)})
			}
			w.send(logs)
			if w.tick(time.Second); threads > 1 && step%20 == 9 {
				w.checkpoint()
			} else if threads > 1 && step%20 == 19 {
				w.crash()
			}
		}
		w.take()
		for _, m := range w.matches {
			rows = append(rows, fmt.Sprint(m.Name, m.Time, m.State, m.Columns, m.Trace))
		}
		return slices.Sorted(slices.Values(rows))
	}
	want := run(1)
	require.Greater(t, len(want), 1000)
	require.Equal(t, want, run(3))
}
