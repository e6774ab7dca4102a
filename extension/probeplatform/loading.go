package probeplatform

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/probe"
)

// maxLoaded is far above what one node has use for.
const maxLoaded = 256

// StartLoaded implements probe.Platform.
func (p *platform) StartLoaded(ctx context.Context, next consumer.Logs) (stop func(context.Context), err error) {
	p.steering.Lock()
	defer p.steering.Unlock()
	if !p.pipeline.CompareAndSwap(nil, &next) {
		return nil, errors.New("a collector can have one dynamic_probe receiver")
	}
	for _, id := range p.saved.loadedIDs() {
		instance, err := p.build(id)
		if err == nil {
			err = p.start(ctx, instance)
		}
		if err != nil { // what was done from afar must not keep a node from starting
			p.settings.Logger.Error("A loaded probe cannot start, and will be tried at the next start unless it is unloaded", zap.String("probe", id), zap.Error(err))
		}
	}
	return func(ctx context.Context) {
		p.steering.Lock()
		defer p.steering.Unlock()
		for id := range p.loaded {
			p.stop(ctx, id)
		}
		p.pipeline.Store(nil)
	}, nil
}

// build takes a probe's settings from this node's own config alone, so nothing remote can name a command or an address.
func (p *platform) build(name string) (*probe.Instance, error) {
	var id component.ID
	if err := id.UnmarshalText([]byte(name)); err != nil || id.String() != name {
		return nil, probe.Errorf(probe.Invalid, "%q is no probe's id, such as host_probe/db", name)
	}
	if probe.Published()[name] != nil {
		return nil, probe.Errorf(probe.Invalid, "%s is running on %s already", name, p.node)
	}
	telemetry := p.settings.TelemetrySettings
	telemetry.Logger = telemetry.Logger.With(zap.String("probe", name))
	instance, err := probe.Build(id, p.config.Catalog[id], telemetry)
	if err != nil && slices.Contains(probe.Kinds(), id.Type().String()) {
		return nil, probe.Errorf(probe.Invalid, "%s needs settings in probe_platform::catalog on %s (%w)", name, p.node, err)
	}
	return instance, err
}

func (p *platform) start(ctx context.Context, instance *probe.Instance) error {
	instance.Publish(*p.pipeline.Load())
	if err := instance.Start(ctx, p.host); err != nil {
		return errors.Join(err, instance.Shutdown(ctx))
	}
	p.loaded[instance.Description().ID] = instance
	return nil
}

func (p *platform) stop(ctx context.Context, id string) {
	if instance := p.loaded[id]; instance != nil {
		_ = instance.Shutdown(ctx) // it logs its own troubles
		delete(p.loaded, id)
	}
}

func (p *platform) load(ctx context.Context, id string, settings map[string]any) error {
	p.steering.Lock()
	defer p.steering.Unlock()
	if p.pipeline.Load() == nil {
		return probe.Errorf(probe.Refused, "%s has no dynamic_probe receiver running, through which a loaded probe could emit", p.node)
	}
	if len(p.loaded) >= maxLoaded {
		return probe.Errorf(probe.Limited, "%s has %d loaded probes already", p.node, maxLoaded)
	}
	instance, err := p.build(id)
	if err != nil {
		return err
	}
	written, err := writeAll(ctx, instance, settings)
	if err != nil {
		return err
	}
	if err := p.saved.forget(ctx, id); err != nil {
		return err
	}
	if err := p.start(ctx, instance); err != nil {
		return err
	}
	if err := p.saved.remember(ctx, id, true, written); err != nil {
		p.stop(ctx, id)
		return err
	}
	return nil
}

func (p *platform) unload(ctx context.Context, id string) error {
	p.steering.Lock()
	defer p.steering.Unlock()
	if !slices.Contains(p.saved.loadedIDs(), id) {
		if _, err := p.find(id); err != nil {
			return err
		}
		return probe.Errorf(probe.Invalid, "%s is in the config of %s, and only a probe that was loaded can be unloaded", id, p.node)
	}
	if err := p.saved.forget(ctx, id); err != nil {
		return err
	}
	p.stop(ctx, id)
	return nil
}

func (p *platform) reconfigure(ctx context.Context, id string, settings map[string]any) error {
	p.steering.Lock()
	defer p.steering.Unlock()
	instance, err := p.find(id)
	if err != nil {
		return err
	}
	if instance == p.instance { // a subscription could hide the audit events
		return probe.Errorf(probe.Refused, "only its config changes %s", id)
	}
	written, err := writeAll(ctx, instance, settings)
	if err != nil {
		return err
	}
	if err := p.saved.remember(ctx, id, false, written); err != nil {
		return fmt.Errorf("it was changed, but will not outlive a restart: %w", err)
	}
	return nil
}

// writeAll writes the attributes, and takes them back if one is refused. It returns those worth remembering.
func writeAll(ctx context.Context, instance *probe.Instance, values map[string]any) (map[string]override, error) {
	written := map[string]override{}
	write := func(name string) error {
		attribute, err := instance.Description().Attribute(name)
		switch {
		case err != nil:
			return probe.Errorf(probe.Invalid, "%w", err)
		case attribute.External && (len(values) > 1 || !instance.Running()):
			return probe.Errorf(probe.Invalid, "%s lives outside the collector and could not be taken back: set it by itself", name)
		case attribute.External || !attribute.Writable:
			return instance.Write(ctx, name, values[name])
		}
		before, err := instance.Read(ctx, name)
		if err == nil {
			err = instance.Write(ctx, name, values[name])
		}
		if err == nil {
			written[name] = override{Value: values[name], Configured: probe.Text(before)}
		}
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := write(name); err != nil {
			for name, done := range written {
				err = errors.Join(err, instance.Write(ctx, name, done.Configured))
			}
			return nil, err
		}
	}
	return written, nil
}

// Restore implements probe.Platform.
func (p *platform) Restore(ctx context.Context, instance *probe.Instance) {
	id := instance.Description().ID
	err := p.saved.keep(ctx, id, func(name string, o override) bool {
		configured, err := instance.Read(ctx, name)
		kept := err == nil && probe.Text(configured) == o.Configured && instance.Write(ctx, name, o.Value) == nil
		if !kept {
			p.settings.Logger.Info("The config has changed since an attribute was written, and wins", zap.String("probe", id), zap.String("attribute", name))
		}
		return kept
	})
	if err != nil {
		p.settings.Logger.Warn("The probes' state cannot be saved", zap.Error(err))
	}
}
