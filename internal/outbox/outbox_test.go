package outbox_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"pgregory.net/rapid"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/outbox"
)

var errDown = errors.New("down")

// rig is an outbox with a target and a disk that the test can break. Its time is synctest's.
type rig struct {
	*outbox.Outbox
	journal.Memory
	settings outbox.Settings

	mu       sync.Mutex
	diskFull bool
	fail     func(match.Delivery) error
	received []int
	troubles map[outbox.Trouble]int
}

func newRig() *rig {
	r := &rig{troubles: map[outbox.Trouble]int{}}
	r.settings = outbox.Settings{Limits: outbox.DefaultLimits(), Retry: outbox.DefaultRetry(), Storage: r, Sender: r}
	r.settings.Report = func(trouble outbox.Trouble, _ string) { r.with(func() { r.troubles[trouble]++ }) }
	return r
}

func (r *rig) with(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *rig) open(t require.TestingT) *rig {
	var err error
	r.Outbox, err = outbox.Open(context.Background(), r.settings)
	require.NoError(t, err)
	return r
}

func (r *rig) stop() { r.Outbox.Close(context.Background()) }

// crash returns a rig on what the disk holds now.
func (r *rig) crash(t require.TestingT) *rig {
	next := newRig()
	r.with(func() {
		next.settings.Limits, next.fail, next.received = r.settings.Limits, r.fail, slices.Clone(r.received)
		require.NoError(t, r.Walk(context.Background(), func(key string, value []byte) ([]*storage.Operation, error) {
			return nil, next.Set(context.Background(), key, value)
		}))
	})
	r.stop()
	return next.open(t)
}

func (r *rig) Close(context.Context) error { return nil }

func (r *rig) Batch(ctx context.Context, ops ...*storage.Operation) (err error) {
	r.with(func() {
		if r.diskFull && ops[0].Type != storage.Get {
			err = errors.New("no space left on device")
		} else {
			err = r.Memory.Batch(ctx, ops...)
		}
	})
	return err
}

func (*rig) MaxBatch() int { return 64 }

func (r *rig) Send(_ context.Context, batch []match.Delivery) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, d := range batch {
		if r.fail != nil {
			if err := r.fail(d); err != nil {
				return len(batch), err
			}
		}
	}
	for _, d := range batch {
		r.received = append(r.received, numberOf(d))
	}
	return len(batch), nil
}

func (r *rig) failWith(err error) {
	r.with(func() { r.fail = func(match.Delivery) error { return err } })
}

func (r *rig) put(t require.TestingT, numbers ...int) {
	require.NoError(t, r.Put(context.Background(), deliveries("", numbers...)))
}

// after lets time pass, and returns what has arrived by then.
func (r *rig) after(wait time.Duration) []int {
	time.Sleep(wait)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.received
}

func (r *rig) dead() (numbers []int, keys []string) {
	for letter := range r.DeadLetters() {
		numbers, keys = append(numbers, numberOf(letter.Delivery)), append(keys, letter.Key())
	}
	return numbers, keys
}

func deliveries(padding string, numbers ...int) []match.Delivery {
	var matches []*match.Match
	for _, n := range numbers {
		matches = append(matches, actiontest.To("x", actiontest.Match(n, "n", n, "padding", padding)))
	}
	return actiontest.Deliveries(matches...)
}

func numberOf(d match.Delivery) int { return int(d.Columns[0].Value.Int()) }

func span(first, last int) (numbers []int) {
	for n := first; n <= last; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func inBubble(t *testing.T, test func(t *testing.T, r *rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, newRig()) })
}

func TestTargetDownForADay(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.failWith(errDown)
		defer r.open(t).stop()
		r.put(t, 1, 2)
		assert.Empty(t, r.after(24*time.Hour))
		r.put(t, 3)
		status := r.Status()
		assert.Equal(t, outbox.Status{Waiting: 3, OldestAge: 24 * time.Hour, LastError: "down", Retries: status.Retries}, status)

		r.failWith(nil)
		assert.Equal(t, []int{1, 2, 3}, r.after(15*time.Second))
		assert.Equal(t, outbox.Status{Sent: 3, Retries: r.Status().Retries}, r.Status())
	})
}

func TestRetryAfterIsObserved(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.failWith(outbox.RetryAfter(errDown, time.Minute))
		defer r.open(t).stop()
		r.put(t, 1)
		r.after(time.Second)
		r.failWith(nil)
		r.put(t, 2) // a new match does not cut the wait short
		assert.Empty(t, r.after(58*time.Second))
		assert.Equal(t, []int{1, 2}, r.after(time.Second))
	})
}

func TestRetryCanBeLimited(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.failWith(errDown)
		r.settings.Retry.MaxElapsedTime = time.Minute
		defer r.open(t).stop()
		r.put(t, 1)
		r.after(50 * time.Second)
		r.put(t, 2)
		r.after(30 * time.Second)
		dead, _ := r.dead()
		assert.Equal(t, []int{1}, dead)
		assert.EqualValues(t, 1, r.Status().Waiting)
	})
}

func TestRepeatsAreIgnoredAlsoAfterARestart(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.open(t).put(t, 1, 2)
		r.put(t, 1, 2, 3)
		r.after(time.Second)
		r = r.crash(t).crash(t)
		defer r.stop()
		r.put(t, 2, 3, 4)
		assert.Equal(t, []int{1, 2, 3, 4}, r.after(time.Second))
	})
}

func TestWhatIsNoRepeat(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		defer r.open(t).stop()
		r.put(t, 2, 4)
		r.put(t, 1, 3) // a connector has split one call in two
		others := deliveries("", 1, 1, 1, 1)
		others[0].Action.Index = 1
		others[1].Origin = "another processor"
		others[2].Origin, others[3].Origin = "", "" // records that are no matches
		require.NoError(t, r.Put(t.Context(), others))
		assert.Equal(t, []int{2, 4, 1, 3, 1, 1, 1, 1}, r.after(time.Second))
	})
}

func TestOldRepeatsAreIgnored(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		defer r.open(t).stop()
		r.put(t, span(1, 70_000)...)
		r.put(t, 1, 32_768, 32_769, 65_536, 65_537, 70_000)
		assert.Len(t, r.after(time.Second), 70_000)
	})
}

func TestARefusalCostsNoOtherAndCanBeResent(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.fail = func(d match.Delivery) error {
			if numberOf(d)%50 == 0 {
				return outbox.Refuse(errors.New("no round numbers"))
			}
			return nil
		}
		r.open(t).put(t, span(1, 160)...)
		assert.Equal(t, slices.DeleteFunc(span(1, 160), func(n int) bool { return n%50 == 0 }), r.after(time.Second))
		assert.Equal(t, 3, r.troubles[outbox.Refused])

		r = r.crash(t)
		dead, keys := r.dead()
		assert.Equal(t, []int{50, 100, 150}, dead)
		for letter := range r.DeadLetters() {
			assert.Equal(t, "no round numbers", letter.Cause)
		}
		r.failWith(nil)
		found, err := r.Resend(t.Context(), []string{keys[1], keys[1], "unknown"})
		require.NoError(t, err)
		assert.Equal(t, 1, found)
		_, err = r.Discard(t.Context(), keys[:1])
		require.NoError(t, err)
		assert.Equal(t, []int{160, 100}, r.after(time.Second)[156:])

		r = r.crash(t)
		defer r.stop()
		dead, _ = r.dead()
		assert.Equal(t, []int{150}, dead)
	})
}

func TestAFullOutboxShedsItsOldest(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.settings.Limits.MaxWaiting, r.settings.Limits.MaxDeadLetters = 10, 5
		r.failWith(outbox.RetryAfter(errDown, time.Hour))
		defer r.open(t).stop()
		for n := 1; n <= 20; n++ {
			r.put(t, n)
			r.after(time.Second)
		}
		dead, _ := r.dead()
		assert.Equal(t, span(6, 10), dead)
		status := r.Status()
		assert.Equal(t, []int64{10, 10, 5}, []int64{status.Waiting, status.Failed, status.Dropped})
		assert.Positive(t, r.troubles[outbox.Full])
		assert.Positive(t, r.troubles[outbox.Dropped])
		r.failWith(nil)
		assert.Equal(t, span(11, 20), r.after(time.Hour))
	})
}

func TestABacklogLargerThanItsMemory(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.settings.Limits.MaxWaitingMiB = 40
		r.failWith(errDown)
		defer r.open(t).stop()
		for n := 1; n <= 45; n++ {
			require.NoError(t, r.Put(t.Context(), deliveries(strings.Repeat("x", 1<<20-200), n)))
		}
		r.after(time.Second)
		r.failWith(nil)
		assert.Equal(t, span(6, 45), r.after(time.Minute))
		r.put(t, 46)
		assert.Equal(t, span(6, 46), r.after(time.Second))

		stored := 0
		require.NoError(t, r.Walk(t.Context(), func(key string, value []byte) ([]*storage.Operation, error) {
			if strings.HasPrefix(key, "waiting/") {
				stored += len(value)
			}
			return nil, nil
		}))
		assert.Less(t, stored, 1000, "what was sent is gone from the disk")
	})
}

func TestAFullDiskFailsPutUntilThereIsRoom(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.failWith(errDown)
		r.open(t).with(func() { r.diskFull = true })
		require.Error(t, r.Put(t.Context(), deliveries("", 1)))
		require.Error(t, r.Put(t.Context(), deliveries("", 1, 2)))
		r.with(func() { r.diskFull = false })
		r.put(t, 1, 2)
		r = r.crash(t)
		defer r.stop()
		r.failWith(nil)
		assert.Equal(t, []int{1, 2}, r.after(time.Minute))
	})
}

func TestDamageCostsOnlyItsSegment(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.failWith(errDown)
		r.open(t)
		for n := 1; n <= 3; n++ {
			r.put(t, n)
		}
		require.NoError(t, r.Set(t.Context(), "waiting/0000000000000001", []byte("rubbish")))
		r = r.crash(t)
		defer r.stop()
		r.failWith(nil)
		assert.Equal(t, []int{1, 3}, r.after(time.Minute))
		assert.Zero(t, r.Status().Waiting)
		assert.Positive(t, r.troubles[outbox.BadStorage])
	})
}

// Whatever fails when, every match arrives, and the first arrivals are in order.
func TestNothingIsLostOrReordered(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		steps := rapid.SliceOfN(rapid.IntRange(0, 99), 1, 60).Draw(rt, "steps")
		var received []int
		var offered int
		synctest.Test(t, func(*testing.T) {
			r, acknowledged := newRig().open(rt), 0
			offer := func() {
				// The processor offers again what was not acknowledged, and after its own crash a little more.
				if r.Put(context.Background(), deliveries("", span(max(1, acknowledged-2), offered)...)) == nil {
					acknowledged = offered
				}
			}
			for _, step := range steps {
				switch step / 10 {
				case 0:
					r = r.crash(rt)
				case 1:
					r.failWith([]error{nil, errDown}[step%2])
				case 2:
					r.with(func() { r.diskFull = step%2 == 1 })
				case 3, 4:
					r.after(time.Duration(step*step) * time.Millisecond)
				default:
					offered += step % 10
					offer()
				}
			}
			r.with(func() { r.diskFull, r.fail = false, nil })
			offer()
			received = r.after(time.Minute)
			r.stop()
		})
		top := 0
		for _, n := range received {
			require.LessOrEqual(rt, n, top+1)
			top = max(top, n)
		}
		require.Equal(rt, offered, top)
	})
}
