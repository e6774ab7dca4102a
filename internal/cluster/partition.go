package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/kafka"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// mostUndelivered matches are gathered before they are delivered, within one fetch.
const mostUndelivered = 4096

// partition is one that this member owns. One goroutine runs its log, and delivers its matches.
type partition struct {
	member *Member
	number int
	logger *zap.Logger
	events kafka.Log

	announced atomic.Int64 // the edition that this owner last wrote into the log, plus one
	lag       atomic.Int64
	stamp     atomic.Int64 // of the latest entry that has run, in Unix nanoseconds
	running   atomic.Bool  // it has caught up

	mu        sync.Mutex
	replica   replica
	unobserve func() // nil until the entries that run are ones that no earlier owner dealt with

	delivered int64 // the matches of the entries before this offset have been delivered
	matches   []*match.Match
	reports   []*match.Match
	snapshots snapshots
}

// own runs a partition, and the exporters that go with it, until it is taken away.
func (m *Member) own(ctx context.Context, number int) {
	p := &partition{member: m, number: number, logger: m.logger.With(zap.Int("partition", number)), events: m.log(eventsTopic, number)}
	m.update(func() { m.partitions[number] = p })
	defer m.update(func() { delete(m.partitions, number) })

	var leading sync.WaitGroup
	defer leading.Wait()
	for id, exporter := range m.exporters {
		if m.partitionOf(id) == number {
			leading.Go(func() {
				m.persist(ctx, "run the exporter "+id.String(), func(ctx context.Context) error { return m.lead(ctx, id, exporter) })
			})
		}
	}
	m.persist(ctx, fmt.Sprintf("run partition %d", number), p.run)
}

// run recovers the state, and follows the log. After an error it can only begin again.
func (p *partition) run(ctx context.Context) (err error) {
	began := time.Now()
	p.matches, p.reports = nil, nil
	if p.delivered, err = p.member.group.Resume(ctx, p.number); err != nil {
		return err
	}
	client, err := p.member.client.Another()
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer p.snapshots.saving.Wait()
	defer cancel()
	position, err := p.recover(ctx, kafka.Log{Client: client, Topic: p.member.topic(snapshotsTopic), Partition: p.number})
	if err != nil {
		return err
	}
	defer p.drop()
	return p.events.Follow(ctx, position, func(records []*kafka.Record, end int64) error {
		for _, record := range records {
			if err := p.apply(ctx, record); err != nil {
				return err
			}
		}
		if err := p.deliver(ctx); err != nil {
			return err
		}
		last := records[len(records)-1]
		next := last.Offset + 1
		p.member.group.Progress(p.number, max(next, p.delivered))
		p.lag.Store(end - next)
		p.stamp.Store(last.Timestamp.UnixNano())
		if next >= end && !p.running.Swap(true) {
			p.logger.Info("Running a partition", zap.Stringer("recovery", time.Since(began).Round(time.Millisecond)))
		}
		p.snapshotIfDue(ctx, next)
		return nil
	})
}

func (p *partition) apply(ctx context.Context, record *kafka.Record) error {
	p.snapshots.debt.AddEntry(len(record.Value))
	fresh := record.Offset >= p.delivered
	for again := true; again && ctx.Err() == nil; {
		var err error
		began := time.Now()
		p.mu.Lock()
		if fresh && p.unobserve == nil && p.replica.state != nil {
			p.goLive()
		}
		again, err = p.replica.apply(record.Value, record.Offset, record.Timestamp)
		if matches := p.replica.drain(); fresh {
			p.matches = append(p.matches, matches...)
		}
		p.mu.Unlock()
		p.snapshots.debt.AddWork(time.Since(began))

		if errors.Is(err, wire.ErrMalformed) {
			p.logger.Error("Skipped a record that Reflex did not write", zap.Int64("offset", record.Offset))
		} else if err != nil { // another release wrote it, and may yet read it
			return fmt.Errorf("at offset %d: %w", record.Offset, err)
		}
		if len(p.matches) >= mostUndelivered {
			if err := p.deliver(ctx); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (p *partition) goLive() {
	state := p.replica.state
	state.ResetCounters()
	p.unobserve = p.member.processor.Observe(p.number, state, &p.mu)
	observer := state.Hooks.OwnEvent
	state.Hooks.OwnEvent = func(report *match.Match) {
		if p.reports = append(p.reports, report); observer != nil {
			observer(report)
		}
	}
}

func (p *partition) drop() {
	p.running.Store(false)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unobserve != nil {
		p.unobserve()
	}
	p.replica, p.unobserve = replica{}, nil
}

func (p *partition) deliver(ctx context.Context) error {
	if len(p.matches) == 0 {
		return nil
	}
	untaken, delivered := p.member.processor.Deliver(ctx, p.matches)
	if !delivered {
		<-ctx.Done() // the processor is stopping, and takes the partition away next
		return ctx.Err()
	}
	p.member.show(p.matches)
	// What the pipeline did is no function of the log, so the state learns of it through the log.
	for _, group := range bySize(untaken, (*match.Match).Size) {
		entry := newRecord(untakenEntry)
		match.EncodeAll(&entry, group, func() {})
		if len(entry) > kafka.MaxRecordBytes {
			entry = tooLarge(group[0])
		}
		if _, err := p.events.Append(ctx, entry); err != nil {
			return err
		}
	}
	// The rules that read this partition's reports may run on others.
	if len(p.reports) > 0 {
		var survey evaluator.Survey
		survey.Take(match.Logs(p.reports))
		if _, err := p.member.send(ctx, &survey, evaluator.Reports); err != nil {
			return err
		}
	}
	p.matches, p.reports = nil, nil
	return nil
}

// recordBytes is what a record is filled to, well below what it may hold.
const recordBytes = 1 << 20

// bySize cuts items into groups of about recordBytes.
func bySize[T any](items []T, size func(T) int64) (groups [][]T) {
	for len(items) > 0 {
		n := 0
		for filled := int64(0); n < len(items) && (n == 0 || filled+size(items[n]) <= recordBytes); n++ {
			filled += size(items[n])
		}
		groups, items = append(groups, items[:n]), items[n:]
	}
	return groups
}

// EachState lends read the state of each partition that this member runs.
func (m *Member) EachState(read func(*evaluator.Evaluator)) {
	for _, p := range m.owned() {
		p.mu.Lock()
		if p.unobserve != nil {
			read(p.replica.state)
		}
		p.mu.Unlock()
	}
}

func (m *Member) owned() (all []*partition) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.partitions {
		all = append(all, p)
	}
	return all
}

// newDebt asks for snapshots sooner than a single processor does, since a failover replays several partitions at once.
func newDebt(snapshotBytes int) journal.Debt {
	return journal.Debt{Least: journal.LeastDebt / 2, SnapshotBytes: int64(snapshotBytes)}
}
