//go:generate go tool mdatagen metadata.yaml

// Package amqp1exporter publishes matches or records to an AMQP 1.0 broker, such as ActiveMQ.
package amqp1exporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-reflex/reflex/exporter/amqp1exporter/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/broker"
	"github.com/otelcol-reflex/reflex/internal/broker/amqp1"
)

// Config holds the amqp1 exporter's settings.
type Config struct {
	Broker  broker.ExporterConfig `mapstructure:",squash"`
	Address string                `mapstructure:"address"`
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	return c.Broker.Check(amqp1.Route(c.Address))
}

// NewFactory returns the factory of the amqp1 exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Broker: broker.DefaultExporterConfig(amqp1.Protocol)}
}

func createLogs(_ context.Context, settings exporter.Settings, config component.Config) (exporter.Logs, error) {
	c := config.(*Config)
	return broker.NewExporter(settings, c.Broker, amqp1.Route(c.Address))
}
