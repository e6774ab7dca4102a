package aggregate

import (
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// custom keeps the state of an aggregate that a Go program registered.
type custom struct {
	functions *ir.CustomAggregate
	held      *state.Field
}

func newCustom(s site) Aggregator { return &custom{s.Custom, s.slab.Field(s.Name, types.Any)} }

func (c *custom) Enter(_ state.ID, rec state.Rec, args []value.Value) {
	c.held.Set(rec, c.functions.Enter(c.held.Get(rec), args))
}

func (c *custom) Leave(_ state.ID, rec state.Rec, args []value.Value) {
	c.held.Set(rec, c.functions.Leave(c.held.Get(rec), args))
}

func (c *custom) Value(rec state.Rec) value.Value {
	result, _ := c.functions.Type.Convert(c.functions.Result(c.held.Get(rec)))
	return result
}

func (c *custom) Clear(rec state.Rec) { c.held.Set(rec, value.Null) }
