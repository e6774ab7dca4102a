//go:build integration

package cepprocessor

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pdata/plog"
)

// Every job, host and uid is new, and one rule has nothing but its limit to bound it.
func TestIntegrationAWeekOfKeysThatNeverRepeat(t *testing.T) {
	simulate(t, timeoutRule+`@Name('twice') select id, count(*) as n from Start#time(1 hour) group by id having count(*) > 1;
@Name('each') @Alert select id, count(*) as n from Start#time(10 sec) group by id having count(*) > 0;
@Name('leak') select id, count(*) as n from Finish group by id having count(*) > 1;`, func(r *rig) {
		factory := filestorage.NewFactory()
		config := factory.CreateDefaultConfig().(*filestorage.Config)
		config.Directory = t.TempDir()
		extension, err := factory.Create(t.Context(), extensiontest.NewNopSettings(factory.Type()), config)
		require.NoError(t, err)
		r.host = host{component.NewID(factory.Type()): extension}
		r.config.Limits.RuleState = 4
		r.start()

		var memory, disk []int64
		var jobs, matches int
		for day := 1; day <= 7; day++ {
			for time.Since(r.began) < time.Duration(day)*24*time.Hour {
				logs := plog.NewLogs()
				for range 50 {
					jobs++
					at := time.Now().Add(-time.Millisecond)
					addEvent(logs, "Start", at, "id", fmt.Sprint(jobs), "log.record.uid", jobs)
					addEvent(logs, "Finish", at, "id", fmt.Sprint(jobs+jobs%10/9*1e9))
				}
				logs.ResourceLogs().At(0).Resource().Attributes().PutInt("host.name", int64(jobs))
				r.send(logs)
				r.pass(10 * second)
				r.pipeline.set(func() { matches, r.pipeline.matches = matches+len(r.pipeline.matches), nil })
				r.logs.TakeAll()
			}
			memory, disk = append(memory, liveHeap()), append(disk, directorySize(t, config.Directory))
		}
		t.Logf("%d events, %d matches; at the end of each day, heap %v and disk %v", 2*jobs, matches, memory, disk)
		require.Greater(t, matches, 2*jobs)
		require.Less(t, slices.Max(memory[2:]), slices.Max(memory[:2])*5/4)
		require.Less(t, slices.Max(disk[2:]), slices.Max(disk[:2])*5/4)
	})
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func directorySize(t *testing.T, dir string) (size int64) {
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	for _, file := range files {
		info, err := os.Stat(file)
		require.NoError(t, err)
		size += info.Size()
	}
	return size
}
