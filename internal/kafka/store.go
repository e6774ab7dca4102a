package kafka

import (
	"context"
	"fmt"
	"io"
	"sync"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// The kinds of blob in a store's log. A change of format takes new ones.
const (
	imageBlob  = 1 // a term, then every key and value
	changeBlob = 2 // a term, then the writes of one batch
)

// leastChanges is how many bytes of changes are worth an image, however small that is.
const leastChanges = 4 << 20

// Store is a storage client for one member at a time, held in memory and kept in a log.
//
// Whoever opens it begins a term, numbered by the offset of a marker that it writes, with an image of all values.
// Readers ignore what an earlier term writes after that, so a member that was replaced can change nothing.
type Store struct {
	log   Log
	lease *Group
	term  uint64

	mu                 sync.Mutex
	values             journal.Memory
	imageSize, changes int64
	unsure             bool // the log may hold a change that was reported as failed
}

// OpenStore takes a store over. The group says whether this member is still the one to hold it.
func OpenStore(ctx context.Context, log Log, lease *Group) (*Store, error) {
	s := &Store{log: log, lease: lease}
	marker, err := log.Append(ctx, nil)
	if err == nil {
		_, err = log.ReadBlobs(ctx, func(blob []byte) error { return s.replay(ctx, blob) })
	}
	if err == nil {
		err = lease.AwaitLease(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.term = uint64(marker) + 1
	return s, s.writeImage(ctx)
}

func (s *Store) replay(ctx context.Context, blob []byte) error {
	r := wire.NewReader(blob)
	switch kind, term := r.Uint(), r.Uint(); {
	case kind == imageBlob && term >= s.term:
		s.term, s.values = term, journal.Memory{}
	case kind > changeBlob:
		return fmt.Errorf("%w (in %s)", journal.ErrNewerFormat, s.log)
	case term != s.term:
		return nil
	}
	var writes []*storage.Operation
	for len(r.Rest()) > 0 {
		if key := r.Text(); r.Bool() {
			writes = append(writes, storage.SetOperation(key, r.Bytes()))
		} else {
			writes = append(writes, storage.DeleteOperation(key))
		}
	}
	if r.Err() != nil {
		return fmt.Errorf("%s: %w", s.log, r.Err())
	}
	return s.values.Batch(ctx, writes...)
}

func (s *Store) write(ctx context.Context, kind uint64, operations []*storage.Operation) (offset, size int64, err error) {
	var w wire.Writer
	w.Uint(kind)
	w.Uint(s.term)
	for _, op := range operations {
		if op.Type != storage.Get {
			w.Text(op.Key)
			if w.Bool(op.Type == storage.Set); op.Type == storage.Set {
				w.Bytes(op.Value)
			}
		}
	}
	return s.log.WriteBlob(ctx, func(out io.Writer) error {
		_, err := out.Write(w)
		return err
	})
}

func (s *Store) writeImage(ctx context.Context) error {
	var all []*storage.Operation
	_ = s.values.Walk(ctx, func(key string, value []byte) ([]*storage.Operation, error) { // only this could fail
		all = append(all, storage.SetOperation(key, value))
		return nil, nil
	})
	offset, size, err := s.write(ctx, imageBlob, all)
	if err != nil {
		return err
	}
	s.imageSize, s.changes, s.unsure = size, 0, false
	// A lease that holds now held all along, so no later term's image lies before this one.
	if !s.lease.Leased() {
		return nil
	}
	return s.log.Trim(ctx, offset)
}

// Batch implements storage.Client. Its writes are durable together, or not at all.
func (s *Store) Batch(ctx context.Context, operations ...*storage.Operation) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, op := range operations {
		if op.Type != storage.Get {
			if err := s.record(ctx, operations); err != nil {
				return err
			}
			break
		}
	}
	return s.values.Batch(ctx, operations...)
}

func (s *Store) record(ctx context.Context, operations []*storage.Operation) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	if s.unsure || s.changes > max(leastChanges, s.imageSize) {
		if err := s.writeImage(ctx); err != nil {
			return err
		}
	}
	_, size, err := s.write(ctx, changeBlob, operations)
	s.changes, s.unsure = s.changes+size, err != nil
	return err
}

// Get implements storage.Client.
func (s *Store) Get(ctx context.Context, key string) ([]byte, error) { return s.values.Get(ctx, key) }

// Set implements storage.Client.
func (s *Store) Set(ctx context.Context, key string, value []byte) error {
	return s.Batch(ctx, storage.SetOperation(key, value))
}

// Delete implements storage.Client.
func (s *Store) Delete(ctx context.Context, key string) error {
	return s.Batch(ctx, storage.DeleteOperation(key))
}

// Close implements storage.Client.
func (*Store) Close(context.Context) error { return nil }

// AwaitLease implements journal.Leased.
func (s *Store) AwaitLease(ctx context.Context) error { return s.lease.AwaitLease(ctx) }
