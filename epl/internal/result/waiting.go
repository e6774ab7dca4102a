package result

import (
	"github.com/otelcol-reflex/reflex/epl/internal/inspect"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// Shelves returns the groups: first those whose alert is pending or firing, then the others.
func (r *Result) Shelves() (shelves []inspect.Shelf) {
	g, a := r.groups, r.alerts
	if g == nil {
		return nil
	}
	var names []string
	for _, key := range r.query.GroupBy {
		names = append(names, key.Text())
	}
	shelf := func(alerting bool, await func(rec state.Rec, item *inspect.Item)) inspect.Shelf {
		return inspect.Shelf{Slab: g.Slab, Scope: g.scope, Show: func(id state.ID, item *inspect.Item, visit func()) {
			rec := g.At(id)
			if g.listed && !g.links.Linked(rec) || alerting != a.holds(rec) || !alerting && g.rows.Get(rec) == 0 {
				return
			}
			item.Reset(inspect.Group, g.owner.Get(rec))
			for i, key := range g.keys {
				item.Add(names[i], key.Get(rec))
			}
			item.Rows = g.rows.Get(rec)
			await(rec, item)
			visit()
		}}
	}
	if a != nil {
		toFire, toResolve := "for "+ir.PeriodText(a.spec.For), "keep_firing_for "+ir.PeriodText(a.spec.KeepFiringFor)
		shelves = append(shelves, shelf(true, func(rec state.Rec, item *inspect.Item) {
			text := toFire
			if item.Kind = inspect.Pending; a.firing.Get(rec) != 0 {
				item.Kind, text = inspect.Firing, toResolve
			}
			item.AwaitTimer(text, a.timer, rec)
		}))
	}
	return append(shelves, shelf(false, func(state.Rec, *inspect.Item) {}))
}

// holds reports whether a group's alert is pending or firing. There may be no alerts.
func (a *alerts) holds(rec state.Rec) bool {
	return a != nil && (a.firing.Get(rec) != 0 || a.waiting(rec))
}
