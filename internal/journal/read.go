package journal

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/wire"
)

// segmentsPerRead spreads the cost of a storage transaction, which file_storage syncs even for reads.
// bytesPerRead keeps a long backlog from being in memory all at once.
const segmentsPerRead, bytesPerRead = 512, 8 << 20

// readGroups yields segments in groups that are each worth one read.
func readGroups(segments []segment) iter.Seq[[]segment] {
	return func(yield func([]segment) bool) {
		for rest := segments; len(rest) > 0; {
			n := 0
			for size := 0; n < min(len(rest), segmentsPerRead) && size < bytesPerRead; n++ {
				size += rest[n].size
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// Read calls visit with each committed entry numbered from or more, in order, until visit returns false.
// The entry's memory is the caller's to keep.
func (l *Log) Read(ctx context.Context, from uint64, visit func(number uint64, entry []byte) bool) error {
	l.mu.Lock()
	from = max(from, l.first)
	segments := segmentsFrom(l.segments, from)
	l.mu.Unlock()

	for group := range readGroups(segments) {
		ops, err := l.fetch(ctx, group)
		if err != nil {
			return err
		}
		for i, op := range ops {
			if first, _ := l.Bounds(); first >= group[i].next {
				continue // truncated meanwhile
			}
			found, entries, err := l.check(ctx, group[i].number, op)
			if err != nil {
				return err
			}
			r := wire.NewReader(entries)
			for number := found.first; number < found.next; number++ {
				if entry := r.Bytes(); number >= from && !visit(number, entry) {
					return nil
				}
			}
		}
	}
	return nil
}

func (l *Log) fetch(ctx context.Context, segments []segment) ([]*storage.Operation, error) {
	ops := make([]*storage.Operation, len(segments))
	for i, s := range segments {
		ops[i] = storage.GetOperation(l.segmentKey(s.number))
	}
	return ops, l.client.Batch(ctx, ops...)
}

// check returns a fetched segment and its entries. A damaged one is reported, and has none.
func (l *Log) check(ctx context.Context, number uint64, fetched *storage.Operation) (segment, []byte, error) {
	content, err := unseal(fetched.Value)
	if err == nil {
		end := max(0, len(content)-segmentTrailerSize)
		r := wire.NewReader(content[end:])
		found := segment{number: r.Fixed(), first: r.Fixed(), next: r.Fixed(), size: end}
		if r.Err() == nil && found.number == number {
			return found, content[:end], nil
		}
		err = wire.ErrMalformed
	}
	return segment{}, nil, l.damaged(ctx, fetched, err)
}

func (l *Log) damaged(ctx context.Context, fetched *storage.Operation, cause error) error {
	if errors.Is(cause, ErrNewerFormat) {
		return cause
	}
	damage, err := setAside(ctx, l.client, fetched, cause)
	if err == nil {
		l.onDamage(damage)
	}
	return err
}

// setAside keeps a copy of every segment, for when the snapshot that they follow is lost.
func (l *Log) setAside(ctx context.Context) error {
	for group := range readGroups(l.segments) {
		ops, err := l.fetch(ctx, group)
		if err == nil {
			err = copyAside(ctx, l.client, ops...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// load reads the head and checks every segment.
func (l *Log) load(ctx context.Context) error {
	stored, err := l.client.Get(ctx, l.headKey())
	if err != nil || stored == nil {
		return err
	}
	content, headErr := unseal(stored)
	if headErr == nil {
		r := wire.NewReader(content)
		l.stored = head{first: r.Fixed(), next: r.Fixed(), firstSegment: r.Fixed(), nextSegment: r.Fixed()}
		headErr = r.Err()
	}
	if headErr != nil {
		if err := l.damaged(ctx, storage.SetOperation(l.headKey(), stored), headErr); err != nil {
			return err
		}
		if l.stored, err = l.findSegments(ctx); err != nil {
			return err
		}
	}
	// The sizes are not known yet, so each read goes by the largest segment of the one before.
	for number, count := l.stored.firstSegment, 4; number < l.stored.nextSegment; {
		var group []segment
		for ; number < l.stored.nextSegment && len(group) < count; number++ {
			group = append(group, segment{number: number})
		}
		ops, err := l.fetch(ctx, group)
		if err != nil {
			return err
		}
		count = min(2*count, segmentsPerRead)
		for i, op := range ops {
			count = min(count, 1+bytesPerRead/(1+len(op.Value)))
			found, entries, err := l.check(ctx, group[i].number, op)
			if err != nil {
				return err
			}
			if entries != nil {
				l.segments = append(l.segments, found)
			}
		}
	}
	if headErr != nil && len(l.segments) > 0 {
		l.stored.first, l.stored.next = l.segments[0].first, l.segments[len(l.segments)-1].next
	}
	return nil
}

// findSegments stands in for a damaged head, if the storage can list its keys.
func (l *Log) findSegments(ctx context.Context) (head, error) {
	walker, ok := l.client.(storage.Walker)
	if !ok {
		return head{}, nil
	}
	var numbers []uint64
	err := walker.Walk(ctx, func(key string, _ []byte) ([]*storage.Operation, error) {
		if suffix, ours := strings.CutPrefix(key, l.name+"/"); ours {
			if number, err := strconv.ParseUint(suffix, 16, 64); err == nil && key == l.segmentKey(number) {
				numbers = append(numbers, number)
			}
		}
		return nil, nil
	})
	if len(numbers) == 0 {
		return head{}, err
	}
	return head{firstSegment: slices.Min(numbers), nextSegment: slices.Max(numbers) + 1}, err
}
