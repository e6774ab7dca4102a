package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/kafka"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// snapshots keeps a partition's log short. Only the partition's goroutine uses it, but for the atomics.
type snapshots struct {
	log    kafka.Log
	debt   journal.Debt
	saving sync.WaitGroup
	busy   atomic.Bool
	size   atomic.Int64 // of the latest
}

// recover restores the latest snapshot, and returns where in the log to go on.
func (p *partition) recover(ctx context.Context, log kafka.Log) (position int64, err error) {
	// The start comes first: whatever was trimmed by now is covered by a snapshot that is then found.
	start, _, err := p.events.Bounds(ctx)
	if err != nil {
		return 0, err
	}
	var latest []byte
	_, err = log.ReadBlobs(ctx, func(snapshot []byte) error {
		at, err := positionOf(snapshot)
		if err == nil && at >= start {
			latest, position = snapshot, at
		}
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("reading the snapshot: %w", err)
	}
	restored := replica{group: p.member.config.Group, partition: p.number}
	if latest != nil {
		if err := restored.restore(latest); err != nil {
			return 0, fmt.Errorf("restoring the snapshot: %w", err)
		}
	}
	_, end, err := p.events.Bounds(ctx)
	if err != nil {
		return 0, err
	}
	if max(position, p.delivered) > end {
		return 0, fmt.Errorf("%s ends at offset %d, but had reached %d: the brokers have lost records", p.events, end, max(position, p.delivered))
	}
	if latest == nil && start > 0 {
		position, p.delivered = start, max(p.delivered, start)
		if err := p.startEmpty(ctx); err != nil {
			return 0, err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replica = restored
	p.snapshots.log, p.snapshots.debt = log, newDebt(len(latest))
	p.snapshots.size.Store(int64(len(latest)))
	return position, nil
}

// startEmpty follows the loss of a snapshot. The state begins again at the log's next edition.
func (p *partition) startEmpty(ctx context.Context) error {
	message := fmt.Sprintf("the snapshot of partition %d was deleted from Kafka, so its rules start empty", p.number)
	p.logger.Error(message)
	return p.member.client.Append(ctx,
		p.events.Record(p.member.latestEdition().entry()), p.events.Record(report(match.WarningEvent, "", "damaged_state", message)))
}

// snapshotIfDue is called when every match before position has been delivered.
func (p *partition) snapshotIfDue(ctx context.Context, position int64) {
	s := &p.snapshots
	if s.debt.SnapshotBytes = s.size.Load(); !s.debt.Due() || p.replica.state == nil || s.busy.Swap(true) {
		return
	}
	p.mu.Lock()
	write := p.replica.snapshot(position)
	p.mu.Unlock()
	s.debt = newDebt(0)
	s.saving.Go(func() {
		defer s.busy.Store(false)
		offset, size, err := s.log.WriteBlob(ctx, write)
		if err == nil {
			s.size.Store(size)
			// A lease that holds now held all along, so no later owner's snapshot lies before this one.
			if err = p.member.group.AwaitLease(ctx); err == nil {
				err = errors.Join(p.events.Trim(ctx, position), s.log.Trim(ctx, offset))
			}
		}
		if err != nil && ctx.Err() == nil {
			p.logger.Error("A snapshot could not be saved, so the log grows", zap.Error(err))
		}
	})
}
