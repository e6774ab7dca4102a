package aggregate

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// hasLeft is leaving(): whether any row has left.
type hasLeft struct{ left state.Byte }

func newLeaving(s site) Aggregator { return &hasLeft{s.slab.Byte("left")} }

func (h *hasLeft) Enter(state.ID, state.Rec, []value.Value)         {}
func (h *hasLeft) Leave(_ state.ID, rec state.Rec, _ []value.Value) { h.left.Set(rec, 1) }
func (h *hasLeft) Value(rec state.Rec) value.Value                  { return value.Bool(h.left.Get(rec) != 0) }
func (h *hasLeft) Clear(rec state.Rec)                              { h.left.Set(rec, 0) }

// stampedRate is rate(stamp, quantity): the quantity in the window, over the time since the last row to leave it.
type stampedRate struct {
	hasLeft
	quantity       exactSum
	newest, oldest state.Float
}

func newStampedRate(s site) Aggregator {
	return &stampedRate{hasLeft{s.slab.Byte("left")}, newExactSum(s.slab, "quantity"), s.slab.Float("newest"), s.slab.Float("oldest")}
}

func (r *stampedRate) Enter(_ state.ID, rec state.Rec, args []value.Value) {
	r.quantity.add(rec, args[1].Number(), 1)
	r.newest.Set(rec, args[0].Number())
}

func (r *stampedRate) Leave(_ state.ID, rec state.Rec, args []value.Value) {
	r.quantity.add(rec, args[1].Number(), -1)
	r.oldest.Set(rec, args[0].Number())
	r.left.Set(rec, 1)
}

func (r *stampedRate) Value(rec state.Rec) value.Value {
	if r.left.Get(rec) == 0 {
		return value.Null
	}
	return value.Float(r.quantity.get(rec).high * 1000 / (r.newest.Get(rec) - r.oldest.Get(rec)))
}

func (r *stampedRate) Clear(rec state.Rec) {
	r.hasLeft.Clear(rec)
	r.quantity.clear(rec)
}

// recentRate is rate(period): arrivals a second, over the period before the last of them. It is null for the first period.
type recentRate struct {
	entries
	time  state.Int
	n     state.Int
	full  state.Byte
	span  int64
	clock *eval.Clock
}

func newRecentRate(s site) Aggregator {
	r := &recentRate{entries: newEntries(s, "arrivals", false), n: s.slab.Int("arrivals"), full: s.slab.Byte("full"), span: int64(s.Constant), clock: s.builder.Clock}
	r.time = r.slab.Int("time")
	return r
}

func (r *recentRate) Enter(id state.ID, rec state.Rec, _ []value.Value) {
	r.time.Set(r.push(id, rec, nil), r.clock.Now)
	*r.n.At(rec)++
	for r.clock.Now-r.time.Get(r.slab.At(r.first.Get(rec))) >= r.span {
		r.drop(rec, r.first.Get(rec))
		*r.n.At(rec)--
		r.full.Set(rec, 1)
	}
}

func (r *recentRate) Value(rec state.Rec) value.Value {
	if r.full.Get(rec) == 0 {
		return value.Null
	}
	return value.Float(float64(r.n.Get(rec)) * 1000 / float64(r.span))
}

func (r *recentRate) Clear(rec state.Rec) {
	r.entries.Clear(rec)
	r.n.Set(rec, 0)
	r.full.Set(rec, 0)
}
