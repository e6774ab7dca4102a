package journal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/wire"
)

// A snapshot is stored in parts, since storage extensions hold a whole transaction in memory.
const (
	partSize      = 256 << 10
	partsPerWrite = 64
)

// snapshots writes two slots in turn. A slot counts only once its manifest, which goes last, is written.
type snapshots struct {
	client       storage.Client
	slots        [2]manifest
	current      int  // the slot to keep
	fallbackLost bool // the log after the current slot has a hole, so the next snapshot cannot fall back on it
}

type manifest struct {
	generation uint64 // from 1; 0 for a slot that holds nothing usable
	position   uint64
	size       int64
	parts      int
}

func manifestKey(slot int) string   { return fmt.Sprintf("snapshot/%d/manifest", slot) }
func partKey(slot, part int) string { return fmt.Sprintf("snapshot/%d/%08x", slot, part) }

// restore gives state the newest snapshot that is whole, and returns its manifest, or nil.
func (s *snapshots) restore(ctx context.Context, state State, report func(Damage)) (*manifest, error) {
	for slot := range s.slots {
		fetched := storage.GetOperation(manifestKey(slot))
		if err := s.client.Batch(ctx, fetched); err != nil {
			return nil, err
		}
		if cause := s.slots[slot].read(fetched.Value); cause != nil {
			if err := s.discard(ctx, slot, []*storage.Operation{fetched}, cause, report); err != nil {
				return nil, err
			}
		}
	}
	newest := 0
	if s.slots[1].generation > s.slots[0].generation {
		newest = 1
	}
	for _, slot := range []int{newest, 1 - newest} {
		m := s.slots[slot]
		if m.generation == 0 {
			continue
		}
		fetched := make([]*storage.Operation, m.parts)
		for part := range fetched {
			fetched[part] = storage.GetOperation(partKey(slot, part))
		}
		if err := s.client.Batch(ctx, fetched...); err != nil {
			return nil, err
		}
		snapshot, cause := m.join(fetched)
		if cause == nil {
			cause = state.Restore(snapshot)
		}
		if cause == nil {
			s.current = slot
			return &m, nil
		}
		if err := s.discard(ctx, slot, fetched, cause, report); err != nil {
			return nil, err
		}
	}
	return nil, nil //nolint:nilnil // having no snapshot is no error
}

// discard sets a slot's values aside, and leaves it empty.
func (s *snapshots) discard(ctx context.Context, slot int, fetched []*storage.Operation, cause error, report func(Damage)) error {
	if errors.Is(cause, ErrNewerFormat) {
		return cause
	}
	if err := copyAside(ctx, s.client, fetched...); err != nil {
		return err
	}
	key := fmt.Sprintf("snapshot/%d", slot)
	report(Damage{Key: key, SetAside: DamagedPrefix + key, Cause: cause})
	s.slots[slot].generation = 0
	return s.client.Delete(ctx, manifestKey(slot))
}

func (m *manifest) read(stored []byte) error {
	if stored == nil {
		return nil
	}
	content, err := unseal(stored)
	if err != nil {
		return err
	}
	r := wire.NewReader(content)
	*m = manifest{generation: r.Uint(), position: r.Uint(), size: r.Int(), parts: int(r.Int())}
	return r.Err()
}

func (m *manifest) seal() []byte {
	var w wire.Writer
	w.Uint(m.generation)
	w.Uint(m.position)
	w.Int(m.size)
	w.Int(int64(m.parts))
	return seal(w)
}

// join checks the parts. Each begins with its generation, so one left from an earlier snapshot shows.
func (m *manifest) join(fetched []*storage.Operation) ([]byte, error) {
	snapshot := make([]byte, 0, m.size)
	for _, op := range fetched {
		content, err := unseal(op.Value)
		if err != nil {
			return nil, err
		}
		r := wire.NewReader(content)
		if r.Uint() != m.generation {
			return nil, wire.ErrMalformed
		}
		snapshot = append(snapshot, r.Rest()...)
	}
	return snapshot, nil
}

// save writes a snapshot over the older one, and returns the position that the log must go back to.
func (s *snapshots) save(ctx context.Context, position uint64, snapshot io.WriterTo) (size int64, oldestNeeded uint64, err error) {
	slot, kept := 1-s.current, s.slots[s.current]
	w := &partWriter{
		ctx: ctx, client: s.client, slot: slot,
		manifest: manifest{generation: kept.generation + 1, position: position},
		ops:      []*storage.Operation{storage.DeleteOperation(manifestKey(slot))},
	}
	for part := range s.slots[slot].parts {
		w.ops = append(w.ops, storage.DeleteOperation(partKey(slot, part)))
	}
	// The deletions go by themselves, so that their space can take the new parts.
	if err = w.flush(); err != nil {
		return 0, 0, err
	}
	buffered := bufio.NewWriterSize(w, partSize)
	if _, err = snapshot.WriteTo(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		w.ops = append(w.ops, storage.SetOperation(manifestKey(slot), w.seal()))
		err = w.flush()
	}
	if err != nil {
		s.slots[slot] = manifest{parts: w.parts}
		return 0, 0, err
	}
	if oldestNeeded = kept.position; kept.generation == 0 || s.fallbackLost {
		oldestNeeded = position
	}
	s.slots[slot], s.current, s.fallbackLost = w.manifest, slot, false
	return w.size, oldestNeeded, nil
}

type partWriter struct {
	manifest
	ctx     context.Context
	client  storage.Client
	slot    int
	ops     []*storage.Operation
	buffers [partsPerWrite]wire.Writer
}

func (w *partWriter) Write(data []byte) (int, error) {
	for done := 0; done < len(data); {
		piece := data[done:min(done+partSize, len(data))]
		buffer := &w.buffers[len(w.ops)]
		*buffer = (*buffer)[:0]
		buffer.Uint(w.generation)
		*buffer = seal(append(*buffer, piece...))
		w.ops = append(w.ops, storage.SetOperation(partKey(w.slot, w.parts), *buffer))
		w.parts, w.size, done = w.parts+1, w.size+int64(len(piece)), done+len(piece)
		if len(w.ops) == partsPerWrite {
			if err := w.flush(); err != nil {
				return done, err
			}
		}
	}
	return len(data), nil
}

func (w *partWriter) flush() error {
	err := w.client.Batch(w.ctx, w.ops...)
	w.ops = w.ops[:0]
	return err
}
