package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Field is one way to name values in a position of a Cron.
type Field struct {
	// Form is "any", "value" (n), "step" (multiples of n), "range" (from, to), or one of these days:
	// "last" (of the month, or of month n; among days of the week, Saturday, or the month's last such day n),
	// "weekday" (the Monday to Friday nearest to day n of the month) and "lastweekday".
	Form string
	Args []int
}

// The positions of a Cron.
const (
	atMinutes = iota
	atHours
	atDays
	atMonths
	atWeekdays
	atSeconds
	atMillis
)

type position struct {
	name      string
	low, high int
}

var positions = [...]position{
	{"minutes", 0, 59}, {"hours", 0, 23}, {"days of the month", 1, 31}, {"months", 1, 12},
	{"days of the week", 0, 6}, {"seconds", 0, 59}, {"milliseconds", 0, 999},
}

// searchDays exceeds the longest wait for any date: 8 years, for 29 February across a century.
const searchDays = 9 * 366

// Cron is a set of times on a zone's clocks.
//
// When the clocks change it acts as Unix cron does. If it names hours, a skipped time comes at the
// change and a repeated time comes once. If it takes every hour, it simply follows the clocks.
type Cron struct {
	values [len(positions)][]int                       // in order
	days   [len(positions)][]func(date time.Time) bool // the days that have no fixed number
	zone   *time.Location
}

// NewCron takes the union of fields for minutes, hours, days of the month, months, days of the week
// (0 or 7 is Sunday) and, optionally, seconds and milliseconds.
func NewCron(fields [][]Field, zone *time.Location) (*Cron, error) {
	if len(fields) < atSeconds || len(fields) > len(positions) {
		return nil, fmt.Errorf("a schedule needs minutes, hours, days of the month, months and days of the week, "+
			"then optionally seconds and milliseconds; found %d fields", len(fields))
	}
	c := &Cron{zone: zone}
	for at, p := range positions {
		if at >= len(fields) {
			c.values[at] = []int{0}
			continue
		}
		for _, field := range fields[at] {
			if err := c.add(at, field); err != nil {
				return nil, fmt.Errorf("%s: %w", p.name, err)
			}
		}
		slices.Sort(c.values[at])
		if c.values[at] = slices.Compact(c.values[at]); len(c.values[at])+len(c.days[at]) == 0 {
			return nil, fmt.Errorf("%s: no value from %d to %d is named", p.name, p.low, p.high)
		}
	}
	if len(c.values[atDays]) == 1 && c.restricts(atWeekdays) {
		return nil, errors.New("name a day of the month or a day of the week, and write * for the other")
	}
	return c, nil
}

// restricts reports whether a position leaves out any value.
func (c *Cron) restricts(at int) bool {
	return len(c.values[at]) <= positions[at].high-positions[at].low
}

func (c *Cron) add(at int, f Field) error {
	p := positions[at]
	var takes func(n int) bool
	switch {
	case f.Form == "any":
		takes = func(int) bool { return true }
	case f.Form == "step" && len(f.Args) == 1:
		if f.Args[0] < 1 {
			return fmt.Errorf("the step in */%d must be 1 or more", f.Args[0])
		}
		takes = func(n int) bool { return n%f.Args[0] == 0 }
	case f.Form == "value" && len(f.Args) == 1, f.Form == "range" && len(f.Args) == 2:
		if at == atWeekdays {
			p.high++
		}
		from, to := f.Args[0], f.Args[len(f.Args)-1]
		if err := cmp.Or(p.check(from), p.check(to)); err != nil {
			return err
		}
		// A falling range wraps round, as in the hours 22:2.
		takes = func(n int) bool { return from <= n && n <= to || from > to && (n >= from || n <= to) }
	default:
		return c.addDay(at, f)
	}
	for n := p.low; n <= p.high; n++ {
		if takes(n) {
			c.values[at] = append(c.values[at], n%(positions[at].high+1))
		}
	}
	return nil
}

func (p position) check(n int) error {
	if n < p.low || n > p.high {
		return fmt.Errorf("%d is not between %d and %d", n, p.low, p.high)
	}
	return nil
}

func (c *Cron) addDay(at int, f Field) (err error) {
	var takes func(date time.Time) bool
	last := func(date time.Time) int { return daysIn(date.Year(), date.Month()) }
	switch {
	case at != atDays && at != atWeekdays:
		return fmt.Errorf("%s applies only to days", f.Form)
	case f.Form == "lastweekday":
		takes = func(date time.Time) bool { return date.Day() == nearestWeekday(date, last(date)) }
	case f.Form == "weekday" && len(f.Args) == 1:
		err = positions[atDays].check(f.Args[0])
		takes = func(date time.Time) bool { return date.Day() == nearestWeekday(date, f.Args[0]) }
	case f.Form != "last":
		return fmt.Errorf("%s cannot take %d numbers", f.Form, len(f.Args))
	case at == atDays && len(f.Args) == 0:
		takes = func(date time.Time) bool { return date.Day() == last(date) }
	case at == atDays:
		err = positions[atMonths].check(f.Args[0])
		takes = func(date time.Time) bool { return date.Day() == last(date) && int(date.Month()) == f.Args[0] }
	case len(f.Args) == 0:
		takes = func(date time.Time) bool { return date.Weekday() == time.Saturday }
	default:
		err = position{high: 7}.check(f.Args[0])
		takes = func(date time.Time) bool { return int(date.Weekday()) == f.Args[0]%7 && date.Day()+7 > last(date) }
	}
	c.days[at] = append(c.days[at], takes)
	return err
}

// nearestWeekday returns the Monday to Friday of date's month that is nearest to day n.
func nearestWeekday(date time.Time, n int) int {
	last := daysIn(date.Year(), date.Month())
	n = min(n, last)
	switch weekday := date.AddDate(0, 0, n-date.Day()).Weekday(); {
	case weekday == time.Saturday && n == 1:
		return n + 2
	case weekday == time.Saturday:
		return n - 1
	case weekday == time.Sunday && n == last:
		return n - 2
	case weekday == time.Sunday:
		return n + 1
	}
	return n
}

// Next returns the first of the times that is later than after, or false if there is none.
func (c *Cron) Next(after int64) (int64, bool) {
	if !inRange(after) {
		return 0, false
	}
	namesHours := c.restricts(atHours)
	for from := after + 1; from < after+searchDays*day; {
		s := stretchAt(from, c.zone)
		fromWall := from + s.offset
		if namesHours && inRange(s.start) {
			// Resume where the clocks stood before the change: past a repeat, or at the start of a gap.
			if stood := s.start + offsetAt(s.start-1, c.zone); from == s.start || stood > fromWall {
				fromWall = stood
			}
		}
		wall, ok := c.firstWall(fromWall)
		if !ok {
			break
		}
		if due := max(wall-s.offset, from); due < s.end {
			return due, true
		}
		from = s.end
	}
	return 0, false
}

// firstWall returns the first wall time from the given one on.
func (c *Cron) firstWall(from int64) (int64, bool) {
	midnight := floorTo(from, day)
	for range searchDays {
		if date := utc(midnight); slices.Contains(c.values[atMonths], int(date.Month())) && c.takesDay(date) {
			if wall, ok := c.firstOfDay(0, midnight, from); ok {
				return wall, true
			}
		}
		midnight += day
	}
	return 0, false
}

// takesDay follows Esper: if days of the month and of the week are both named, either will do, but a
// day without a fixed number overrules the other position.
func (c *Cron) takesDay(date time.Time) bool {
	takes := func(at, n int) bool {
		return slices.Contains(c.values[at], n) ||
			slices.ContainsFunc(c.days[at], func(takes func(time.Time) bool) bool { return takes(date) })
	}
	ofMonth, ofWeek := takes(atDays, date.Day()), takes(atWeekdays, int(date.Weekday()))
	switch {
	case len(c.days[atDays]) > 0 || !c.restricts(atWeekdays):
		return ofMonth
	case len(c.days[atWeekdays]) > 0 || !c.restricts(atDays):
		return ofWeek
	}
	return ofMonth || ofWeek
}

var clockPositions = [...]struct {
	at     int
	length int64
}{{atHours, hour}, {atMinutes, minute}, {atSeconds, second}, {atMillis, 1}}

// firstOfDay chooses the clock's positions from level on, those before it adding up to base.
func (c *Cron) firstOfDay(level int, base, from int64) (int64, bool) {
	if level == len(clockPositions) {
		return base, true
	}
	p := clockPositions[level]
	for _, n := range c.values[p.at] {
		if start := base + int64(n)*p.length; start+p.length > from {
			if wall, ok := c.firstOfDay(level+1, start, from); ok {
				return wall, true
			}
		}
	}
	return 0, false
}
