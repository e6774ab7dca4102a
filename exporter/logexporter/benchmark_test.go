package logexporter

import (
	"path/filepath"
	"testing"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/match"
)

func BenchmarkJSONFile(b *testing.B) {
	settings := map[string]any{"path": filepath.Join(b.TempDir(), "matches.jsonl"), "format": "json"}
	actiontest.Start(b, NewFactory(), settings, actiontest.HostWithDisk(b)).Throughput(b, 300_000, func(n int) *match.Match {
		return actiontest.Match(n, "node", "node-1", "cpu", float64(n%1000)/10, "jobs", n%50, "healthy", n%7 != 0)
	})
}
