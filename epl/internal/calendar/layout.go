package calendar

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Layout is a date pattern of Java's SimpleDateFormat, such as yyyy-MM-dd'T'HH:mm:ss.SSSXXX, in English.
type Layout struct{ elements []element }

// An element is a run of one letter, or literal text.
type element struct {
	letter  byte
	count   int
	literal string
}

const (
	numberLetters = "yYwWDdFuHkKhmsS"
	otherLetters  = "GMLEazZX"
)

func (e element) isMonth() bool { return e.letter == 'M' || e.letter == 'L' }

func (e element) isNumber() bool {
	return strings.IndexByte(numberLetters, e.letter) >= 0 || e.isMonth() && e.count < 3
}

// NewLayout compiles a pattern.
func NewLayout(pattern string) (*Layout, error) {
	l, quoted := &Layout{}, false
	for rest := pattern; rest != ""; {
		c, size := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			l.elements, size = append(l.elements, element{literal: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case quoted || !isLetter(c):
			l.elements = append(l.elements, element{literal: rest[:1]})
		default:
			size = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			if strings.IndexByte(numberLetters+otherLetters, c) < 0 || c == 'X' && size > 3 {
				return nil, fmt.Errorf("%s has no meaning in a date pattern; put literal text in single quotes", rest[:size])
			}
			l.elements = append(l.elements, element{letter: c, count: size})
		}
		rest = rest[size:]
	}
	if quoted {
		return nil, errors.New("a quote in the date pattern is not closed")
	}
	return l, nil
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// Append adds the text of t to buf.
func (l *Layout) Append(buf []byte, t int64, zone *time.Location) []byte {
	local := in(t, zone)
	for _, e := range l.elements {
		switch {
		case e.letter == 0:
			buf = append(buf, e.literal...)
		case e.isNumber():
			digits := strconv.Itoa(e.number(local))
			for range e.count - len(digits) {
				buf = append(buf, '0')
			}
			buf = append(buf, digits...)
		case e.letter == 'G':
			buf = append(buf, eras[Era.of(local)]...)
		case e.letter == 'z' && e.count > 3 && local.Location() == time.UTC:
			buf = append(buf, "Coordinated Universal Time"...)
		default:
			buf = local.AppendFormat(buf, e.goLayout())
		}
	}
	return buf
}

var eras = []string{"BC", "AD"}

func (e element) number(t time.Time) int {
	switch e.letter {
	case 'y', 'Y':
		if e.letter == 'Y' {
			t = saturdayOf(t)
		}
		year := max(t.Year(), 1-t.Year())
		if e.count == 2 {
			return year % 100
		}
		return year
	case 'M', 'L':
		return int(t.Month())
	case 'w':
		return Week.of(t)
	case 'W':
		return (t.Day() + int(time.Saturday-t.Weekday()) + 6) / 7
	case 'D':
		return t.YearDay()
	case 'F':
		return (t.Day() + 6) / 7
	case 'u':
		return (int(t.Weekday())+6)%7 + 1
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	}
	return e.unit().of(t)
}

// unit returns what one of the letters d, H, m, s and S stands for.
func (e element) unit() Unit { return Day + Unit(strings.IndexByte("dHmsS", e.letter)) }

func (e element) goLayout() string {
	switch long := e.count > 3; {
	case e.isMonth() && long:
		return "January"
	case e.isMonth():
		return "Jan"
	case e.letter == 'E' && long:
		return "Monday"
	case e.letter == 'E':
		return "Mon"
	case e.letter == 'a':
		return "PM"
	case e.letter == 'z':
		return "MST"
	case e.letter == 'Z':
		return "-0700"
	}
	return [...]string{"Z07", "Z0700", "Z07:00"}[e.count-1]
}
