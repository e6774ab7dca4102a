package eventsconnector

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/signals"
)

// outlet hands events on within the sender's call, so a batch is acknowledged only once it is journaled.
type outlet struct {
	component.StartFunc
	component.ShutdownFunc
	next consumer.Logs
}

func (outlet) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (o outlet) send(ctx context.Context, events plog.Logs) error {
	if events.LogRecordCount() == 0 {
		return nil
	}
	return o.next.ConsumeLogs(ctx, events)
}

type spanEvents struct{ outlet }

func (s *spanEvents) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	return s.send(ctx, signals.Spans(traces))
}

type metricEvents struct {
	outlet
	points *signals.Metrics
	logger *zap.Logger
	warn   sync.Once
}

func (m *metricEvents) ConsumeMetrics(ctx context.Context, metrics pmetric.Metrics) error {
	err := m.points.Convert(time.Now(), metrics, func(events plog.Logs) error { return m.send(ctx, events) })
	if m.points.Refused() > 0 {
		m.warn.Do(func() {
			m.logger.Warn("There are more cumulative series than max_series, so the events of the rest have no delta, count or percentiles. " +
				"Raise it, or filter out the metrics that no rule reads")
		})
	}
	return err
}
