package result

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// gate is output first with group by: each group gives a row, and is then quiet for a period of its own.
type gate struct {
	*pacer
	quiet    *state.TimerKind
	until    func(now int64) (int64, bool)
	counters *counters
	opened   state.Byte
	oldRows  map[state.ID][]value.Value // of the groups that the change in hand touches
}

func newGate(p *pacer) *gate {
	g := &gate{pacer: p, oldRows: map[state.ID][]value.Value{}}
	groups := p.groups
	switch spec := p.spec; {
	case spec.Every != nil:
		g.until = p.Builder.After(spec.Every)
	case spec.At != nil:
		g.until = p.Builder.Cron(spec.At).Next
	default:
		g.counters, g.opened = newCounters(p, groups.Slab), groups.Byte("opened")
		groups.pins = append(groups.pins, func(rec state.Rec) bool { return g.opened.Get(rec) != 0 })
		return g
	}
	g.quiet = groups.NewTimer("quiet", func(id state.ID) {
		p.Scope.EnterOwner(groups.owner, groups.At(id))
		groups.tidy(groups.group(id))
	})
	groups.pins = append(groups.pins, g.quiet.IsSet)
	groups.forgets = append(groups.forgets, func(it group) { g.quiet.Cancel(it.rec) })
	return g
}

// passes counts one event of a group, and reports whether the group may give a row for it.
func (g *gate) passes(it group, removed bool) bool {
	if g.counters != nil {
		due := g.counters.count(it.rec, 1-side(removed), side(removed))
		if due = due || g.opened.Get(it.rec) == 0 && g.counters.when == nil; due {
			g.counters.restart(it.rec)
		}
		g.opened.Set(it.rec, 1)
		return due
	}
	now := g.Builder.Clock.Now
	if g.quiet.IsSet(it.rec) && g.quiet.Due(it.rec) > now {
		return false
	}
	due, ok := g.until(now)
	if g.quiet.Cancel(it.rec); ok {
		g.quiet.Set(it.id, it.rec, now, due)
	}
	return true
}

func (g *gate) give() {
	for i, hits := range [2][]hit{g.entered, g.left} {
		for _, h := range hits {
			g.consider(h, i == 1)
		}
	}
	clear(g.oldRows)
}

func (g *gate) consider(h hit, removed bool) {
	p, marks := g.byGroup, g.marks.At(h.group.rec)
	if !g.query.PerGroup {
		p = g.byEvent
		g.visit(h.tuple, removed)
	}
	if g.current, g.givingOld = h.group, false; g.previous != nil && !removed && (!g.query.PerGroup || *marks&wasEntered != 0) {
		g.shiftPrevious(h.group)
		*marks &^= wasEntered
	}
	if g.muted() || !eval.Holds(p.having) || !g.passes(h.group, removed) || *marks&wasGiven != 0 {
		return
	}
	*marks |= wasGiven
	g.out.add(p.columns.Values(), false)
	if old, ok := g.oldRows[h.group.id]; ok {
		g.out.add(old, true)
	}
}
