//go:generate go tool mdatagen metadata.yaml

// Package probeplatform lists, steers and loads probes, and carries operations between nodes.
package probeplatform

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/extension"
	"golang.org/x/time/rate"

	"github.com/otelcol-reflex/reflex/extension/probeplatform/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/fleet"
	"github.com/otelcol-reflex/reflex/probe"
)

// NewFactory returns the factory of the probe_platform extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, createDefaultConfig, create, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config {
	return &Config{
		RateLimit: 60,
		Listen:    configoptional.Default(fleet.ListenConfig{Endpoint: "localhost:4320"}),
	}
}

func create(_ context.Context, settings extension.Settings, config component.Config) (extension.Extension, error) {
	c := config.(*Config)
	p := &platform{
		settings: settings, config: c, node: cmp.Or(c.Node, probe.NodeName(settings.TelemetrySettings)),
		started: time.Now(), limiters: map[string]*rate.Limiter{}, loaded: map[string]*probe.Instance{},
	}
	if err := p.publish(); err != nil {
		return nil, errors.Join(err, p.Shutdown(context.Background()))
	}
	return p, nil
}
