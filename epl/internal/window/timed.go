package window

import (
	"math"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// timed is #time, or #ext_timed, whose clock is a property of its events.
type timed struct {
	queue
	after eval.After
	stamp eval.Eval
	timer timer
	// A row holds its expiry; or only the low bits of that, if it is sure to be within 24 days of the clock.
	expiry  state.Int
	lowBits state.Count
	span    int64
	near    bool
}

func newTimed(s *Stack, w *ir.Window) part {
	t := &timed{queue: newQueue(s, w.Name), after: s.builder.After(w.Span), stamp: s.builder.Value(w.Stamp)}
	if t.near = w.Stamp == nil && w.Span.Months == nil && w.Span.Millis.Op == ir.OpConst && w.Span.Millis.Value.Int() < math.MaxInt32; t.near {
		t.lowBits, t.span = s.rows.Count("expiry"), w.Span.Millis.Value.Int()
	} else {
		t.expiry = s.rows.Int("expiry")
	}
	t.timer = s.newTimer("expiry", func() {
		if t.expire(t.clock.Now); t.size() > 0 {
			t.timer.set(t.expiryOf(t.oldest()))
		}
	})
	return t
}

// admits refuses a late event that would have left already, so that a backlog does not look like a burst.
func (t *timed) admits() bool {
	if t.stamp != nil {
		return !t.stamp().IsNull()
	} else if t.clock.Own == t.clock.Now {
		return true
	}
	expiry, _ := t.after(t.clock.Own)
	return expiry > t.clock.Now
}

func (t *timed) add(id state.ID, rec state.Rec) {
	now := t.clock.Now
	if t.stamp != nil {
		now = t.stamp().Int()
	}
	expiry := now + t.span
	if t.near {
		t.lowBits.Set(rec, uint32(expiry))
	} else {
		expiry, _ = t.after(now)
		t.expiry.Set(rec, expiry)
	}
	t.push(id, rec)
	if t.show(id); t.stamp != nil {
		t.expire(now)
	} else if !t.timer.isSet() {
		t.timer.set(max(expiry, now+1))
	}
}

func (t *timed) expiryOf(id state.ID) int64 {
	if rec, now := t.rows.At(id), t.clock.Now; t.near {
		return now + int64(int32(t.lowBits.Get(rec)-uint32(now)))
	}
	return t.expiry.Get(t.rows.At(id))
}

func (t *timed) expire(now int64) {
	for id := t.oldest(); id != 0 && t.expiryOf(id) <= now; id = t.oldest() {
		t.evict(id)
	}
}

func (t *timed) stop() { t.timer.cancel() }

// accumulating is #time_accum: it drops all its rows once none has come for a while.
type accumulating struct {
	queue
	after eval.After
	timer timer
}

func newAccumulating(s *Stack, w *ir.Window) part {
	a := &accumulating{queue: newQueue(s, w.Name), after: s.builder.After(w.Span)}
	a.timer = s.newTimer("quiet", func() {
		for a.size() > 0 {
			a.evict(a.oldest())
		}
	})
	return a
}

func (a *accumulating) add(id state.ID, rec state.Rec) {
	a.queue.add(id, rec)
	quiet, _ := a.after(a.clock.Now)
	a.timer.set(quiet)
}

func (a *accumulating) stop() { a.timer.cancel() }

// firstTime is #firsttime: it keeps the rows that come in its first period.
type firstTime struct {
	queue
	after eval.After
	end   state.Int
}

func newFirstTime(s *Stack, w *ir.Window) part {
	return &firstTime{newQueue(s, w.Name), s.builder.After(w.Span), s.scope.Int("end")}
}

func (f *firstTime) start() {
	end, _ := f.after(f.clock.Now)
	f.end.Set(f.scope.Rec, end)
}

func (f *firstTime) admits() bool { return f.clock.Now < f.end.Get(f.scope.Rec) }
func (f *firstTime) idle() bool   { return false }

// session is #session: it releases its rows once none has come for a while, and then lets them go.
type session struct {
	queue
	after        eval.After
	timer        timer
	began, ended state.Int
}

func newSession(s *Stack, w *ir.Window) part {
	n := &session{queue: newQueue(s, w.Name), after: s.builder.After(w.Span), began: s.scope.Int("began"), ended: s.scope.Int("ended")}
	n.timer = s.newTimer("quiet", func() {
		if s.New = n.collect(s.New); n.size() == 0 {
			return
		}
		s.setBounds(n.began.Get(s.scope.Rec), n.ended.Get(s.scope.Rec))
		s.report()
		for n.size() > 0 {
			n.evict(n.oldest())
		}
	})
	return n
}

func (n *session) add(id state.ID, rec state.Rec) {
	if n.push(id, rec); n.size() == 1 {
		n.began.Set(n.scope.Rec, n.clock.Now)
	}
	quiet, _ := n.after(n.clock.Now)
	n.ended.Set(n.scope.Rec, quiet)
	n.timer.set(quiet)
}

func (n *session) pending(state.Rec) bool { return true }
func (n *session) stop()                  { n.timer.cancel() }
