//go:generate go tool mdatagen metadata.yaml

// Package eventsconnector turns metric data points and spans into events that rules read.
package eventsconnector

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"

	"github.com/otelcol-reflex/reflex/connector/eventsconnector/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/signals"
)

// Config is the connector's configuration. README.md describes it.
type Config struct {
	// MaxSeries is how many cumulative series are remembered.
	MaxSeries int `mapstructure:"max_series"`
}

// Validate checks the settings.
func (c *Config) Validate() error {
	if c.MaxSeries < 1 {
		return errors.New("max_series must be at least 1")
	}
	return nil
}

// NewFactory returns the factory of the events connector.
func NewFactory() connector.Factory {
	defaults := func() component.Config { return &Config{MaxSeries: signals.DefaultMaxSeries} }
	return connector.NewFactory(metadata.Type, defaults,
		connector.WithMetricsToLogs(createForMetrics, metadata.MetricsToLogsStability),
		connector.WithTracesToLogs(createForTraces, metadata.TracesToLogsStability))
}

func createForMetrics(_ context.Context, settings connector.Settings, config component.Config, next consumer.Logs) (connector.Metrics, error) {
	return &metricEvents{
		outlet: outlet{next: next}, logger: settings.Logger,
		points: signals.NewMetrics(time.Now(), config.(*Config).MaxSeries),
	}, nil
}

func createForTraces(_ context.Context, _ connector.Settings, _ component.Config, next consumer.Logs) (connector.Traces, error) {
	return &spanEvents{outlet{next: next}}, nil
}
