package recognize

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/inspect"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// maxShown is how many of one partition's runs are shown, the oldest first. It bounds the work for one record.
const maxShown = 1000

// Shelves returns the runs, by partition.
func (m *Matcher) Shelves() []inspect.Shelf {
	awaits := make([][]string, len(m.spec.Positions))
	for i, position := range m.spec.Positions {
		for _, next := range position.Next {
			v := m.spec.Positions[next].Variable
			text := v.Tag.Name
			if v.Condition != nil {
				text += " as " + v.Condition.Text()
			}
			if !slices.Contains(awaits[i], text) {
				awaits[i] = append(awaits[i], text)
			}
		}
	}
	var names []string
	for _, key := range m.spec.PartitionBy {
		names = append(names, key.Text())
	}
	show := func(id state.ID, item *inspect.Item, visit func()) {
		partition := m.partitions.At(id)
		if !m.ages.Linked(partition) {
			return
		}
		each := func(list state.Ref, await func(run state.Rec)) {
			first := list.Get(partition)
			for id, shown := first, 0; id != 0 && shown < maxShown; id, shown = m.links.Next(first, m.runs.At(id)), shown+1 {
				item.Reset(inspect.Partial, m.partitions.Owner.Get(partition))
				for i, key := range m.keys {
					item.Add(names[i], key.Get(partition))
				}
				m.addTags(item, m.runs.At(id))
				await(m.runs.At(id))
				visit()
			}
		}
		each(m.active, func(run state.Rec) { item.Awaits = append(item.Awaits, awaits[m.position.Get(run)]...) })
		if m.interval != nil {
			each(m.ended, func(run state.Rec) { item.AwaitTimer("interval "+m.spec.Interval.Text(), m.timer, run) })
		}
	}
	return []inspect.Shelf{{Slab: m.partitions.Slab, Scope: m.outer, Show: show}}
}

// addTags adds the columns of the variables that a run has matched.
func (m *Matcher) addTags(item *inspect.Item, run state.Rec) {
	for _, tag := range m.spec.Tags {
		for _, c := range tag.Columns {
			if field := m.runs.Declared(c.At); c.From >= 0 && field != nil && !field.Get(run).IsNull() {
				item.Add(m.spec.Source.Columns[c.At].Name, field.Get(run))
			}
		}
	}
}
