package run

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/route"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Share is an engine's part in a program that has several partitions.
type Share struct {
	Index int
	// Secondary says that the events being sent have their primary copy in another partition.
	Secondary bool
	// Trusted says that each event is sent just where this program's routes say.
	Trusted bool
	// OneLimit says that the limit is for all the partitions of a rule together.
	OneLimit bool
}

// isElsewhere reports whether a unit has its home on another partition. It is then built, but gets no event or timer.
func (e *Engine) isElsewhere(spec *ir.Unit) bool {
	placement := spec.Statements[0].Placement
	return placement.Kind == ir.Whole && placement.Home != e.Share.Index
}

// echoOf returns what says that a statement is only repeating here what it does for real on another partition.
func (e *Engine) echoOf(s *ir.Statement) *bool {
	if s.Placement == nil { // a context's conditions
		return new(false)
	} else if s.Placement.Relay {
		return &e.secondary
	}
	return new(s.Placement.Kind == ir.Broadcast && e.Share.Index != 0)
}

// ShareLimit gives each divided rule this partition's part of the limit.
func (e *Engine) ShareLimit() {
	e.Share.OneLimit = true
	for _, u := range e.units {
		u.setSharers()
	}
}

func (u *unit) setSharers() {
	kind := u.spec.Statements[0].Placement.Kind
	if u.sharers = 1; u.engine.Share.OneLimit && (kind == ir.ByKey || kind == ir.Anywhere) {
		u.sharers = int64(u.engine.program.Partitions)
	}
}

// Trust drops the gates that the routes imply.
func (e *Engine) Trust() {
	e.Share.Trusted = true
	for _, t := range e.types {
		t.setGates(e)
	}
}

// setGates makes each input refuse the events that are in this partition for another's sake.
func (t *eventType) setGates(e *Engine) {
	for i := 0; i < len(t.inputs) && e.program.Partitions > 1; i++ {
		t.inputs[i].gate = e.gateOf(t.inputs[i])
	}
	t.unfiltered = t.boards == nil && !slices.ContainsFunc(t.inputs, func(in *input) bool { return len(in.filter.Static) > 0 || in.gate != nil })
}

func (e *Engine) gateOf(in *input) func([]value.Value) bool {
	s := in.reader.statement
	if s == nil { // the filter is the context's
		s = in.unit.first()
	}
	inputs := s.spec.Placement.Inputs
	i := slices.IndexFunc(inputs, func(planned *ir.Input) bool { return planned.Filter == in.filter })
	switch {
	case i < 0 || inputs[i].Takes == ir.Everything || inputs[i].Implied && e.Share.Trusted:
		return nil
	case inputs[i].Takes == ir.Primaries:
		return func([]value.Value) bool { return !e.secondary }
	}
	owner := route.NewOwner(inputs[i].Key, in.filter.Source, e.builder, e.program.Partitions)
	return func(event []value.Value) bool { return owner(event) == e.Share.Index }
}
