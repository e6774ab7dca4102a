package cepprocessor

import (
	"context"
	"maps"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/shelf"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// maxAlertBytes holds some 100,000 firing alerts. Past it the oldest are not shown, and are resolved all the same.
const maxAlertBytes = 16 << 20

// alerts knows which are firing from the matches that have been delivered, so it never asks the engine.
type alerts struct {
	logger *zap.Logger

	mu      sync.Mutex
	shelf   *shelf.Shelf
	firing  map[string]*match.Match // what the shelf has, decoded
	failing bool
}

func (a *alerts) open(ctx context.Context, client storage.Client, logger *zap.Logger) (err error) {
	a.logger, a.firing = logger, map[string]*match.Match{}
	a.shelf, err = shelf.Open(ctx, client, "alerts", func(d journal.Damage) { logger.Warn("The list of firing alerts is damaged", zap.Error(d)) })
	if err != nil {
		return err
	}
	for key, stored := range a.shelf.All() {
		r := wire.NewReader(stored)
		if m := match.Decode(r); r.Err() == nil {
			a.firing[key] = m
		}
	}
	return nil
}

// follow returns once the list is durable. After a crash before that, the same matches come again.
func (a *alerts) follow(ctx context.Context, matches []*match.Match) {
	if !slices.ContainsFunc(matches, func(m *match.Match) bool { return m.State != "" }) {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range matches {
		if key := m.Group + m.Name; m.State == epl.Firing {
			var stored wire.Writer
			m.Encode(&stored)
			a.shelf.Set(key, stored)
			a.firing[key] = m
		} else if m.State == epl.Resolved {
			a.forget(key)
		}
	}
	for key := range a.shelf.All() {
		if a.shelf.Bytes() <= maxAlertBytes {
			break
		}
		a.forget(key)
	}
	err := a.shelf.Commit(ctx)
	if err != nil && !a.failing {
		a.logger.Warn("The list of firing alerts cannot be saved", zap.Error(err))
	}
	a.failing = err != nil
}

func (a *alerts) forget(key string) {
	a.shelf.Delete(key)
	delete(a.firing, key)
}

// keep forgets the alerts that nothing will resolve.
func (a *alerts) keep(alive func(*match.Match) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.firing, func(key string, m *match.Match) bool { return !alive(m) && a.shelf.Delete(key) })
}

func (a *alerts) list() []*match.Match {
	a.mu.Lock()
	defer a.mu.Unlock()
	firing := make([]*match.Match, 0, len(a.firing))
	for key := range a.shelf.All() {
		if m := a.firing[key]; m != nil {
			firing = append(firing, m)
		}
	}
	return firing
}
