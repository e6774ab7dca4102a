package evaluator

import (
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/internal/ordering"
)

const (
	// leastNotedLag is more than a prompt sender's.
	leastNotedLag = 500 * time.Millisecond
	// promptNoteInterval is how often partitions are told that input is on time.
	promptNoteInterval = 5 * time.Second
)

// timeNotes picks the stamps that every partition is told of, whoever gets the events. Else a partition would learn
// that a sender lags only from an event that came too late, and a quiet one could not tell live input from a replay.
type timeNotes struct {
	runs          []notedRun // of the batch at hand
	promptTold    time.Time  // zero if old stamps were told since
	unstampedTold time.Time
}

type notedRun struct {
	ordering.Run
	first, oldest, newest int64
}

func (n *timeNotes) see(run *ordering.Run, stamp int64) {
	if last := len(n.runs) - 1; last >= 0 && n.runs[last].Source == run.Source && n.runs[last].Stamp == run.Stamp {
		n.runs[last].oldest, n.runs[last].newest = min(n.runs[last].oldest, stamp), max(n.runs[last].newest, stamp)
	} else {
		n.runs = append(n.runs, notedRun{Run: *run, first: stamp, oldest: stamp, newest: stamp})
	}
}

// due returns the runs to tell of: those that lag, and now and then one of each kind that does not.
func (n *timeNotes) due(wall time.Time, minDelay time.Duration, hasEvents bool) []notedRun {
	before := wall.Add(-max(minDelay/2, leastNotedLag)).UnixNano()
	lags := func(run notedRun) bool { return run.Stamp != ordering.Unstamped && run.oldest < before }
	lagging := slices.ContainsFunc(n.runs, lags)
	if lagging {
		n.promptTold = time.Time{}
	} else if wall.Sub(n.promptTold) < promptNoteInterval {
		return nil
	}
	var told [ordering.Stamped + 1]bool
	n.runs = slices.DeleteFunc(n.runs, func(run notedRun) bool {
		if lags(run) {
			return false
		}
		useless := told[run.Stamp] || run.Stamp == ordering.Unstamped && !hasEvents
		told[run.Stamp] = true
		return useless
	})
	if !lagging && (told[ordering.Stamped] || told[ordering.Observed]) {
		n.promptTold = wall
	} else if len(n.runs) > 0 && !lagging { // one without stamps ends no replay, so the next with them is told too
		if wall.Sub(n.unstampedTold) < promptNoteInterval {
			return nil
		}
		n.unstampedTold = wall
	}
	return n.runs
}
