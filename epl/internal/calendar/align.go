package calendar

import "time"

// firstMonday is the epoch's distance from the start of a week.
const firstMonday = 4 * day

// Align returns the interval of the given length that holds t, without its end. Whole days, and spans
// that divide a day, follow the zone's clocks, so they stretch and shrink when those change; weeks
// start on Monday. Other spans count from the epoch.
func Align(t, span int64, zone *time.Location) (start, end int64) {
	span = max(span, 1)
	if day%span != 0 && span%day != 0 || !inRange(t) || !inRange(span) {
		start = floorTo(t, span)
		return min(start, t), saturatingAdd(t, span-(t-start))
	}
	g := grid{span: span, zone: zone}
	if span%week == 0 {
		g.origin = firstMonday
	}
	return g.start(t), g.end(t)
}

type grid struct {
	span, origin int64
	zone         *time.Location
}

// cell returns the wall time at which the interval around a wall time starts.
func (g grid) cell(wall int64) int64 { return floorTo(wall-g.origin, g.span) + g.origin }

func (g grid) start(t int64) int64 {
	for {
		s := stretchAt(t, g.zone)
		if start := g.cell(t+s.offset) - s.offset; start > s.start {
			return start
		}
		if g.breaksAt(s.start) {
			return s.start
		}
		t = s.start - 1
	}
}

func (g grid) end(t int64) int64 {
	for {
		s := stretchAt(t, g.zone)
		if end := g.cell(t+s.offset) + g.span - s.offset; end < s.end {
			return end
		}
		if g.breaksAt(s.end) {
			return s.end
		}
		t = s.end
	}
}

// breaksAt reports whether a change of the clocks starts an interval: they jump into another, or repeat a whole one.
func (g grid) breaksAt(change int64) bool {
	before, after := offsetAt(change-1, g.zone), offsetAt(change, g.zone)
	return g.cell(change-1+before) != g.cell(change+after) || before-after >= g.span
}
