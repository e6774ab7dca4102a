//go:generate go tool mdatagen metadata.yaml

// Package amqp1receiver takes events from an AMQP 1.0 broker, such as ActiveMQ.
package amqp1receiver

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/internal/broker"
	"github.com/otelcol-reflex/reflex/internal/broker/amqp1"
	"github.com/otelcol-reflex/reflex/receiver/amqp1receiver/internal/metadata"
)

// Config holds the amqp1 receiver's settings.
type Config struct {
	Broker broker.ReceiverConfig `mapstructure:",squash"`
	Source amqp1.Source          `mapstructure:",squash"`
}

// NewFactory returns the factory of the amqp1 receiver.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, createDefaultConfig, receiver.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Broker: broker.DefaultReceiverConfig(amqp1.Protocol)}
}

func createLogs(_ context.Context, settings receiver.Settings, config component.Config, next consumer.Logs) (receiver.Logs, error) {
	c := config.(*Config)
	return broker.NewReceiver(settings, c.Broker, c.Source.Subscribe, next)
}
