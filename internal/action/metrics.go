package action

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-reflex/reflex/internal/outbox"
)

const meterName = "github.com/otelcol-reflex/reflex/internal/action"

// observe publishes an outbox's status among the collector's own metrics.
func observe(settings exporter.Settings, box *outbox.Outbox) (metric.Registration, error) {
	const prefix = "otelcol_action_"
	meter := settings.MeterProvider.Meter(meterName)
	var errs []error
	counter := func(name, unit, description string) metric.Int64Observable {
		instrument, err := meter.Int64ObservableCounter(prefix+name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = append(errs, err)
		return instrument
	}
	gauge := func(name, unit, description string) metric.Float64Observable {
		instrument, err := meter.Float64ObservableGauge(prefix+name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = append(errs, err)
		return instrument
	}
	sent := counter("sent", "{match}", "Matches that the target has accepted.")
	failed := counter("failed", "{match}", "Matches that became dead letters.")
	retries := counter("retries", "{attempt}", "Attempts that failed and were to be repeated.")
	dropped := counter("dropped", "{match}", "Dead letters lost to their limit.")
	waiting := gauge("waiting", "{match}", "Matches in the outbox.")
	deadLetters := gauge("dead_letters", "{match}", "Dead letters that are kept.")
	oldestAge := gauge("oldest_age", "s", "How long the oldest match in the outbox has waited.")
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}

	labels := metric.WithAttributes(attribute.String("exporter", settings.ID.String()))
	return meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		status := box.Status()
		o.ObserveInt64(sent, status.Sent, labels)
		o.ObserveInt64(failed, status.Failed, labels)
		o.ObserveInt64(retries, status.Retries, labels)
		o.ObserveInt64(dropped, status.Dropped, labels)
		o.ObserveFloat64(waiting, float64(status.Waiting), labels)
		o.ObserveFloat64(deadLetters, float64(status.DeadLetters), labels)
		o.ObserveFloat64(oldestAge, status.OldestAge.Seconds(), labels)
		return nil
	}, sent, failed, retries, dropped, waiting, deadLetters, oldestAge)
}
