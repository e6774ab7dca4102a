package devicereceiver

import (
	"cmp"
	"strconv"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// fullBatch is large because each batch costs the rules' journal one fsync.
const fullBatch = 4096

// worker decodes a lane's parcels, and sends their events.
type worker struct {
	*deviceReceiver
	lane  *lane
	batch decoder.Batch

	// Of the parcels whose events are all in the batch:
	cost     int64
	receipts []pendingReceipt

	lost      error // of a batch that held some of the current parcel
	abandoned int
}

type pendingReceipt struct {
	receipt
	to chan<- receipt
}

func newWorker(l *lane) *worker {
	r := l.pool.receiver
	return &worker{deviceReceiver: r, lane: l, batch: decoder.Batch{Node: r.Node, Scope: r.ID.String()}}
}

func (w *worker) run() {
	for taken := w.lane.take(nil); len(taken) > 0; taken = w.lane.take(taken[:0]) {
		for i, p := range taken {
			w.decode(p)
			p.recycle()
			if taken[i] = nil; w.batch.Len() >= fullBatch {
				w.flush()
			}
		}
		w.flush()
	}
	if w.abandoned > 0 {
		w.Logger.Error("The receiver stops with events unsent", zap.Int("lost", w.abandoned))
	}
}

func (w *worker) decode(p *parcel) {
	var sum receipt
	t, origin, start := tally{frontEnd: p.session.frontEnd, device: p.origin.Device}, p.origin, 0
	w.lost = nil
	if p.note != nil {
		w.count(p, &t, &sum, p.stored, func() { p.note(w.batch.From(origin)) })
	}
	for i, f := range p.frames {
		if p.origin.UID != "" {
			origin.UID = p.origin.UID + "/" + strconv.Itoa(i)
		}
		data := p.data[start:f.end:f.end]
		w.count(p, &t, &sum, int64(len(data)), func() {
			err := f.err
			if err == nil {
				err = w.batch.Decode(p.session, origin, data)
			}
			if err != nil {
				w.batch.Reject(origin, data, len(data), err)
			}
		})
		if start = f.end; w.batch.Len() >= 2*fullBatch { // an upload may be many batches
			w.flush()
		}
	}
	w.settle(p, &t)
	t.frontEnd.frames.Add(int64(len(p.frames)))
	t.frontEnd.failures.Add(int64(sum.Errors))
	if w.cost += p.cost; p.receipt != nil {
		sum.lost = w.lost
		w.receipts = append(w.receipts, pendingReceipt{sum, p.receipt})
	}
}

// count runs add, and credits the events that it adds to their devices, which a frame may name itself.
func (w *worker) count(p *parcel, t *tally, sum *receipt, size int64, add func()) {
	first := w.batch.Len()
	add()
	rejected := w.batch.Rejected()
	for i, last := first, w.batch.Len(); i < last; i++ {
		event, device := w.batch.At(i)
		if device != t.device {
			w.settle(p, t)
			t.device = device
		}
		switch {
		case event == decoder.ErrorEvent.Name && rejected != nil:
			sum.Error = rejected.Error()
			sum.Errors, t.errors, t.lastError = sum.Errors+1, t.errors+1, sum.Error
		case p.note == nil || event == fileEvent:
			sum.Events, t.events = sum.Events+1, t.events+1
		}
	}
	t.bytes += size
}

// settle enters a tally in the roster, and adds a heartbeat if one is due.
func (w *worker) settle(p *parcel, t *tally) {
	if t.events+t.errors+t.bytes > 0 && w.roster.enter(t, p.origin.Time) {
		out := w.batch.From(decoder.Origin{Device: t.device, Protocol: p.origin.Protocol, Time: p.origin.Time})
		out.Event(heartbeatEvent)
		out.String("source", t.device)
		if interval := t.frontEnd.pollInterval; interval >= beatSpacing {
			out.Float("interval_seconds", interval.Seconds())
		}
	}
	*t = tally{frontEnd: t.frontEnd, device: t.device}
}

func (w *worker) flush() {
	var err error
	if w.batch.Len() > 0 {
		if err = w.Send(w.draining, w.batch.Logs); err != nil && !consumererror.IsPermanent(err) { // Send logs those
			w.abandoned += w.batch.Len()
		}
	}
	for _, pending := range w.receipts {
		pending.lost = cmp.Or(pending.lost, err)
		pending.to <- pending.receipt
	}
	w.lane.pool.release(w.cost)
	w.batch.Reset()
	w.cost, w.receipts, w.lost = 0, nil, cmp.Or(w.lost, err)
}
