package detector

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const minute, hour = 60 * second, 3600 * second

// rig is a detector that starts at time 0, with what it has announced.
type rig struct {
	*Detector
	log   []string
	times []int64
}

func newRig(changes ...func(*Settings)) *rig {
	settings := DefaultSettings()
	for _, change := range changes {
		change(&settings)
	}
	r := &rig{Detector: New(settings, 0)}
	r.Listener = r.note
	return r
}

func (r *rig) note(e Event) {
	words := []string{"suspect", "recover", "leave", "forget", "partition", "refuse"}[e.Kind] + " " + e.Source + " " + e.Level
	if e.Kind == Partition {
		words = fmt.Sprintf("partition %d of %d", e.Silent, e.Sources)
	}
	r.log, r.times = append(r.log, strings.TrimSpace(words)), append(r.times, r.now)
}

func (r *rig) wait(span int64) { r.AdvanceTo(r.now + span) }

func (r *rig) pause(span int64) {
	r.Pause(span)
	r.wait(span)
}

// beat waits a period and has the sources beat, a number of times.
func (r *rig) beat(count int, period int64, sources ...string) {
	for range count {
		r.wait(period)
		for _, source := range sources {
			r.Beat(Beat{Source: source})
		}
	}
}

// take returns, and forgets, the events that begin with a prefix.
func (r *rig) take(prefix string) []string {
	log := slices.DeleteFunc(r.log, func(line string) bool { return !strings.HasPrefix(line, prefix) })
	r.log, r.times = nil, nil
	return append([]string{}, log...)
}

func (r *rig) restart(t require.TestingT) {
	d, err := Restore(r.Save())
	require.NoError(t, err)
	r.Detector, d.Listener = d, r.note
}

func suspicions(source string) []string {
	return []string{"suspect " + source + " low", "suspect " + source + " moderate", "suspect " + source + " high"}
}

func TestEachLevelIsAnnouncedOnceAndRecoveredFromAtAnyPeriod(t *testing.T) {
	for _, period := range []int64{100, second, minute, hour} {
		r := newRig()
		r.beat(100, period, "a")
		last := r.now
		r.wait(10 * period)
		for i, periods := range []float64{3.2326, 3.3719, 3.5612} {
			assert.InEpsilon(t, periods*float64(period), r.times[i]-last, 0.005)
		}
		assert.Equal(t, suspicions("a"), r.take(""))
		r.beat(5, period, "a")
		assert.Equal(t, []string{"recover a high", "recover a moderate", "recover a low"}, r.take(""))
	}
}

// Akka waits for a second beat before it suspects well, and learns an outage as a gap.
func TestOnePeerDiesAfterOneBeatAndAnotherAfterAnHoursOutage(t *testing.T) {
	r := newRig()
	r.Beat(Beat{Source: "once"})
	r.beat(300, second, "returns")
	assert.Less(t, r.times[2], int64(5*minute))
	assert.Equal(t, suspicions("once"), r.take(""))

	r.wait(hour)
	r.beat(3, second, "returns")
	r.take("")
	r.wait(3600)
	assert.Equal(t, suspicions("returns"), r.take(""))
}

func TestWhenASourceThatBeatOnceReachesTheHighestLevel(t *testing.T) {
	for name, c := range map[string]struct {
		stated int64
		first  time.Duration
		want   int64
	}{
		"alone, it may be hourly": {want: 16578613},
		"it states its period":    {stated: second, want: 18421},
		"first_interval is set":   {first: 2 * time.Second, want: 36842},
	} {
		r := newRig(func(s *Settings) { s.FirstInterval = c.first })
		r.Beat(Beat{Source: "a", Period: c.stated})
		r.wait(5 * hour)
		assert.Equal(t, c.want, r.times[2], name)
	}
}

func TestABeatAtStartUpJustBeforeTheFirstOnScheduleMisleadsNoOne(t *testing.T) {
	r := newRig()
	r.beat(2, 300, "a")
	r.beat(50, minute, "a")
	assert.Empty(t, r.take(""))
	assert.Equal(t, time.Minute, r.Peers()[0].Period)
}

func TestAnExpectedSourceMustAppearAndIsNeverForgotten(t *testing.T) {
	r := newRig(func(s *Settings) { s.Expect = []string{"absent", "absent too", "present"} })
	assert.Equal(t, StateAwaited, r.Peers()[0].State)
	r.beat(5, minute, "present")
	assert.Equal(t, suspicions("absent too"), r.take("suspect absent too"))
	r.beat(3000, minute, "present")
	assert.Empty(t, r.take(""))
	r.Configure(DefaultSettings())
	assert.Len(t, r.take("recover absent"), 6)
	assert.Len(t, r.Peers(), 1)
}

func TestAGoodbyeIsNoSuspicion(t *testing.T) {
	r := newRig()
	r.beat(50, second, "a")
	r.Beat(Beat{Source: "a", Leaving: true})
	r.Beat(Beat{Source: "a", Leaving: true})
	r.wait(second)
	r.Beat(Beat{Source: "a", Lag: 2 * second}) // sent before the goodbye
	r.wait(hour)
	assert.Equal(t, []string{"leave a"}, r.take(""))
	assert.Equal(t, []Peer{{Source: "a", State: StateLeft, LastBeat: time.UnixMilli(50 * second).UTC(), Period: time.Second}}, r.Peers())

	r.beat(1, second, "a")
	r.wait(3600)
	assert.Equal(t, suspicions("a"), r.take(""), "it comes back with what was learnt")
}

func TestALateBeatIsLifeButNoSample(t *testing.T) {
	r := newRig()
	r.beat(50, second, "a")
	r.wait(15 * second)
	r.Beat(Beat{Source: "a", Lag: 14 * second})
	assert.Len(t, r.take("recover"), 3)
	r.beat(1, 3*second, "a")
	assert.Equal(t, time.Second, r.Peers()[0].Period)
}

func TestASourceThatIsAlwaysLateStillGetsAPeriod(t *testing.T) {
	r := newRig()
	for range 5 {
		r.wait(hour)
		r.Beat(Beat{Source: "a", Lag: 5 * minute})
	}
	assert.Equal(t, time.Hour, r.Peers()[0].Period)
}

func TestTheDeadAreForgottenAndMakeRoomButTheLivingDoNot(t *testing.T) {
	r := newRig(func(s *Settings) { s.MaxSources, s.ForgetAfter = 2, time.Hour })
	r.beat(50, second, "a", "b")
	r.beat(1, second, "c", "a")
	assert.Equal(t, []string{"refuse c"}, r.take(""))
	r.beat(10, second, "a")
	r.beat(50, second, "a", "c")
	assert.Equal(t, append(suspicions("b"), "forget b"), r.take(""))
	r.beat(3600, second, "a")
	assert.Equal(t, suspicions("c"), r.take(""))
	r.beat(4, second, "a")
	assert.Equal(t, []string{"forget c"}, r.take(""))
	r.beat(1, second, strings.Repeat("x", MaxSourceBytes+1))
	assert.Len(t, r.take("refuse"), 1)
	assert.Len(t, r.Peers(), 1)
}

func TestOurOwnPauseConvictsNoOneButHidesNoDeath(t *testing.T) {
	for _, model := range []Model{Adaptive, Normal} {
		r := newRig(func(s *Settings) { s.Model = model })
		r.beat(50, second, "lives", "dies")
		r.wait(990)
		r.pause(10*minute + 20) // so the next beat is lost, and the one after is almost a period away
		r.beat(10, 990, "lives")
		assert.Equal(t, suspicions("dies"), r.take(""), model)
	}
	r := newRig()
	r.beat(50, second, "dies")
	for range 10 {
		r.pause(2 * second)
		r.wait(500)
	}
	assert.Equal(t, suspicions("dies"), r.take(""), "pause after pause")
}

func TestAPartitionIsAnnouncedOnce(t *testing.T) {
	all := strings.Fields("a b c d e f g h i j")
	r := newRig()
	r.beat(50, second, all...)
	r.beat(50, second, all[:3]...)
	assert.Equal(t, []string{"partition 6 of 10"}, r.take("partition"))
	r.beat(50, second, all...)
	r.beat(50, second, all[:5]...)
	assert.Empty(t, r.take("partition"), "half is not most")
	r.beat(50, second, all[:1]...)
	assert.Equal(t, []string{"partition 3 of 5"}, r.take("partition"), "those long dead do not count")

	r = newRig()
	for i := range all {
		r.beat(50, second, all[i:]...)
	}
	r.wait(hour)
	assert.Empty(t, r.take("partition"), "one by one is not together")
}

func TestNewSettingsKeepWhatWasLearntAndAnnounced(t *testing.T) {
	r := newRig()
	r.beat(50, second, "a")
	r.wait(10 * second)
	r.take("")
	r.Configure(DefaultSettings())
	r.wait(second)
	assert.Empty(t, r.take(""))
	settings := DefaultSettings()
	settings.Levels = map[string]float64{"low": 1, "dead": 12}
	r.Configure(settings)
	r.wait(1)
	assert.Equal(t, []string{"recover a high", "recover a moderate", "suspect a dead"}, r.take(""))
}

func TestWrongSettingsAreNamed(t *testing.T) {
	require.NoError(t, DefaultSettings().Validate())
	err := Settings{Model: 9, Levels: map[string]float64{"a": 2, "b": 2, "c": math.NaN()}, Expect: []string{""}, FirstInterval: 10, ForgetAfter: 60}.Validate()
	for _, want := range []string{"model", "levels::b must differ from levels::a", "levels::c must be above 0", "expect must", "first_interval", "forget_after", "max_sources"} {
		assert.ErrorContains(t, err, want)
	}
}

// One detector is restarted at random moments, and the other never.
func TestRestartsChangeNothingAndPhiNeverFallsInASilence(t *testing.T) {
	sources := strings.Fields("a b c d e")
	rapid.Check(t, func(t *rapid.T) {
		model := rapid.SampledFrom(Models()).Draw(t, "model")
		small := func(s *Settings) { s.Model, s.MaxSources, s.ForgetAfter, s.Expect = model, 4, time.Hour, []string{"a"} }
		steady, restarted := newRig(small), newRig(small)
		both := func(step func(*rig)) { step(steady); step(restarted) }
		span := rapid.OneOf(rapid.Int64Range(0, 3*second), rapid.Int64Range(0, 2*hour))
		silently := func(step func(*rig)) {
			before := steady.Peers()
			both(step)
			for _, peer := range before {
				if phi, known := steady.Phi(peer.Source); known && (math.IsInf(phi, 0) || !(phi >= peer.Phi)) {
					t.Fatalf("the phi of %s went from %v to %v", peer.Source, peer.Phi, phi)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"wait":  func(t *rapid.T) { n := span.Draw(t, "span"); silently(func(r *rig) { r.wait(n) }) },
			"pause": func(t *rapid.T) { n := span.Draw(t, "span"); silently(func(r *rig) { r.pause(n) }) },
			"beats": func(t *rapid.T) {
				count, period := rapid.IntRange(1, 120).Draw(t, "count"), span.Draw(t, "period")
				some := rapid.SliceOfN(rapid.SampledFrom(sources), 1, 5).Draw(t, "sources")
				both(func(r *rig) { r.beat(count, period, some...) })
			},
			"odd beat": func(t *rapid.T) {
				beat := Beat{rapid.SampledFrom(sources).Draw(t, "source"), span.Draw(t, "lag"), span.Draw(t, "period"), rapid.Bool().Draw(t, "leaving")}
				both(func(r *rig) { r.Beat(beat) })
			},
			"restart": func(t *rapid.T) {
				restarted.restart(t)
				restarted.Configure(restarted.Settings())
			},
		})
		require.Equal(t, steady.log, restarted.log)
		require.Equal(t, steady.times, restarted.times)
		require.ElementsMatch(t, steady.Peers(), restarted.Peers())
	})
}

func savedExample() []byte {
	r := newRig(func(s *Settings) { s.Expect = []string{"c"} })
	r.beat(50, second, "a", "b")
	r.beat(10, second, "a")
	return r.Save()
}

func TestADamagedOrNewerStateIsRefused(t *testing.T) {
	saved := savedExample()
	for end := range saved {
		_, err := Restore(saved[:end])
		require.Error(t, err, "cut at %d", end)
	}
	saved[0]++
	_, err := Restore(saved)
	assert.ErrorIs(t, err, ErrNewerFormat)
}

func FuzzRestore(f *testing.F) {
	f.Add(savedExample())
	f.Fuzz(func(t *testing.T, saved []byte) {
		d, err := Restore(saved)
		if err != nil {
			return
		}
		again, err := Restore(d.Save())
		require.NoError(t, err)
		require.Len(t, again.Peers(), len(d.peers))
		d.Beat(Beat{Source: "a"})
		d.AdvanceTo(d.now + hour)
	})
}
