package cluster

import (
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/internal/retries"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

const (
	// abandonedAfter, a call with no answer is taken to have died with its member. It is less than a stock sender's back-off.
	abandonedAfter = 3 * time.Second
	mostOpenCalls  = 100_000
)

// openCalls tells a retry from a new batch that is the same, where their stamps cannot. It holds, by the hash of
// their parcel, the calls whose sender has not been told of success. Only one that failed can have a retry.
type openCalls struct {
	byHash map[uint64][]openCall
	swept  int64
}

type openCall struct {
	id     uint64
	began  int64
	failed bool
}

// begin reports whether a call is a retry. If so, it takes the place of the one that failed.
func (o *openCalls) begin(hash, id uint64, wall time.Time) (retry bool) {
	calls, call := o.byHash[hash], openCall{id: id, began: wall.UnixNano()}
	if i := slices.IndexFunc(calls, func(c openCall) bool { return c.failed || call.began-c.began > int64(abandonedAfter) }); i >= 0 {
		calls[i] = call
		return true
	}
	if len(o.byHash) < mostOpenCalls {
		o.set(hash, append(calls, call))
	}
	return false
}

func (o *openCalls) answer(hash, id uint64, success bool) {
	calls := o.byHash[hash]
	if i := slices.IndexFunc(calls, func(c openCall) bool { return c.id == id }); i >= 0 && success {
		o.set(hash, slices.Delete(calls, i, i+1))
	} else if i >= 0 {
		calls[i].failed = true
	}
}

func (o *openCalls) set(hash uint64, calls []openCall) {
	if o.byHash == nil {
		o.byHash = map[uint64][]openCall{}
	}
	if o.byHash[hash] = calls; len(calls) == 0 {
		delete(o.byHash, hash)
	}
}

func (o *openCalls) expire(wall time.Time) {
	now := wall.UnixNano()
	if now-o.swept < int64(time.Minute) {
		return
	}
	o.swept = now
	for hash, calls := range o.byHash {
		o.set(hash, slices.DeleteFunc(calls, func(c openCall) bool { return now-c.began > int64(retries.Memory) }))
	}
}

func (o *openCalls) encode(w *wire.Writer) {
	w.Int(o.swept)
	w.Len(len(o.byHash))
	for hash, calls := range o.byHash {
		w.Fixed(hash)
		w.Len(len(calls))
		for _, c := range calls {
			w.Fixed(c.id)
			w.Int(c.began)
			w.Bool(c.failed)
		}
	}
}

func decodeOpenCalls(r *wire.Reader) openCalls {
	o := openCalls{swept: r.Int()}
	for range r.Len() {
		hash, calls := r.Fixed(), make([]openCall, r.Len())
		for i := range calls {
			calls[i] = openCall{id: r.Fixed(), began: r.Int(), failed: r.Bool()}
		}
		o.set(hash, calls)
	}
	return o
}

func parcelPrefix(call uint64) []byte {
	w := newRecord(parcelEntry)
	w.Fixed(call)
	return w
}

func answerTo(hash, call uint64, success bool) []byte {
	w := newRecord(answerEntry)
	w.Fixed(hash)
	w.Fixed(call)
	w.Bool(success)
	return w
}
