package webhookexporter

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// BenchmarkLatency times a match from the processor's call to its arrival, with pauses between matches.
func BenchmarkLatency(b *testing.B) {
	arrived := make(chan time.Time, 1)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived <- time.Now() }))
	defer server.Close()
	e := actiontest.Start(b, NewFactory(), map[string]any{"endpoint": server.URL}, actiontest.HostWithDisk(b))
	latencies := make([]float64, 200)
	for i := range latencies {
		time.Sleep(time.Duration(10+i%30) * time.Millisecond)
		start := time.Now()
		e.Offer(addressed(i+1, "n", i))
		latencies[i] = (<-arrived).Sub(start).Seconds() * 1000
	}
	slices.Sort(latencies)
	b.ReportMetric(latencies[len(latencies)/2], "median-ms")
	b.ReportMetric(latencies[len(latencies)-1], "worst-ms")
	b.ReportMetric(0, "ns/op")
}

func BenchmarkFlood(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	actiontest.Start(b, NewFactory(), map[string]any{"endpoint": server.URL}, actiontest.HostWithDisk(b)).
		Throughput(b, 20_000, func(n int) *match.Match { return addressed(n, "n", n) })
}
