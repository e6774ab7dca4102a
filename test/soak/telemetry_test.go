//go:build integration && linux

package soak

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// sendTelemetry sends OTLP: orders to the server and to the cluster, and metrics and spans to the server.
func (r *rig) sendTelemetry() {
	began := pcommon.NewTimestampFromTime(time.Now())
	r.every(time.Second, "orders for the server", func(round int) error { return r.order("server", r.server, round) })
	r.every(time.Second, "orders for the cluster", func(round int) error { return r.order("cluster", r.members[round%len(r.members)], round) })
	r.every(time.Second, "spans", func(int) error { return r.server.export("traces", spans()) })
	r.every(2*time.Second, "metrics", func(round int) error { return r.server.export("metrics", metrics(began, round)) })
}

func (r *rig) order(ledger string, through *collector, round int) error {
	body, unpaid := orders(round)
	err := through.export("logs", body)
	if err == nil { // their matches are seconds away
		r.ledgers[ledger].await(unpaid)
	}
	return err
}

func (c *collector) export(signal string, body []byte) error {
	_, err := call(http.MethodPost, "http://"+c.otlp+"/v1/"+signal, "application/x-protobuf", string(body))
	return err
}

// orders is a second's records. Its notes are long, to fill the console's stores and the journal at little cost.
// Orders, customers, addresses, beating sources and the sender itself all pass, and never return.
func orders(round int) (body []byte, unpaid []string) {
	logs, now, random := plog.NewLogs(), pcommon.NewTimestampFromTime(time.Now()), rand.New(rand.NewPCG(1, uint64(round)))
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("host.name", fmt.Sprint("pod-", round/10))
	records := resource.ScopeLogs().AppendEmpty().LogRecords()
	add := func(name string) plog.LogRecord {
		record := records.AppendEmpty()
		record.SetEventName(name)
		record.SetTimestamp(now)
		record.Attributes().PutStr("log.record.uid", fmt.Sprint(round, "-", records.Len()))
		return record
	}
	for i := range 200 {
		id, placed := fmt.Sprint("order-", round, "-", i), add("order.placed").Attributes()
		placed.PutStr("id", id)
		placed.PutStr("shop", fmt.Sprint("shop-", i%7))
		placed.PutStr("customer", fmt.Sprint("customer-", round*10+random.IntN(30)))
		placed.PutDouble("amount", random.Float64()*500)
		placed.PutStr("note", strings.Repeat(id, 50))
		if i%4 > 0 {
			add("order.paid").Attributes().PutStr("id", id)
		} else {
			unpaid = append(unpaid, id)
		}
	}
	for i := range 20 {
		add("heartbeat").Attributes().PutStr("source", fmt.Sprint("worker-", round+i))
		add("").Body().SetStr(fmt.Sprintf("sshd[%d]: Failed password for root from 2001:db8::%x port 22", i, round*4+random.IntN(8)))
	}
	body, _ = new(plog.ProtoMarshaler).MarshalLogs(logs) // it has no way to fail
	return body, unpaid
}

func spans() []byte {
	traces, now := ptrace.NewTraces(), time.Now()
	list := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for i := range 50 {
		span := list.AppendEmpty()
		span.SetName("GET")
		span.SetTraceID(pcommon.TraceID([]byte(fmt.Sprintf("%016x", rand.Uint64()))))
		span.SetSpanID(pcommon.SpanID{1})
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(now.Add(-rand.N(time.Second))))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(now))
		span.Attributes().PutStr("http.route", fmt.Sprint("/route/", i%5))
	}
	body, _ := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	return body
}

// metrics has a counter and a histogram for 50 lasting pods and 10 that pass, which soon reach max_series.
func metrics(began pcommon.Timestamp, round int) []byte {
	all, now := pmetric.NewMetrics(), pcommon.NewTimestampFromTime(time.Now())
	list := all.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics()
	requests, latency := list.AppendEmpty(), list.AppendEmpty()
	requests.SetName("requests")
	latency.SetName("latency")
	requests.SetEmptySum().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	latency.SetEmptyHistogram().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	for pod := range 60 {
		if pod >= 50 {
			pod += round * 10
		}
		count, spread := requests.Sum().DataPoints().AppendEmpty(), latency.Histogram().DataPoints().AppendEmpty()
		count.Attributes().PutInt("pod", int64(pod))
		count.SetStartTimestamp(began)
		count.SetTimestamp(now)
		count.SetIntValue(int64(round))
		spread.Attributes().PutInt("pod", int64(pod))
		spread.SetStartTimestamp(began)
		spread.SetTimestamp(now)
		spread.SetCount(uint64(3 * round))
		spread.ExplicitBounds().Append(0.1, 1)
		spread.BucketCounts().Append(uint64(2*round), uint64(round), 0)
	}
	body, _ := new(pmetric.ProtoMarshaler).MarshalMetrics(all)
	return body
}
