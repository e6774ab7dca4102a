//go:generate go tool mdatagen metadata.yaml

// Package operationexporter runs a probe's operation for each match, on the node that the match names.
package operationexporter

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-reflex/reflex/exporter/operationexporter/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// Config holds the operation exporter's settings.
type Config struct {
	Action action.Config `mapstructure:",squash"`
	// Timeout is how long an operation may run.
	Timeout time.Duration `mapstructure:"timeout"`
	// ExpireAfter is how long after its match's time an operation may still begin.
	ExpireAfter time.Duration `mapstructure:"expire_after"`
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	if c.Action.AllRecords {
		return errors.New("all_records cannot be set: only a rule's match may cause an operation")
	}
	if c.Timeout <= 0 || c.ExpireAfter <= 0 {
		return errors.New("timeout and expire_after must be above 0")
	}
	return nil
}

// NewFactory returns the factory of the operation exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Action: action.DefaultConfig(), Timeout: 30 * time.Second, ExpireAfter: 5 * time.Minute}
}

func createLogs(_ context.Context, settings exporter.Settings, config component.Config) (exporter.Logs, error) {
	c := config.(*Config)
	return action.NewExporter(settings, c.Action, match.OnlyAddressed, &target{config: c, telemetry: settings.TelemetrySettings}), nil
}
