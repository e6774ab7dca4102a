package aggregate

import (
	"math"

	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// moments computes spreads and regressions of y, the first argument, against x, the second,
// from exact sums of the values and of their products.
type moments struct {
	name     string
	n        state.Int
	sums     []exactSum
	products []product
}

// product sums argument i times argument j.
type product struct {
	i, j      int
	high, low exactSum
}

func newMoments(s site) Aggregator {
	m := &moments{name: s.Name, n: s.slab.Int("points")}
	for i := range s.Args {
		m.sums = append(m.sums, newExactSum(s.slab, "sum"))
		for j := range i + 1 {
			m.products = append(m.products, product{i, j, newExactSum(s.slab, "products"), newExactSum(s.slab, "product errors")})
		}
	}
	return m
}

func (m *moments) Enter(_ state.ID, rec state.Rec, args []value.Value) { m.add(rec, args, 1) }
func (m *moments) Leave(_ state.ID, rec state.Rec, args []value.Value) { m.add(rec, args, -1) }

func (m *moments) add(rec state.Rec, args []value.Value, sign float64) {
	if args[0].IsNull() || args[len(args)-1].IsNull() {
		return
	}
	if *m.n.At(rec) += int64(sign); m.n.Get(rec) <= 0 {
		m.Clear(rec)
		return
	}
	for i := range m.sums {
		m.sums[i].add(rec, args[i].Number(), sign)
	}
	for i := range m.products {
		p := &m.products[i]
		term := twoProduct(args[p.i].Number(), args[p.j].Number())
		p.high.add(rec, term.high, sign)
		p.low.add(rec, term.low, sign)
	}
}

// The places of the products.
const (
	yy = iota
	xy
	xx
)

// spread is n times the sum of the products of the deviations from the means.
func (m *moments) spread(rec state.Rec, which int) float64 {
	p := &m.products[which]
	scaled := p.high.get(rec).plus(p.low.get(rec)).times(wide{high: float64(m.n.Get(rec))})
	means := m.sums[p.i].get(rec).times(m.sums[p.j].get(rec))
	spread := scaled.plus(wide{-means.high, -means.low}).high
	if math.Abs(spread) <= math.Abs(scaled.high)*0x1p-100 {
		return 0 // below the precision of the subtraction
	}
	return spread
}

func (m *moments) Value(rec state.Rec) value.Value {
	n := float64(m.n.Get(rec))
	if m.name == "population stddev" && n > 0 {
		return value.Float(math.Sqrt(m.spread(rec, yy)) / n)
	} else if n < 2 {
		return value.Null
	}
	switch m.name {
	case "variance":
		return value.Float(m.spread(rec, yy) / (n * (n - 1)))
	case "stddev":
		return value.Float(math.Sqrt(m.spread(rec, yy) / (n * (n - 1))))
	case "correlation":
		return value.Float(m.spread(rec, xy) / math.Sqrt(m.spread(rec, xx)*m.spread(rec, yy)))
	}
	if m.spread(rec, xx) == 0 {
		return value.Null
	}
	slope := m.spread(rec, xy) / m.spread(rec, xx)
	switch m.name {
	case "slope":
		return value.Float(slope * 1000) // x is in milliseconds
	case "regression slope":
		return value.Float(slope)
	}
	return value.Float((m.sums[0].get(rec).high - float64(slope*m.sums[1].get(rec).high)) / n)
}

func (m *moments) Clear(rec state.Rec) {
	m.n.Set(rec, 0)
	for i := range m.sums {
		m.sums[i].clear(rec)
	}
	for i := range m.products {
		m.products[i].high.clear(rec)
		m.products[i].low.clear(rec)
	}
}
