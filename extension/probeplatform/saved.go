package probeplatform

import (
	"context"
	"maps"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/journal"
)

const savedKey = "probes"

// override is a value that was written to an attribute. It holds for as long as the config gives what it replaced.
type override struct {
	Value      any    `json:"value"`
	Configured string `json:"configured"`
}

type savedProbe struct {
	Loaded    bool                `json:"loaded"`
	Overrides map[string]override `json:"overrides"`
}

// saved is what was done to the probes at run time.
type saved struct {
	mu     sync.Mutex
	client storage.Client
	probes map[string]savedProbe
}

func (s *saved) open(ctx context.Context, client storage.Client) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client, s.probes = client, map[string]savedProbe{}
	return journal.LoadDocument(ctx, client, savedKey, &s.probes)
}

func (s *saved) loadedIDs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.probes)), func(id string) bool { return !s.probes[id].Loaded })
}

func (s *saved) remember(ctx context.Context, id string, loaded bool, written map[string]override) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, earlier := range s.probes[id].Overrides {
		if now, again := written[name]; again {
			earlier.Value = now.Value
		}
		written[name] = earlier
	}
	s.probes[id] = savedProbe{Loaded: loaded || s.probes[id].Loaded, Overrides: written}
	return journal.SaveDocument(ctx, s.client, savedKey, s.probes)
}

func (s *saved) forget(ctx context.Context, id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.probes, id)
	return journal.SaveDocument(ctx, s.client, savedKey, s.probes)
}

// keep forgets those of a probe's overrides that do not pass a test.
func (s *saved) keep(ctx context.Context, id string, test func(name string, o override) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	overrides := s.probes[id].Overrides
	before := len(overrides)
	if maps.DeleteFunc(overrides, func(name string, o override) bool { return !test(name, o) }); len(overrides) == before {
		return nil
	}
	return journal.SaveDocument(ctx, s.client, savedKey, s.probes)
}
