package calendar

import (
	"strconv"
	"strings"
	"time"
)

var (
	monthNames   = strings.Fields("January February March April May June July August September October November December")
	weekdayNames = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
	// zoneHours are the abbreviations of RFC 822, and the European ones that have one meaning.
	zoneHours = map[string]int64{
		"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
		"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
	}
)

// centuryPivot is the first two-digit year that is read as 19xx. Java's moves with the wall clock.
const centuryPivot = 69

// reading is a date while it is being read.
type reading struct {
	rest  string
	parts Parts

	twelveHour, afternoon, beforeChrist bool
	hasDay, hasWeek, hasOffset          bool
	week                                int
	weekday                             time.Weekday
	offset                              int64
	abbreviation                        string
}

// Parse reads a time as leniently as Java: values out of range carry over, parts that are missing are
// those of the epoch, and text after the pattern's end is ignored.
func (l *Layout) Parse(text string, zone *time.Location) (int64, bool) {
	r := reading{rest: text, parts: Parts{Year: 1970, Day: 1}}
	for i, e := range l.elements {
		var ok bool
		if e.letter == 0 {
			r.rest, ok = strings.CutPrefix(r.rest, e.literal)
		} else if r.rest = strings.TrimLeft(r.rest, " \t"); e.isNumber() {
			ok = r.number(e, i+1 < len(l.elements) && l.elements[i+1].isNumber())
		} else {
			ok = r.word(e)
		}
		if !ok {
			return 0, false
		}
	}
	return r.instant(zone)
}

func (r *reading) instant(zone *time.Location) (int64, bool) {
	if r.twelveHour && r.afternoon {
		r.parts[Hour] += 12
	}
	if r.beforeChrist {
		r.parts[Year] = 1 - r.parts[Year]
	}
	if r.hasWeek && !r.hasDay {
		r.parts[Month], r.parts[Day] = 0, dayOfWeekDate(r.parts[Year], r.week, r.weekday)
	}
	wall := r.parts.wall()
	if r.hasOffset {
		return wall.UnixMilli() - r.offset, true
	}
	t := instantOf(wall, zone)
	if own, _ := in(t, zone).Zone(); r.abbreviation == "" || r.abbreviation == own {
		return t, true
	}
	hours, known := zoneHours[r.abbreviation]
	return wall.UnixMilli() - hours*hour, known
}

// digits takes up to limit digits.
func (r *reading) digits(limit int) (taken string) {
	n := 0
	for n < min(limit, len(r.rest)) && r.rest[n]-'0' <= 9 {
		n++
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

// number takes all the digits there are, unless another number follows at once.
func (r *reading) number(e element, abuts bool) bool {
	limit := len(r.rest)
	if abuts {
		limit = e.count
	}
	digits := r.digits(limit)
	if e.letter == 'S' {
		digits = digits[:min(len(digits), 3)] // Java would read microseconds as milliseconds, and be minutes out
	}
	parsed, err := strconv.ParseInt(digits, 10, 32)
	switch n := int(parsed); e.letter {
	case 'y', 'Y':
		if e.count <= 2 && len(digits) == 2 {
			n = 1900 + centuryPivot + (n+100-centuryPivot)%100
		}
		r.parts[Year] = n
	case 'M', 'L':
		r.parts[Month] = n - 1
	case 'D':
		r.parts[Month], r.parts[Day], r.hasDay = 0, n, true
	case 'w':
		r.week, r.hasWeek = n, true
	case 'u':
		r.weekday = time.Weekday(n % 7)
	case 'k':
		r.parts[Hour] = n % 24
	case 'h', 'K':
		if r.parts[Hour], r.twelveHour = n, true; n == 12 && e.letter == 'h' {
			r.parts[Hour] = 0
		}
	case 'W', 'F':
	default:
		r.parts[e.unit()], r.hasDay = n, r.hasDay || e.letter == 'd'
	}
	return err == nil
}

func (r *reading) word(e element) bool {
	var n int
	switch e.letter {
	case 'M', 'L':
		n = r.oneOf(monthNames)
		r.parts[Month] = n
	case 'E':
		n = r.oneOf(weekdayNames)
		r.weekday = time.Weekday(n)
	case 'a':
		n = r.oneOf([]string{"AM", "PM"})
		r.afternoon = n == 1
	case 'G':
		n = r.oneOf(eras)
		r.beforeChrist = n == 0
	default:
		return r.zone()
	}
	return n >= 0
}

// oneOf takes a name or its first three letters, in any case, and returns its index or -1.
func (r *reading) oneOf(names []string) int {
	for i, name := range names {
		for _, size := range [...]int{len(name), min(len(name), 3)} {
			if len(r.rest) >= size && strings.EqualFold(r.rest[:size], name[:size]) {
				r.rest = r.rest[size:]
				return i
			}
		}
	}
	return -1
}

// zone takes an abbreviation, or an offset such as +01, -0130 or GMT+1:30.
func (r *reading) zone() bool {
	letters := 0
	for letters < len(r.rest) && isLetter(r.rest[letters]) {
		letters++
	}
	r.abbreviation, r.rest = strings.ToUpper(r.rest[:letters]), r.rest[letters:]
	signed := strings.HasPrefix(r.rest, "+") || strings.HasPrefix(r.rest, "-")
	if !signed || letters > 0 && r.abbreviation != "GMT" && r.abbreviation != "UTC" {
		return letters > 0
	}
	west := r.rest[0] == '-'
	r.rest = r.rest[1:]
	hours, err := strconv.ParseInt(r.digits(2), 10, 64)
	r.rest = strings.TrimPrefix(r.rest, ":")
	minutes, _ := strconv.ParseInt(r.digits(2), 10, 64) // 0 if absent
	if r.offset, r.hasOffset = hours*hour+minutes*minute, true; west {
		r.offset = -r.offset
	}
	return err == nil && hours < 24 && minutes < 60
}
