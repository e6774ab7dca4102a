package registry

import (
	"sync/atomic"

	"go.opentelemetry.io/collector/component"
)

var progress table[*atomic.Uint64]

// PublishProgress shows that the processor id is not hung. For as long as it is published, the
// processor adds to steps several times a second, with or without input, from the loop that runs its rules.
func PublishProgress(id component.ID, steps *atomic.Uint64) Withdraw {
	return progress.publish(id, steps)
}

// Progress returns each running processor's count of steps. It waits for none of them.
func Progress() map[component.ID]uint64 {
	counts := map[component.ID]uint64{}
	for id, steps := range progress.snapshot() {
		counts[id] = steps.Load()
	}
	return counts
}
