//go:build integration && unix

package speed

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// size is how much a sender sends. extra is each record's attributes beyond its six usual ones.
type size struct {
	name                  string
	records, batch, extra int
}

var sizes = []size{{"usual", 100_000, 500, 0}, {"long", 1_000_000, 5000, 0}, {"wide", 100_000, 500, 54}}

// batches gives the shop's requests, a batch at a time.
func (s size) batches(send func(batch []request)) {
	batch := make([]request, 0, s.batch)
	requests(s.records, false, func(_ int, r request) {
		if batch = append(batch, r); len(batch) == s.batch {
			send(batch)
			batch = batch[:0]
		}
	})
}

// extraKeys are as alike as the keys of captured headers are.
var extraKeys = func() (keys []string) {
	for i := range 100 {
		keys = append(keys, fmt.Sprint("http.request.header.x-shop-", i))
	}
	return keys
}()

func (s size) widen(attributes pcommon.Map) {
	for _, key := range extraKeys[:s.extra] {
		attributes.PutStr(key, "a header's value")
	}
}

func describePod(resource pcommon.Resource, pod int) {
	attributes := resource.Attributes()
	attributes.PutStr("service.name", "shop")
	attributes.PutStr("service.version", "2.4.0")
	attributes.PutStr("k8s.namespace.name", "production")
	attributes.PutStr("k8s.pod.name", fmt.Sprint("shop-7d9f8-", pod))
	attributes.PutStr("host.name", fmt.Sprint("node-", pod%20))
	attributes.PutStr("telemetry.sdk.language", "java")
}

// perPod is how many records of a batch share a resource.
const perPod = 50

func (s size) logs(batch []request) plog.Logs {
	logs := plog.NewLogs()
	var records plog.LogRecordSlice
	for i, r := range batch {
		if i%perPod == 0 {
			resource := logs.ResourceLogs().AppendEmpty()
			describePod(resource.Resource(), i/perPod)
			records = resource.ScopeLogs().AppendEmpty().LogRecords()
		}
		record := records.AppendEmpty()
		record.SetEventName("Request")
		record.SetTimestamp(pcommon.NewTimestampFromTime(r.at))
		record.Body().SetStr("served " + r.route)
		attributes := record.Attributes()
		s.widen(attributes)
		attributes.PutStr("route", r.route)
		attributes.PutStr("user", r.user)
		attributes.PutStr("agent", r.agent)
		attributes.PutInt("status", int64(r.status))
		attributes.PutInt("bytes", int64(r.bytes))
		attributes.PutDouble("ms", r.ms)
	}
	return logs
}

const spanRules = `
select http.route as route, percentile(duration_ms, 0.99) as p99 from span(kind = 'server')#tumble(1 min) group by http.route;
select service.name as service, count(*) as failures from span(status = 'error')#time(1 min) group by service.name having count(*) >= 100;`

func (s size) spans(batch []request) ptrace.Traces {
	traces := ptrace.NewTraces()
	var spans ptrace.SpanSlice
	for i, r := range batch {
		if i%perPod == 0 {
			resource := traces.ResourceSpans().AppendEmpty()
			describePod(resource.Resource(), i/perPod)
			spans = resource.ScopeSpans().AppendEmpty().Spans()
		}
		id := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, rand.Uint64()), rand.Uint64())
		span := spans.AppendEmpty()
		span.SetName("GET " + r.route)
		span.SetKind(ptrace.SpanKindServer)
		span.SetTraceID(pcommon.TraceID(id))
		span.SetSpanID(pcommon.SpanID(id))
		span.SetParentSpanID(pcommon.SpanID(id[8:]))
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(r.at.Add(-time.Duration(r.ms * float64(time.Millisecond)))))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(r.at))
		if r.status >= 500 {
			span.Status().SetCode(ptrace.StatusCodeError)
		}
		attributes := span.Attributes()
		s.widen(attributes)
		attributes.PutStr("http.route", r.route)
		attributes.PutStr("http.request.method", "GET")
		attributes.PutStr("user.id", r.user)
		attributes.PutStr("user_agent.original", r.agent)
		attributes.PutInt("http.response.status_code", int64(r.status))
		attributes.PutInt("http.response.body.size", int64(r.bytes))
	}
	return traces
}

const metricRules = `
select http.route as route, max(p99) as p99 from metric(name = 'http.server.request.duration')#tumble(1 min) group by http.route;
select host.name as node, sum(delta) as requests from metric(type = 'sum')#tumble(1 min) group by host.name;`

// metrics has a point for each request: gauges, cumulative sums and cumulative histograms in turn. Ten batches make a round of all series.
func (s size) metrics(batch []request, serial int) pmetric.Metrics {
	all, round := pmetric.NewMetrics(), uint64(serial/10+1)
	var list pmetric.MetricSlice
	for i, r := range batch {
		if i%perPod == 0 {
			resource := all.ResourceMetrics().AppendEmpty()
			describePod(resource.Resource(), (serial%10*len(batch)+i)/perPod)
			list = resource.ScopeMetrics().AppendEmpty().Metrics()
			for _, name := range []string{"http.server.active_requests", "http.server.requests", "http.server.request.duration"} {
				list.AppendEmpty().SetName(name)
			}
			list.At(0).SetEmptyGauge()
			list.At(1).SetEmptySum().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
			list.At(2).SetEmptyHistogram().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
		}
		var point interface {
			Attributes() pcommon.Map
			SetTimestamp(pcommon.Timestamp)
		}
		switch i % 3 {
		case 0:
			gauge := list.At(0).Gauge().DataPoints().AppendEmpty()
			gauge.SetDoubleValue(r.ms)
			point = gauge
		case 1:
			sum := list.At(1).Sum().DataPoints().AppendEmpty()
			sum.SetIntValue(int64(round))
			point = sum
		default:
			histogram := list.At(2).Histogram().DataPoints().AppendEmpty()
			histogram.ExplicitBounds().Append(.005, .01, .025, .05, .075, .1, .25, .5, .75, 1, 2.5, 5, 7.5, 10)
			histogram.BucketCounts().Append(0, round, round, 2*round, 4*round, round, round, round, round, 0, 0, 0, 0, 0, 0)
			histogram.SetCount(12 * round)
			histogram.SetSum(float64(round))
			point = histogram
		}
		point.SetTimestamp(pcommon.NewTimestampFromTime(r.at))
		attributes := point.Attributes()
		s.widen(attributes)
		attributes.PutStr("http.route", fmt.Sprint("/shop/", i%perPod))
		attributes.PutStr("http.request.method", "GET")
		attributes.PutStr("url.scheme", "https")
		attributes.PutStr("server.address", "shop.example.com")
		attributes.PutStr("network.protocol.version", "1.1")
		attributes.PutInt("http.response.status_code", 200)
	}
	return all
}
