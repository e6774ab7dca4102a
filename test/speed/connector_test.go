//go:build unix

package speed

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-reflex/reflex/internal/signals"
)

func describe(attributes pcommon.Map, i int) {
	for _, key := range []string{"http.route", "http.request.method", "url.scheme", "server.address", "network.protocol.version", "user.id"} {
		attributes.PutStr(key, strconv.Itoa(i))
	}
}

// BenchmarkConnector converts batches of 1,000 spans or cumulative histogram points, with six attributes each.
func BenchmarkConnector(b *testing.B) {
	const size, batches = 1000, 300
	traces, metrics := ptrace.NewTraces(), pmetric.NewMetrics()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	points := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty().SetEmptyHistogram().DataPoints()
	for i := range size {
		span, point := spans.AppendEmpty(), points.AppendEmpty()
		describe(span.Attributes(), i)
		span.SetTraceID(pcommon.TraceID{1})
		span.SetSpanID(pcommon.SpanID{1})
		describe(point.Attributes(), i)
		point.ExplicitBounds().FromRaw([]float64{.005, .01, .025, .05, .075, .1, .25, .5, .75, 1, 2.5, 5, 7.5, 10})
		point.BucketCounts().FromRaw(make([]uint64, 15))
	}
	measure := func(name string, convert func(batch int)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for batch := range batches {
					convert(batch)
				}
			}
			b.ReportMetric(float64(size*batches*b.N)/b.Elapsed().Seconds(), "events/s")
		})
	}
	measure("spans", func(int) { signals.Spans(traces) })
	converter := signals.NewMetrics(time.Now(), signals.DefaultMaxSeries)
	measure("histograms", func(batch int) {
		for _, point := range points.All() {
			point.SetTimestamp(point.Timestamp() + 1)
			point.SetCount(point.Count() + 1)
			point.BucketCounts().SetAt(batch%15, point.BucketCounts().At(batch%15)+1)
		}
		require.NoError(b, converter.Convert(time.Now(), metrics, func(plog.Logs) error { return nil }))
	})
}
