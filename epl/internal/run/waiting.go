package run

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/inspect"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// shelved is an operator that can show what it holds.
type shelved interface{ Shelves() []inspect.Shelf }

// Bookmark is where a look through a rule's state has got to. The zero value is the start.
type Bookmark struct {
	shelf int
	id    state.ID // the last that was seen
}

// Waiting shows what a statement holds, from a bookmark on, until it has seen about effort records and items.
// It reports whether any are left.
func (e *Engine) Waiting(spec *ir.Statement, at *Bookmark, effort int, visit func(*inspect.Item)) (more bool) {
	s := e.statements[spec.Index]
	var item inspect.Item
	shelves := s.shelves()
	for ; at.shelf < len(shelves); at.shelf, at.id = at.shelf+1, 0 {
		shelf := shelves[at.shelf]
		depth := slices.IndexFunc(s.unit.levels, func(l *level) bool { return l.Scope == shelf.Scope })
		show := func() {
			effort--
			if s.unit.addPartitionKey(&item, depth); !item.Unbegun || len(item.Key) > 0 {
				visit(&item)
			}
		}
		for shelf.Slab.Holds(at.id + 1) {
			if effort <= 0 {
				return true
			}
			at.id, effort = at.id+1, effort-1
			shelf.Show(at.id, &item, show)
		}
	}
	return false
}

func (s *statement) shelves() (shelves []inspect.Shelf) {
	if conditions := s.unit.conditions; conditions != nil && conditions != s {
		shelves = conditions.shelves()
	}
	for _, operator := range s.shelved {
		shelves = append(shelves, operator.Shelves()...)
	}
	for _, res := range s.results {
		shelves = append(shelves, res.Shelves()...)
	}
	return shelves
}

// addPartitionKey adds what tells an item's partition, of the context's level at depth, from others.
func (u *unit) addPartitionKey(item *inspect.Item, depth int) {
	for id := item.Partition; depth >= 0; depth-- {
		l := u.levels[depth]
		rec := l.At(id)
		add := func(source *ir.Source, column int) {
			if field := l.tags[source].Declared(column); field != nil {
				item.Add("context."+source.Columns[column].Name, field.Get(rec))
			}
		}
		if l.spec.Kind == ir.Category {
			add(l.spec.Facts, ir.FactLabel)
		}
		for column := ir.FactKeys; column < len(l.spec.Facts.Columns); column++ {
			add(l.spec.Facts, column)
		}
		for i := 0; l.spec.Start != nil && i < len(l.spec.Start.Tags); i++ {
			for _, c := range l.spec.Start.Tags[i].Columns {
				if c.From >= 0 {
					add(l.spec.Start.Source, c.At)
				}
			}
		}
		id = l.Owner.Get(rec)
	}
}

// Taken returns how many times an event has passed the filters of a statement that runs.
func (e *Engine) Taken() (events uint64) {
	for _, u := range e.units {
		for _, s := range u.statements {
			events += s.counts.Events
		}
	}
	return events
}
