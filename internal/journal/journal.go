package journal

import (
	"context"
	"io"
)

// Journal makes a deterministic state durable: its latest snapshot, and the entries that changed it since.
// Append and Position must be ordered with the changes themselves; the rest may be called at any time.
type Journal interface {
	// Recover rebuilds the state. Call it first.
	Recover(ctx context.Context, state State) (Recovery, error)
	// Append queues a copy of an entry.
	Append(entry []byte)
	// Commit returns once every earlier entry is durable. After an error they stay queued.
	Commit(ctx context.Context) error
	// Position identifies the state that the entries so far lead to.
	Position() uint64
	// Checkpoint saves the snapshot that was taken at a position, so that older entries can go.
	// Only one may run at a time.
	Checkpoint(ctx context.Context, position uint64, snapshot io.WriterTo) (size int64, err error)
	// Close releases the storage.
	Close(ctx context.Context) error
}

// State is what a Journal rebuilds. An error means that the bytes are damaged, unless it is ErrNewerFormat.
type State interface {
	// Restore replaces the state with a snapshot's. It may keep the bytes.
	Restore(snapshot []byte) error
	// Replay applies an entry. It may keep the bytes.
	Replay(entry []byte) error
}

// Recovery says how Recover went.
type Recovery struct {
	Restored      bool  // if not, the caller makes a new state
	SnapshotBytes int64 // of the snapshot that was restored
	EntryBytes    int64 // of the entries replayed after it
	Damage        []Damage
	// Lost says that the damage cost some changes, so the state may differ from the one that was running.
	// The caller must Checkpoint before it appends, as it must for a new state.
	Lost bool
}

// None is the Journal of a state that lives only in memory.
type None struct{}

// Recover finds nothing.
func (None) Recover(context.Context, State) (Recovery, error) { return Recovery{}, nil }

// Append does nothing.
func (None) Append([]byte) {}

// Commit does nothing.
func (None) Commit(context.Context) error { return nil }

// Position is always 0.
func (None) Position() uint64 { return 0 }

// Checkpoint does nothing.
func (None) Checkpoint(context.Context, uint64, io.WriterTo) (int64, error) { return 0, nil }

// Close does nothing.
func (None) Close(context.Context) error { return nil }
