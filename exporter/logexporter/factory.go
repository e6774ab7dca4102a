//go:generate go tool mdatagen metadata.yaml

// Package logexporter writes each match as a readable line or as JSON, to standard output or a rotated file.
package logexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-reflex/reflex/exporter/logexporter/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// NewFactory returns the factory of the log exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Action: action.DefaultConfig(), Format: formatText, Rotation: Rotation{MaxMegabytes: 100, MaxBackups: 100}}
}

func createLogs(_ context.Context, settings exporter.Settings, config component.Config) (exporter.Logs, error) {
	c := config.(*Config)
	return action.NewExporter(settings, c.Action, match.AlsoActionless, &target{config: c}), nil
}
