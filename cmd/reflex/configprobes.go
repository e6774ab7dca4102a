package main

import (
	"context"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/extension/probeplatform"
	"github.com/otelcol-reflex/reflex/receiver/commandprobe"
	"github.com/otelcol-reflex/reflex/receiver/devicereceiver"
	"github.com/otelcol-reflex/reflex/receiver/hostprobe"
	"github.com/otelcol-reflex/reflex/receiver/jmxprobe"
	"github.com/otelcol-reflex/reflex/receiver/jobprobe"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology"
)

// describeProbes puts a config's probes in the registry, so that rules can name their events and operations,
// until the platform that it returns is shut down. It starts nothing.
func describeProbes(ctx context.Context, file string) (component.Component, error) {
	whole, err := readConfig(ctx, file)
	if err != nil {
		return nil, err
	}
	var config struct {
		Receivers  map[component.ID]map[string]any `mapstructure:"receivers"`
		Extensions map[component.ID]struct {
			Catalog map[component.ID]map[string]any `mapstructure:"catalog"`
		} `mapstructure:"extensions"`
	}
	if err := whole.Unmarshal(&config, confmap.WithIgnoreUnused()); err != nil {
		return nil, err
	}
	platform, catalog := probeplatform.NewFactory(), map[component.ID]map[string]any{}
	for id, settings := range config.Extensions {
		if id.Type() == platform.Type() && settings.Catalog != nil {
			catalog = settings.Catalog
		}
	}
	probes := []receiver.Factory{commandprobe.NewFactory(), devicereceiver.NewFactory(), hostprobe.NewFactory(), jmxprobe.NewFactory(), jobprobe.NewFactory(), rabbitmqtopology.NewFactory()}
	for id, settings := range config.Receivers {
		if slices.ContainsFunc(probes, func(f receiver.Factory) bool { return f.Type() == id.Type() }) {
			delete(settings, "root_path") // it need not exist where rules are reviewed
			catalog[id] = settings
		}
	}
	telemetry := component.TelemetrySettings{Logger: zap.NewNop(), Resource: pcommon.NewResource()}
	return platform.Create(ctx, extension.Settings{ID: component.NewID(platform.Type()), TelemetrySettings: telemetry}, &probeplatform.Config{Catalog: catalog})
}
