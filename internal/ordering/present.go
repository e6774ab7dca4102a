package ordering

import (
	"slices"
	"time"
)

// present is what the stage knows of now.
type present struct {
	mode   mode
	wall   int64 // the latest reading
	ahead  int64 // added to wall time and to stamps, since the clock cannot follow a big step back
	now    int64
	ticked int64 // wall plus ahead, at the latest tick
	uptime int64
	newest int64 // the newest stamp, while replaying
}

type mode uint8

const (
	fresh mode = iota // nothing has yet shown whether the input is live
	replaying
	live
)

// recent returns how old a stamp may be and still be on time. Even with no max_delay, records need time to travel.
func (s *Stage) recent() int64 { return max(int64(s.Settings.MaxDelay), second) }

// readWall takes a reading of wall time.
func (s *Stage) readWall(wall int64) {
	if s.wall-wall > second {
		s.Counters.BackwardJumps++
	}
	s.wall = wall
	if back := s.ticked - (wall + s.ahead); back > s.recent() {
		s.ahead += back
		s.engine.Notice(Notice{Kind: SetBack, Span: time.Duration(back)})
	} else if s.ahead > 0 && wall >= s.ticked-second {
		s.ahead = 0 // it was set right again, or a long stop has used up the difference
	}
	if s.mode != replaying {
		s.now = max(s.now, wall+s.ahead)
	}
}

// passTime accounts for the time since the last tick.
func (s *Stage) passTime() {
	elapsed := max(0, s.wall+s.ahead-s.ticked)
	if firstStart := s.mode == fresh && s.uptime == 0; elapsed > shortestGap && !firstStart {
		s.beginHold(elapsed)
	} else {
		s.uptime += elapsed
		if s.mode == replaying {
			s.now += elapsed
		}
		s.serveHolds(elapsed)
		s.lags.expire(s.uptime)
		s.skew.expire(s.uptime)
	}
	s.ticked += elapsed
}

// followStamps begins, continues or ends replaying, and returns now at the batch's first record.
func (s *Stage) followStamps(batch *Batch) int64 {
	if s.mode == live {
		return s.now
	}
	// A line whose stamp did not parse has only an observed time, which says nothing of its file's age.
	trusted := Observed
	if slices.ContainsFunc(batch.Runs, func(run Run) bool { return run.Stamp == Stamped }) {
		trusted = Stamped
	}
	arrival, newest, recent := s.now, s.newest, s.recent()
	for run, records := range batch.All {
		for _, record := range records {
			switch age := s.wall - record.Stamp; {
			case run.Stamp != trusted || age < -recent:
			case age <= recent:
				s.goLive(record.Stamp + s.ahead)
				return s.now
			case s.mode == fresh:
				s.beginReplay(record.Stamp + s.ahead)
				arrival = s.now
			default:
				s.newest = max(s.newest, record.Stamp+s.ahead)
			}
		}
	}
	if s.mode == fresh && (len(batch.Data) > 0 || batch.Shared) {
		s.mode = live
	} else if s.newest > newest {
		s.now = s.newest
	}
	return arrival
}

func (s *Stage) beginReplay(first int64) {
	s.engine.Notice(Notice{Kind: ReplayBegan, Span: time.Duration(s.now - first)})
	s.mode, s.now, s.newest = replaying, first, first
	s.clock = max(0, first-int64(s.Settings.MinDelay))
	s.holds, s.uncounted, s.latest = nil, nil, 0
	s.engine.Restart(s.Clock())
}

func (s *Stage) goLive(recentStamp int64) {
	if s.mode == replaying {
		from, wall := max(s.now, s.newest), s.wall+s.ahead
		s.discount(from, min(recentStamp, wall), discounted)
		s.engine.Notice(Notice{Kind: ReplayEnded, Span: time.Duration(wall - from)})
		s.now = max(from, wall)
		clear(s.skew.sources) // their lags were measured from another now
	}
	s.mode = live
}

// meetFuture returns now, given a record that is later than it.
func (s *Stage) meetFuture(at, now int64) int64 {
	if s.mode == replaying && at <= s.newest {
		return at
	}
	if at-now > second && (s.mode != replaying || at > s.wall+s.ahead) { // less is ordinary drift
		s.Counters.Future++
	}
	return now
}

// lagMemory is how long a lag keeps the clock back.
const lagMemory = 5 * minute

// lagWindow gives the greatest recent lag. Its samples are each later and smaller than the one before.
type lagWindow []lagSample

type lagSample struct{ second, lag int64 }

func (w *lagWindow) add(uptime, lag int64) {
	samples := *w
	for len(samples) > 0 && samples[len(samples)-1].lag <= lag {
		samples = samples[:len(samples)-1]
	}
	if len(samples) == 0 || samples[len(samples)-1].second < uptime/second {
		samples = append(samples, lagSample{second: uptime / second, lag: lag})
	}
	*w = samples
}

func (w *lagWindow) expire(uptime int64) {
	for len(*w) > 0 && (*w)[0].second < (uptime-lagMemory)/second {
		*w = (*w)[1:]
	}
}

func (w *lagWindow) greatest() int64 {
	if len(*w) == 0 {
		return 0
	}
	return (*w)[0].lag
}
