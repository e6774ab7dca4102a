package signals

import (
	"cmp"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

var (
	spanProperties = []string{"name", "kind", "status", "status_message", "duration_ms", "trace_id", "span_id", "parent_span_id"}

	kinds = map[ptrace.SpanKind]string{
		ptrace.SpanKindInternal: "internal", ptrace.SpanKindServer: "server", ptrace.SpanKindClient: "client",
		ptrace.SpanKindProducer: "producer", ptrace.SpanKindConsumer: "consumer",
	}
	statuses = map[ptrace.StatusCode]string{ptrace.StatusCodeOk: "ok", ptrace.StatusCodeError: "error"}
)

// Spans gives a record for each span. Equal batches give equal records, so the processor knows a retry.
func Spans(traces ptrace.Traces) plog.Logs {
	logs := plog.NewLogs()
	for _, resource := range traces.ResourceSpans().All() {
		resourceLogs := logs.ResourceLogs().AppendEmpty()
		resource.Resource().CopyTo(resourceLogs.Resource())
		for _, scope := range resource.ScopeSpans().All() {
			scopeLogs := resourceLogs.ScopeLogs().AppendEmpty()
			scope.Scope().CopyTo(scopeLogs.Scope())
			scopeLogs.LogRecords().EnsureCapacity(scope.Spans().Len())
			for _, span := range scope.Spans().All() {
				addSpan(scopeLogs.LogRecords(), span)
			}
		}
	}
	return logs
}

// addSpan stamps the event with the span's end: by its start, every long span would be late.
func addSpan(records plog.LogRecordSlice, span ptrace.Span) {
	start, end := span.StartTimestamp(), span.EndTimestamp()
	record := newRecord(records, SpanEvent, cmp.Or(end, start), span.Attributes(), spanProperties)
	record.SetTraceID(span.TraceID())
	record.SetSpanID(span.SpanID())

	properties := record.Attributes()
	properties.PutStr("name", span.Name())
	properties.PutStr("kind", cmp.Or(kinds[span.Kind()], "unspecified"))
	properties.PutStr("status", cmp.Or(statuses[span.Status().Code()], "unset"))
	putText(properties, "status_message", span.Status().Message())
	if start != 0 && end >= start {
		properties.PutDouble("duration_ms", float64(end-start)/float64(time.Millisecond))
	}
	putText(properties, "trace_id", span.TraceID().String())
	putText(properties, "span_id", span.SpanID().String())
	putText(properties, "parent_span_id", span.ParentSpanID().String())
	putLastException(properties, span.Events())
}

func putLastException(properties pcommon.Map, events ptrace.SpanEventSlice) {
	for i := events.Len() - 1; i >= 0; i-- {
		if event := events.At(i); event.Name() == "exception" {
			for _, name := range []string{"exception.type", "exception.message"} {
				if value, found := event.Attributes().Get(name); found {
					value.CopyTo(properties.PutEmpty(name))
				}
			}
			return
		}
	}
}
