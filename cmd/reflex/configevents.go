package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/extension/probeplatform"
	"github.com/otelcol-reflex/reflex/internal/broker"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/undo"
	"github.com/otelcol-reflex/reflex/receiver/commandprobe"
	"github.com/otelcol-reflex/reflex/receiver/devicereceiver"
	"github.com/otelcol-reflex/reflex/receiver/hostprobe"
	"github.com/otelcol-reflex/reflex/receiver/jmxprobe"
	"github.com/otelcol-reflex/reflex/receiver/jobprobe"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology"
)

// declareEvents tells the rules what a config's probes and decoders declare, until withdraw is called. Without a file
// it declares nothing.
func declareEvents(ctx context.Context, file string) (withdraw func(), err error) {
	var declared undo.List
	withdraw = func() { _ = declared.Run(ctx) } // nothing was started
	if file == "" {
		return withdraw, nil
	}
	whole, err := readConfig(ctx, file)
	if err != nil {
		return nil, err
	}
	schemas, err := brokerSchemas(whole)
	if err != nil {
		return nil, err
	}
	probes, err := describeProbes(ctx, whole)
	if err != nil {
		return nil, err
	}
	declared.Add(probes.Shutdown)
	for id, text := range schemas {
		declared.AddFunc(registry.PublishSchemas(id, text))
	}
	return withdraw, nil
}

// brokerSchemas returns the types of event that the decoder of each broker receiver declares.
func brokerSchemas(whole *confmap.Conf) (map[component.ID]string, error) {
	schemas := map[component.ID]string{}
	receivers, _ := whole.Get("receivers").(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(receivers)) {
		var id component.ID
		if id.UnmarshalText([]byte(name)) != nil || !slices.Contains([]string{"amqp", "amqp1", "mqtt"}, id.Type().String()) {
			continue
		}
		settings, _ := receivers[name].(map[string]any)
		config := broker.DefaultReceiverConfig(broker.Protocol{})
		err := confmap.NewFromStringMap(map[string]any{"decoder": settings["decoder"]}).Unmarshal(&config)
		if err == nil {
			schemas[id], err = broker.Schemas(config.Decoder)
		}
		if err != nil {
			return nil, fmt.Errorf("receivers::%s: %w", id, err)
		}
	}
	return schemas, nil
}

// describeProbes puts a config's probes in the registry, so that rules can name their events and operations,
// until the platform that it returns is shut down. It starts nothing.
func describeProbes(ctx context.Context, whole *confmap.Conf) (component.Component, error) {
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
