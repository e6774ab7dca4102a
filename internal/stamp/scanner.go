package stamp

import (
	"strings"
	"time"
	"unicode/utf8"
)

// reading is what a stamp says.
type reading struct {
	year, month, day, yearDay    int
	hour, minute, second, millis int
	unix                         int
	offset                       int // seconds east of UTC
	zoneName                     string
	hasYear, hasUnix, hasOffset  bool
}

// leapYear stands in for an unknown year, so that 29 February is valid.
const leapYear = 2000

func (r *reading) valid() bool {
	if r.hasYear {
		return r.existsIn(r.year)
	}
	return r.existsIn(leapYear)
}

func (r *reading) existsIn(year int) bool {
	return r.day <= 28 || time.Date(year, time.Month(r.month), r.day, 0, 0, 0, 0, time.UTC).Day() == r.day
}

type scanner struct {
	reading
	rest string
}

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
)

func (s *scanner) step(next step) bool {
	switch next.directive {
	case 0:
		return s.skip(next.literal)
	case ' ':
		found := s.space()
		for s.space() || s.skip('\t') {
			found = true
		}
		return found
	case 'Y':
		s.hasYear = true
		return s.number(&s.year, 4, 4, 1, 9999)
	case 'y':
		ok := s.number(&s.year, 2, 2, 0, 99)
		s.year, s.hasYear = 1969+(s.year+31)%100, true // 69 is 1969 and 68 is 2068, as in POSIX
		return ok
	case 'm':
		return s.number(&s.month, 1, 2, 1, 12)
	case 'd':
		s.skip(' ')
		return s.number(&s.day, 1, 2, 1, 31)
	case 'j':
		return s.number(&s.yearDay, 1, 3, 1, 366)
	case 'H':
		return s.number(&s.hour, 1, 2, 0, 23)
	case 'I':
		return s.number(&s.hour, 1, 2, 1, 12)
	case 'M':
		return s.number(&s.minute, 2, 2, 0, 59)
	case 'S':
		return s.number(&s.second, 2, 2, 0, 60)
	default:
		return s.rareStep(next.directive)
	}
}

func (s *scanner) rareStep(directive byte) bool {
	switch directive {
	case 's':
		s.hasUnix, s.hasYear = true, true
		return s.number(&s.unix, 9, 10, 0, 1<<31-1) // shorter numbers are process ids and the like
	case 'f':
		return s.fraction()
	case optionalFraction:
		if len(s.rest) > 1 && isDigit(s.rest[1]) && (s.skip('.') || s.skip(',')) {
			s.fraction()
		}
		return true
	case 'b':
		s.month = s.name(months)
		return s.month > 0
	case 'a':
		return s.name(weekdays) > 0
	case 'p':
		return s.halfOfDay()
	case 'z':
		return s.utc() || s.numericOffset()
	default:
		return s.utc() || s.numericOffset() || s.abbreviation()
	}
}

// suffixes takes what may follow a common layout's last field.
func (s *scanner) suffixes() {
	s.optionally((*scanner).halfOfDay)
	s.optionally(func(s *scanner) bool {
		// A negative number in the next column is no offset: real ones are whole quarter hours.
		named := s.utc()
		return (s.numericOffset() && s.offset%900 == 0 || named) && (s.rest == "" || !isDigit(s.rest[0]))
	})
}

func (s *scanner) optionally(read func(*scanner) bool) {
	if s.rest == "" {
		return
	}
	before := *s
	if s.space(); !read(s) {
		*s = before
	}
}

func (s *scanner) skip(c byte) bool {
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// space also takes the no-break ones that Java, browsers and spreadsheets write, above all before AM and PM.
func (s *scanner) space() bool {
	c, size := utf8.DecodeRuneInString(s.rest)
	if c != ' ' && c != '\u00a0' && c != '\u202f' {
		return false
	}
	s.rest = s.rest[size:]
	return true
}

func (s *scanner) number(into *int, minDigits, maxDigits, least, most int) bool {
	n, digits := 0, 0
	for ; digits < min(maxDigits, len(s.rest)) && isDigit(s.rest[digits]); digits++ {
		n = n*10 + int(s.rest[digits]-'0')
	}
	*into, s.rest = n, s.rest[digits:]
	return digits >= minDigits && n >= least && n <= most
}

func (s *scanner) fraction() bool {
	before := len(s.rest)
	for scale := 100; s.rest != "" && isDigit(s.rest[0]); scale /= 10 {
		s.millis, s.rest = s.millis+scale*int(s.rest[0]-'0'), s.rest[1:]
	}
	return len(s.rest) < before
}

// word returns the letters that come next, without taking them.
func (s *scanner) word() string {
	end := 0
	for end < len(s.rest) && isLetter(s.rest[end]) {
		end++
	}
	return s.rest[:end]
}

// name takes one of the names, or its first three letters or more, and returns its place from 1.
func (s *scanner) name(names []string) int {
	word := s.word()
	for i, name := range names {
		if len(word) >= 3 && len(word) <= len(name) && word[0]|0x20 == name[0] && strings.EqualFold(word, name[:len(word)]) {
			s.rest = s.rest[len(word):]
			return i + 1
		}
	}
	return 0
}

func (s *scanner) halfOfDay() bool {
	word := s.word()
	if len(word) == 1 && len(s.rest) >= len("p.m.") {
		word = s.rest[:len("p.m.")]
	}
	afternoon := strings.EqualFold(word, "pm") || strings.EqualFold(word, "p.m.")
	if s.hour > 12 || !afternoon && !strings.EqualFold(word, "am") && !strings.EqualFold(word, "a.m.") {
		return false
	}
	if s.hour %= 12; afternoon {
		s.hour += 12
	}
	s.rest = s.rest[len(word):]
	return true
}

func (s *scanner) utc() bool {
	word := s.word()
	if word != "Z" && word != "z" && word != "UTC" && word != "GMT" {
		return false
	}
	s.rest, s.hasOffset = s.rest[len(word):], true
	return true
}

// numericOffset takes +01, +0100 or +01:00.
func (s *scanner) numericOffset() bool {
	t, sign := *s, 1
	if t.skip('-') {
		sign = -1
	} else if !t.skip('+') {
		return false
	}
	var hours, minutes int
	if !t.number(&hours, 2, 2, 0, 14) {
		return false
	}
	if len(t.rest) > 1 && isDigit(t.rest[1]) && (t.skip(':') || isDigit(t.rest[0])) && !t.number(&minutes, 2, 2, 0, 59) {
		return false
	}
	s.rest, s.offset, s.hasOffset = t.rest, sign*(hours*60+minutes)*60, true
	return true
}

func (s *scanner) abbreviation() bool {
	s.zoneName = s.word()
	s.rest = s.rest[len(s.zoneName):]
	return len(s.zoneName) >= 3 && s.zoneName == strings.ToUpper(s.zoneName)
}
