package probe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"
)

// kind is a type of probe that this program contains.
type kind struct {
	defaults func() Config
	build    func(Config) (any, error)
}

// These tables are for the whole process: rules are checked before any receiver starts, and until then
// the collector gives components nothing to share.
var (
	kinds     table[*kind]
	published table[*Instance]
)

// NewFactory returns the factory of a probe's receiver. The function build makes the probe's struct, and must
// touch nothing outside it: probes are also built only to be described.
func NewFactory[C Config, P any](name component.Type, stability component.StabilityLevel, defaults func() C, build func(C) (*P, error)) receiver.Factory {
	k := &kind{defaults: func() Config { return defaults() }, build: func(c Config) (any, error) { return build(c.(C)) }}
	kinds.add(name.String(), k)
	create := func(_ context.Context, settings receiver.Settings, config component.Config, next consumer.Logs) (receiver.Logs, error) {
		in, err := k.instance(settings.ID, config.(Config), settings.TelemetrySettings)
		if err != nil {
			return nil, err
		}
		in.Publish(next)
		return in, nil
	}
	return receiver.NewFactory(name, func() component.Config { return defaults() }, receiver.WithLogs(create, stability))
}

func (k *kind) instance(id component.ID, config Config, telemetry component.TelemetrySettings) (*Instance, error) {
	probe, err := k.build(config)
	if err != nil {
		return nil, err
	}
	return New(id, probe, config.ProbeSettings(), telemetry)
}

// Kinds lists the types of probe whose factories have been made.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds.snapshot())) }

// Build makes a probe of one of those types from settings as YAML has them, and neither publishes nor starts it.
func Build(id component.ID, settings map[string]any, telemetry component.TelemetrySettings) (*Instance, error) {
	k := kinds.snapshot()[id.Type().String()]
	if k == nil {
		return nil, Errorf(NotFound, "there is no probe of type %q; the types are %s", id.Type(), strings.Join(Kinds(), ", "))
	}
	config := k.defaults()
	if err := confmap.NewFromStringMap(settings).Unmarshal(config); err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	if err := confmap.Validate(config); err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	return k.instance(id, config, telemetry)
}

// Published returns, by id, the probes that have been published and not shut down.
func Published() map[string]*Instance { return published.snapshot() }

type table[T comparable] struct {
	mu     sync.Mutex
	values map[string]T
}

func (t *table[T]) add(name string, value T) (remove func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[string]T{}
	}
	t.values[name] = value
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.values[name] == value {
			delete(t.values, name)
		}
	}
}

func (t *table[T]) snapshot() map[string]T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.values)
}
