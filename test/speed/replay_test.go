//go:build unix

// Package speed times the built programs, by the CPU time of the whole process. `make bench-replay` runs it.
package speed

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// bin holds what `make build` has built.
const bin = "../../bin/"

func BenchmarkReplay(b *testing.B) {
	for _, f := range formats {
		for _, records := range []int{100, 100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", f.file, records), func(b *testing.B) {
				rules, file := f.write(b, records)
				var cpu time.Duration
				for b.Loop() {
					var notes strings.Builder
					replay := exec.Command(bin+"reflex", "replay", "--output", "json", "--rules", rules, file)
					replay.Stderr = &notes
					require.NoError(b, replay.Run(), "%s", &notes)
					require.Empty(b, notes.String()) // a note would tell of events or properties that were not found
					cpu += replay.ProcessState.UserTime() + replay.ProcessState.SystemTime()
				}
				b.ReportMetric(float64(cpu.Milliseconds())/float64(b.N), "cpu-ms")
				b.ReportMetric(float64(records*b.N)/cpu.Seconds(), "records/cpu-s")
			})
		}
	}
}
