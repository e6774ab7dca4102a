package cepprocessor

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/journal"
)

// checkpointRetry is the least time between two snapshots that are taken because of an error.
const checkpointRetry = 10 * time.Second

type checkpointPolicy struct {
	journal.Debt
	retryAt time.Time
}

func (s *service) checkpointIfDue(ctx context.Context) {
	s.mu.Lock()
	p, now := s.checkpoints, time.Now()
	// A journal that cannot be written may have filled its storage, which a snapshot frees.
	due := (p.Due() || s.flow.journalErr != nil) && !now.Before(p.retryAt)
	troubled := s.flow.journalErr != nil
	s.mu.Unlock()
	if !due {
		return
	}
	err := s.checkpoint(ctx)
	if err != nil {
		s.logger.Error("A snapshot could not be saved, so the journal grows", zap.Error(err))
	}
	if err != nil || troubled {
		s.mu.Lock()
		s.checkpoints.retryAt = now.Add(checkpointRetry)
		s.mu.Unlock()
	}
}

func (s *service) checkpoint(ctx context.Context) error {
	s.mu.Lock()
	began := time.Now()
	snapshot, position, paid := s.state.Snapshot(), s.journal.Position(), s.checkpoints.Bytes
	s.counters.snapshotPause = time.Since(began)
	s.mu.Unlock()

	size, err := s.journal.Checkpoint(ctx, position, snapshot)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checkpoints.Bytes -= paid
	s.checkpoints.SnapshotBytes = size
	return nil
}
