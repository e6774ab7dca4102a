package outbox

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// DeadLetter is a delivery that was given up. Its Key names it.
type DeadLetter struct {
	match.Delivery
	DiedAt time.Time
	Cause  string
}

// bury makes dead letters of entries. They are durable after commitDead.
func (o *Outbox) bury(ctx context.Context, entries []entry, cause string) {
	var header wire.Writer
	header.Int(time.Now().UnixNano())
	header.Text(cause)
	dead := deliveriesOf(entries)
	o.deadMu.Lock()
	for i, d := range dead {
		o.dead.Set(d.Key(), slices.Concat(header, entries[i].stored))
	}
	o.deadMu.Unlock()
	if mourner, ok := o.settings.Sender.(Mourner); ok {
		if err := mourner.Mourn(ctx, dead); err != nil {
			o.settings.Report(BadStorage, err.Error())
		}
	}
	o.failed.Add(int64(len(entries)))
	if dropped := o.dropExcess(); dropped > 0 {
		o.settings.Report(Dropped, fmt.Sprintf("the dead letters are at their limit, and the oldest are lost (%d so far)", o.dropped.Add(dropped)))
	}
}

func (o *Outbox) dropExcess() (dropped int64) {
	o.deadMu.Lock()
	defer o.deadMu.Unlock()
	limits := o.settings.Limits
	for key := range o.dead.All() {
		if int64(o.dead.Len()) <= limits.MaxDeadLetters && o.dead.Bytes() <= limits.MaxDeadLettersMiB*mebibyte {
			break
		}
		o.dead.Delete(key)
		dropped++
	}
	return dropped
}

func (o *Outbox) commitDead(ctx context.Context) error {
	o.deadMu.Lock()
	defer o.deadMu.Unlock()
	return o.dead.Commit(ctx)
}

// SealedLetter is a dead letter that is yet to be decoded.
type SealedLetter []byte

// Open decodes it.
func (stored SealedLetter) Open() DeadLetter {
	r := wire.NewReader(stored)
	return DeadLetter{DiedAt: time.Unix(0, r.Int()), Cause: r.Text(), Delivery: match.DecodeDelivery(r)}
}

// SealedLetters returns the dead letters as they are now, oldest first, for a reader who wants only a few.
func (o *Outbox) SealedLetters() []SealedLetter {
	o.deadMu.Lock()
	defer o.deadMu.Unlock()
	all := make([]SealedLetter, 0, o.dead.Len())
	for _, stored := range o.dead.All() {
		all = append(all, stored)
	}
	return all
}

// DeadLetters yields the dead letters as they are now, oldest first.
func (o *Outbox) DeadLetters() iter.Seq[DeadLetter] {
	all := o.SealedLetters()
	return func(yield func(DeadLetter) bool) {
		for _, stored := range all {
			if !yield(stored.Open()) {
				return
			}
		}
	}
}

// Resend puts the dead letters with these keys at the back of the outbox, and returns how many it found.
// They keep their idempotency keys.
func (o *Outbox) Resend(ctx context.Context, keys []string) (int, error) {
	o.deadMu.Lock()
	defer o.deadMu.Unlock()
	var deliveries []match.Delivery
	found := make(map[string]bool, len(keys))
	for _, key := range keys {
		if stored := o.dead.Get(key); stored != nil && !found[key] {
			found[key] = true
			d := SealedLetter(stored).Open().Delivery
			d.Sequence = 0
			deliveries = append(deliveries, d)
		}
	}
	if err := o.put(ctx, deliveries, false); err != nil {
		return 0, err
	}
	return o.discard(ctx, keys)
}

// IsResent reports whether a match was a dead letter, and so comes out of its order.
func IsResent(d match.Delivery) bool { return d.Origin != "" && d.Sequence == 0 }

// Discard forgets the dead letters with these keys, and returns how many it found.
func (o *Outbox) Discard(ctx context.Context, keys []string) (int, error) {
	o.deadMu.Lock()
	defer o.deadMu.Unlock()
	return o.discard(ctx, keys)
}

func (o *Outbox) discard(ctx context.Context, keys []string) (found int, err error) {
	for _, key := range keys {
		if o.dead.Delete(key) {
			found++
		}
	}
	return found, o.dead.Commit(ctx)
}
