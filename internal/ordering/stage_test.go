package ordering

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/otelcol-reflex/reflex/internal/wire"
)

var epoch = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// rig is a stage on simulated time, and the engine that notes what it is told.
type rig struct {
	*Stage
	wall       time.Time
	engineTime time.Time
	ran        []string // "name@seconds since epoch", with "late" after it if it was
	discounted time.Duration
	notices    []Notice
	congested  bool
}

func newRig() *rig {
	r := &rig{wall: epoch}
	r.Stage = New(Settings{MinDelay: 2 * time.Second, MaxDelay: time.Minute, MaxWaitingBytes: 1 << 20}, epoch, r)
	r.engineTime = r.Clock()
	return r
}

func (r *rig) Restart(at time.Time)        { r.engineTime = at }
func (r *rig) Discount(span time.Duration) { r.discounted += span }
func (r *rig) Excuse(time.Duration)        {}
func (r *rig) Congested() bool             { return r.congested }
func (r *rig) Notice(n Notice)             { r.notices = append(r.notices, n) }
func (r *rig) AdvanceTo(t time.Time) {
	if !t.After(r.engineTime) {
		panic("the engine's time must grow")
	}
	r.engineTime = t
}

func (r *rig) Run(events []byte) {
	r.ran = append(r.ran, fmt.Sprintf("%s@%g", events, r.engineTime.Sub(epoch).Seconds()))
}

func (r *rig) RunLate(events []byte, _ time.Time) {
	r.Run(events)
	r.ran[len(r.ran)-1] += " late"
}

type stamped struct {
	name string
	at   time.Duration // since epoch
}

func (r *rig) sendFrom(source uint64, kind StampKind, records ...stamped) {
	batch := Batch{Runs: []Run{{Source: source, Name: fmt.Sprint("source ", source), Stamp: kind, Count: len(records)}}}
	for _, record := range records {
		batch.Data = append(batch.Data, record.name...)
		batch.Records = append(batch.Records, Record{Stamp: epoch.Add(record.at).UnixNano(), End: uint32(len(batch.Data))})
	}
	r.Admit(r.wall, &batch)
}

func (r *rig) send(name string, at time.Duration) { r.sendFrom(0, Stamped, stamped{name, at}) }

func (r *rig) elapsed() time.Duration { return r.wall.Sub(epoch) }

func (r *rig) pass(d time.Duration) {
	for end := r.wall.Add(d); r.wall.Before(end); {
		for r.wall = r.wall.Add(sec / 10); r.Tick(r.wall); {
		}
	}
}

const sec = time.Second

func TestTheClockTrailsByTheGreatestRecentLag(t *testing.T) {
	r := newRig()
	r.pass(20 * sec)
	require.Equal(t, 2*sec, r.Delay(), "it needs no traffic to move")

	r.send("slow", 10*sec)
	r.pass(9 * sec)
	require.Equal(t, 11*sec, r.Delay(), "it stands, and does not go back")
	require.Empty(t, r.ran, "a late record waits for the clock to move")
	r.pass(4 * time.Minute)
	require.Equal(t, 12*sec, r.Delay())
	require.Equal(t, []string{"slow@18 late"}, r.ran)
	r.pass(time.Minute)
	require.Equal(t, 2*sec, r.Delay())

	r.send("ancient", -time.Hour)
	r.pass(2 * time.Minute)
	require.Equal(t, time.Minute, r.Delay())
	require.EqualValues(t, 2, r.Counters.Late)
}

func TestRecordsRunInTimeOrderWithTiesByArrival(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig()
		var all []stamped
		for range rapid.IntRange(1, 20).Draw(t, "batches") {
			r.pass(time.Duration(rapid.IntRange(0, 3).Draw(t, "pause")) * sec / 10)
			var batch []stamped
			for _, lag := range rapid.SliceOfN(rapid.IntRange(0, 19), 1, 20).Draw(t, "lags") {
				batch = append(batch, stamped{strconv.Itoa(len(all) + len(batch)), r.elapsed() - time.Duration(lag)*sec/10})
			}
			r.sendFrom(0, Stamped, batch...)
			all = append(all, batch...)
		}
		r.pass(5 * sec)

		slices.SortStableFunc(all, func(a, b stamped) int { return cmp.Compare(a.at, b.at) })
		var want []string
		for _, record := range all {
			want = append(want, fmt.Sprintf("%s@%g", record.name, record.at.Seconds()))
		}
		require.Equal(t, want, r.ran)
	})
}

func TestFutureAndMissingStampsCountAsNow(t *testing.T) {
	r := newRig()
	r.pass(5 * sec)
	r.send("2099", 75*365*24*time.Hour)
	r.sendFrom(0, Unstamped, stamped{name: "bare"})
	r.send("normal", 4*sec)
	r.pass(5 * sec)
	require.Equal(t, []string{"normal@4", "2099@5", "bare@5"}, r.ran)
	require.Equal(t, Counters{Future: 1}, r.Counters)
}

func TestAfterAGapTheClockStands(t *testing.T) {
	for _, c := range []struct{ gap, stands, discounted time.Duration }{
		{gap: sec},
		{gap: 3 * sec, stands: 13 * sec},
		{gap: 10 * sec, stands: 20 * sec},
		{gap: 11 * sec, stands: 21 * sec, discounted: 11 * sec},
		{gap: time.Hour, stands: time.Minute, discounted: time.Hour},
	} {
		r := newRig()
		r.pass(5 * sec)
		before := r.Clock()
		r.wall = r.wall.Add(c.gap)
		r.Tick(r.wall)
		if c.stands > 0 {
			r.pass(c.stands - sec/10)
			require.Equal(t, before, r.Clock(), "gap of %v", c.gap)
			require.Equal(t, Counters{Gaps: 1, GapTime: c.gap}, r.Counters)
		}
		r.pass(sec / 10)
		require.Equal(t, 2*sec, r.Delay(), "gap of %v", c.gap)
		require.Equal(t, c.discounted, r.discounted)
	}
}

func TestASlowFirstStartIsNoGap(t *testing.T) {
	r := newRig()
	r.wall = r.wall.Add(5 * sec)
	r.pass(sec)
	require.Equal(t, 2*sec, r.Delay())
}

func TestTheClockMovesThoughGapsNeverStop(t *testing.T) {
	r := newRig()
	for range 100 {
		r.wall = r.wall.Add(2 * sec)
		r.pass(3 * sec)
	}
	require.Less(t, r.Delay(), 30*sec)
	require.LessOrEqual(t, len(r.holds), 5)
}

func TestReplayingFollowsTheStampsUntilARecentOne(t *testing.T) {
	r, day := newRig(), -24*time.Hour
	r.pass(sec)
	r.sendFrom(0, Stamped, stamped{"a", day}, stamped{"2099", 75 * 365 * 24 * time.Hour}, stamped{"b", day + time.Hour})
	r.pass(sec)
	require.Equal(t, []string{"a@-86400", "2099@-86400"}, r.ran)
	r.pass(9 * sec)
	require.Equal(t, epoch.Add(day+time.Hour+8*sec), r.Clock().UTC(), "at wall speed between stamps")

	r.send("live", r.elapsed())
	r.pass(3 * sec)
	require.Equal(t, []string{"b@-82800", "live@11"}, r.ran[2:])
	require.Equal(t, 23*time.Hour+sec, r.discounted)

	r.send("old", day)
	r.pass(time.Minute)
	require.Equal(t, "old@12 late", r.ran[4], "replaying has ended for good")
}

func TestALineWhoseStampDidNotParseDoesNotEndReplaying(t *testing.T) {
	r := newRig()
	old := epoch.Add(-time.Hour).UnixNano()
	r.Admit(r.wall, &Batch{
		Runs:    []Run{{Stamp: Observed, Count: 1}, {Stamp: Stamped, Count: 1}, {Stamp: Observed, Count: 1}},
		Records: []Record{{epoch.UnixNano(), 1}, {old, 2}, {epoch.UnixNano(), 3}}, Data: []byte("abc"),
	})
	r.pass(3 * sec)
	require.Equal(t, []string{"a@-3600", "b@-3600", "c@-3600"}, r.ran)
}

func TestASteadyLagIsCorrectedUntilTheSourceIsOnTime(t *testing.T) {
	r := newRig()
	r.send("on time", 0)
	beat := func(behind time.Duration) {
		r.pass(10 * sec)
		r.sendFrom(1, Stamped, stamped{"beat", r.elapsed() - behind})
	}
	for range 12 {
		beat(5 * time.Minute)
	}
	require.Empty(t, r.notices, "it takes two whole minutes")
	late := r.Counters.Late

	for range 30 {
		beat(5 * time.Minute)
	}
	require.Equal(t, []Notice{{Kind: SkewBegan, Span: 5 * time.Minute, Source: "source 1"}}, r.notices)
	require.Equal(t, 1, r.SkewedSources())

	beat(0)
	require.Equal(t, Notice{Kind: SkewEnded, Source: "source 1"}, r.notices[1])
	require.Zero(t, r.SkewedSources())
	require.Equal(t, late, r.Counters.Late)
}

func TestABacklogIsNoSkew(t *testing.T) {
	r := newRig()
	r.send("on time", 0)
	for stamp := -20 * time.Minute; stamp < r.elapsed(); stamp += 3 * sec {
		r.pass(sec)
		r.sendFrom(1, Stamped, stamped{"backlog", stamp})
	}
	require.Empty(t, r.notices)
}

func TestWallTimeSetBack(t *testing.T) {
	r := newRig()
	r.pass(100 * sec)
	r.wall = r.wall.Add(-30 * sec)
	r.pass(30 * sec)
	require.Equal(t, epoch.Add(98*sec), r.Clock().UTC(), "a small step is waited out")

	r.wall = r.wall.Add(-time.Hour)
	r.pass(sec)
	r.send("on time", r.elapsed())
	r.pass(3 * sec)
	require.Equal(t, []string{"on time@100.9"}, r.ran, "after a big one, the clock goes on")
	require.Equal(t, Counters{BackwardJumps: 2}, r.Counters)

	r.wall = r.wall.Add(time.Hour)
	r.pass(sec)
	require.Zero(t, r.Ahead(), "until it is set right")
	require.Zero(t, r.Counters.Gaps)
}

func TestTooManyWaitingRecordsRunEarly(t *testing.T) {
	r := newRig()
	r.Settings.MaxWaitingBytes = 1000
	for range 100 {
		r.wall = r.wall.Add(time.Millisecond)
		r.send("x", r.elapsed())
		_, bytes := r.Waiting()
		require.LessOrEqual(t, bytes, int64(1000))
	}
	require.Equal(t, Overflow, r.notices[0].Kind)
	require.EqualValues(t, len(r.ran), r.Counters.Early)
	r.pass(3 * sec)
	require.Len(t, r.ran, 100)
}

func TestACongestedEngineStopsTheClock(t *testing.T) {
	r := newRig()
	r.send("x", 0)
	r.congested = true
	r.pass(5 * sec)
	require.Empty(t, r.ran)
	r.congested = false
	r.pass(sec)
	require.Equal(t, []string{"x@0"}, r.ran)
}

func TestARestoredStageGoesOnAsTheOriginal(t *testing.T) {
	durations := rapid.SampledFrom([]time.Duration{0, sec / 2, 3 * sec, 20 * sec, 70 * sec, 5 * time.Minute})
	rapid.Check(t, func(t *rapid.T) {
		steady, restored := newRig(), newRig()
		for i := range rapid.IntRange(1, 40).Draw(t, "steps") {
			action, d := rapid.IntRange(0, 5).Draw(t, "action"), durations.Draw(t, "duration")
			for _, r := range []*rig{steady, restored} {
				switch action {
				case 0:
					r.wall = r.wall.Add(d)
				case 1:
					r.wall = r.wall.Add(-d)
				case 2:
					r.pass(min(d, 70*sec))
				default:
					r.sendFrom(uint64(action), Stamped, stamped{strconv.Itoa(i), r.elapsed() - d}, stamped{"second", r.elapsed() - d - sec})
				}
			}
			var w wire.Writer
			restored.Snapshot().Encode(&w, func() {})
			reader := wire.NewReader(w)
			restored.Stage = Restore(reader, restored)
			require.NoError(t, reader.Err())
			require.Equal(t, steady.Clock(), restored.Clock())
		}
		require.Equal(t, steady.ran, restored.ran)
		require.Equal(t, steady.notices, restored.notices)
		require.Equal(t, steady.discounted, restored.discounted)
	})
}
