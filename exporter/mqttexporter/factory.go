//go:generate go tool mdatagen metadata.yaml

// Package mqttexporter publishes matches or records to an MQTT 5 broker, such as Mosquitto.
package mqttexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-reflex/reflex/exporter/mqttexporter/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/broker"
	"github.com/otelcol-reflex/reflex/internal/broker/mqtt"
)

// Config holds the mqtt exporter's settings.
type Config struct {
	Broker broker.ExporterConfig `mapstructure:",squash"`
	Target mqtt.Target           `mapstructure:",squash"`
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	return c.Broker.Check(c.Target.Route())
}

// NewFactory returns the factory of the mqtt exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Broker: broker.DefaultExporterConfig(mqtt.Protocol), Target: mqtt.Target{RequireSubscriber: true}}
}

func createLogs(_ context.Context, settings exporter.Settings, config component.Config) (exporter.Logs, error) {
	c := config.(*Config)
	return broker.NewExporter(settings, c.Broker, c.Target.Route())
}
