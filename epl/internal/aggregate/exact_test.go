package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

func TestSumDependsOnlyOnItsTerms(t *testing.T) {
	r, store := rand.New(rand.NewPCG(1, 1)), state.NewStore()
	slab := store.NewSlab("groups")
	sum := newExactSum(slab, "sum")
	_, rec := slab.Alloc()
	empty := store.Bytes()
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -math.MaxFloat64, 5e-324, 1e20}
	var terms []float64
	for range 5000 {
		x := r.NormFloat64() * math.Pow(10, float64(r.IntN(9)-4))
		if r.IntN(12) == 0 {
			x = odd[r.IntN(len(odd))]
		}
		sum.add(rec, x, 1)
		if terms = append(terms, x); len(terms) > 6 {
			sum.add(rec, terms[0], -1)
			terms = terms[1:]
		}
		want, special := new(big.Float).SetPrec(exactBits), 0.0
		for _, term := range terms {
			if math.IsNaN(term) || math.IsInf(term, 0) {
				special += term
			} else {
				want.Add(want, big.NewFloat(term))
			}
		}
		rounded, _ := want.Float64()
		if special != 0 {
			rounded = special
		}
		got := sum.get(rec).high
		require.True(t, got == rounded || math.IsNaN(got) && math.IsNaN(rounded), "%v: %v, not %v", terms, got, rounded)
	}
	sum.clear(rec)
	store.Sweep()
	require.Equal(t, empty, store.Bytes())
}
