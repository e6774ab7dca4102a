//go:build unix

package speed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

// manyRules gives n rules of five kinds. Rules of one kind differ in a constant, as generated ones do.
func manyRules(n, threshold int) []byte {
	text := []byte(schema)
	kinds := []string{
		"select user, ms from Request(route = '/shop/%d', ms > %d)",
		"@Alert select user, count(*) as n from Request(route = '/shop/%d')#time(1 min) group by user having count(*) > %d",
		"select percentile(ms, 0.99) as p99 from Request(route = '/shop/%d')#tumble(1 min) having count(*) > %d",
		"select a.user as user from pattern [every a=Request(route = '/shop/%d') -> (timer:interval(%d sec) and not Request(user = a.user))]",
		"select body from Log(body regexp '.*code %d failed.*', severity > %d)",
	}
	for i := range n {
		text = fmt.Appendf(text, "@Name('rule_%d') @Message('rule %d') "+kinds[i%len(kinds)]+";\n", i, i, i, threshold)
		threshold = 10 // only the first rule's is edited
	}
	return text
}

const collectorConfig = `
extensions: {file_storage: {directory: state, create_directory: true, fsync: true}}
receivers: {nop: {}}
processors: {cep: {rules: [rules.epl], min_delay: 0s}}
exporters: {log: {}}
service:
  extensions: [file_storage]
  pipelines: {logs: {receivers: [nop], processors: [cep], exporters: [log]}}
  telemetry: {metrics: {level: none}}
`

// BenchmarkRules times a collector's first start, a reload after one rule is edited, and a start from saved state.
func BenchmarkRules(b *testing.B) {
	program, err := filepath.Abs(bin + "otelcol-reflex")
	require.NoError(b, err)
	for _, n := range []int{500, 5000, 50_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				timeRules(b, program, n)
			}
		})
	}
}

func timeRules(b *testing.B, program string, n int) {
	directory := b.TempDir()
	write := func(name string, content []byte) {
		require.NoError(b, os.WriteFile(filepath.Join(directory, name), content, 0o600))
	}
	write("config.yaml", []byte(collectorConfig))
	write("rules.epl", manyRules(n, 10))

	var command *exec.Cmd
	collector := servers.Run(b, func() *exec.Cmd {
		command = exec.Command(program, "--config", "config.yaml")
		command.Dir = directory
		return command
	}, func() error { return nil }, syscall.SIGTERM)
	// cpuWhen returns the process's CPU time, in milliseconds, once its log has had the text that often.
	cpuWhen := func(text string, times int) float64 {
		require.Eventually(b, func() bool { return strings.Count(collector.Log(), text) >= times }, 5*time.Minute, 5*time.Millisecond)
		used, err := (&process.Process{Pid: int32(command.Process.Pid)}).Times()
		require.NoError(b, err)
		return (used.User + used.System) * 1000
	}

	started := cpuWhen("Everything is ready", 1)
	b.ReportMetric(started, "start-cpu-ms")
	write("rules.epl", manyRules(n, 11))
	b.ReportMetric(cpuWhen("Reloaded the rules", 1)-started, "reload-cpu-ms")
	collector.Stop()
	collector.Start()
	b.ReportMetric(cpuWhen("Everything is ready", 2), "restart-cpu-ms")
}
