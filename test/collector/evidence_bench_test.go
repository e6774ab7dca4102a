//go:build integration && unix

package collector

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

// BenchmarkEvidence compares collectors with and without a console, for which the processor keeps evidence.
// That enlarges the heap, so the garbage collector runs less often. A heap of fixed size takes that gain away.
func BenchmarkEvidence(b *testing.B) {
	const rounds = 3
	rules, requests := slidingWorkload(b, benchBatchSize)
	for _, heap := range []struct{ name, gogc, limit string }{{"default heap", "100", "off"}, {"fixed heap", "off", "400MiB"}} {
		b.Run(heap.name, func(b *testing.B) {
			b.Setenv("GOGC", heap.gogc)
			b.Setenv("GOMEMLIMIT", heap.limit)
			plain := []string{"service::pipelines::logs::exporters: [nop]", "processors::cep: {passthrough: true, storage: memory}"}
			console := slices.Concat(plain, []string{
				"service::extensions: [file_storage, console]",
				fmt.Sprintf("extensions::console: {endpoint: %q, token: for-the-benchmark-alone}", servers.FreeAddress(b)),
			})
			var without, with []float64
			for range rounds {
				without = append(without, processorCost(b, newCollector(b, rules, plain...), requests))
				with = append(with, processorCost(b, newCollector(b, rules, console...), requests))
			}
			b.Logf("without: %.0f, with: %.0f", without, with)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(without), "ns/record")
			b.ReportMetric(100*(median(with)/median(without)-1), "console-%more")
		})
	}
}

func processorCost(b *testing.B, c *collector, requests [][]byte) float64 {
	defer c.kill()
	c.start()
	before := c.metric("otelcol_process_cpu_seconds")
	for _, request := range requests {
		require.NoError(b, c.post(request, ""))
	}
	for c.metric("otelcol_cep_rule_events") < benchRecords {
		time.Sleep(2500 * time.Millisecond) // asking costs CPU time too
	}
	return (c.metric("otelcol_process_cpu_seconds") - before) * 1e9 / benchRecords
}
