//go:generate go tool mdatagen metadata.yaml

// Package sqlexporter writes each match exactly once to SQLite, PostgreSQL, MySQL or MariaDB.
package sqlexporter

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-reflex/reflex/exporter/sqlexporter/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// NewFactory returns the factory of the sql exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Action: action.DefaultConfig(), Driver: "sqlite", Timeout: time.Minute, EventsTable: "events"}
}

func createLogs(_ context.Context, settings exporter.Settings, config component.Config) (exporter.Logs, error) {
	c := config.(*Config)
	t, err := newTarget(c)
	if err != nil {
		return nil, err
	}
	return action.NewExporter(settings, c.Action, match.OnlyAddressed, t), nil
}
