package aggregate

import (
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// newExtreme builds min and max, remembering no more than the way rows leave requires.
func newExtreme(s site) Aggregator {
	sign := 1
	if s.function.Reversed {
		sign = -1
	}
	switch s.leaving {
	case Never:
		return &best{s.slab.Field(s.Name, s.Type), sign}
	case InTurn:
		e := &contenders{entries: newEntries(s, s.Name+" contenders", false), sign: sign}
		e.value = e.slab.Field("value", s.Type)
		return e
	default:
		return newSortedValues(s)
	}
}

type best struct {
	value *state.Field
	sign  int
}

func (b *best) Enter(_ state.ID, rec state.Rec, args []value.Value) {
	if held := b.value.Get(rec); !args[0].IsNull() && (held.IsNull() || value.Compare(args[0], held)*b.sign < 0) {
		b.value.Set(rec, args[0])
	}
}

func (b *best) Leave(state.ID, state.Rec, []value.Value) {}
func (b *best) Value(rec state.Rec) value.Value          { return b.value.Get(rec) }
func (b *best) Clear(rec state.Rec)                      { b.value.Set(rec, value.Null) }

// contenders keeps the values that no later one has beaten. The first of them is the best.
type contenders struct {
	entries
	value *state.Field
	sign  int
}

func (c *contenders) Enter(id state.ID, rec state.Rec, args []value.Value) {
	if args[0].IsNull() {
		return
	}
	for c.first.Get(rec) != 0 {
		last := c.Last(c.first.Get(rec))
		if value.Compare(args[0], c.value.Get(c.slab.At(last)))*c.sign >= 0 {
			break
		}
		c.drop(rec, last)
	}
	c.value.Set(c.push(id, rec, nil), args[0])
}

func (c *contenders) Leave(_ state.ID, rec state.Rec, args []value.Value) {
	if first := c.first.Get(rec); first != 0 && value.Equal(args[0], c.value.Get(c.slab.At(first))) {
		c.drop(rec, first)
	}
}

func (c *contenders) Value(rec state.Rec) value.Value { return c.read(c.value, c.first.Get(rec)) }
