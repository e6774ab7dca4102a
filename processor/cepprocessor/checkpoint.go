package cepprocessor

import (
	"context"
	"time"

	"go.uber.org/zap"
)

// What a restart has to redo is counted in bytes of journal, as a debt.
const (
	// leastDebt takes about half a second to replay.
	leastDebt = 32 << 20
	// entryOverhead stands for an entry's share of the storage's own pages.
	entryOverhead = 256
	// checkpointRetry is the least time between two snapshots that are taken because of an error.
	checkpointRetry = 10 * time.Second
)

// checkpointPolicy asks for a snapshot when the journal costs as much as one. So snapshots at most
// double what is written, and a restart redoes at most about a snapshot's worth of work.
type checkpointPolicy struct {
	debt    int64
	size    int64 // of the latest snapshot
	retryAt time.Time
}

func (p *checkpointPolicy) addEntry(size int) { p.debt += int64(size) + entryOverhead }

// addWork counts time spent in the rules, which may be slow on few bytes.
func (p *checkpointPolicy) addWork(spent time.Duration) { p.debt += int64(spent.Seconds() * leastDebt) }

func (s *service) checkpointIfDue(ctx context.Context) {
	s.mu.Lock()
	p, now := s.checkpoints, time.Now()
	// A journal that cannot be written may have filled its storage, which a snapshot frees.
	due := (p.debt >= max(leastDebt, p.size) || s.flow.journalErr != nil) && !now.Before(p.retryAt)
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
	snapshot, position, paid := s.state.Snapshot(), s.journal.Position(), s.checkpoints.debt
	s.counters.snapshotPause = time.Since(began)
	s.mu.Unlock()

	size, err := s.journal.Checkpoint(ctx, position, snapshot)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checkpoints.debt -= paid
	s.checkpoints.size = size
	return nil
}
