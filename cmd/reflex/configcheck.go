package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
	"go.opentelemetry.io/collector/exporter"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/exporter/amqp1exporter"
	"github.com/otelcol-reflex/reflex/exporter/amqpexporter"
	"github.com/otelcol-reflex/reflex/exporter/logexporter"
	"github.com/otelcol-reflex/reflex/exporter/mqttexporter"
	"github.com/otelcol-reflex/reflex/exporter/operationexporter"
	"github.com/otelcol-reflex/reflex/exporter/sqlexporter"
	"github.com/otelcol-reflex/reflex/exporter/webhookexporter"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// collectorConfig is the part of a collector's config that says where matches can go.
type collectorConfig struct {
	Connectors map[component.ID]any `mapstructure:"connectors"`
	Exporters  map[component.ID]any `mapstructure:"exporters"`
	Service    struct {
		Pipelines map[string]pipelineConfig `mapstructure:"pipelines"`
	} `mapstructure:"service"`
}

type pipelineConfig struct {
	Receivers  []component.ID `mapstructure:"receivers"`
	Processors []component.ID `mapstructure:"processors"`
	Exporters  []component.ID `mapstructure:"exporters"`
}

// checkActions prints each action of the program that the collector would refuse under a config.
func checkActions(cmd *cobra.Command, program *epl.Program, file string) error {
	targets, err := loadTargets(cmd.Context(), file)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if faults := targets.Check(program.Rules()); len(faults) > 0 {
		report(cmd, faults)
		return errReported
	}
	return nil
}

func readConfig(ctx context.Context, file string) (*confmap.Conf, error) {
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs: []string{"file:" + file}, DefaultScheme: "env",
		ProviderFactories: []confmap.ProviderFactory{fileprovider.NewFactory(), envprovider.NewFactory(), yamlprovider.NewFactory()},
	})
	if err != nil {
		return nil, err
	}
	return resolver.Resolve(ctx)
}

// loadTargets describes the action exporters that a config's matches reach. It starts nothing, and
// needs none of the config's secrets, so it works where rules are reviewed.
func loadTargets(ctx context.Context, file string) (registry.Targets, error) {
	whole, err := readConfig(ctx, file)
	if err != nil {
		return nil, err
	}
	var config collectorConfig
	if err := whole.Unmarshal(&config, confmap.WithIgnoreUnused()); err != nil {
		return nil, err
	}
	reached := config.reachedByMatches()
	if reached == nil {
		return nil, errors.New("no pipeline has a cep processor and an exporter")
	}

	targets := registry.Targets{}
	for _, factory := range []exporter.Factory{
		amqpexporter.NewFactory(), amqp1exporter.NewFactory(), logexporter.NewFactory(), mqttexporter.NewFactory(),
		operationexporter.NewFactory(), sqlexporter.NewFactory(), webhookexporter.NewFactory(),
	} {
		for id := range config.Exporters {
			if id.Type() == factory.Type() && slices.Contains(reached, id) {
				if targets[id], err = describeExporter(ctx, factory, id, whole); err != nil {
					return nil, fmt.Errorf("exporters::%s: %w", id, err)
				}
			}
		}
	}
	return targets, nil
}

// reachedByMatches returns the exporters of the pipelines that have a cep processor, and of those that connectors lead on to.
func (c *collectorConfig) reachedByMatches() (reached []component.ID) {
	isCEP := func(id component.ID) bool { return id.Type().String() == "cep" }
	leadsHere := func(id component.ID) bool {
		_, isConnector := c.Connectors[id]
		return isConnector && slices.Contains(reached, id)
	}
	for range c.Service.Pipelines { // no chain is longer
		for _, pipeline := range c.Service.Pipelines {
			if slices.ContainsFunc(pipeline.Processors, isCEP) || slices.ContainsFunc(pipeline.Receivers, leadsHere) {
				reached = append(reached, pipeline.Exporters...)
			}
		}
	}
	return reached
}

func describeExporter(ctx context.Context, factory exporter.Factory, id component.ID, whole *confmap.Conf) (registry.Target, error) {
	config := factory.CreateDefaultConfig()
	section, err := whole.Sub("exporters" + confmap.KeyDelimiter + id.String())
	if err != nil {
		return nil, err
	}
	if err := section.Unmarshal(config); err != nil {
		return nil, err
	}
	created, err := factory.CreateLogs(ctx, exporter.Settings{ID: id, TelemetrySettings: component.TelemetrySettings{Logger: zap.NewNop()}}, config)
	if err != nil {
		return nil, err
	}
	target := registry.PublishedTargets()[id]
	return target, created.Shutdown(ctx)
}
