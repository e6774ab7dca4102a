package evidence

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

const waits = schemas + "@Name('r') select a.k from pattern [every a=A -> timer:interval(100 sec) and not B(k = a.k)];"

func (w *world) waiting(search string, limit int) *registry.Waiting {
	waiting, err := w.Waiting(w.t.Context(), registry.WaitingQuery{Rule: "r", Search: search, Limit: limit})
	require.NoError(w.t, err)
	return waiting
}

func TestWhatARuleIsWaitingFor(t *testing.T) {
	w := newWorld(t, New(patient), schemas+"@Name('r') select 1 from pattern [every a=A -> timer:interval(a.n days) and not B(k = a.k)];")
	w.play("1s A k=far n=2000000000, 2s A k=done n=1, 3s A k=soon n=1, 4s B k=done, 10s")
	text, err := json.Marshal(w.waiting("", 0))
	require.NoError(t, err)
	require.JSONEq(t, `{"clock": "2024-01-01T00:00:08Z", "more": false, "items": [
{"kind": "partial", "key": {"a.k": "soon", "a.n": 1}, "awaits": ["timer:interval(a.n days)", "not B(k=a.k)"], "until": "2024-01-02T00:00:03Z"},
{"kind": "partial", "key": {"a.k": "far", "a.n": 2000000000}, "awaits": ["timer:interval(a.n days)", "not B(k=a.k)"], "until": "9999-12-31T00:00:00Z"}]}`, string(text))

	_, err = w.Waiting(t.Context(), registry.WaitingQuery{Rule: "other"})
	require.ErrorIs(t, err, registry.ErrRuleUnknown)
}

// countingLock counts how often it is taken.
type countingLock struct {
	sync.Mutex
	taken int
}

func (l *countingLock) Lock() { l.Mutex.Lock(); l.taken++ }

func TestASearchLetsGoOfTheLockAsItGoes(t *testing.T) {
	const keys = 50_000
	w, lock := newWorld(t, New(patient), waits), &countingLock{}
	w.stop()
	w.Follow(w.state, lock)
	w.flood("A", keys)
	w.play("10s")

	first := w.waiting("", 10)
	require.Len(t, first.Items, 10)
	require.True(t, first.More)
	require.Equal(t, 1, lock.taken)

	found := w.waiting("FLOOD-49999", 0)
	require.Len(t, found.Items, 1)
	require.False(t, found.More)
	require.Greater(t, lock.taken, keys/effortPerHold)
}

func TestSeveralEvaluatorsAtOnce(t *testing.T) {
	k := New(patient)
	var worlds []*world
	var all sync.WaitGroup
	for i := range 3 {
		w := newWorld(t, k, waits)
		worlds = append(worlds, w)
		all.Go(func() {
			for second := range 150 {
				w.play(fmt.Sprintf("%ds A k=key-%d-%d n=0", second+1, i, second))
			}
		})
	}
	all.Go(func() {
		for range 5 {
			_, err := k.Try(t.Context(), registry.Draft{Text: "select k from A"})
			assert.NoError(t, err)
			_, err = k.Waiting(t.Context(), registry.WaitingQuery{Rule: "r"})
			assert.NoError(t, err)
		}
	})
	all.Wait()

	require.Len(t, worlds[0].waiting("", 1000).Items, 3*100)
	for i, w := range worlds {
		why := w.why(w.matches[0])
		require.Contains(t, string(why.Events[0].Properties), fmt.Sprintf("key-%d-0", i))
		require.Equal(t, 100*time.Second, why.Wait.Until.Sub(why.Wait.From))
	}
	worlds[1].stop()
	require.Len(t, worlds[0].waiting("", 1000).Items, 2*100)
}
