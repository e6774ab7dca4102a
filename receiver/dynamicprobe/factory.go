//go:generate go tool mdatagen metadata.yaml

// Package dynamicprobe is the receiver through which the probes that are loaded at run time emit.
package dynamicprobe

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/dynamicprobe/internal/metadata"
)

// Config has no settings: what may be loaded is up to probe_platform.
type Config struct{}

// NewFactory returns the factory of the dynamic_probe receiver.
func NewFactory() receiver.Factory {
	create := func(_ context.Context, _ receiver.Settings, _ component.Config, next consumer.Logs) (receiver.Logs, error) {
		return &dynamic{next: next}, nil
	}
	return receiver.NewFactory(metadata.Type, func() component.Config { return &Config{} }, receiver.WithLogs(create, metadata.LogsStability))
}

type dynamic struct {
	next consumer.Logs
	stop func(context.Context)
}

// Start implements component.Component.
func (d *dynamic) Start(ctx context.Context, host component.Host) (err error) {
	platform := probe.FindPlatform(host)
	if platform == nil {
		return errors.New("dynamic_probe needs probe_platform in service::extensions")
	}
	d.stop, err = platform.StartLoaded(ctx, d.next)
	return err
}

// Shutdown implements component.Component.
func (d *dynamic) Shutdown(ctx context.Context) error {
	if d.stop != nil {
		d.stop(ctx)
		d.stop = nil
	}
	return nil
}
