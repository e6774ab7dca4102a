package eventsconnector

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-reflex/reflex/connector/eventsconnector/internal/metadata"
)

func TestASpanBecomesAnEventAtItsEnd(t *testing.T) {
	traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces([]byte(`{"resourceSpans": [{
		"resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]},
		"scopeSpans": [{"spans": [{
			"traceId": "5b8efff798038103d269b633813fc60c", "spanId": "eee19b7ec3c1b174", "name": "POST /pay", "kind": 2,
			"startTimeUnixNano": "1000000000", "endTimeUnixNano": "1250500000", "status": {"code": 2, "message": "timeout"},
			"attributes": [{"key": "status", "value": {"intValue": "504"}}],
			"events": [{"name": "exception", "attributes": [{"key": "exception.type", "value": {"stringValue": "Timeout"}}]}]
		}]}]}]}`))
	require.NoError(t, err)
	traces.MarkReadOnly()
	factory, sink := NewFactory(), new(consumertest.LogsSink)
	spans, err := factory.CreateTracesToLogs(t.Context(), connectortest.NewNopSettings(metadata.Type), factory.CreateDefaultConfig(), sink)
	require.NoError(t, err)
	require.NoError(t, spans.ConsumeTraces(t.Context(), ptrace.NewTraces()))
	require.NoError(t, spans.ConsumeTraces(t.Context(), traces))

	require.Len(t, sink.AllLogs(), 1)
	resource := sink.AllLogs()[0].ResourceLogs().At(0)
	record := resource.ScopeLogs().At(0).LogRecords().At(0)
	assert.Equal(t, map[string]any{"service.name": "shop"}, resource.Resource().Attributes().AsRaw())
	assert.Equal(t, "span", record.EventName())
	assert.EqualValues(t, 1250500000, record.Timestamp())
	assert.Equal(t, "5b8efff798038103d269b633813fc60c", record.TraceID().String())
	assert.Equal(t, map[string]any{
		"name": "POST /pay", "kind": "server", "status": "error", "status_message": "timeout", "duration_ms": 250.5,
		"trace_id": "5b8efff798038103d269b633813fc60c", "span_id": "eee19b7ec3c1b174",
		"attribute.status": int64(504), "exception.type": "Timeout",
	}, record.Attributes().AsRaw())
}

func TestTheSenderHearsOfARefusal(t *testing.T) {
	factory, refusal := NewFactory(), errors.New("the journal is full")
	points, err := factory.CreateMetricsToLogs(t.Context(), connectortest.NewNopSettings(metadata.Type), factory.CreateDefaultConfig(), consumertest.NewErr(refusal))
	require.NoError(t, err)
	metrics := pmetric.NewMetrics()
	metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty().SetEmptyGauge().DataPoints().AppendEmpty().SetIntValue(1)
	metrics.MarkReadOnly()
	assert.ErrorIs(t, points.ConsumeMetrics(t.Context(), metrics), refusal)
}
