//go:generate go tool mdatagen metadata.yaml

// Package amqpreceiver takes events from an AMQP 0-9-1 broker, such as RabbitMQ.
package amqpreceiver

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/internal/broker"
	"github.com/otelcol-reflex/reflex/internal/broker/amqp091"
	"github.com/otelcol-reflex/reflex/receiver/amqpreceiver/internal/metadata"
)

// Config holds the amqp receiver's settings.
type Config struct {
	Broker broker.ReceiverConfig `mapstructure:",squash"`
	Source amqp091.Source        `mapstructure:",squash"`
}

// NewFactory returns the factory of the amqp receiver.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, createDefaultConfig, receiver.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Broker: broker.DefaultReceiverConfig(amqp091.Protocol)}
}

func createLogs(_ context.Context, settings receiver.Settings, config component.Config, next consumer.Logs) (receiver.Logs, error) {
	c := config.(*Config)
	return broker.NewReceiver(settings, c.Broker, c.Source.Subscribe, next)
}
