package aggregate

import (
	"math"
	"math/big"

	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// exactSum adds floats without rounding, so that taking one out again restores the sum to the bit.
//
// Two floats hold the sum of terms whose sizes differ by up to 2^50. Whatever they cannot hold goes to
// a spill record: a count of each kind of non-finite term, and the remainder as a big float.
type exactSum struct {
	high, low state.Float
	spill     state.Ref

	spills    *state.Slab
	nonFinite [3]state.Int // NaN, +Inf, -Inf
	remainder *state.Field
}

// exactBits covers the range of float64 from its least subnormal, with room for 2^64 terms.
const exactBits = 2200

func newExactSum(slab *state.Slab, name string) exactSum {
	spills := slab.Store().NewSlab("wide sums")
	return exactSum{
		high: slab.Float(name), low: slab.Float(name + " error"), spill: slab.Ref(name + " spill"),
		spills: spills, remainder: spills.Field("remainder", types.String),
		nonFinite: [3]state.Int{spills.Int("NaN"), spills.Int("+Inf"), spills.Int("-Inf")},
	}
}

// add adds x, or with a sign of -1 takes it out.
func (s *exactSum) add(rec state.Rec, x, sign float64) {
	high := twoSum(s.high.Get(rec), x*sign)
	low := twoSum(s.low.Get(rec), high.low)
	if low.low != 0 { // also if anything is not finite
		s.addSlowly(rec, x, sign)
		return
	}
	s.high.Set(rec, high.high)
	s.low.Set(rec, low.high)
}

func (s *exactSum) addSlowly(rec state.Rec, x, sign float64) {
	if s.spill.Get(rec) == 0 {
		id, _ := s.spills.Alloc()
		s.spill.Set(rec, id)
	}
	spill := s.spills.At(s.spill.Get(rec))
	switch {
	case math.IsNaN(x):
		*s.nonFinite[0].At(spill) += int64(sign)
	case math.IsInf(x, 1):
		*s.nonFinite[1].At(spill) += int64(sign)
	case math.IsInf(x, -1):
		*s.nonFinite[2].At(spill) += int64(sign)
	default:
		total := s.total(rec, spill)
		s.split(rec, spill, total.Add(total, big.NewFloat(x*sign)))
	}
	if s.remainder.Get(spill).IsNull() && s.nonFinite[0].Get(spill)|s.nonFinite[1].Get(spill)|s.nonFinite[2].Get(spill) == 0 {
		s.dropSpill(rec)
	}
}

func (s *exactSum) total(rec, spill state.Rec) *big.Float {
	total := new(big.Float).SetPrec(exactBits)
	if remainder := s.remainder.Get(spill); !remainder.IsNull() {
		_ = total.GobDecode([]byte(remainder.Str())) // split wrote it
	}
	total.Add(total, big.NewFloat(s.high.Get(rec)))
	return total.Add(total, big.NewFloat(s.low.Get(rec)))
}

// split stores a total as its two nearest floats and a remainder.
func (s *exactSum) split(rec, spill state.Rec, total *big.Float) {
	for _, part := range []state.Float{s.high, s.low} {
		nearest, _ := total.Float64()
		if math.IsInf(nearest, 0) {
			nearest = 0
		}
		part.Set(rec, nearest)
		total.Sub(total, big.NewFloat(nearest))
	}
	remainder := value.Null
	if total.Sign() != 0 {
		encoded, _ := total.GobEncode() // it cannot fail
		remainder = value.Bytes(encoded)
	}
	s.remainder.Set(spill, remainder)
}

// get returns the sum. Its high part is correctly rounded.
func (s *exactSum) get(rec state.Rec) wide {
	if s.spill.Get(rec) == 0 {
		return twoSum(s.high.Get(rec), s.low.Get(rec))
	}
	spill, special := s.spills.At(s.spill.Get(rec)), 0.0
	for i, term := range [3]float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		if s.nonFinite[i].Get(spill) > 0 {
			special += term
		}
	}
	if special != 0 {
		return wide{high: special}
	}
	total := s.total(rec, spill)
	high, _ := total.Float64()
	if math.IsInf(high, 0) {
		return wide{high: high}
	}
	low, _ := total.Sub(total, big.NewFloat(high)).Float64()
	return wide{high, low}
}

func (s *exactSum) dropSpill(rec state.Rec) {
	if id := s.spill.Get(rec); id != 0 {
		s.spills.Free(id)
		s.spill.Set(rec, 0)
	}
}

func (s *exactSum) clear(rec state.Rec) {
	s.high.Set(rec, 0)
	s.low.Set(rec, 0)
	s.dropSpill(rec)
}

// wide is a number held as the sum of two floats, for about 32 digits.
type wide struct{ high, low float64 }

// twoSum and twoProduct give a result and its rounding error. The conversions forbid fused operations.
func twoSum(a, b float64) wide {
	sum := float64(a) + float64(b)
	fromB := sum - a
	return wide{sum, (a - (sum - fromB)) + (b - fromB)}
}

func twoProduct(a, b float64) wide {
	product := float64(a * b)
	return wide{product, math.FMA(a, b, -product)}
}

func (a wide) plus(b wide) wide {
	sum := twoSum(a.high, b.high)
	return twoSum(sum.high, sum.low+a.low+b.low)
}

func (a wide) times(b wide) wide {
	product := twoProduct(a.high, b.high)
	return twoSum(product.high, product.low+float64(a.high*b.low)+float64(a.low*b.high))
}
