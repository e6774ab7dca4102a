//go:generate go tool mdatagen metadata.yaml

// Package cepprocessor runs EPL rules over log records, and emits what they find as log records.
//
// The state and all that decides a match are in internal/evaluator. This package adds what is live:
// the wall clock, the journal's writes, the pipelines and the rule files.
package cepprocessor

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/processor"

	"github.com/otelcol-reflex/reflex/internal/cluster"
	"github.com/otelcol-reflex/reflex/processor/cepprocessor/internal/metadata"
)

// NewFactory returns the factory of the cep processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, createDefaultConfig, processor.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{
		Passthrough: true, MinDelay: 2 * time.Second, MaxDelay: time.Minute, Timezone: "UTC", Threads: 1,
		Limits:  Limits{RuleState: 1024, WaitingEvents: 1024, UndeliveredMatches: 128},
		Cluster: configoptional.Default(cluster.DefaultConfig()),
	}
}

func createLogs(_ context.Context, settings processor.Settings, config component.Config, next consumer.Logs) (processor.Logs, error) {
	return join(settings, config.(*Config), next), nil
}
