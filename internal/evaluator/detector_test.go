package evaluator

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/match"
)

const peerRules = `
	@Name('down') select source from peer.suspect(level = 'low');
	@Name('up') select source from peer.recover(level = 'low');`

func (w *world) sendBeats(at time.Time, sources ...string) {
	logs, records := batchFrom("agent")
	for _, source := range sources {
		add(records, detector.HeartbeatType, at, "").Attributes().PutStr("source", source)
	}
	w.send(logs)
}

// beat has the sources beat once a second.
func (w *world) beat(seconds int, sources ...string) {
	for range seconds {
		w.tick(time.Second / 2)
		w.tick(time.Second / 2)
		w.sendBeats(w.wall, sources...)
	}
	w.take()
}

func TestAGapOfAnyLengthConvictsOnlyTheDead(t *testing.T) {
	for _, seconds := range []int{2, 5, 10, 11, 600} {
		w := newWorld(t, peerRules, defaults)
		w.beat(50, "queues", "loses", "dies")
		stopped := w.wall
		w.crash()
		w.tick(time.Duration(seconds) * time.Second)
		for i := range seconds {
			w.sendBeats(stopped.Add(time.Duration(i+1)*time.Second), "queues")
		}
		w.beat(90, "queues", "loses")
		assert.Equal(t, []string{"down dies"}, w.rows(), "a gap of %d s", seconds)
	}
}

func TestTheDetectorOutlivesCrashesAndReloadsWithoutRepeatingItself(t *testing.T) {
	story := func(between func(*world)) []*match.Match {
		w := newWorld(t, peerRules, defaults)
		settings := detector.DefaultSettings()
		settings.Levels = map[string]float64{"low": 6}
		w.ConfigureDetector(settings)
		for _, sources := range [][]string{{"a", "b"}, {"a"}, {"a"}, {"a", "b"}, {"b"}} {
			w.beat(40, sources...)
			between(w)
		}
		require.Equal(t, []string{"down b", "up b", "down a"}, w.rows())
		return w.matches
	}
	calm := story(func(*world) {})
	for name, between := range map[string]func(*world){
		"from the journal": (*world).crash,
		"from a snapshot":  func(w *world) { w.checkpoint(); w.crash() },
		"a reload":         func(w *world) { w.Reload(compile(t, peerRules+fmt.Sprintf("select %d from job.start", w.wall.Unix()))) },
	} {
		for i, m := range story(between) {
			assert.Equal(t, []any{calm[i].UID, calm[i].Time}, []any{m.UID, m.Time}, name)
		}
	}
}

func TestTheDetectorRunsForOtherComponentsAndReportsItsLimit(t *testing.T) {
	w := newWorld(t, "select * from job.start", defaults)
	settings := detector.DefaultSettings()
	settings.MaxSources = 1
	w.ConfigureDetector(settings)
	w.beat(10, "a", "b")
	require.Len(t, w.Peers(), 1)
	require.Len(t, w.matches, 1)
	assert.Equal(t, `reflex.limit: the source "b" is not watched: phi_accrual has reached max_sources`, w.matches[0].Name+": "+w.matches[0].Message)
	for _, finding := range w.rules.Binder.Findings() {
		assert.NotEqual(t, detector.HeartbeatType, finding.Schema, finding.Message)
	}
}
