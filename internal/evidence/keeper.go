// Package evidence keeps a little of a processor's recent past, and answers questions from it.
//
// Keeping is a copy into bounded stores, and no more: the records as they arrived, for trying drafts, and for each
// evaluator a tape of what its engine was given and gave. The engine notes nothing about causes. To explain a
// match, the one rule is run again over the tape in a scratch engine, with ever fewer events, until each that
// is left is needed. Tracking causes in the engine instead would cost every event and every operator.
package evidence

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// Limits bound what a Keeper keeps, in bytes, and the work for one answer.
type Limits struct {
	Records, Events, Matches int
	// ScratchState is the most state that a rule may have in a scratch engine.
	ScratchState int64
	// Patience is the time that an answer may take. What is known by then is given, with a note.
	Patience time.Duration
}

// DefaultLimits hold about 300,000 records, 500,000 events and 40,000 matches of usual sizes.
var DefaultLimits = Limits{Records: 32 << 20, Events: 16 << 20, Matches: 8 << 20, ScratchState: 64 << 20, Patience: 5 * time.Second}

// Keeper implements registry.Evidence for one processor. It is safe for concurrent use.
type Keeper struct {
	limits  Limits
	records recordStore
	turn    chan struct{} // one scratch engine runs at a time, which bounds their memory and leaves the rules a core

	mu    sync.Mutex
	tapes []*tape // replaced, never changed
}

var _ registry.Evidence = (*Keeper)(nil)

// New returns a keeper that has nothing yet.
func New(limits Limits) *Keeper {
	k := &Keeper{limits: limits, turn: make(chan struct{}, 1)}
	k.records.budget = limits.Records
	return k
}

// Follow begins to tape an evaluator. The caller must hold lock, which guards the evaluator.
// It must also hold it to call the function returned, which stops that and drops the tape.
func (k *Keeper) Follow(e *evaluator.Evaluator, lock sync.Locker) (stop func()) {
	t := &tape{evaluator: e, lock: lock}
	k.changeTapes(func(tapes []*tape) []*tape { return append(tapes, t) })
	e.Summon(t)
	return func() { k.unfollow(t) }
}

// Close stops following every evaluator. The caller must hold none of their locks.
func (k *Keeper) Close() {
	for _, t := range k.followed() {
		t.read(func(*evaluator.Evaluator) { k.unfollow(t) })
	}
}

func (k *Keeper) unfollow(t *tape) {
	if t.evaluator != nil {
		t.evaluator.Hooks.Witness, t.evaluator = nil, nil
	}
	k.changeTapes(func(tapes []*tape) []*tape {
		return slices.DeleteFunc(tapes, func(other *tape) bool { return other == t })
	})
}

// changeTapes also shares the budgets out again.
func (k *Keeper) changeTapes(change func([]*tape) []*tape) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.tapes = change(slices.Clone(k.tapes))
	for _, t := range k.tapes {
		t.setBudgets(k.limits.Events/len(k.tapes), k.limits.Matches/len(k.tapes))
	}
}

func (k *Keeper) followed() []*tape {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.tapes
}

// begin waits for the turn to run a scratch engine. The context that it returns ends with the keeper's patience.
func (k *Keeper) begin(ctx context.Context) (patience context.Context, end func(), err error) {
	select {
	case k.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	patience, cancel := context.WithTimeout(ctx, k.limits.Patience)
	return patience, func() { cancel(); <-k.turn }, nil
}

// within returns a limit that a caller asked for, or the usual one if it asked for none.
func within(asked, usual int) int {
	const greatest = 1000
	if asked <= 0 {
		return usual
	}
	return min(asked, greatest)
}

func jsonOf(v epl.Value) json.RawMessage { return matchtext.AppendValueJSON(nil, v) }

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
