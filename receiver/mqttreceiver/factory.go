//go:generate go tool mdatagen metadata.yaml

// Package mqttreceiver takes events from an MQTT 5 broker, such as Mosquitto.
package mqttreceiver

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/internal/broker"
	"github.com/otelcol-reflex/reflex/internal/broker/mqtt"
	"github.com/otelcol-reflex/reflex/receiver/mqttreceiver/internal/metadata"
)

// Config holds the mqtt receiver's settings.
type Config struct {
	Broker broker.ReceiverConfig `mapstructure:",squash"`
	Source mqtt.Source           `mapstructure:",squash"`
}

// NewFactory returns the factory of the mqtt receiver.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, createDefaultConfig, receiver.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Broker: broker.DefaultReceiverConfig(mqtt.Protocol)}
}

func createLogs(_ context.Context, settings receiver.Settings, config component.Config, next consumer.Logs) (receiver.Logs, error) {
	c := config.(*Config)
	return broker.NewReceiver(settings, c.Broker, c.Source.Subscribe, next)
}
