// Package ordering decides what time it is for the rules, and gives them events in time order.
// docs/time.md states its rules for users.
//
// A Stage reads no clock. Its output depends only on the calls of Admit and Tick and the wall
// times passed to them, so replaying those calls rebuilds it exactly. Its owner ticks several
// times a second while it is taking input, and not otherwise: a gap is an absence of ticks.
//
// Three times are in play, all in Unix nanoseconds. Wall time is the machine's. Now is wall time,
// or follows the stamps while replaying. The clock trails now, and is the engine's time.
package ordering

import (
	"math"
	"time"
)

const (
	millisecond = int64(time.Millisecond)
	second      = int64(time.Second)
	minute      = int64(time.Minute)

	// workPerTick bounds a Tick to a few milliseconds, so that working off a backlog is no stall.
	workPerTick = 8192
	// Over a stretch without events the clock moves in strides that double between these lengths,
	// so that it can stop when timers have given too many matches.
	firstStride, longestStride = second / 10, 60 * minute
)

// Engine is what a Stage drives.
type Engine interface {
	// Restart begins again at an earlier time. It is called at most once, before any Run.
	Restart(at time.Time)
	// Discount makes pending waits longer by the span that the next AdvanceTo crosses.
	Discount(span time.Duration)
	// Excuse stands in for Discount where a gap is too short for waits to leave out. It still convicts no peer.
	Excuse(span time.Duration)
	// AdvanceTo moves to a later millisecond.
	AdvanceTo(t time.Time)
	// Run takes a record's events at the current time.
	Run(events []byte)
	// RunLate takes those of a record that the clock has passed.
	RunLate(events []byte, own time.Time)
	// Congested asks the stage to stop the clock until the engine's output has been taken.
	Congested() bool
	// Notice reports something that an operator may want to know.
	Notice(Notice)
}

// Notice is a report on time.
type Notice struct {
	Kind   NoticeKind
	Span   time.Duration
	Source string
}

// NoticeKind says what a Notice reports, and what its Span is.
type NoticeKind uint8

// The kinds of Notice.
const (
	Gap         NoticeKind = iota // no input was taken for Span
	ReplayBegan                   // the first stamp was Span old
	ReplayEnded                   // now jumped by Span
	SetBack                       // wall time went back by Span, too far to wait for
	SkewBegan                     // Span is added to the stamps of Source
	SkewEnded                     // Source is on time again
	Overflow                      // too much was waiting, so the clock moved early
)

// Settings are the limits of waiting.
type Settings struct {
	MinDelay, MaxDelay time.Duration
	MaxWaitingBytes    int64
}

// Counters count what happened since the Stage was made or restored.
type Counters struct {
	Late, Future, Early uint64 // records; Early ones ran before their time, since too much was waiting
	Gaps, BackwardJumps uint64
	GapTime             time.Duration
}

// Stage holds records until the clock reaches them. It is not for concurrent use.
type Stage struct {
	Settings Settings
	Counters Counters
	// Unnoticed is how long senders may have been held up before the ticks stopped. It convicts no peer either. It is not saved.
	Unnoticed time.Duration

	engine Engine
	queue  queue
	clock  int64
	latest int64 // the greatest time of any record, with events or not
	present
	lags      lagWindow
	holds     []hold
	uncounted []span
	skew      skewTable
}

// New returns a fresh stage, whose engine is to start at its Clock.
func New(settings Settings, wall time.Time, engine Engine) *Stage {
	at := wall.UnixNano()
	return &Stage{
		Settings: settings, engine: engine, clock: at - int64(settings.MinDelay),
		present: present{wall: at, now: at, ticked: at},
		skew:    skewTable{sources: map[uint64]*laggard{}},
	}
}

// Clock returns the engine's time.
func (s *Stage) Clock() time.Time { return time.Unix(0, s.clock) }

// Delay returns how far the clock trails now.
func (s *Stage) Delay() time.Duration { return time.Duration(s.now - s.clock) }

// Uptime returns the time spent taking input, over all runs: wall time without the gaps.
func (s *Stage) Uptime() time.Duration { return time.Duration(s.uptime) }

// Ahead returns how far now is ahead of wall time, after the machine's clock was set back.
func (s *Stage) Ahead() time.Duration { return time.Duration(s.ahead) }

// Replaying reports whether now follows old stamps rather than wall time.
func (s *Stage) Replaying() bool { return s.mode == replaying }

// Waiting returns how many records are waiting, and their size.
func (s *Stage) Waiting() (records int, bytes int64) { return s.queue.records, s.queue.bytes }

// Latest returns the greatest time of any record so far, and whether any record's turn is yet to come.
// Those with no events count too, though they are not kept.
func (s *Stage) Latest() (at time.Time, ahead bool) {
	return time.Unix(0, s.latest), s.queue.records > 0 || s.latest > s.clock
}

// Admit gives each record of a batch its time, and keeps a copy of its events.
func (s *Stage) Admit(wall time.Time, batch *Batch) {
	s.readWall(wall.UnixNano())
	now := s.followStamps(batch)

	items := make([]item, 0, countWithEvents(batch.Records))
	var start uint32
	var greatestLag int64
	sorted, previous := true, int64(math.MinInt64)
	for run, records := range batch.All {
		shift := s.ahead + s.correctSkew(run, records, now)
		for _, record := range records {
			at := now
			if run.Stamp != Unstamped {
				at = min(record.Stamp, math.MaxInt64-shift) + shift
			}
			if at > now {
				now = s.meetFuture(at, now)
				at = now
			}
			greatestLag, s.latest = max(greatestLag, now-at), max(s.latest, at)
			if record.End > start {
				if at < s.clock {
					s.Counters.Late++
				}
				items = append(items, item{time: at, start: start, end: record.End})
				sorted, previous, start = sorted && at >= previous, at, record.End
			}
		}
	}
	s.lags.add(s.uptime, min(greatestLag, int64(s.Settings.MaxDelay)))
	s.queue.push(items, batch.Data, sorted)
	s.relieve()
}

func countWithEvents(records []Record) (count int) {
	var start uint32
	for _, record := range records {
		if record.End > start {
			count, start = count+1, record.End
		}
	}
	return count
}

// relieve runs the oldest records early while too many wait. Refusing input instead would be a gap,
// after which the clock stands, and so nothing would ever make room.
func (s *Stage) relieve() {
	if s.queue.bytes <= s.Settings.MaxWaitingBytes {
		return
	}
	due, early := s.target(), s.Counters.Early
	for s.queue.bytes > s.Settings.MaxWaitingBytes {
		at, _ := s.queue.oldest()
		if at > due {
			s.Counters.Early++
		}
		s.moveTo(at)
		s.runOldest(at)
	}
	if s.Counters.Early > early {
		s.engine.Notice(Notice{Kind: Overflow})
	}
}

// Tick moves the clock, and runs the records that it reaches. It reports whether work is left,
// in which case the caller should tick again at once.
func (s *Stage) Tick(wall time.Time) (behind bool) {
	s.readWall(wall.UnixNano())
	s.passTime()
	target := s.target()
	if target <= s.clock {
		return false // late records wait too: the rest of their backlog is on its way
	}
	stride := firstStride
	for range workPerTick {
		at, waiting := s.queue.oldest()
		switch {
		case s.engine.Congested():
			return false
		case waiting && at <= target && at-s.clock <= stride:
			s.moveTo(at)
			s.runOldest(at)
		case s.clock == target:
			return false
		default:
			s.moveTo(min(target, s.clock+stride))
			stride = min(2*stride, longestStride)
		}
	}
	return true
}

// target returns where the clock should be.
func (s *Stage) target() int64 {
	target := s.ticked - s.delay()
	if s.mode == replaying {
		target = s.now - s.delay()
	}
	for _, h := range s.holds {
		target = min(target, h.ceiling)
	}
	return target
}

func (s *Stage) delay() int64 {
	return min(int64(s.Settings.MinDelay)+s.lags.greatest(), int64(s.Settings.MaxDelay))
}

func (s *Stage) runOldest(at int64) {
	if events := s.queue.pop(); at < s.clock {
		s.engine.RunLate(events, time.Unix(0, at))
	} else {
		s.engine.Run(events)
	}
}

// moveTo sets the clock, unless that is backwards. The engine knows only whole milliseconds.
func (s *Stage) moveTo(t int64) {
	if t <= s.clock {
		return
	}
	from, to := s.clock/millisecond, t/millisecond
	s.clock = t
	for from < to {
		from = s.stepEngine(from, to)
	}
}
