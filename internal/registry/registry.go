// Package registry is the one place where Reflex's components meet.
//
// A component publishes what it offers when it is created, and withdraws it at Shutdown.
// The collector creates every component before it starts any, so a processor sees all of it in Start.
// There is one registry for the process, since the collector gives components nothing else to share.
package registry

import (
	"maps"
	"sync"

	"go.opentelemetry.io/collector/component"
)

// Withdraw takes a publication back. It is safe to call twice, and it leaves alone
// whatever has been published under the same id since.
type Withdraw func()

// table holds one kind of publication, by the id of the component that made it.
type table[T any] struct {
	mu     sync.Mutex
	values map[component.ID]T
	owners map[component.ID]*byte
}

func (t *table[T]) publish(id component.ID, value T) Withdraw {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values, t.owners = map[component.ID]T{}, map[component.ID]*byte{}
	}
	owner := new(byte)
	t.values[id], t.owners[id] = value, owner
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.owners[id] == owner {
			delete(t.values, id)
			delete(t.owners, id)
		}
	}
}

func (t *table[T]) snapshot() map[component.ID]T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.values)
}
