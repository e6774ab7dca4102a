package outbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/otelcol-reflex/reflex/internal/journal"
)

const (
	// maxBatchBytes keeps a batch well under what databases and web servers take in one piece.
	maxBatchBytes = mebibyte
	// settleInterval is the longest that finished deliveries go unrecorded while more wait.
	// It bounds what a crash repeats, and spares a fast target an fsync for each send.
	settleInterval = 20 * time.Millisecond
	// shedBatch is how many entries a full outbox moves at a time.
	shedBatch = 4096
)

// courier is the one goroutine that takes entries out of an outbox.
type courier struct {
	*Outbox
	backoff    *backoff.ExponentialBackOff
	batchLimit int // halves at a refusal and doubles at a success
	unsettled  bool
	settledAt  time.Time
	chores     <-chan time.Time // nil if the sender has none
}

func newCourier(o *Outbox) *courier {
	retry := o.settings.Retry
	c := &courier{Outbox: o, batchLimit: o.settings.Sender.MaxBatch(), backoff: &backoff.ExponentialBackOff{
		InitialInterval: retry.InitialInterval, MaxInterval: retry.MaxInterval,
		Multiplier: retry.Multiplier, RandomizationFactor: retry.RandomizationFactor,
	}}
	if m, ok := o.settings.Sender.(Maintainer); ok {
		c.chores = time.Tick(m.MaintenanceInterval())
	}
	return c
}

func (c *courier) run(ctx context.Context) {
	defer close(c.stopped)
	defer c.settle(context.WithoutCancel(ctx))
	for running := true; running && ctx.Err() == nil; {
		c.shed(ctx)
		entries, err := c.queue.peek(ctx, c.batchLimit, maxBatchBytes)
		switch {
		case err != nil:
			c.settings.Report(BadStorage, err.Error())
			running = c.pause(ctx, c.backoff.NextBackOff())
		case len(entries) == 0:
			running = c.idle(ctx)
		default:
			running = c.attempt(ctx, entries)
		}
	}
}

// attempt sends once, and deals with the outcome. Like idle and pause, it returns false to stop.
func (c *courier) attempt(ctx context.Context, entries []entry) bool {
	if journal.AwaitLease(ctx, c.settings.Storage) != nil {
		return false
	}
	n, err := c.settings.Sender.Send(ctx, deliveriesOf(entries))
	refused := IsRefusal(err)
	switch {
	case err == nil:
		c.lastError.Store(nil)
		c.backoff.Reset()
		c.batchLimit = min(2*c.batchLimit, c.settings.Sender.MaxBatch())
		c.sent.Add(int64(n))
		c.finish(ctx, n)
	case ctx.Err() != nil:
		return false
	case refused && n > 1:
		c.batchLimit = n / 2
	case refused:
		c.giveUp(ctx, entries[:1], err)
	default:
		return c.retry(ctx, entries[:n], err)
	}
	select {
	case <-c.chores:
		c.maintain(ctx)
	default:
	}
	return true
}

func (c *courier) retry(ctx context.Context, entries []entry, err error) bool {
	c.lastError.Store(new(err.Error()))
	var asked throttle
	errors.As(err, &asked)
	if n := c.outOfTime(entries); n > 0 {
		c.giveUp(ctx, entries[:n], err)
		return c.pause(ctx, asked.wait)
	}
	c.retries.Add(1)
	waiting, _, _ := c.queue.size()
	c.settings.Report(TargetDown, fmt.Sprintf("delivery failed and will be tried again (%d waiting): %v", waiting, err))
	return c.pause(ctx, max(c.backoff.NextBackOff(), asked.wait))
}

// outOfTime counts the entries that the retry settings allow no further attempt. By default there are none.
func (c *courier) outOfTime(entries []entry) (n int) {
	retry := c.settings.Retry
	if !retry.Enabled {
		return len(entries)
	}
	for retry.MaxElapsedTime > 0 && n < len(entries) && time.Since(time.Unix(0, entries[n].takenAt)) >= retry.MaxElapsedTime {
		n++
	}
	return n
}

func (c *courier) giveUp(ctx context.Context, entries []entry, cause error) {
	c.lastError.Store(new(cause.Error()))
	d := deliveriesOf(entries[:1])[0]
	c.bury(ctx, entries, cause.Error())
	c.finish(ctx, len(entries))
	c.settings.Report(Refused, fmt.Sprintf("a match of %q (%s) is now a dead letter: %v", d.Name, d.Key(), cause))
}

// shed makes dead letters of the oldest entries, until the rest are within the limits.
func (c *courier) shed(ctx context.Context) {
	limits := c.settings.Limits
	for {
		count, bytes, _ := c.queue.size()
		excess, excessBytes := count-limits.MaxWaiting, bytes-limits.MaxWaitingMiB*mebibyte
		if excess <= 0 && excessBytes <= 0 {
			return
		}
		entries, _ := c.queue.peek(ctx, shedBatch, frontBytes) // run reports the storage's errors
		n := 0
		for ; n < len(entries) && (int64(n) < excess || excessBytes > 0); n++ {
			excessBytes -= int64(len(entries[n].stored))
		}
		if n == 0 {
			return
		}
		c.bury(ctx, entries[:n], "the outbox was full")
		c.finish(ctx, n)
		c.settings.Report(Full, "the outbox is full, and its oldest matches are becoming dead letters")
	}
}

func (c *courier) finish(ctx context.Context, n int) {
	c.queue.remove(n)
	if c.unsettled = true; time.Since(c.settledAt) >= settleInterval {
		c.settle(ctx)
	}
}

// settle records what has been finished. Dead letters go first, so that a crash between the two loses none.
func (c *courier) settle(ctx context.Context) {
	if !c.unsettled {
		return
	}
	err := c.commitDead(ctx)
	if err == nil {
		err = c.queue.cut(ctx)
	}
	if c.unsettled, c.settledAt = err != nil, time.Now(); err != nil {
		c.settings.Report(BadStorage, err.Error())
	}
}

func (c *courier) maintain(ctx context.Context) {
	if journal.AwaitLease(ctx, c.settings.Storage) != nil {
		return
	}
	if err := c.settings.Sender.(Maintainer).Maintain(ctx); err != nil && ctx.Err() == nil {
		c.settings.Report(ChoreFailed, err.Error())
	}
}

// idle waits for something to send.
func (c *courier) idle(ctx context.Context) bool {
	var settleDue <-chan time.Time
	if c.unsettled {
		settleDue = time.After(settleInterval)
	}
	select {
	case <-c.wake:
	case <-settleDue:
		c.settle(ctx)
	case <-c.chores:
		c.maintain(ctx)
	case <-c.stopping:
		waiting, _, _ := c.queue.size()
		return waiting > 0
	}
	return true
}

// pause leaves the target alone for a while, but still keeps the outbox within its limits.
func (c *courier) pause(ctx context.Context, wait time.Duration) bool {
	for over := time.After(wait); ; {
		c.settle(ctx)
		select {
		case <-over:
			return true
		case <-c.wake:
			c.shed(ctx)
		case <-c.stopping:
			return false
		}
	}
}
