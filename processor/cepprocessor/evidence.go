package cepprocessor

import (
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/evidence"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// keptEvidence is what the processor keeps for a console. Without one, its methods do nothing.
type keptEvidence struct {
	keeper   atomic.Pointer[evidence.Keeper]
	withdraw registry.Withdraw
}

func (k *keptEvidence) open(id component.ID) {
	if registry.EvidenceWanted() {
		keeper := evidence.New(evidence.DefaultLimits)
		k.keeper.Store(keeper)
		k.withdraw = keeper.Publish(id)
	}
}

// follow tapes an evaluator until stop is called. The caller of each holds lock, which guards the evaluator.
func (k *keptEvidence) follow(state *evaluator.Evaluator, lock sync.Locker) (stop func()) {
	if keeper := k.keeper.Load(); keeper != nil {
		return keeper.Follow(state, lock)
	}
	return func() {}
}

// arrived copies a batch, so call it outside the evaluator's lock, and before the pipeline can change the batch.
func (k *keptEvidence) arrived(logs plog.Logs) {
	if keeper := k.keeper.Load(); keeper != nil {
		keeper.Arrived(time.Now(), logs)
	}
}

// close stops following every evaluator. The caller must hold none of their locks.
func (k *keptEvidence) close() {
	if keeper := k.keeper.Swap(nil); keeper != nil {
		k.withdraw()
		keeper.Close()
	}
}
