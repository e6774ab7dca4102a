//go:generate go tool mdatagen metadata.yaml

// Package sqlexporter writes each match exactly once to SQLite, PostgreSQL, MySQL or MariaDB.
package sqlexporter

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-reflex/reflex/exporter/sqlexporter/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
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
	return &sqlExporter{Exporter: action.NewExporter(settings, c.Action, match.OnlyAddressed, t), id: settings.ID, target: t}, nil
}

// sqlExporter offers its archive for as long as it runs, even on a member of a cluster that is not the one writing.
type sqlExporter struct {
	*action.Exporter
	id       component.ID
	target   *target
	archive  *archive
	withdraw registry.Withdraw
}

func (e *sqlExporter) Start(ctx context.Context, host component.Host) (err error) {
	if err := e.Exporter.Start(ctx, host); err != nil || e.target.config.Action.DryRun {
		return err
	}
	if e.archive, err = newArchive(e.target.config, e.target.dialect); err == nil {
		e.withdraw = registry.PublishArchive(e.id, e.archive)
	}
	return err
}

func (e *sqlExporter) Shutdown(ctx context.Context) (err error) {
	if e.archive != nil {
		e.withdraw()
		err = e.archive.db.Close()
	}
	return errors.Join(err, e.Exporter.Shutdown(ctx))
}
