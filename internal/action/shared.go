package action

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/undo"
)

// resignGrace lets a send that is under way finish. The whole cluster's rebalance waits for it.
const resignGrace = 500 * time.Millisecond

// shared is an exporter in a cluster, whose target is open only while this member leads it.
type shared struct {
	mu      sync.Mutex
	host    component.Host // nil unless the exporter is running
	leading undo.List
}

func (e *Exporter) share(host component.Host) {
	s := &e.shared
	s.mu.Lock()
	defer s.mu.Unlock()
	s.host = host
	e.undo.Add(func(ctx context.Context) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.host = nil
		return s.leading.Run(ctx)
	})
}

// Lead implements registry.SharedExporter.
func (e *Exporter) Lead(ctx context.Context, state storage.Client) (*outbox.Outbox, func(), error) {
	s := &e.shared
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.host == nil {
		return nil, nil, errors.New("it is not running")
	}
	box, err := e.open(ctx, s.host, state, &s.leading)
	if err != nil {
		return nil, nil, errors.Join(err, s.leading.Run(ctx))
	}
	s.leading.Add(func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, resignGrace)
		defer cancel()
		box.Close(ctx)
		return nil
	})
	return box, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := s.leading.Run(context.WithoutCancel(ctx)); err != nil {
			e.settings.Logger.Warn("The exporter did not close cleanly", zap.Error(err))
		}
	}, nil
}
