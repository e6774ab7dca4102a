// Package outbox holds an exporter's deliveries until their target has them.
//
// An outbox ignores what it has taken before, delivers in order and at least once, and retries without
// a time limit. It never pushes back on account of its target: when it is full, its oldest become dead
// letters, as do those that the target refuses for good. exporterhelper's queue cannot serve, since after
// a crash it puts the item that was in flight at the back.
package outbox

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/shelf"
)

// Trouble is a kind of thing that an operator should hear of.
type Trouble string

// The kinds of Trouble.
const (
	TargetDown  Trouble = "target_down"
	Refused     Trouble = "dead_letter"
	Full        Trouble = "outbox_full"
	Dropped     Trouble = "dead_letters_full"
	BadStorage  Trouble = "outbox_storage"
	ChoreFailed Trouble = "maintenance_failed"
)

// Settings are what an outbox is made of.
type Settings struct {
	Limits  Limits
	Retry   configretry.BackOffConfig
	Storage storage.Client
	Sender  Sender
	// Report is called for each trouble, however frequent, and never from inside Put.
	Report func(Trouble, string)
}

// Outbox is safe for concurrent use.
type Outbox struct {
	settings Settings
	queue    *queue

	deadMu sync.Mutex
	dead   *shelf.Shelf

	sent, failed, retries, dropped atomic.Int64
	lastError                      atomic.Pointer[string]

	wake     chan struct{}
	stopping chan struct{}
	stopped  chan struct{}
	abort    context.CancelFunc
}

// Open reads what the storage holds, and starts to deliver it.
func Open(ctx context.Context, settings Settings) (*Outbox, error) {
	onDamage := func(damage journal.Damage) { settings.Report(BadStorage, damage.Error()) }
	log, err := journal.Open(ctx, settings.Storage, "waiting", onDamage)
	if err != nil {
		return nil, err
	}
	o := &Outbox{
		settings: settings,
		wake:     make(chan struct{}, 1), stopping: make(chan struct{}), stopped: make(chan struct{}),
	}
	if o.queue, err = openQueue(ctx, log); err != nil {
		return nil, err
	}
	if o.dead, err = shelf.Open(ctx, settings.Storage, "dead", onDamage); err != nil {
		return nil, err
	}
	ctx, o.abort = context.WithCancel(context.WithoutCancel(ctx))
	go newCourier(o).run(ctx)
	return o, nil
}

// Put returns once the deliveries are durable. It fails only if the storage does, and may then be repeated.
func (o *Outbox) Put(ctx context.Context, deliveries []match.Delivery) error {
	return o.put(ctx, deliveries, true)
}

func (o *Outbox) put(ctx context.Context, deliveries []match.Delivery, onlyNew bool) error {
	if err := o.queue.writable(ctx); err != nil {
		return err
	}
	o.queue.add(deliveries, time.Now(), onlyNew)
	// Sending need not wait for the disk: after a crash, the processor offers the same again.
	select {
	case o.wake <- struct{}{}:
	default:
	}
	return o.queue.commit(ctx)
}

// Crowded reports whether so much waits that a caller which can keep the rest should do so.
func (o *Outbox) Crowded() bool {
	count, bytes, _ := o.queue.size()
	limits := o.settings.Limits
	return count > limits.MaxWaiting/2 || bytes > min(limits.MaxWaitingMiB*mebibyte/2, frontBytes)
}

// Close goes on delivering until nothing waits, the target fails or ctx ends. Call it once.
func (o *Outbox) Close(ctx context.Context) {
	close(o.stopping)
	defer context.AfterFunc(ctx, o.abort)()
	<-o.stopped
	o.abort()
}

// Status is an outbox at one moment. The counts start from 0 when it is opened.
type Status struct {
	Waiting     int64
	OldestAge   time.Duration // how long the oldest has waited
	DeadLetters int64
	LastError   string // why the last attempt failed, or "" if it did not

	Sent    int64
	Failed  int64 // became dead letters
	Retries int64 // attempts that failed and will be repeated
	Dropped int64 // dead letters lost to their limit
}

// Status returns the outbox's state.
func (o *Outbox) Status() Status {
	status := Status{Sent: o.sent.Load(), Failed: o.failed.Load(), Retries: o.retries.Load(), Dropped: o.dropped.Load()}
	var since time.Time
	if status.Waiting, _, since = o.queue.size(); !since.IsZero() {
		status.OldestAge = max(0, time.Since(since))
	}
	if text := o.lastError.Load(); text != nil {
		status.LastError = *text
	}
	o.deadMu.Lock()
	defer o.deadMu.Unlock()
	status.DeadLetters = int64(o.dead.Len())
	return status
}
