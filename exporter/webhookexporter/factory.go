//go:generate go tool mdatagen metadata.yaml

// Package webhookexporter posts matches, in order, as JSON, CloudEvents or a template, or to Slack or Alertmanager.
package webhookexporter

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-reflex/reflex/exporter/webhookexporter/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// NewFactory returns the factory of the webhook exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	client := confighttp.NewDefaultClientConfig()
	client.Timeout = 30 * time.Second
	return &Config{
		Action: action.DefaultConfig(), Client: client, Format: formatJSON, ContentType: jsonType,
		Alertmanager: Alertmanager{ResendInterval: time.Minute, ExpireAfter: 5 * time.Minute},
		CloudEvents:  CloudEvents{Source: "/reflex"},
	}
}

func createLogs(_ context.Context, settings exporter.Settings, config component.Config) (exporter.Logs, error) {
	c := config.(*Config)
	target, err := newTarget(c, settings)
	if err != nil {
		return nil, err
	}
	return action.NewExporter(settings, c.Action, match.OnlyAddressed, target), nil
}
