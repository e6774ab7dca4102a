package nmea

import (
	"math"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// fields are a sentence's, the address first.
type fields []string

// at takes a missing field for an empty one, since each version of the standard added some.
func (f fields) at(i int) string {
	if i < len(f) {
		return f[i]
	}
	return ""
}

// form is how a value is written.
type form uint8

const (
	number    form = iota
	signed         // the next field is W or L if it is negative
	speed          // the next field is its unit
	latitude       // ddmm.mmm, then N or S
	longitude      // dddmm.mmm, then E or W
	integer
	usedSatellites // twelve fields, each empty or a satellite
	bestSignal     // the greatest of every fourth field
	flag           // A is true
	text
	clock        // hhmmss.sss
	dated        // a clock, with ddmmyy eight fields on
	datedInParts // a clock, then day, month and year
)

func (f form) typ() probe.Type {
	switch {
	case f <= longitude:
		return probe.Double
	case f <= bestSignal:
		return probe.Int
	case f == flag:
		return probe.Boolean
	}
	return probe.String
}

// read adds the property, unless its field is empty. It reports whether the field was well formed.
func (p property) read(f fields, out *decoder.Output) bool {
	field := f.at(p.at)
	switch {
	case p.form == usedSatellites:
		used := int64(0)
		for i := range 12 {
			used += int64(min(1, len(f.at(p.at+i))))
		}
		out.Int(p.name, used)
	case p.form == bestSignal:
		best := -1
		for i := p.at; i < len(f); i += 4 {
			best = max(best, digits(f[i]))
		}
		if best >= 0 {
			out.Int(p.name, int64(best))
		}
	case field == "":
	case p.form <= longitude:
		value, ok := p.form.measure(field, f.at(p.at+1))
		out.Float(p.name, value)
		return ok
	case p.form == integer:
		value := digits(field)
		out.Int(p.name, int64(value))
		return value >= 0
	case p.form == flag:
		out.Bool(p.name, field == "A")
	case p.form == text:
		out.String(p.name, field)
	default:
		return p.readTime(f, out)
	}
	return true
}

var knotsPer = map[string]float64{"N": 1, "K": 1 / 1.852, "M": 3.6 / 1.852, "S": 1.609344 / 1.852}

func (f form) measure(field, next string) (float64, bool) {
	value, ok := decimal(field)
	switch f {
	case signed:
		if next == "W" || next == "L" {
			value = 0 - value // never the negative zero
		}
	case speed:
		factor := knotsPer[next]
		return value * factor, ok && factor != 0
	case latitude:
		return coordinate(value, ok, 90, next, "N", "S")
	case longitude:
		return coordinate(value, ok, 180, next, "E", "W")
	}
	return value, ok
}

func coordinate(value float64, ok bool, limit float64, side, positive, negative string) (float64, bool) {
	degrees := math.Floor(value / 100)
	minutes := value - degrees*100
	degrees += minutes / 60
	ok = ok && value >= 0 && minutes <= 60 && degrees <= limit // some receivers round up to 60
	if side == negative {
		return 0 - degrees, ok
	}
	return degrees, ok && (side == positive || degrees == 0)
}

// decimal is stricter than strconv, which takes NaN and exponents, and several times faster.
func decimal(field string) (float64, bool) {
	field = strings.TrimLeft(field, " ")
	value, scale, seen, fraction := 0.0, 1.0, 0, false
	for i := range len(field) {
		switch c := field[i]; {
		case c >= '0' && c <= '9':
			value, seen = value*10+float64(c-'0'), seen+1
			if fraction {
				scale *= 10
			}
		case c == '.' && !fraction:
			fraction = true
		case i > 0 || c != '-' && c != '+':
			return 0, false
		}
	}
	if seen == 0 || seen > 30 {
		return 0, false
	} else if field[0] == '-' {
		value = 0 - value
	}
	return value / scale, true
}

// digits returns a small whole number, or -1.
func digits(field string) int {
	if field == "" || len(field) > 9 {
		return -1
	}
	value := 0
	for i := range len(field) {
		if field[i] < '0' || field[i] > '9' {
			return -1
		}
		value = value*10 + int(field[i]-'0')
	}
	return value
}

// readTime gives RFC 3339, or its time alone. It copies the digits, so that a leap second stays one.
func (p property) readTime(f fields, out *decoder.Output) bool {
	whole, fraction, _ := strings.Cut(f[p.at], ".")
	if n := digits(whole); len(whole) != 6 || n < 0 || n/10000 > 23 || n/100%100 > 59 || n%100 > 60 || fraction != "" && digits(fraction) < 0 {
		return false
	}
	var room [40]byte
	stamp := room[:0]
	if p.form != clock {
		day, month, year := f.at(p.at+1), f.at(p.at+2), f.at(p.at+3)
		if p.form == dated {
			if day = f.at(p.at + 8); len(day) == 6 {
				day, month, year = day[:2], day[2:4], day[4:]
			} else if day != "" {
				return false
			}
		}
		d, m, y := digits(day), digits(month), digits(year)
		if day == "" || d == 0 && m == 0 { // a receiver knows the time before the date
			return true
		} else if len(year) == 2 && y >= 0 {
			y = 1980 + (y+20)%100 // GPS began in 1980
		}
		date := time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC)
		if y < 1900 || y > 9999 || m < 1 || m > 12 || date.Day() != d {
			return false
		}
		stamp = date.AppendFormat(stamp, time.RFC3339)[:len("2006-01-02T")]
	}
	stamp = append(stamp, whole[0], whole[1], ':', whole[2], whole[3], ':', whole[4], whole[5])
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		stamp = append(append(stamp, '.'), fraction...)
	}
	if p.form != clock {
		stamp = append(stamp, 'Z')
	}
	out.String(p.name, string(stamp))
	return true
}
