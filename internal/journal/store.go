package journal

import (
	"context"
	"errors"
	"fmt"
	"io"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// The storage names of a Store's two clients. They are apart so that writing a snapshot delays no commit.
const (
	LogStorage      = "journal"
	SnapshotStorage = "snapshots"
)

// Store is the Journal that lives in a storage extension. It keeps two snapshots, and the log back to
// the older, so that damage to the newer loses nothing.
type Store struct {
	entries   storage.Client
	log       *Log
	snapshots snapshots
}

var _ Journal = (*Store)(nil)

var (
	errLogMissing = errors.New("the journal is gone, so whatever followed the snapshot is lost")
	errNoSnapshot = errors.New("the journal has no usable snapshot to start from")
)

// NewStore returns a Store that owns the two clients.
func NewStore(entries, snapshotClient storage.Client) *Store {
	return &Store{entries: entries, snapshots: snapshots{client: snapshotClient}}
}

// Recover implements Journal.
func (s *Store) Recover(ctx context.Context, state State) (Recovery, error) {
	var recovery Recovery
	report := func(d Damage) { recovery.Damage = append(recovery.Damage, d) }
	var err error
	if s.log, err = Open(ctx, s.entries, "log", report); err != nil {
		return recovery, err
	}
	logDamaged := len(recovery.Damage) > 0
	restored, err := s.snapshots.restore(ctx, state, report)
	if err != nil {
		return recovery, err
	}
	first, next := s.log.Bounds()
	if restored == nil {
		if first < next {
			report(Damage{Key: s.log.name, SetAside: DamagedPrefix + s.log.name, Cause: errNoSnapshot})
			if err := s.log.setAside(ctx); err != nil {
				return recovery, err
			}
		}
		recovery.Lost = len(recovery.Damage) > 0
		s.log.skipTo(next + 1) // a log that was ever opened is thus told from a deleted one
		return recovery, s.log.Commit(ctx)
	}

	recovery.Restored, recovery.SnapshotBytes = true, restored.size
	if next == 0 {
		report(Damage{Key: s.log.headKey(), Cause: errLogMissing})
	}
	reached, err := s.replay(ctx, restored.position, state, &recovery)
	if reached < next || next == 0 || logDamaged && next < restored.position {
		recovery.Lost = true
	}
	if next < restored.position { // a crash came before the entries that the snapshot includes were committed
		s.log.skipTo(restored.position)
	}
	s.snapshots.fallbackLost = recovery.Lost
	return recovery, err
}

// replay applies the entries from a position, and returns the position that it reached.
func (s *Store) replay(ctx context.Context, position uint64, state State, recovery *Recovery) (uint64, error) {
	var failure error
	err := s.log.Read(ctx, position, func(number uint64, entry []byte) bool {
		recovery.Lost = recovery.Lost || number != position
		recovery.EntryBytes += int64(len(entry))
		position = number + 1
		if cause := state.Replay(entry); errors.Is(cause, ErrNewerFormat) {
			failure = cause
		} else if cause != nil {
			recovery.Lost = true
			failure = s.log.damaged(ctx, storage.SetOperation(fmt.Sprintf("%s/entry/%d", s.log.name, number), entry), cause)
		}
		return failure == nil
	})
	return position, errors.Join(err, failure)
}

// Append implements Journal.
func (s *Store) Append(entry []byte) { s.log.Append(entry) }

// Commit implements Journal.
func (s *Store) Commit(ctx context.Context) error { return s.log.Commit(ctx) }

// Position implements Journal.
func (s *Store) Position() uint64 {
	_, next := s.log.Bounds()
	return next
}

// Checkpoint implements Journal.
func (s *Store) Checkpoint(ctx context.Context, position uint64, snapshot io.WriterTo) (int64, error) {
	size, oldestNeeded, err := s.snapshots.save(ctx, position, snapshot)
	if err != nil {
		return 0, fmt.Errorf("writing a snapshot: %w", err)
	}
	s.log.Truncate(oldestNeeded)
	if s.log.Commit(ctx) != nil {
		// The log may be what fills the storage. The new snapshot alone is enough to recover from.
		s.log.skipTo(position)
		return size, s.log.Commit(ctx)
	}
	return size, nil
}

// Close implements Journal.
func (s *Store) Close(ctx context.Context) error {
	return errors.Join(s.entries.Close(ctx), s.snapshots.client.Close(ctx))
}
