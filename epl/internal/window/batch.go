package window

import (
	"github.com/otelcol-reflex/reflex/epl/internal/calendar"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// batch holds rows back and releases them together, as it drops those that it released before.
// What closes a batch is any of a size, a period, a stamp in the events and a condition.
type batch struct {
	queue          // the rows held back
	released queue // the last batch; a row is in one or the other, so they share links
	isOut    state.Byte
	spec     *ir.Window

	limit     eval.Eval
	period    eval.Period
	stamp     eval.Eval
	reference eval.Eval
	tested    *tested
	timer     timer
	// anchored is set once anchor holds the time that periods count from. closes is when this batch does.
	anchored       state.Byte
	anchor, closes state.Int
}

func newBatch(s *Stack, w *ir.Window) part {
	b := &batch{queue: newQueue(s, w.Name), spec: w, isOut: s.rows.Byte("released")}
	b.released = queue{s, b.links, s.scope.Ref("released"), s.scope.Count("released size")}
	b.limit, b.stamp, b.reference = s.builder.Value(w.Size), s.builder.Value(w.Stamp), s.builder.Value(w.Reference)
	b.timer = s.newTimer("batch", b.onTimer)
	if w.Span != nil {
		b.period = s.builder.Period(w.Span)
		b.anchored, b.anchor, b.closes = s.scope.Byte("anchored"), s.scope.Int("anchor"), s.scope.Int("closes")
	}
	if w.Condition != nil {
		b.tested = newTested(s, w)
	}
	return b
}

func (b *batch) start() {
	if b.spec.StartEager {
		b.schedule()
	}
}

func (b *batch) admits() bool {
	if b.stamp != nil {
		return !b.stamp().IsNull()
	} else if b.period == nil || b.clock.Own == b.clock.Now {
		return true
	}
	period, _ := b.period()
	return period.AddTo(b.clock.Own, b.builder.Zone) > b.clock.Now // as #time does
}

// boundary returns when the batch that is open at a time closes.
func (b *batch) boundary(now int64) int64 {
	period, _ := b.period()
	rec := b.scope.Rec
	switch {
	case b.spec.Name == "tumble":
		_, end := b.aligned(period, now)
		return end
	case b.limit != nil:
		return max(now+1, period.AddTo(now, b.builder.Zone))
	case b.anchored.Get(rec) == 0:
		b.anchored.Set(rec, 1)
		if b.anchor.Set(rec, now); b.reference != nil {
			b.anchor.Set(rec, b.reference().Int())
		}
	}
	return b.builder.NextBoundary(period, b.anchor.Get(rec), now)
}

func (b *batch) aligned(period calendar.Period, t int64) (start, end int64) {
	return calendar.Align(t, max(1, period.Millis), b.builder.Zone)
}

func (b *batch) schedule() { b.timer.set(b.boundary(b.clock.Now)) }

func (b *batch) add(id state.ID, rec state.Rec) {
	if b.stamp != nil {
		now := b.stamp().Int()
		if b.anchored.Get(b.scope.Rec) == 0 {
			b.closes.Set(b.scope.Rec, b.boundary(now))
		} else if now >= b.closes.Get(b.scope.Rec) {
			b.release()
			b.closes.Set(b.scope.Rec, b.boundary(now))
		}
	} else if b.period != nil && !b.timer.isSet() {
		b.schedule()
	}
	if b.options.Folded {
		*b.count.At(b.scope.Rec)++
	} else {
		b.push(id, rec)
	}
	if b.tested != nil {
		b.test(id, rec)
	} else if b.limit != nil && int64(b.size()) >= b.limit().Int() {
		if b.release(); b.period != nil {
			b.schedule()
		}
	}
}

func (b *batch) test(id state.ID, rec state.Rec) {
	if b.tested.enter(&b.queue, id); !b.tested.passes(&b.queue, 0) {
		return
	}
	b.tested.condition.Clear()
	if b.spec.KeepTrigger {
		b.release()
		return
	}
	b.queue.remove(id, rec)
	b.release()
	b.push(id, rec)
	b.tested.enter(&b.queue, id)
}

func (b *batch) onTimer() {
	busy := b.size()+b.released.size() > 0 || b.spec.ForceUpdate
	if !busy {
		return
	}
	if b.spec.Name == "tumble" {
		period, _ := b.period()
		b.setBounds(b.aligned(period, b.clock.Now-1))
	}
	b.release()
	b.schedule()
}

func (b *batch) release() {
	b.Forced = b.size()+b.released.size() > 0 || b.spec.ForceUpdate
	scope := b.scope.Rec
	b.links.Drain(b.released.first.At(scope), func(id state.ID) {
		b.Old = append(b.Old, id)
		b.rows.Free(id)
	})
	for id := b.queue.oldest(); id != 0; id = b.links.Next(b.queue.oldest(), b.rows.At(id)) {
		b.isOut.Set(b.rows.At(id), 1)
		b.New = append(b.New, id)
		b.Stack.release(id, b)
	}
	b.released.first.Set(scope, b.first.Get(scope))
	b.released.count.Set(scope, b.count.Get(scope))
	b.first.Set(scope, 0)
	if b.count.Set(scope, 0); b.options.Forgets {
		b.links.Drain(b.released.first.At(scope), b.rows.Free)
	}
}

func (b *batch) pending(rec state.Rec) bool { return b.isOut.Get(rec) == 0 }

func (b *batch) remove(id state.ID, rec state.Rec) {
	if !b.pending(rec) {
		b.released.remove(id, rec)
		return
	}
	if b.tested != nil && b.links.Linked(rec) {
		b.tested.condition.Leave(id)
	}
	b.queue.remove(id, rec)
}

func (b *batch) oldest() state.ID {
	if id := b.released.oldest(); id != 0 {
		return id
	}
	return b.queue.oldest()
}

// nth is about the batch just released, which is what prev reads.
func (b *batch) nth(n int64, fromOldest bool) state.ID { return b.released.nth(n, fromOldest) }

func (b *batch) idle() bool {
	anchored := b.period != nil && b.anchored.Get(b.scope.Rec) != 0 && (b.reference == nil || b.stamp != nil)
	return b.size()+b.released.size() == 0 && !anchored && !b.spec.ForceUpdate
}

func (b *batch) stop() {
	if b.timer.cancel(); b.tested != nil {
		b.tested.condition.Clear()
	}
}
