// Package journal keeps state durable in the collector's storage extension: an append-only Log,
// and a Journal made of such a log and the snapshots that keep it short.
package journal

import (
	"context"
	"fmt"
	"sort"
	"sync"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Log is a sequence of entries, numbered from 0. It is safe for concurrent use.
//
// Append only queues an entry. Commit writes all that are queued as one segment, together with the
// head, which says which segments exist. Callers that arrive during a write share the next one, so
// the cost of an fsync is spread over as many entries as there are writers.
//
// A failed Commit keeps its entries queued, in order, for the next. So an entry is never durable
// without those before it, and a writer that sees an error should stop appending until Commit succeeds.
type Log struct {
	client   storage.Client
	name     string
	onDamage func(Damage)

	writing sync.Mutex // held during a write, and taken before mu
	spare   []byte     // the buffer of the last segment written

	mu       sync.Mutex
	stored   head
	segments []segment // the readable ones, in order
	first    uint64    // runs ahead of stored.first until the next Commit
	next     uint64
	queued   wire.Writer
	unsaved  uint64 // the number of the first queued entry
}

// head says that the entries [first, next) are in the segments [firstSegment, nextSegment).
type head struct{ first, next, firstSegment, nextSegment uint64 }

// segment holds the entries [first, next).
type segment struct {
	number, first, next uint64
	size                int
}

// file_storage keeps up to four values in a leaf of its B-tree, however large, and rewrites the whole leaf
// to add one. So each large segment is followed by empty values, which leave it in a leaf that is not
// touched again. That cuts what is written by up to two thirds.
const largeSegmentBytes, spacers = 4096, 3

// Open reads and checks the log of that name, which is empty if it is new. Each damaged segment is set
// aside and passed to onDamage, here or in Read; its entries' numbers are then skipped.
func Open(ctx context.Context, client storage.Client, name string, onDamage func(Damage)) (*Log, error) {
	l := &Log{client: client, name: name, onDamage: onDamage}
	if err := l.load(ctx); err != nil {
		return nil, fmt.Errorf("opening log %q: %w", name, err)
	}
	l.first, l.next, l.unsaved = l.stored.first, l.stored.next, l.stored.next
	return l, nil
}

// Append queues a copy of the parts, joined, as one entry, and returns its number.
func (l *Log) Append(parts ...[]byte) uint64 {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queued.Len(size)
	for _, part := range parts {
		l.queued = append(l.queued, part...)
	}
	l.next++
	return l.next - 1
}

// Truncate discards the entries numbered below first. The next Commit makes that durable.
func (l *Log) Truncate(first uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.first = max(l.first, min(first, l.next))
}

// skipTo is Truncate, but it may pass the end, and then it also drops entries that could not be written.
func (l *Log) skipTo(first uint64) {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.first = max(l.first, first); first >= l.next {
		l.next, l.unsaved, l.queued = first, first, nil
	}
}

// Bounds returns the number of the first entry, and the one that the next Append will give.
func (l *Log) Bounds() (first, next uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.first, l.next
}

// Commit returns once every earlier Append and Truncate is durable.
func (l *Log) Commit(ctx context.Context) error {
	first, next := l.Bounds()
	l.writing.Lock()
	defer l.writing.Unlock()

	l.mu.Lock()
	old := l.stored
	if old.first >= first && old.next >= next {
		l.mu.Unlock()
		return nil
	}
	entries, segments := l.queued, l.segments
	updated := head{first: l.first, next: l.next, nextSegment: old.nextSegment}
	l.queued, l.spare = l.spare[:0], nil
	l.mu.Unlock()

	var ops []*storage.Operation
	buffer := entries
	if len(entries) > 0 {
		added := segment{number: old.nextSegment, first: l.unsaved, next: updated.next, size: len(entries)}
		buffer = added.seal(entries)
		ops = append(ops, storage.SetOperation(l.segmentKey(added.number), buffer))
		for _, key := range l.spacerKeys(added) {
			ops = append(ops, storage.SetOperation(key, []byte{}))
		}
		segments = append(segments, added)
		updated.nextSegment++
	}
	all := segments
	segments = segmentsFrom(all, updated.first)
	if updated.firstSegment = updated.nextSegment; len(segments) > 0 {
		updated.firstSegment = segments[0].number
	}
	ops = append(ops, storage.SetOperation(l.headKey(), updated.seal()))
	for number := old.firstSegment; number < updated.firstSegment; number++ {
		ops = append(ops, storage.DeleteOperation(l.segmentKey(number)))
	}
	for _, dropped := range all[:len(all)-len(segments)] {
		for _, key := range l.spacerKeys(dropped) {
			ops = append(ops, storage.DeleteOperation(key))
		}
	}
	// One caller's deadline must not fail a write that others share.
	err := l.client.Batch(context.WithoutCancel(ctx), ops...)

	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.queued = append(entries, l.queued...)
		return fmt.Errorf("writing log %q: %w", l.name, err)
	}
	l.stored, l.segments, l.unsaved = updated, segments, updated.next
	if cap(buffer) <= maxSpareBytes {
		l.spare = buffer
	}
	return nil
}

// maxSpareBytes keeps one huge commit from pinning its buffer for ever.
const maxSpareBytes = 8 << 20

// segmentsFrom returns the segments that hold entries numbered first or more.
func segmentsFrom(segments []segment, first uint64) []segment {
	return segments[sort.Search(len(segments), func(i int) bool { return segments[i].next > first }):]
}

// The head sorts just after the newest segment, so that a commit touches one leaf of a B-tree.
func (l *Log) headKey() string                 { return l.name + "/head" }
func (l *Log) segmentKey(number uint64) string { return fmt.Sprintf("%s/%016x", l.name, number) }

func (l *Log) spacerKeys(s segment) (keys []string) {
	for i := 0; s.size > largeSegmentBytes && i < spacers; i++ {
		keys = append(keys, fmt.Sprintf("%s/%d", l.segmentKey(s.number), i))
	}
	return keys
}

func (h head) seal() []byte {
	var w wire.Writer
	for _, n := range []uint64{h.first, h.next, h.firstSegment, h.nextSegment} {
		w.Fixed(n)
	}
	return seal(w)
}

// A segment's numbers follow its entries, which are thus written without a copy.
const segmentTrailerSize = 3 * 8

func (s segment) seal(entries wire.Writer) []byte {
	for _, n := range []uint64{s.number, s.first, s.next} {
		entries.Fixed(n)
	}
	return seal(entries)
}
