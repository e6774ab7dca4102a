package probe

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
)

const (
	// maxQueued holds hours of a host's usual events, or ten scans of a large process table.
	maxQueued = 20_000
	maxBatch  = 1000
	// linger gathers the events of one scan into one batch, which costs the pipeline one fsync.
	linger        = 10 * time.Millisecond
	retryInterval = time.Second
)

type queued struct {
	name       string
	stamp      Stamp
	properties map[string]any
}

// queue hands a probe's events to the pipeline in order, and tries again while that refuses them.
type queue struct {
	env  *Env
	next consumer.Logs
	life string

	mu              sync.Mutex
	events          []queued
	added, finished uint64
	dropped         int           // since the last report
	progressed      chan struct{} // closed, and replaced, when finished grows

	filled  chan struct{}
	abandon context.CancelFunc
	sending sync.WaitGroup
}

func newQueue(env *Env) *queue {
	return &queue{env: env, life: rand.Text()[:16], progressed: make(chan struct{}), filled: make(chan struct{}, 1)}
}

func (q *queue) add(name string, stamp Stamp, properties map[string]any) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.added++; stamp.UID == "" {
		stamp.UID = q.life + strconv.FormatUint(q.added, 16)
	}
	if stamp.Time.IsZero() {
		stamp.Time = q.env.Clock.Now()
	}
	if len(q.events) == maxQueued {
		q.events = q.events[1:]
		q.dropped++
	}
	q.events = append(q.events, queued{name, stamp, properties})
	select {
	case q.filled <- struct{}{}:
	default:
	}
}

func (q *queue) start() {
	ctx, abandon := context.WithCancel(context.Background())
	q.abandon = abandon
	q.sending.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-q.filled:
				q.pause(ctx, linger)
				for ctx.Err() == nil && q.sendBatch(ctx) {
				}
			}
		}
	})
}

// sendBatch reports whether there was anything to send.
func (q *queue) sendBatch(ctx context.Context) bool {
	q.mu.Lock()
	n := min(len(q.events), maxBatch)
	batch, dropped := slices.Clone(q.events[:n]), q.dropped
	q.events, q.dropped = slices.Delete(q.events, 0, n), 0
	through := q.added - uint64(len(q.events))
	q.mu.Unlock()
	if dropped > 0 {
		q.env.Logger.Error("The pipeline fell behind, and the probe's oldest events were dropped", zap.Int("dropped", dropped))
	}
	if n == 0 {
		return false
	}
	if err := q.deliver(ctx, n, func() plog.Logs { return q.logs(batch) }); err != nil && !consumererror.IsPermanent(err) {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.progressed)
	q.finished, q.progressed = through, make(chan struct{})
	return true
}

// deliver has the records made anew for each attempt, since the pipeline owns what it was given.
func (q *queue) deliver(ctx context.Context, count int, logs func() plog.Logs) error {
	for attempt := 0; ctx.Err() == nil; attempt++ {
		err := q.next.ConsumeLogs(ctx, logs())
		switch {
		case err == nil:
			return nil
		case consumererror.IsPermanent(err):
			q.env.Logger.Error("The pipeline refused the probe's events for good", zap.Int("lost", count), zap.Error(err))
			return err
		case attempt == 1:
			q.env.Logger.Warn("The pipeline refuses the probe's events, which will be offered until it takes them", zap.Error(err))
		}
		q.pause(ctx, retryInterval)
	}
	return ctx.Err()
}

func (q *queue) pause(ctx context.Context, wait time.Duration) {
	select {
	case <-ctx.Done():
	case <-q.env.Clock.After(wait):
	}
}

func (q *queue) logs(batch []queued) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr(NodeKey, q.env.Node)
	scope := resource.ScopeLogs().AppendEmpty()
	scope.Scope().SetName(q.env.ID.String())
	for _, event := range batch {
		record := scope.LogRecords().AppendEmpty()
		record.SetEventName(event.name)
		record.SetTimestamp(pcommon.NewTimestampFromTime(event.stamp.Time))
		for _, name := range slices.Sorted(maps.Keys(event.properties)) {
			value, err := epl.ValueOf(event.properties[name])
			switch {
			case name == NodeKey || err != nil || value.IsNull():
			case value.Kind() == epl.KindString: // one stray byte would have a backend refuse the batch
				record.Attributes().PutStr(name, strings.ToValidUTF8(value.Str(), "\uFFFD"))
			default:
				_ = record.Attributes().PutEmpty(name).FromRaw(value.Any()) // Any gives only what FromRaw takes
			}
		}
		record.Attributes().PutStr(UIDKey, event.stamp.UID)
	}
	return logs
}

func (q *queue) flush(ctx context.Context) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for goal := q.added; q.finished < goal; {
		if ctx.Err() != nil {
			return fmt.Errorf("the pipeline has not taken %d events: %w", goal-q.finished, ctx.Err())
		}
		progressed := q.progressed
		q.mu.Unlock()
		select {
		case <-progressed:
		case <-ctx.Done():
		}
		q.mu.Lock()
	}
	return nil
}

func (q *queue) close(ctx context.Context) {
	if err := q.flush(ctx); err != nil {
		q.env.Logger.Error("The probe stops with events unsent", zap.Error(err))
	}
	q.abandon()
	q.sending.Wait()
}
