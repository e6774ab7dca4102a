package aggregate

import (
	"math"

	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// percentile gives the nearest-rank value, of values rounded to keptBits. That bounds its memory,
// and its error is at most 2^-keptBits of the value.
//
// It remembers its last answer and how many values lie below that, since the next answer is seldom far away.
type percentile struct {
	bins     tally
	tree     *state.Tree
	root     state.Ref
	n, below state.Int
	answer   state.Float
	fraction float64
	key      [1]value.Value
}

const keptBits = 10

func newPercentile(s site) Aggregator {
	p := &percentile{
		bins: newTally(s, "percentile bins", types.Double),
		root: s.slab.Ref("bin order"), n: s.slab.Int("values"), below: s.slab.Int("below"), answer: s.slab.Float("answer"), fraction: s.Constant,
	}
	p.tree = p.bins.slab.NewTree("order", state.SortKey{Field: p.bins.value})
	return p
}

// bin sets key, and reports whether the value counts.
func (p *percentile) bin(v value.Value) bool {
	mantissa, exponent := math.Frexp(v.Number())
	p.key[0] = value.Float(math.Ldexp(math.Round(mantissa*(1<<keptBits)), exponent-keptBits))
	return !v.IsNull() && !math.IsNaN(mantissa)
}

func (p *percentile) count(rec state.Rec, change int64) {
	if *p.n.At(rec) += change; p.key[0].Float() < p.answer.Get(rec) {
		*p.below.At(rec) += change
	}
}

func (p *percentile) Enter(id state.ID, rec state.Rec, args []value.Value) {
	if !p.bin(args[0]) {
		return
	}
	if bin, added := p.bins.add(id, rec, p.key[:]); added {
		p.tree.Insert(p.root.At(rec), bin, p.bins.slab.At(bin))
	}
	p.count(rec, 1)
}

func (p *percentile) Leave(id state.ID, rec state.Rec, args []value.Value) {
	if !p.bin(args[0]) {
		return
	}
	if bin := p.bins.index.Find(id, p.key[:]); bin != 0 {
		if p.count(rec, -1); p.bins.remove(rec, bin) {
			p.tree.Remove(p.root.At(rec), p.key[:])
		}
	}
}

func (p *percentile) Value(rec state.Rec) value.Value {
	if p.n.Get(rec) == 0 {
		return value.Null
	}
	const slack = 1e-9 // 0.07 * 100 is a little over 7
	wanted := max(1, int64(math.Ceil(float64(p.fraction*float64(p.n.Get(rec)))-slack)))
	root, below := p.root.Get(rec), p.below.At(rec)
	bin := func(rank int) state.Rec { return p.bins.slab.At(p.tree.Nth(root, rank)) }
	copies := func(rank int) int64 { return int64(p.bins.copies.Get(bin(rank))) }
	p.key[0] = value.Float(p.answer.Get(rec))
	rank := p.tree.Rank(root, p.key[:], false)
	for ; *below >= wanted; rank-- {
		*below -= copies(rank - 1)
	}
	for ; *below+copies(rank) < wanted; rank++ {
		*below += copies(rank)
	}
	answer := p.bins.value.Get(bin(rank))
	p.answer.Set(rec, answer.Float())
	return answer
}

func (p *percentile) Clear(rec state.Rec) {
	p.bins.clear(rec)
	p.root.Set(rec, 0)
	p.n.Set(rec, 0)
	p.below.Set(rec, 0)
}
