package signals

import (
	"math"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/retries"
)

// DefaultMaxSeries takes about 100 MB if every series is a histogram with 15 buckets in use.
const DefaultMaxSeries = 200_000

var (
	metricProperties = []string{"name", "type", "unit", "series", "value", "delta", "count", "sum", "p50", "p90", "p95", "p99", match.UIDKey}

	quantiles = []struct {
		name string
		q    float64
	}{{"p50", 0.5}, {"p90", 0.9}, {"p95", 0.95}, {"p99", 0.99}}
)

// Metrics gives a record for each data point. A rule cares for what has just happened, so it
// subtracts from each cumulative point the one before. It is safe for concurrent use.
type Metrics struct{ history history }

// NewMetrics returns a Metrics that has seen nothing before now, and remembers up to maxSeries cumulative series.
func NewMetrics(now time.Time, maxSeries int) *Metrics {
	return &Metrics{history{limit: maxSeries, recent: map[uint64]totals{}, turned: now, complete: pcommon.NewTimestampFromTime(now)}}
}

// Refused counts the points whose series could not be remembered.
func (m *Metrics) Refused() int64 {
	m.history.mu.Lock()
	defer m.history.mu.Unlock()
	return m.history.refused
}

// Convert delivers the records of a batch. If that fails it remembers nothing, so a retry gives the same records.
func (m *Metrics) Convert(now time.Time, metrics pmetric.Metrics, deliver func(plog.Logs) error) error {
	logs, b := plog.NewLogs(), batch{history: &m.history, latest: make(map[uint64]totals, metrics.DataPointCount())}
	for _, resource := range metrics.ResourceMetrics().All() {
		resourceLogs := logs.ResourceLogs().AppendEmpty()
		resource.Resource().CopyTo(resourceLogs.Resource())
		ofResource := withSet(0, resource.Resource().Attributes())
		for _, scope := range resource.ScopeMetrics().All() {
			scopeLogs := resourceLogs.ScopeLogs().AppendEmpty()
			scope.Scope().CopyTo(scopeLogs.Scope())
			b.records = scopeLogs.LogRecords()
			ofScope := withSet(ofResource.Text(scope.Scope().Name()).Text(scope.Scope().Version()), scope.Scope().Attributes())
			for _, metric := range scope.Metrics().All() {
				b.metric, b.ofMetric = metric, ofScope.Text(metric.Name()).Text(metric.Unit()).Word(uint64(metric.Type()))
				b.addPoints()
			}
		}
	}
	if err := deliver(logs); err != nil {
		return err
	}
	m.history.keep(now, b.latest)
	return nil
}

// withSet folds in attributes whatever their order, which senders do not keep.
func withSet(h retries.Hash, attributes pcommon.Map) retries.Hash {
	var sum uint64
	for key, value := range attributes.All() {
		sum += uint64(retries.Hash(0).Text(key).Value(value))
	}
	return h.Word(sum)
}

// batch is a conversion in progress.
type batch struct {
	history *history
	latest  map[uint64]totals // of the cumulative series in this batch

	records  plog.LogRecordSlice
	metric   pmetric.Metric
	ofMetric retries.Hash
}

// point is what the data points of all types have.
type point interface {
	Attributes() pcommon.Map
	StartTimestamp() pcommon.Timestamp
	Timestamp() pcommon.Timestamp
	Flags() pmetric.DataPointFlags
}

type histogramPoint interface {
	point
	Count() uint64
	Sum() float64
	HasSum() bool
	Exemplars() pmetric.ExemplarSlice
}

func (b *batch) addPoints() {
	switch metric := b.metric; metric.Type() {
	case pmetric.MetricTypeGauge:
		for _, p := range metric.Gauge().DataPoints().All() {
			b.addNumber("gauge", p)
		}
	case pmetric.MetricTypeSum:
		for _, p := range metric.Sum().DataPoints().All() {
			b.addNumber("sum", p)
		}
	case pmetric.MetricTypeHistogram:
		for _, p := range metric.Histogram().DataPoints().All() {
			b.addHistogram(p, explicitBuckets(p), metric.Histogram().AggregationTemporality())
		}
	case pmetric.MetricTypeExponentialHistogram:
		for _, p := range metric.ExponentialHistogram().DataPoints().All() {
			b.addHistogram(p, exponentialBuckets(p), metric.ExponentialHistogram().AggregationTemporality())
		}
	case pmetric.MetricTypeSummary:
		for _, p := range metric.Summary().DataPoints().All() {
			b.addSummary(p)
		}
	case pmetric.MetricTypeEmpty:
	}
}

func (b *batch) addNumber(kind string, p pmetric.NumberDataPoint) {
	if p.Flags().NoRecordedValue() || p.ValueType() == pmetric.NumberDataPointValueTypeEmpty {
		return
	}
	t := totals{sum: p.DoubleValue()}
	if p.ValueType() == pmetric.NumberDataPointValueTypeInt {
		t.sum = float64(p.IntValue())
	}
	record, series := b.add(kind, p, t)
	setTrace(record, p.Exemplars())
	record.Attributes().PutDouble("value", t.sum)
	if b.metric.Type() == pmetric.MetricTypeSum {
		t.rising = b.metric.Sum().IsMonotonic()
		if added, known := b.added(series, p, t, b.metric.Sum().AggregationTemporality()); known {
			record.Attributes().PutDouble("delta", added.sum)
		}
	}
}

func (b *batch) addHistogram(p histogramPoint, counted buckets, temporality pmetric.AggregationTemporality) {
	if p.Flags().NoRecordedValue() {
		return
	}
	t := totals{count: p.Count(), sum: math.NaN(), buckets: counted}
	if p.HasSum() {
		t.sum = p.Sum()
	}
	record, series := b.add("histogram", p, t)
	setTrace(record, p.Exemplars())
	if added, known := b.added(series, p, t, temporality); known {
		putObservations(record.Attributes(), added)
	}
}

func (b *batch) addSummary(p pmetric.SummaryDataPoint) {
	if p.Flags().NoRecordedValue() {
		return
	}
	t := totals{count: p.Count(), sum: p.Sum()}
	record, series := b.add("summary", p, t)
	if added, known := b.added(series, p, t, pmetric.AggregationTemporalityCumulative); known {
		putObservations(record.Attributes(), added)
	}
	for _, given := range p.QuantileValues().All() {
		for _, wanted := range quantiles {
			if given.Quantile() == wanted.q && !math.IsNaN(given.Value()) {
				record.Attributes().PutDouble(wanted.name, given.Value())
			}
		}
	}
}

func (b *batch) add(kind string, p point, t totals) (record plog.LogRecord, series uint64) {
	hash := withSet(b.ofMetric, p.Attributes())
	record = newRecord(b.records, MetricEvent, p.Timestamp(), p.Attributes(), metricProperties)
	properties := record.Attributes()
	properties.PutStr("name", b.metric.Name())
	properties.PutStr("type", kind)
	putText(properties, "unit", b.metric.Unit())
	properties.PutStr("series", strconv.FormatUint(uint64(hash), 16))
	// A point that comes again after a lost reply adds nothing, so its record differs from the first. Its uid does not.
	if p.Timestamp() != 0 {
		uid := hash.Word(uint64(p.StartTimestamp())).Word(uint64(p.Timestamp())).Word(t.count).Word(math.Float64bits(t.sum))
		properties.PutStr(match.UIDKey, strconv.FormatUint(uint64(uid), 16))
	}
	return record, uint64(hash)
}

// added returns what a point adds to its series, if that is known.
func (b *batch) added(series uint64, p point, t totals, temporality pmetric.AggregationTemporality) (_ totals, known bool) {
	if temporality == pmetric.AggregationTemporalityDelta {
		return t, true
	}
	t.start, t.end = p.StartTimestamp(), p.Timestamp()
	before, known := b.latest[series]
	if !known {
		before, known = b.history.find(series, t.start)
	}
	if t.end < before.end { // a later point has covered it
		return totals{}, false
	}
	b.latest[series] = t
	if t.start == t.end && t.end != 0 && before.end == 0 { // OTLP's mark of a series whose real start is unknown
		return totals{}, false
	}
	return t.since(before), known
}

func putObservations(properties pcommon.Map, t totals) {
	properties.PutInt("count", int64(min(t.count, math.MaxInt64)))
	if !math.IsNaN(t.sum) {
		properties.PutDouble("sum", t.sum)
		if t.count > 0 {
			properties.PutDouble("value", t.sum/float64(t.count))
		}
	}
	if len(t.buckets) > 0 {
		for _, each := range quantiles {
			properties.PutDouble(each.name, t.buckets.quantile(each.q))
		}
	}
}

// setTrace links the record to the point's latest exemplar that has a trace.
func setTrace(record plog.LogRecord, exemplars pmetric.ExemplarSlice) {
	var latest pcommon.Timestamp
	for _, exemplar := range exemplars.All() {
		if !exemplar.TraceID().IsEmpty() && exemplar.Timestamp() >= latest {
			latest = exemplar.Timestamp()
			record.SetTraceID(exemplar.TraceID())
			record.SetSpanID(exemplar.SpanID())
		}
	}
}
