// Package calendar does the arithmetic of dates: periods, cron fields, schedules, aligned intervals
// and Java's date patterns. Times are Unix milliseconds, and a nil zone is UTC.
package calendar

import (
	"math"
	"time"
)

const (
	second int64 = 1000
	minute       = 60 * second
	hour         = 60 * minute
	day          = 24 * hour
	week         = 7 * day

	// horizon is the start of the year 10000. Nothing is scheduled past it, or as long before 1970.
	horizon int64 = 253_402_300_800_000
)

// Calendar arithmetic is done on walls: what a zone's clocks show, as a time in UTC, where every day
// has 24 hours.

func wallOf(t int64, zone *time.Location) time.Time { return utc(t + offsetAt(t, zone)) }

func utc(t int64) time.Time { return time.UnixMilli(t).UTC() }

func in(t int64, zone *time.Location) time.Time {
	if zone == nil {
		return utc(t)
	}
	return time.UnixMilli(t).In(zone)
}

func offsetAt(t int64, zone *time.Location) int64 {
	_, seconds := in(t, zone).Zone()
	return int64(seconds) * second
}

// instantOf returns when a zone's clocks show wall. As in Java, a time that they show twice is the
// later one, and one that they skip moves on by the length of the gap.
func instantOf(wall time.Time, zone *time.Location) int64 {
	shown := wall.UnixMilli()
	if after := offsetAt(shown+day, zone); offsetAt(shown-after, zone) == after {
		return shown - after
	}
	return shown - offsetAt(shown-day, zone)
}

// instantNear is instantOf, but keeps the offset that t has if it can.
func instantNear(wall time.Time, t int64, zone *time.Location) int64 {
	if offset := offsetAt(t, zone); offsetAt(wall.UnixMilli()-offset, zone) == offset {
		return wall.UnixMilli() - offset
	}
	return instantOf(wall, zone)
}

// A stretch is a span of time, without its end, in which a zone's offset stays the same.
type stretch struct{ start, end, offset int64 }

func stretchAt(t int64, zone *time.Location) stretch {
	s := stretch{math.MinInt64, math.MaxInt64, offsetAt(t, zone)}
	start, end := in(t, zone).ZoneBounds()
	if !start.IsZero() {
		s.start = start.UnixMilli()
	}
	if !end.IsZero() {
		// Past a zone's listed changes, Go also ends a stretch with the year, and in leap years a day early.
		if s.end = end.UnixMilli(); s.end <= t {
			s.end += day
		}
	}
	return s
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// floorTo rounds t down to a multiple of a positive span.
func floorTo(t, span int64) int64 {
	if rest := t % span; rest < 0 {
		return t - rest - span
	}
	return t - t%span
}

func saturatingAdd(a, b int64) int64 {
	if sum := a + b; sum > a == (b > 0) {
		return sum
	}
	return extreme(b > 0)
}

func saturatingMultiply(a, b int64) int64 {
	if product := a * b; a == 0 || product/a == b && (a != -1 || b != math.MinInt64) {
		return product
	}
	return extreme(a < 0 == (b < 0))
}

func extreme(positive bool) int64 {
	if positive {
		return math.MaxInt64
	}
	return math.MinInt64
}

func inRange(t int64) bool { return -horizon < t && t < horizon }
