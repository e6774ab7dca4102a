package aggregate

import (
	"math"

	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// summary describes a run of values. The first word is 0 for a run of none.
type summary [4]float64

type summaryField [4]state.Float

func newSummaryField(slab *state.Slab, name string) (f summaryField) {
	for i := range f {
		f[i] = slab.Float(name)
	}
	return f
}

func (f *summaryField) get(rec state.Rec) summary {
	return summary{f[0].Get(rec), f[1].Get(rec), f[2].Get(rec), f[3].Get(rec)}
}

func (f *summaryField) set(rec state.Rec, s summary) {
	for i := range f {
		f[i].Set(rec, s[i])
	}
}

// series computes a function whose runs can be joined but not taken apart, as a queue of two stacks.
// Each older entry holds the summary from itself to the last older one; the group holds that of the newer ones.
// When the older ones run out, or a row leaves out of turn, all become older ones.
type series struct {
	entries
	keeps         bool
	own, onward   summaryField
	older         state.Count
	newer         summaryField
	summarise     func(args []value.Value) summary
	joinNonEmpty  func(a, b summary) summary
	resultOfWhole func(summary) value.Value
}

func newSeries(s site) *series {
	q := &series{entries: newEntries(s, s.Name+" values", s.leaving == AnyOrder), keeps: s.leaving != Never}
	q.own, q.onward = newSummaryField(q.slab, "own"), newSummaryField(q.slab, "onward")
	q.older, q.newer = s.slab.Count("older"), newSummaryField(s.slab, "newer")
	return q
}

func (q *series) join(a, b summary) summary {
	if a[0] == 0 {
		return b
	} else if b[0] == 0 {
		return a
	}
	return q.joinNonEmpty(a, b)
}

func (q *series) Enter(id state.ID, rec state.Rec, args []value.Value) {
	var own summary
	if !args[0].IsNull() {
		own = q.summarise(args)
	}
	if q.newer.set(rec, q.join(q.newer.get(rec), own)); q.keeps {
		q.own.set(q.push(id, rec, args), own)
	}
}

func (q *series) Leave(group state.ID, rec state.Rec, args []value.Value) {
	id := q.leaver(group, rec, args)
	if id == 0 {
		return
	}
	inTurn := id == q.first.Get(rec) && q.older.Get(rec) > 0
	if q.drop(rec, id); inTurn {
		*q.older.At(rec)--
		return
	}
	var onward summary
	var n uint32
	first := q.first.Get(rec)
	for id := q.Last(first); id != 0; id, n = q.Previous(first, id), n+1 {
		onward = q.join(q.own.get(q.slab.At(id)), onward)
		q.onward.set(q.slab.At(id), onward)
	}
	q.older.Set(rec, n)
	q.newer.set(rec, summary{})
}

func (q *series) Value(rec state.Rec) value.Value {
	whole := q.newer.get(rec)
	if q.older.Get(rec) > 0 {
		whole = q.join(q.onward.get(q.slab.At(q.first.Get(rec))), whole)
	}
	if whole[0] == 0 {
		return value.Null
	}
	return q.resultOfWhole(whole)
}

func (q *series) Clear(rec state.Rec) {
	q.entries.Clear(rec)
	q.older.Set(rec, 0)
	q.newer.set(rec, summary{})
}

// newEWMA builds a mean in which a value's weight halves with each half-life of its age.
// Its summary is the total weight, the mean, and the time at which the weight holds.
func newEWMA(s site) Aggregator {
	q := newSeries(s)
	q.summarise = func(args []value.Value) summary { return summary{1, args[0].Number(), args[1].Number()} }
	q.joinNonEmpty = func(a, b summary) summary {
		if a[2] > b[2] {
			a, b = b, a
		}
		faded := float64(a[0] * math.Exp2((a[2]-b[2])/s.Constant))
		return summary{faded + b[0], b[1] + float64(faded/(faded+b[0])*(a[1]-b[1])), b[2]}
	}
	q.resultOfWhole = func(whole summary) value.Value { return value.Float(whole[1]) }
	return q
}

// newIncrease builds the growth of a counter, which after a fall is taken to have restarted from zero.
// Its summary is 1, the first value, the last, and the sum of the values before each fall.
func newIncrease(s site) Aggregator {
	q := newSeries(s)
	q.summarise = func(args []value.Value) summary { return summary{1, args[0].Number(), args[0].Number()} }
	q.joinNonEmpty = func(a, b summary) summary {
		if b[1] < a[2] {
			a[3] += a[2]
		}
		return summary{1, a[1], b[2], a[3] + b[3]}
	}
	q.resultOfWhole = func(whole summary) value.Value {
		growth := whole[2] - whole[1] + whole[3]
		if s.Type.Kind == types.KindDouble {
			return value.Float(growth)
		}
		return value.Int(int64(growth))
	}
	return q
}
