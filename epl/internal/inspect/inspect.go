// Package inspect is how operators show what they hold, a few records at a time and without changing anything.
package inspect

import (
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// The kinds of Item.
const (
	Partial = "partial"
	Pending = "pending"
	Firing  = "firing"
	Group   = "group"
)

// Shelf is a slab whose records may stand for items.
type Shelf struct {
	Slab *state.Slab
	// Scope has the partitions that the items belong to.
	Scope *state.Scope
	// Show takes any id that the slab holds, even of a free record. It fills in item, and calls
	// visit, for each item that the record stands for.
	Show func(id state.ID, item *Item, visit func())
}

// Item is a partial match, an alert or a group.
type Item struct {
	Kind      string
	Partition state.ID      // of the shelf's scope
	Key       []value.Value // names and values in turn
	Awaits    []string
	Due       int64 // of its first timer, or state.Never
	Rows      int64
	// Unbegun marks a pattern that only waits for its first event.
	Unbegun bool
}

// Reset empties the item, and keeps its memory.
func (it *Item) Reset(kind string, partition state.ID) {
	*it = Item{Kind: kind, Partition: partition, Key: it.Key[:0], Awaits: it.Awaits[:0], Due: state.Never}
}

// Add adds to the key.
func (it *Item) Add(name string, v value.Value) { it.Key = append(it.Key, value.String(name), v) }

// AwaitTimer adds a record's timer, if it is set, and reports whether it is.
func (it *Item) AwaitTimer(text string, timer *state.TimerKind, rec state.Rec) bool {
	if !timer.IsSet(rec) {
		return false
	}
	it.Awaits, it.Due = append(it.Awaits, text), min(it.Due, timer.Ends(rec))
	return true
}
