//go:generate go tool mdatagen metadata.yaml

// Package phiaccrualextension sets up and reports the failure detector, which runs in the cep processor.
package phiaccrualextension

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension"

	"github.com/otelcol-reflex/reflex/extension/phiaccrualextension/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

// Config is the detector's settings.
type Config = detector.Settings

// NewFactory returns the factory of the phi_accrual extension.
func NewFactory() extension.Factory {
	defaults := func() component.Config { return new(detector.DefaultSettings()) }
	return extension.NewFactory(metadata.Type, defaults, create, metadata.ExtensionStability)
}

// phiAccrual is the extension. Other components may also find it among the host's, as a reader of phi.
type phiAccrual struct {
	*probe.Instance
	metrics  *metadata.TelemetryBuilder
	withdraw registry.Withdraw
}

func create(_ context.Context, settings extension.Settings, config component.Config) (extension.Extension, error) {
	instance, err := probe.New(settings.ID, newMembers(), probe.Settings{}, settings.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	ownEvents, err := consumer.NewLogs(registry.Emit)
	if err != nil {
		return nil, err
	}
	metrics, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(metrics.RegisterPhiAccrualPhiCallback(observePhi), metrics.RegisterPhiAccrualSourcesCallback(observeSources)); err != nil {
		metrics.Shutdown()
		return nil, err
	}
	instance.Publish(ownEvents)
	return &phiAccrual{instance, metrics, registry.PublishDetectorSettings(settings.ID, *config.(*Config))}, nil
}

// Phi returns a source's suspicion, and whether it is known. Of several processors', it is the lowest.
func (*phiAccrual) Phi(source string) (lowest float64, known bool) {
	for _, reader := range registry.Detectors() {
		if phi, found := reader.Phi(source); found && (!known || phi < lowest) {
			lowest, known = phi, true
		}
	}
	return lowest, known
}

func (p *phiAccrual) Shutdown(ctx context.Context) error {
	p.withdraw()
	p.metrics.Shutdown()
	return p.Instance.Shutdown(ctx)
}
