// Package retries recognises what a sender sends again. OTLP has no batch ids, so it goes by
// records' uids and by the content of batches.
package retries

import (
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/internal/wire"
)

const (
	// Memory is how long something is recognised. It is measured in uptime, so that a batch whose reply
	// was lost in a crash is still known after a long stop.
	Memory = 15 * time.Minute
	// capacity bounds a Window to about 46 MiB. A faster stream is remembered for a shorter time.
	capacity = 1 << 20
	// Hashes are forgotten a block at a time.
	blockSize, blockAge = 4096, 10 * time.Second
)

// Window is a set of the hashes added in the last Memory. The zero value is empty.
type Window struct {
	present map[uint64]struct{}
	blocks  []block // oldest first; their hashes are only appended to, so snapshots share them
}

type block struct {
	began  time.Duration
	hashes []uint64
}

// Has reports whether hash is in the window.
func (w *Window) Has(hash uint64) bool {
	_, found := w.present[hash]
	return found
}

// Add puts hash in the window, and reports whether it is new.
func (w *Window) Add(uptime time.Duration, hash uint64) bool {
	if w.present == nil {
		w.present = map[uint64]struct{}{}
	}
	size := len(w.present)
	if w.present[hash] = struct{}{}; len(w.present) == size {
		return false
	}
	if last := len(w.blocks) - 1; last < 0 || len(w.blocks[last].hashes) == blockSize || uptime-w.blocks[last].began >= blockAge {
		w.blocks = append(w.blocks, block{began: uptime})
	}
	last := &w.blocks[len(w.blocks)-1]
	last.hashes = append(last.hashes, hash)
	if size >= capacity {
		w.forgetOldest()
	}
	return true
}

// Expire forgets what is older than Memory.
func (w *Window) Expire(uptime time.Duration) {
	for len(w.blocks) > 0 && uptime-w.blocks[0].began > Memory+blockAge {
		w.forgetOldest()
	}
}

func (w *Window) forgetOldest() {
	for _, hash := range w.blocks[0].hashes {
		delete(w.present, hash)
	}
	w.blocks[0] = block{}
	w.blocks = w.blocks[1:]
}

// snapshot returns a Window that is good only for encode.
func (w *Window) snapshot() Window { return Window{blocks: slices.Clone(w.blocks)} }

func (w *Window) encode(out *wire.Writer, spill func()) {
	out.Len(len(w.blocks))
	for _, b := range w.blocks {
		out.Int(int64(b.began))
		out.Len(len(b.hashes))
		for _, hash := range b.hashes {
			out.Fixed(hash)
		}
		spill()
	}
}

func decodeWindow(r *wire.Reader) Window {
	w, size := Window{blocks: make([]block, r.Len())}, 0
	for i := range w.blocks {
		b := block{began: time.Duration(r.Int()), hashes: make([]uint64, r.Len())}
		for j := range b.hashes {
			b.hashes[j] = r.Fixed()
		}
		w.blocks[i], size = b, size+len(b.hashes)
	}
	w.present = make(map[uint64]struct{}, size)
	for _, b := range w.blocks {
		for _, hash := range b.hashes {
			w.present[hash] = struct{}{}
		}
	}
	return w
}
