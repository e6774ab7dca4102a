package eval

import (
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Extras works out a source's extra columns as each event arrives, remembering in a scope those that lag.
type Extras struct {
	Values []value.Value
	scope  *state.Scope
	parts  []extraPart
}

type extraPart struct {
	eval Eval
	lag  uint32

	last  *state.Field // for a lag of one
	slab  *state.Slab  // for more
	value *state.Field
	links state.Links
	first state.Ref
	count state.Count
}

// NewExtras compiles a source's extras. The builder reads the arriving event.
func NewExtras(source *ir.Source, scope *state.Scope, b *Builder) *Extras {
	x := &Extras{Values: make([]value.Value, len(source.Extras)), scope: scope}
	for _, extra := range source.Extras {
		part := extraPart{eval: b.Value(extra.X), lag: uint32(extra.Lag)}
		if extra.Lag == 1 {
			part.last = scope.Field("prior", extra.X.Type)
		} else if extra.Lag > 1 {
			part.slab = scope.Store().NewSlab("prior values")
			part.value, part.links = part.slab.Field("value", extra.X.Type), part.slab.Links("age")
			part.first, part.count = scope.Ref("prior"), scope.Count("prior size")
		}
		x.parts = append(x.parts, part)
	}
	return x
}

// Arrive fills Values for the arriving event. They are valid until Remember.
func (x *Extras) Arrive() {
	for i := range x.parts {
		switch part := &x.parts[i]; {
		case part.lag == 0:
			x.Values[i] = part.eval()
		case part.lag == 1:
			x.Values[i] = part.last.Get(x.scope.Rec)
		case part.count.Get(x.scope.Rec) == part.lag:
			x.Values[i] = part.value.Get(part.slab.At(part.first.Get(x.scope.Rec)))
		default:
			x.Values[i] = value.Null
		}
	}
}

// Remember notes the arriving event for those after it. Values stay valid if an arena is given.
func (x *Extras) Remember(arena *value.Arena) {
	rec := x.scope.Rec
	for i := len(x.parts) - 1; i >= 0; i-- { // one extra may read those before it
		part := &x.parts[i]
		if part.lag == 1 {
			if arena != nil {
				x.Values[i] = arena.Keep(x.Values[i])
			}
			part.last.Set(rec, part.eval())
		} else if part.lag > 1 {
			id, entry := part.slab.Alloc()
			part.value.Set(entry, part.eval())
			part.links.Append(part.first.At(rec), id, entry)
			if *part.count.At(rec)++; part.count.Get(rec) > part.lag {
				oldest := part.first.Get(rec)
				part.links.Remove(part.first.At(rec), oldest, part.slab.At(oldest))
				part.slab.Free(oldest)
				*part.count.At(rec)--
			}
		}
	}
}

// Clear frees what the current partition remembers.
func (x *Extras) Clear() {
	for i := range x.parts {
		if part := &x.parts[i]; part.slab != nil {
			part.links.Drain(part.first.At(x.scope.Rec), part.slab.Free)
		}
	}
}
