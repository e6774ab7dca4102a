//go:generate go tool mdatagen metadata.yaml

// Package amqpexporter publishes matches or records to an AMQP 0-9-1 broker, such as RabbitMQ.
package amqpexporter

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-reflex/reflex/exporter/amqpexporter/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/broker"
	"github.com/otelcol-reflex/reflex/internal/broker/amqp091"
)

// Config holds the amqp exporter's settings.
type Config struct {
	Broker broker.ExporterConfig `mapstructure:",squash"`
	// Exchange is the default exchange if it is empty.
	Exchange   string `mapstructure:"exchange"`
	RoutingKey string `mapstructure:"routing_key"`
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	if len(c.Exchange) > amqp091.MaxNameLength {
		return errors.New("exchange may be 255 bytes long")
	}
	return c.Broker.Check(amqp091.Route(c.Exchange, c.RoutingKey))
}

// NewFactory returns the factory of the amqp exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Broker: broker.DefaultExporterConfig(amqp091.Protocol)}
}

func createLogs(_ context.Context, settings exporter.Settings, config component.Config) (exporter.Logs, error) {
	c := config.(*Config)
	return broker.NewExporter(settings, c.Broker, amqp091.Route(c.Exchange, c.RoutingKey))
}
