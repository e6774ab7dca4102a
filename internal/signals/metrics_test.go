package signals

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-reflex/reflex/internal/match"
)

var began = time.Date(2024, 5, 6, 9, 0, 0, 0, time.UTC)

func second(n int) pcommon.Timestamp {
	return pcommon.NewTimestampFromTime(began.Add(time.Duration(n) * time.Second))
}

func newMetric(name string) (pmetric.Metrics, pmetric.Metric) {
	metrics := pmetric.NewMetrics()
	metric := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
	metric.SetName(name)
	return metrics, metric
}

func counter(name string, start, end int, value int64) pmetric.Metrics {
	metrics, metric := newMetric(name)
	metric.SetEmptySum().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	metric.Sum().SetIsMonotonic(true)
	p := metric.Sum().DataPoints().AppendEmpty()
	p.SetStartTimestamp(second(start))
	p.SetTimestamp(second(end))
	p.SetIntValue(value)
	return metrics
}

func recordsOf(logs plog.Logs) (records []plog.LogRecord) {
	for _, record := range match.Records(logs) {
		records = append(records, record)
	}
	return records
}

// convert returns the properties of a batch's last event.
func convert(t *testing.T, m *Metrics, now int, metrics pmetric.Metrics) (properties map[string]any) {
	require.NoError(t, m.Convert(second(now).AsTime(), metrics, func(logs plog.Logs) error {
		for _, record := range recordsOf(logs) {
			properties = record.Attributes().AsRaw()
		}
		return nil
	}))
	return properties
}

func TestACountersDelta(t *testing.T) {
	m := NewMetrics(began, 10)
	for _, step := range []struct {
		why, name         string
		start, end, value int
		delta             any
	}{
		{"what an old series did before is no burst", "old", -100, 10, 500, nil},
		{"the next point", "old", -100, 20, 530, 30.0},
		{"the same point again", "old", -100, 20, 530, 0.0},
		{"a point that a later one has covered", "old", -100, 15, 510, nil},
		{"and that changes nothing", "old", -100, 30, 531, 1.0},
		{"a restart, already past the old total", "old", 35, 40, 600, 600.0},
		{"a restart that only the value shows", "old", 35, 50, 7, 7.0},
		{"all of a new series is new", "new", 45, 50, 3, 3.0},
		{"a scraper does not know when a series began", "scraped", 50, 50, 900, nil},
		{"its next point", "scraped", 50, 60, 901, 1.0},
		{"a sender that never knows", "scraped", 70, 70, 903, 2.0},
		{"an hour on", "old", 35, 3700, 8, 1.0},
		{"two hours on", "old", 35, 7400, 9, 1.0},
		{"a forgotten series is not new", "new", 45, 7410, 1000, nil},
	} {
		got := convert(t, m, step.end, counter(step.name, step.start, step.end, int64(step.value)))
		assert.Equal(t, step.delta, got["delta"], step.why)
		assert.EqualValues(t, step.value, got["value"], step.why)
	}
}

func TestARetryGivesTheSameEvent(t *testing.T) {
	m := NewMetrics(began, 10)
	convert(t, m, 10, counter("c", 1, 10, 5))
	refusal := errors.New("refused")
	require.ErrorIs(t, m.Convert(began, counter("c", 1, 20, 9), func(plog.Logs) error { return refusal }), refusal)
	retried := convert(t, m, 20, counter("c", 1, 20, 9))
	assert.Equal(t, 4.0, retried["delta"])
	assert.Equal(t, retried[match.UIDKey], convert(t, m, 21, counter("c", 1, 20, 9))[match.UIDKey], "after a lost reply")
	assert.NotEqual(t, retried[match.UIDKey], convert(t, m, 30, counter("c", 1, 30, 9))[match.UIDKey])
}

func TestASeriesPastTheLimitIsNeverCountedTwice(t *testing.T) {
	m := NewMetrics(began, 1)
	convert(t, m, 10, counter("kept", 1, 10, 5))
	assert.Equal(t, 5.0, convert(t, m, 10, counter("refused", 1, 10, 5))["delta"])
	assert.Nil(t, convert(t, m, 20, counter("refused", 1, 20, 6))["delta"])
	assert.Equal(t, 1.0, convert(t, m, 20, counter("kept", 1, 20, 6))["delta"])
	assert.EqualValues(t, 2, m.Refused())
}

func TestAGaugeKeepsItsAttributesAndExemplar(t *testing.T) {
	metrics, metric := newMetric("queue.depth")
	points := metric.SetEmptyGauge().DataPoints()
	for _, keys := range [][]string{{"name", "delta", "zone"}, {"zone", "delta", "name"}, {"zone"}} {
		p := points.AppendEmpty()
		p.SetDoubleValue(1.5)
		p.Exemplars().AppendEmpty().SetTraceID(pcommon.TraceID{7})
		for _, key := range keys {
			p.Attributes().PutStr(key, "its "+key)
		}
	}
	points.AppendEmpty().SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
	require.NoError(t, NewMetrics(began, 1).Convert(began, metrics, func(logs plog.Logs) error {
		records := recordsOf(logs)
		require.Len(t, records, 3)
		first := records[0].Attributes().AsRaw()
		assert.Equal(t, map[string]any{
			"name": "queue.depth", "type": "gauge", "value": 1.5, "series": first["series"],
			"zone": "its zone", "attribute.name": "its name", "attribute.delta": "its delta",
		}, first)
		assert.Equal(t, first, records[1].Attributes().AsRaw())
		assert.NotEqual(t, first["series"], records[2].Attributes().AsRaw()["series"])
		assert.Equal(t, pcommon.TraceID{7}, records[0].TraceID())
		return nil
	}))
}

func TestAHistogramTellsOfItsLastInterval(t *testing.T) {
	m := NewMetrics(began, 10)
	send := func(end int, sum float64, counts ...uint64) map[string]any {
		metrics, metric := newMetric("latency")
		metric.SetEmptyHistogram().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
		p := metric.Histogram().DataPoints().AppendEmpty()
		p.SetTimestamp(second(end))
		p.SetSum(sum)
		p.SetCount(counts[0] + counts[1] + counts[2])
		p.ExplicitBounds().FromRaw([]float64{1, 2})
		p.BucketCounts().FromRaw(counts)
		return convert(t, m, end, metrics)
	}
	assert.NotContains(t, send(10, 100, 1000, 0, 0), "count")
	assert.Subset(t, send(20, 120, 1000, 8, 2), map[string]any{"count": int64(10), "sum": 20.0, "value": 2.0, "p50": 1.625, "p99": 2.0})
	idle := send(30, 120, 1000, 8, 2)
	assert.Equal(t, int64(0), idle["count"])
	assert.NotContains(t, idle, "value")
	assert.NotContains(t, idle, "p99")
}

func TestASummaryKeepsItsOwnQuantiles(t *testing.T) {
	metrics, metric := newMetric("pause")
	p := metric.SetEmptySummary().DataPoints().AppendEmpty()
	p.SetStartTimestamp(second(1))
	p.SetTimestamp(second(2))
	p.SetCount(4)
	p.SetSum(2)
	quantile := p.QuantileValues().AppendEmpty()
	quantile.SetQuantile(0.99)
	quantile.SetValue(1.25)
	assert.Subset(t, convert(t, NewMetrics(began, 1), 2, metrics), map[string]any{"type": "summary", "value": 0.5, "p99": 1.25})
}

func exponential(end int, scale int32, values []float64) pmetric.Metrics {
	metrics, metric := newMetric("latency")
	metric.SetEmptyExponentialHistogram().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	p := metric.ExponentialHistogram().DataPoints().AppendEmpty()
	p.SetTimestamp(second(end))
	p.SetScale(scale)
	p.SetCount(uint64(len(values)))
	const offset = -500
	for _, side := range []pmetric.ExponentialHistogramDataPointBuckets{p.Positive(), p.Negative()} {
		side.SetOffset(offset)
		side.BucketCounts().FromRaw(make([]uint64, -2*offset))
	}
	for _, value := range values {
		counts := p.Positive().BucketCounts()
		if value < 0 {
			counts = p.Negative().BucketCounts()
		}
		i := int(math.Ceil(math.Ldexp(math.Log2(math.Abs(value)), int(scale)))) - 1 - offset
		counts.SetAt(i, counts.At(i)+1)
	}
	return metrics
}

func TestExponentialPercentilesAreWithinABucketThoughTheScaleFalls(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		values := make([]float64, 400)
		for i := range values {
			values[i] = math.Copysign(math.Exp(random.NormFloat64()+float64(i/200)*3), random.Float64()-0.2)
		}
		m, scale := NewMetrics(began, 1), random.Int32N(4)
		convert(t, m, 1, exponential(1, scale+random.Int32N(3), values[:200]))
		got, latest := convert(t, m, 2, exponential(2, scale, values)), slices.Sorted(slices.Values(values[200:]))
		for _, each := range quantiles {
			exact := latest[int(math.Ceil(each.q*200))-1]
			assert.InDelta(t, math.Log2(exact), math.Log2(got[each.name].(float64)), math.Ldexp(1, -int(scale)), "seed %d, %s", seed, each.name)
		}
	}
}
