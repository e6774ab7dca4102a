package calendar

import (
	"fmt"
	"strings"
	"time"
)

// Unit is a part of a date. It counts as Java's calendar does in the United States: January is 0,
// Sunday is 1, and week 1 is the one, from Sunday, that holds 1 January.
type Unit uint8

// The units. Those after Week can only be read.
const (
	Year Unit = iota
	Month
	Day
	Hour
	Minute
	Second
	Millisecond
	Week
	DayOfWeek
	DayOfYear
	Era
)

var unitNames = map[string]Unit{
	"year": Year, "month": Month, "week": Week, "day": Day, "hour": Hour, "minute": Minute, "min": Minute,
	"second": Second, "sec": Second, "millisecond": Millisecond, "msec": Millisecond,
}

// ParseUnit reads a unit's name, in the singular or the plural.
func ParseUnit(name string) (Unit, error) {
	unit, ok := unitNames[strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), "s")]
	if !ok {
		return 0, fmt.Errorf("%q is not one of year, month, week, day, hour, minute, second and millisecond", name)
	}
	return unit, nil
}

// Parts are a wall time's units from Year to Millisecond. Values out of range carry over.
type Parts [Millisecond + 1]int

var leastParts = Parts{Year: 1, Day: 1}

func partsOf(wall time.Time) Parts {
	year, month, date := wall.Date()
	hours, minutes, seconds := wall.Clock()
	return Parts{year, int(month) - 1, date, hours, minutes, seconds, wall.Nanosecond() / 1e6}
}

func (p Parts) wall() time.Time {
	return time.Date(p[Year], time.Month(p[Month]+1), p[Day], p[Hour], p[Minute], p[Second], p[Millisecond]*1e6, time.UTC)
}

// Edit returns t with its parts changed.
func Edit(t int64, zone *time.Location, change func(*Parts)) int64 {
	parts := partsOf(wallOf(t, zone))
	change(&parts)
	return instantNear(parts.wall(), t, zone)
}

// Get returns the unit's value at t.
func (u Unit) Get(t int64, zone *time.Location) int { return u.of(wallOf(t, zone)) }

func (u Unit) of(wall time.Time) int {
	switch u {
	case Week:
		return (saturdayOf(wall).YearDay() + 6) / 7
	case DayOfWeek:
		return int(wall.Weekday()) + 1
	case DayOfYear:
		return wall.YearDay()
	case Era:
		return min(max(wall.Year(), 0), 1)
	default:
		return partsOf(wall)[u]
	}
}

// saturdayOf returns the last day of wall's week, whose year the week belongs to.
func saturdayOf(wall time.Time) time.Time {
	return wall.AddDate(0, 0, int(time.Saturday-wall.Weekday()))
}

// dayOfWeekDate returns the day of January, perhaps out of range, that is a given day in a given week.
func dayOfWeekDate(year, weekOfYear int, weekday time.Weekday) int {
	return 1 + 7*(weekOfYear-1) + int(weekday-Parts{Year: year, Day: 1}.wall().Weekday())
}

// Set returns t with the unit set to n.
func (u Unit) Set(t int64, n int, zone *time.Location) int64 {
	return Edit(t, zone, func(p *Parts) {
		if u == Week {
			p[Month], p[Day] = 0, dayOfWeekDate(p[Year], n, p.wall().Weekday())
		} else {
			p[u] = n
		}
	})
}

// WithMin returns t with the unit at its least value.
func (u Unit) WithMin(t int64, zone *time.Location) int64 {
	if u == Week {
		return u.Set(t, 1, zone)
	}
	return u.Set(t, leastParts[u], zone)
}

// WithMax returns t with the unit at the greatest value that it reaches in t's month or year.
func (u Unit) WithMax(t int64, zone *time.Location) int64 {
	const lastYear = 292_278_994 // whose start 64 bits of milliseconds still hold
	wall := wallOf(t, zone)
	if u == Week {
		return u.Set(t, Week.of(Parts{wall.Year(), 11, 25}.wall()), zone)
	}
	return u.Set(t, Parts{lastYear, 11, daysIn(wall.Year(), wall.Month()), 23, 59, 59, 999}[u], zone)
}

// Floor returns the start of the unit that holds t. A week starts on Monday, as in Align.
func (u Unit) Floor(t int64, zone *time.Location) int64 {
	start, _ := u.bounds(t, zone)
	return start
}

// Ceiling returns the start of the next unit, even if t starts one, as Esper does.
func (u Unit) Ceiling(t int64, zone *time.Location) int64 {
	if u == Millisecond {
		return t
	}
	_, end := u.bounds(t, zone)
	return end
}

// Round returns Ceiling in the later half of the unit, else Floor. Months count whole days, and years whole months.
func (u Unit) Round(t int64, zone *time.Location) int64 {
	start, end := u.bounds(t, zone)
	late := t-start >= end-t
	if wall := wallOf(t, zone); u == Year {
		late = wall.Month() > time.June
	} else if u == Month {
		late = wall.Day()-1 > (daysIn(wall.Year(), wall.Month())-1)/2
	}
	if late {
		return end
	}
	return start
}

var unitLengths = [...]int64{Day: day, Hour: hour, Minute: minute, Second: second, Millisecond: 1, Week: week}

func (u Unit) bounds(t int64, zone *time.Location) (start, end int64) {
	if u > Month {
		return Align(t, unitLengths[u], zone)
	}
	p := partsOf(wallOf(t, zone))
	copy(p[u+1:], leastParts[u+1:])
	start = Day.Floor(instantOf(p.wall(), zone), zone)
	p[u]++
	return start, Day.Floor(instantOf(p.wall(), zone), zone)
}
