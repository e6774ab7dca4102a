package ordering

import (
	"cmp"
	"slices"
	"time"
)

const (
	shortestGap = second
	// catchUpMargin covers the back-off of a sender that was refused.
	catchUpMargin = 10 * second
	// longestCountedGap keeps a quick restart from changing when waits end.
	longestCountedGap = 10 * second
)

// hold keeps the clock before a gap while senders catch up. Each gap has its own, so that
// the clock still makes progress when one gap follows another.
type hold struct{ ceiling, remaining int64 }

// span is a stretch of the clock, in milliseconds, that waits do not count, or that only the detector does not.
type span struct{ from, to, kind int64 }

// The kinds of span.
const discounted, excused = 0, 1

func (s *Stage) beginHold(gap int64) {
	s.Counters.Gaps++
	s.Counters.GapTime += time.Duration(gap)
	s.engine.Notice(Notice{Kind: Gap, Span: time.Duration(gap)})

	ceiling := s.ticked - s.delay()
	if s.mode == replaying {
		ceiling = s.clock // and now skips the gap, so there is nothing to discount
	} else if gap > longestCountedGap {
		s.discount(s.ticked, s.ticked+gap, discounted)
	} else {
		s.discount(s.ticked, s.ticked+gap, excused)
	}
	if s.mode != replaying {
		s.discount(s.ticked-int64(s.Unnoticed), s.ticked, excused)
	}
	remaining := min(gap+catchUpMargin, int64(s.Settings.MaxDelay))
	if len(s.holds) == 0 || s.holds[len(s.holds)-1].remaining < remaining {
		s.holds = append(s.holds, hold{ceiling: ceiling, remaining: remaining})
	}
}

func (s *Stage) serveHolds(elapsed int64) {
	for i := range s.holds {
		s.holds[i].remaining -= elapsed
	}
	s.holds = slices.DeleteFunc(s.holds, func(h hold) bool { return h.remaining <= 0 })
}

// discount keeps waits from counting the time between two instants that the clock has yet to cross.
func (s *Stage) discount(from, to, kind int64) {
	if from < to {
		s.uncounted = append(s.uncounted, span{from: from / millisecond, to: to / millisecond, kind: kind})
		slices.SortStableFunc(s.uncounted, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	}
}

// stepEngine advances the engine towards a millisecond, up to the next edge of a span, and returns
// where it is. Each step is discounted by itself, so a wait that begins inside a span counts none of it.
func (s *Stage) stepEngine(from, to int64) int64 {
	for len(s.uncounted) > 0 && s.uncounted[0].to <= from {
		s.uncounted = s.uncounted[1:]
	}
	if len(s.uncounted) > 0 {
		if next := s.uncounted[0]; from < next.from {
			to = min(to, next.from)
		} else if to = min(to, next.to); next.kind == excused {
			s.engine.Excuse(time.Duration(to-from) * time.Millisecond)
		} else {
			s.engine.Discount(time.Duration(to-from) * time.Millisecond)
		}
	}
	s.engine.AdvanceTo(time.UnixMilli(to))
	return to
}
