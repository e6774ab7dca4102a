package result

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// held is the rows that wait for the end of an output period: new ones in one list, removed ones in another.
type held struct {
	*state.Slab
	pacer   *pacer
	fields  []*state.Field
	links   state.Links
	first   [2]state.Ref
	group   state.Ref
	latest  [2]state.Ref // of a group, or without keys of the partition
	scratch []value.Value
	// late has the columns that read no row, such as the clock: Esper works them out as the rows are given.
	late map[int]eval.Eval
	// lazy is set if a group's new row is worked out when the period ends. What is held only marks its turn.
	lazy bool
}

func newHeld(p *pacer) *held {
	slab := p.Scope.Store().NewSlab("rows held for output")
	h := &held{Slab: slab, pacer: p, links: slab.Links("age"), first: [2]state.Ref{p.Scope.Ref("held new"), p.Scope.Ref("held old")}}
	if h.lazy = p.query.PerGroup && h.keepsOne() && p.query.Unidirectional() < 0; !h.lazy || p.query.Removals {
		for _, e := range projected(p.query) {
			h.fields = append(h.fields, slab.Field("column", e.Type))
		}
	}
	h.scratch, h.late = make([]value.Value, len(h.fields)), map[int]eval.Eval{}
	for i, e := range p.query.Columns {
		if !p.query.Grouped() && !e.Pure() && !e.Reads(p.query.Sources()...) && !e.HasOp(ir.OpArriving) && !e.HasOp(ir.OpWindowBound) {
			h.late[i] = p.Builder.Value(e)
		}
	}
	home := p.Scope.Slab
	if h.group = slab.Ref("group"); p.keyed {
		home = p.groups.Slab
		p.groups.pins = append(p.groups.pins, h.hasRows)
		p.groups.forgets = append(p.groups.forgets, h.forgetGroup)
	}
	h.latest = [2]state.Ref{home.Ref("latest new"), home.Ref("latest old")}
	return h
}

func (h *held) hasRows(rec state.Rec) bool { return h.latest[0].Get(rec)|h.latest[1].Get(rec) != 0 }

// keepsOne reports whether a group has at most one row in each list.
func (h *held) keepsOne() bool {
	p := h.pacer
	return p.spec.Mode == "last" || p.spec.Mode == "all" && p.keyed && p.query.PerGroup
}

func (h *held) add(it group, values []value.Value, removed bool) {
	p, home := h.pacer, h.pacer.Scope.Rec
	if p.keyed {
		home = it.rec
	}
	latest := h.latest[side(removed)].At(home)
	var rec state.Rec
	switch {
	case *latest == 0 || !h.keepsOne():
		var id state.ID
		id, rec = h.Alloc()
		h.links.Append(h.first[side(removed)].At(p.Scope.Rec), id, rec)
		if h.keepsOne() || p.spec.Mode == "all" {
			*latest = id
		}
		if h.keepsOne() {
			h.group.Set(rec, it.id)
		}
	case removed && p.query.PerGroup:
		return // a group's old row is the one from the start of the period
	default:
		rec = h.At(*latest)
	}
	for i, v := range values {
		h.fields[i].Set(rec, v)
	}
}

// forgetGroup lets a group's rows outlive it, when it is shed.
func (h *held) forgetGroup(it group) {
	for _, latest := range h.latest {
		if id := latest.Get(it.rec); id != 0 && h.keepsOne() {
			h.group.Set(h.At(id), 0)
		}
	}
}

func (h *held) release() {
	p := h.pacer
	unchanged := h.first[0].Get(p.Scope.Rec)|h.first[1].Get(p.Scope.Rec) == 0
	everyGroup := p.keyed && p.spec.Mode == "all"
	var quiet [2][]group
	if everyGroup {
		for _, it := range p.groups.all() {
			for i, latest := range h.latest {
				if latest.Get(it.rec) == 0 || i == 0 && p.query.PerGroup {
					quiet[i] = append(quiet[i], it)
				}
				latest.Set(it.rec, 0)
			}
		}
	} else if unchanged && !p.keyed && p.query.PerGroup {
		only := []group{p.groups.open(nil)}
		quiet = [2][]group{only, only}
	}
	for i := range h.first {
		for h.first[i].Get(p.Scope.Rec) != 0 {
			rec := h.At(h.first[i].Get(p.Scope.Rec))
			switch {
			case i == 0 && everyGroup && p.query.PerGroup:
			case i == 1 || !h.lazy:
				for j, field := range h.fields {
					if h.scratch[j] = field.Get(rec); h.late[j] != nil {
						h.scratch[j] = h.late[j]()
					}
				}
				p.out.add(h.scratch, i == 1)
			case !p.keyed:
				p.addGroup(p.groups.open(nil), false)
			case h.group.Get(rec) != 0:
				p.addGroup(p.groups.group(h.group.Get(rec)), false)
			}
			h.drop(i)
		}
		for _, it := range quiet[i] {
			if i == 0 || p.query.Removals && p.query.PerGroup {
				p.addGroup(it, i == 1)
			}
		}
	}
}

// drop frees the oldest row of a list.
func (h *held) drop(list int) {
	p := h.pacer
	id := h.first[list].Get(p.Scope.Rec)
	rec := h.At(id)
	h.links.Remove(h.first[list].At(p.Scope.Rec), id, rec)
	h.Free(id)
	if !p.keyed {
		h.latest[list].Set(p.Scope.Rec, 0)
	} else if owner := h.group.Get(rec); owner != 0 {
		it := p.groups.group(owner)
		h.latest[list].Set(it.rec, 0)
		p.groups.tidy(it)
	}
}

func (h *held) dropOldest() bool {
	for i, first := range h.first {
		if first.Get(h.pacer.Scope.Rec) != 0 {
			h.drop(i)
			return true
		}
	}
	return false
}
