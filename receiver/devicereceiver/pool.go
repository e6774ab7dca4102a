package devicereceiver

import (
	"cmp"
	"context"
	"hash/maphash"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// What a parcel and each of its frames cost beside their bytes, so that tiny frames fill a queue too.
const (
	parcelCost = 256
	frameCost  = 24
)

// parcel is what one read brought: frames, or an event of the receiver's own.
type parcel struct {
	session *session
	origin  decoder.Origin
	data    []byte
	frames  []frame
	note    func(*decoder.Output)
	stored  int64          // the size of the file that the note tells of
	receipt chan<- receipt // if set, it is told when the pipeline has the events
	cost    int64
}

// frame ends at a place in its parcel's data, and begins where the one before it ends.
type frame struct {
	end int
	err error // if these bytes are no frame
}

// receipt says what became of a parcel.
type receipt struct {
	Events int    `json:"events"`
	Errors int    `json:"errors"`
	Error  string `json:"error,omitempty"` // the last one
	lost   error
}

var parcels = sync.Pool{New: func() any { return new(parcel) }}

// add is a framing.Sink.
func (p *parcel) add(data []byte, err error) {
	p.data = append(p.data, data...)
	p.frames = append(p.frames, frame{len(p.data), err})
}

func (p *parcel) recycle() {
	if cap(p.data) <= 2*largeRead {
		clear(p.frames)
		*p = parcel{data: p.data[:0], frames: p.frames[:0]}
		parcels.Put(p)
	}
}

// pool is one protocol's queue and workers.
type pool struct {
	receiver *deviceReceiver
	room     *semaphore.Weighted // it serves waiters in turn, so a busy device cannot starve a quiet one
	queued   atomic.Int64
	lanes    []*lane
	seed     maphash.Seed
}

// lane is the part of a queue that one worker serves.
type lane struct {
	pool    *pool
	mu      sync.Mutex
	filled  sync.Cond
	waiting []*parcel
	closed  bool
}

func newPool(r *deviceReceiver) *pool {
	p := &pool{receiver: r, room: semaphore.NewWeighted(int64(r.config.QueueSize)), seed: maphash.MakeSeed()}
	for range cmp.Or(r.config.Workers, runtime.GOMAXPROCS(0)) {
		l := &lane{pool: p}
		l.filled.L = &l.mu
		p.lanes = append(p.lanes, l)
	}
	return p
}

func (p *pool) laneOf(device string) *lane {
	return p.lanes[maphash.String(p.seed, device)%uint64(len(p.lanes))]
}

// run returns once the pool is closed and empty.
func (p *pool) run() {
	var workers sync.WaitGroup
	for _, l := range p.lanes {
		workers.Go(newWorker(l).run)
	}
	workers.Wait()
}

func (p *pool) close() {
	for _, l := range p.lanes {
		l.mu.Lock()
		l.closed = true
		l.mu.Unlock()
		l.filled.Signal()
	}
}

// add queues a parcel once there is room, and reports whether that was before ctx ended.
func (l *lane) add(ctx context.Context, p *parcel) bool {
	return l.admit(p, func() bool { return l.pool.room.Acquire(ctx, p.cost) == nil })
}

// offer is add for a sender that cannot be made to wait.
func (l *lane) offer(p *parcel) bool {
	return l.admit(p, func() bool { return l.pool.room.TryAcquire(p.cost) })
}

func (l *lane) admit(p *parcel, acquire func() bool) bool {
	if len(p.frames) == 0 && p.note == nil && p.receipt == nil {
		p.recycle()
		return true
	}
	if cap(p.data) > 4*len(p.data)+parcelCost { // a few bytes must not hold a large buffer uncounted
		p.data, p.frames = slices.Clone(p.data), slices.Clone(p.frames)
	}
	if p.cost = int64(min(parcelCost+len(p.data)+frameCost*len(p.frames), l.pool.receiver.config.QueueSize)); !acquire() {
		if p.receipt == nil { // else the sender is told
			p.session.frontEnd.dropped.Add(int64(len(p.frames)))
		}
		p.recycle()
		return false
	}
	l.pool.queued.Add(p.cost)
	l.mu.Lock()
	l.waiting = append(l.waiting, p)
	l.mu.Unlock()
	l.filled.Signal()
	return true
}

// take waits for parcels, and swaps them for an empty slice. It returns none once the lane is closed and empty.
func (l *lane) take(empty []*parcel) (taken []*parcel) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.waiting) == 0 && !l.closed {
		l.filled.Wait()
	}
	taken, l.waiting = l.waiting, empty
	return taken
}

func (p *pool) release(cost int64) {
	p.queued.Add(-cost)
	p.room.Release(cost)
}
