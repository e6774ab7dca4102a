package ordering

import (
	"maps"
	"time"
)

const (
	// skewTolerance is how well two minutes' least lags must agree to be a wrong clock, not a backlog.
	skewTolerance = 10 * second
	// maxLaggards bounds the table. Further sources stay late until there is room.
	maxLaggards = 100_000
	// A silent source is forgotten after this long.
	laggardMemory = 60 * minute
	// bridgeInterval keeps a stream of new skewed sources from stopping every wait for good.
	bridgeInterval = 10 * minute
)

// skewTable follows the sources whose every recent record was later than max_delay.
type skewTable struct {
	sources map[uint64]*laggard
	swept   int64 // the uptime of the last search for silent sources
	bridged int64 // the uptime when waits last began to be lengthened for a correction
}

// laggard measures a source's least lag in minutes of its own, which begin when it falls behind.
type laggard struct {
	minuteStart   int64 // in uptime
	least, before int64 // in this minute and the one before, or 0
	correction    int64
	name          string // set with the correction
}

// SkewedSources returns how many sources' stamps are being corrected.
func (s *Stage) SkewedSources() (count int) {
	for _, l := range s.skew.sources {
		if l.correction != 0 {
			count++
		}
	}
	return count
}

// correctSkew returns what to add to the stamps of a run.
func (s *Stage) correctSkew(run *Run, records []Record, now int64) int64 {
	if run.Stamp == Unstamped {
		return 0
	}
	var newest int64
	for _, record := range records {
		newest = max(newest, record.Stamp)
	}
	lag, l := now-s.ahead-newest, s.skew.sources[run.Source]
	switch {
	case lag <= s.recent():
		if l != nil && l.correction != 0 {
			s.engine.Notice(Notice{Kind: SkewEnded, Source: l.name})
		}
		delete(s.skew.sources, run.Source)
		return 0
	case l == nil:
		if len(s.skew.sources) < maxLaggards {
			s.skew.sources[run.Source] = &laggard{minuteStart: s.uptime, least: lag}
		}
		return 0
	}
	if steady, ok := l.observe(s.uptime, lag); ok && (l.correction == 0 || !agree(steady, l.correction)) {
		l.correction, l.name = steady, run.Name
		s.bridge(now)
		s.engine.Notice(Notice{Kind: SkewBegan, Span: time.Duration(steady), Source: run.Name})
	}
	return l.correction
}

// observe notes a lag. When that ends the second of two minutes that agree, it returns their least.
func (l *laggard) observe(uptime, lag int64) (steady int64, ok bool) {
	minutes := (uptime - l.minuteStart) / minute
	if minutes == 0 {
		l.least = min(l.least, lag)
		return 0, false
	}
	steady, ok = min(l.least, l.before), l.before != 0 && agree(l.least, l.before)
	if l.before = 0; minutes == 1 {
		l.before = l.least
	}
	l.minuteStart, l.least = l.minuteStart+minutes*minute, lag
	return steady, ok
}

func agree(a, b int64) bool { return max(a-b, b-a) <= skewTolerance }

// bridge covers the silence that a correction makes: the source's late records ran at the clock,
// and its next ones will run at now. That silence is of our making, so waits do not count it.
func (s *Stage) bridge(now int64) {
	if s.skew.bridged == 0 || s.uptime-s.skew.bridged > bridgeInterval {
		s.skew.bridged = s.uptime
	}
	if s.uptime-s.skew.bridged <= minute {
		s.discount(s.clock, now, discounted)
	}
}

func (t *skewTable) expire(uptime int64) {
	if uptime-t.swept < minute {
		return
	}
	t.swept = uptime
	maps.DeleteFunc(t.sources, func(_ uint64, l *laggard) bool {
		silent := uptime - l.minuteStart
		return silent > laggardMemory || l.correction == 0 && silent > 3*minute
	})
}
