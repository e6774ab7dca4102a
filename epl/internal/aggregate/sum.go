package aggregate

import (
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

type count struct{ n state.Int }

func newCount(s site) Aggregator { return &count{s.slab.Int("count")} }

func (c *count) Enter(_ state.ID, rec state.Rec, args []value.Value) {
	if len(args) == 0 || !args[0].IsNull() {
		*c.n.At(rec)++
	}
}

func (c *count) Leave(_ state.ID, rec state.Rec, args []value.Value) {
	if n := c.n.At(rec); (len(args) == 0 || !args[0].IsNull()) && *n > 0 {
		*n--
	}
}

func (c *count) Value(rec state.Rec) value.Value { return value.Int(c.n.Get(rec)) }
func (c *count) Clear(rec state.Rec)             { c.n.Set(rec, 0) }

// newSum builds sum and avg.
func newSum(s site) Aggregator {
	n, mean := s.slab.Int("terms"), s.Name == "avg"
	if kind := s.Args[0].Type.Kind; kind == types.KindDouble || mean && kind == types.KindLong {
		return &floatSum{n, newExactSum(s.slab, "sum"), mean}
	}
	return &intSum{n, s.slab.Int("sum"), mean}
}

type intSum struct {
	n, sum state.Int
	mean   bool
}

func (s *intSum) Enter(_ state.ID, rec state.Rec, args []value.Value) {
	if !args[0].IsNull() {
		*s.n.At(rec)++
		*s.sum.At(rec) += args[0].Int()
	}
}

func (s *intSum) Leave(_ state.ID, rec state.Rec, args []value.Value) {
	if args[0].IsNull() {
		return
	}
	*s.sum.At(rec) -= args[0].Int()
	if *s.n.At(rec)--; s.n.Get(rec) <= 0 {
		s.Clear(rec)
	}
}

func (s *intSum) Value(rec state.Rec) value.Value {
	switch n := s.n.Get(rec); {
	case n == 0:
		return value.Null
	case s.mean:
		return value.Float(float64(s.sum.Get(rec)) / float64(n))
	}
	return value.Int(s.sum.Get(rec))
}

func (s *intSum) Clear(rec state.Rec) {
	s.n.Set(rec, 0)
	s.sum.Set(rec, 0)
}

type floatSum struct {
	n    state.Int
	sum  exactSum
	mean bool
}

func (s *floatSum) Enter(_ state.ID, rec state.Rec, args []value.Value) {
	if !args[0].IsNull() {
		*s.n.At(rec)++
		s.sum.add(rec, args[0].Number(), 1)
	}
}

func (s *floatSum) Leave(_ state.ID, rec state.Rec, args []value.Value) {
	if args[0].IsNull() {
		return
	}
	if *s.n.At(rec)--; s.n.Get(rec) <= 0 {
		s.Clear(rec)
	} else {
		s.sum.add(rec, args[0].Number(), -1)
	}
}

func (s *floatSum) Value(rec state.Rec) value.Value {
	switch n := s.n.Get(rec); {
	case n == 0:
		return value.Null
	case s.mean:
		return value.Float(s.sum.get(rec).high / float64(n))
	}
	return value.Float(s.sum.get(rec).high)
}

func (s *floatSum) Clear(rec state.Rec) {
	s.n.Set(rec, 0)
	s.sum.clear(rec)
}
