package calendar

import "time"

// Period is a length of time. Months differ in length, so they are kept apart.
type Period struct{ Months, Millis int64 }

// maxMonths, some 80 million years, keeps the milliseconds of a date within 64 bits.
const maxMonths = 1_000_000_000

// AddTo returns t plus the months, then plus the milliseconds. A day that the new month lacks becomes
// its last. The result stops at the ends of int64.
func (p Period) AddTo(t int64, zone *time.Location) int64 {
	if p.Months > maxMonths || p.Months < -maxMonths {
		return extreme(p.Months > 0)
	}
	if p.Months != 0 && inRange(t) {
		wall := wallOf(t, zone)
		year, month, date := wall.Date()
		date -= min(date, daysIn(year, month+time.Month(p.Months)))
		t = instantNear(wall.AddDate(0, int(p.Months), -date), t, zone)
	}
	return saturatingAdd(t, p.Millis)
}

// Times returns n of the period.
func (p Period) Times(n int64) Period {
	return Period{saturatingMultiply(p.Months, n), saturatingMultiply(p.Millis, n)}
}
