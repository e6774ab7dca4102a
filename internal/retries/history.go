package retries

import (
	"maps"
	"time"

	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Fingerprint identifies a batch by all of its content.
type Fingerprint struct {
	Hash      uint64
	Precision Precision
}

// Precision is that of a batch's finest stamp.
type Precision uint8

// Two batches with fine stamps are the same only if one is a retry. Others may be the same by chance.
const (
	NoStamps Precision = iota
	WholeSeconds
	Fine
)

// maxUnanswered bounds the batches without fine stamps that are awaited again.
const maxUnanswered = 100_000

// History is what has been seen lately. The zero value is empty.
type History struct {
	UIDs Window

	fine       Window
	unanswered map[uint64]debt // the other batches, until their sender has been told of success
	swept      time.Duration
	answering  map[uint64]int // how many of those are still in their call; a restart fails them all
}

type debt struct {
	count int
	since time.Duration
}

// IsRetry reports whether a batch has been taken before.
func (h *History) IsRetry(batch Fingerprint) bool {
	if batch.Precision == Fine {
		return h.fine.Has(batch.Hash)
	}
	return h.unanswered[batch.Hash].count > h.answering[batch.Hash]
}

// Take notes that a batch was given to the rules.
func (h *History) Take(uptime time.Duration, batch Fingerprint) {
	switch {
	case batch.Precision == Fine:
		h.fine.Add(uptime, batch.Hash)
	case h.unanswered == nil:
		h.unanswered = map[uint64]debt{batch.Hash: {count: 1, since: uptime}}
	case len(h.unanswered) < maxUnanswered:
		h.unanswered[batch.Hash] = debt{count: h.unanswered[batch.Hash].count + 1, since: uptime}
	}
}

// Answered notes that the sender of a batch without fine stamps was told of success.
func (h *History) Answered(hash uint64) {
	if d := h.unanswered[hash]; d.count > 1 {
		h.unanswered[hash] = debt{count: d.count - 1, since: d.since}
	} else {
		delete(h.unanswered, hash)
	}
}

// BeginCall notes that a batch's reply is yet to be made, so an identical one is no retry of it.
func (h *History) BeginCall(batch Fingerprint) {
	if batch.Precision == Fine {
		return
	}
	if h.answering == nil {
		h.answering = map[uint64]int{}
	}
	h.answering[batch.Hash]++
}

// EndCall undoes BeginCall.
func (h *History) EndCall(batch Fingerprint) {
	if h.answering[batch.Hash] > 1 {
		h.answering[batch.Hash]--
	} else {
		delete(h.answering, batch.Hash)
	}
}

// Expire forgets what is older than Memory.
func (h *History) Expire(uptime time.Duration) {
	h.UIDs.Expire(uptime)
	h.fine.Expire(uptime)
	if uptime-h.swept >= blockAge {
		h.swept = uptime
		maps.DeleteFunc(h.unanswered, func(_ uint64, d debt) bool { return uptime-d.since > Memory })
	}
}

// Snapshot is a History at one moment. It may be encoded while the History goes on.
type Snapshot struct{ history History }

// Snapshot copies the history cheaply.
func (h *History) Snapshot() *Snapshot {
	return &Snapshot{History{UIDs: h.UIDs.snapshot(), fine: h.fine.snapshot(), unanswered: maps.Clone(h.unanswered), swept: h.swept}}
}

// Encode appends the snapshot. It calls spill now and then, which may write out and empty w.
func (s *Snapshot) Encode(w *wire.Writer, spill func()) {
	h := &s.history
	h.UIDs.encode(w, spill)
	h.fine.encode(w, spill)
	w.Int(int64(h.swept))
	w.Len(len(h.unanswered))
	for hash, d := range h.unanswered {
		w.Fixed(hash)
		w.Int(int64(d.count))
		w.Int(int64(d.since))
	}
}

// Restore reads what Snapshot.Encode wrote. Check r.Err afterwards.
func Restore(r *wire.Reader) History {
	h := History{UIDs: decodeWindow(r), fine: decodeWindow(r), swept: time.Duration(r.Int()), unanswered: map[uint64]debt{}}
	for range r.Len() {
		hash := r.Fixed()
		h.unanswered[hash] = debt{count: int(r.Int()), since: time.Duration(r.Int())}
	}
	return h
}
