package outbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// The kinds of log entry. A change of format takes new ones.
const (
	deliveryEntry = 1 // when it was taken, then the delivery
	seenEntry     = 2 // what had been taken by then
)

// frontBytes is how much of the queue is held in memory.
const frontBytes = 16 * mebibyte

// queue is the waiting deliveries, in a log. Any goroutine may add to it; one reads and removes.
//
// Its front is also in memory, so a queue that keeps up never reads its log. The log's first entry
// is the cursor. The log always holds a seenEntry that covers every entry cut from it, written in the
// same commit as the cut, so no crash can make the queue forget what it has taken.
type queue struct {
	log *journal.Log

	mu        sync.Mutex
	seen      seen
	seenUpTo  uint64 // the newest seenEntry's number: it covers all before it
	front     []entry
	frontSize int
	loaded    uint64 // the number of the first entry that is not yet in front
	count     int64
	bytes     int64
	unwritten bool // the last commit failed
}

type entry struct {
	number  uint64
	takenAt int64 // in Unix nanoseconds
	stored  []byte
}

// deliveriesOf cannot fail: an entry was either encoded by this process, or decoded once by openQueue.
func deliveriesOf(entries []entry) []match.Delivery {
	deliveries := make([]match.Delivery, len(entries))
	for i, e := range entries {
		deliveries[i] = match.DecodeDelivery(wire.NewReader(e.stored))
	}
	return deliveries
}

func openQueue(ctx context.Context, log *journal.Log) (*queue, error) {
	q := &queue{log: log}
	q.loaded, _ = log.Bounds()
	var malformed error
	err := log.Read(ctx, 0, func(number uint64, data []byte) bool {
		r := wire.NewReader(data)
		switch r.Uint() {
		case deliveryEntry:
			r.Int()
			q.count, q.bytes = q.count+1, q.bytes+int64(len(r.Rest()))
			d := match.DecodeDelivery(r)
			q.seen.restore(d.Origin, d.Sequence)
		case seenEntry:
			q.seen.decode(r)
			q.seenUpTo = number
		default:
			r.Fail()
		}
		malformed = r.Err()
		return malformed == nil
	})
	if err = errors.Join(err, malformed); err != nil {
		return nil, fmt.Errorf("reading the outbox: %w", err)
	}
	return q, nil
}

// add queues the deliveries, or with onlyNew those not taken before. They are durable after commit.
func (q *queue) add(deliveries []match.Delivery, now time.Time, onlyNew bool) {
	var header, all wire.Writer
	header.Uint(deliveryEntry)
	header.Int(now.UnixNano())
	ends := make([]int, len(deliveries))
	for i, d := range deliveries {
		if d.Encode(&all); i == 0 {
			all = append(make([]byte, 0, min(frontBytes, len(all)*len(deliveries)*9/8)), all...)
		}
		ends[i] = len(all)
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	start := 0
	for i, d := range deliveries {
		stored := all[start:ends[i]]
		if start = ends[i]; onlyNew && !q.seen.add(d) {
			continue
		}
		number := q.log.Append(header, stored)
		q.count, q.bytes = q.count+1, q.bytes+int64(len(stored))
		if number == q.loaded && q.frontSize < frontBytes {
			q.load(entry{number: number, takenAt: now.UnixNano(), stored: stored})
		}
	}
}

func (q *queue) load(e entry) {
	q.front, q.frontSize, q.loaded = append(q.front, e), q.frontSize+len(e.stored), e.number+1
}

func (q *queue) commit(ctx context.Context) error {
	err := q.log.Commit(ctx)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unwritten = err != nil
	return err
}

// writable fails while the storage does, so that memory does not fill with what cannot be written.
func (q *queue) writable(ctx context.Context) error {
	q.mu.Lock()
	unwritten := q.unwritten
	q.mu.Unlock()
	if unwritten {
		return q.commit(ctx)
	}
	return nil
}

// peek returns the oldest entries: up to limit of them, and past the first no more than maxBytes.
func (q *queue) peek(ctx context.Context, limit, maxBytes int) ([]entry, error) {
	if err := q.refill(ctx); err != nil {
		return nil, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	entries := q.front[:min(limit, len(q.front))]
	for i, e := range entries {
		if maxBytes -= len(e.stored); maxBytes < 0 && i > 0 {
			return entries[:i], nil
		}
	}
	return entries, nil
}

// refill reads the next part of the log once the front is empty. Meanwhile add leaves the front alone.
func (q *queue) refill(ctx context.Context) error {
	q.mu.Lock()
	_, next := q.log.Bounds()
	from, needed := q.loaded, len(q.front) == 0 && q.loaded < next
	if len(q.front) == 0 && !needed {
		q.count, q.bytes = 0, 0 // a damaged segment's entries were counted, but never came
	}
	q.mu.Unlock()
	if !needed {
		return nil
	}

	commitErr := q.commit(ctx)
	var entries []entry
	size := 0
	err := q.log.Read(ctx, from, func(number uint64, data []byte) bool {
		if r := wire.NewReader(data); r.Uint() == deliveryEntry {
			entries = append(entries, entry{number: number, takenAt: r.Int(), stored: r.Rest()})
			size += len(data)
		}
		return size < frontBytes
	})
	if err = errors.Join(err, commitErr); err != nil && len(entries) == 0 {
		return err
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range entries {
		q.load(e)
	}
	if err == nil && size < frontBytes {
		q.loaded = max(q.loaded, next)
	}
	return nil
}

// remove drops the n oldest entries from memory. They stay in the log until cut.
func (q *queue) remove(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.front[:n] {
		q.frontSize -= len(e.stored)
		q.count, q.bytes = q.count-1, q.bytes-int64(len(e.stored))
	}
	clear(q.front[:n])
	q.front = q.front[n:]
}

// cut makes every removal so far durable.
func (q *queue) cut(ctx context.Context) error {
	q.mu.Lock()
	cursor := q.loaded
	if len(q.front) > 0 {
		cursor = q.front[0].number
	}
	if cursor > q.seenUpTo {
		var w wire.Writer
		w.Uint(seenEntry)
		q.seen.encode(&w)
		if q.seenUpTo = q.log.Append(w); q.seenUpTo == q.loaded {
			q.loaded++
		}
	}
	q.log.Truncate(cursor)
	q.mu.Unlock()
	return q.commit(ctx)
}

// size returns how much is waiting, and since when; the time is zero if that is not known.
func (q *queue) size() (count, bytes int64, since time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.front) > 0 {
		since = time.Unix(0, q.front[0].takenAt)
	}
	return q.count, q.bytes, since
}
