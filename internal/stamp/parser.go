package stamp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Options say how to read stamps.
type Options struct {
	Layout *Layout        // nil to recognise the common layouts
	Zone   *time.Location // of stamps that name none; nil is UTC
	Year   int            // of the first stamp, if it has none; 0 for the latest year that is not after Now
	Now    time.Time
}

// ErrNoStamp is returned for a line that holds no stamp.
var ErrNoStamp = errors.New("no time stamp")

// Parser reads the stamps of one file, as unix milliseconds. A stamp without a year, or in the hour
// that repeats when summer time ends, is taken to be the one nearest to the stamp before it.
type Parser struct {
	options  Options
	usual    *Layout   // what the file's lines mostly have
	others   []*Layout // what a line may start with instead
	fields   []*Layout // what a field may hold
	unsure   bool      // whether the day or the month comes first
	previous time.Time
}

// NewParser returns a Parser for a file that starts with the given lines.
func NewParser(options Options, sample []string) *Parser {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	p := &Parser{options: options, usual: options.Layout}
	if p.usual != nil {
		p.fields = []*Layout{p.usual}
		return p
	}
	ordered, sure := dayOrder(sample)
	p.unsure, p.others = !sure, slices.Concat(common, ordered)
	p.usual, p.fields = mostUsed(p.others, sample), slices.Concat(p.others, spelledOut)
	return p
}

// dayOrder looks for a date that can be read in only one order.
func dayOrder(sample []string) (layouts []*Layout, sure bool) {
	both := slices.Concat(dayFirst, monthFirst)
	if !slices.ContainsFunc(opening(sample), func(line string) bool { return firstIn(both, line) != nil }) {
		return both, false // spares most files the search
	}
	for _, line := range sample {
		for i := range dayFirst {
			_, _, day := dayFirst[i].find(line)
			_, _, month := monthFirst[i].find(line)
			if day && !month {
				return dayFirst, true
			} else if month && !day {
				return monthFirst, true
			}
		}
	}
	return both, false
}

// opening is enough of a file to get past any banner.
func opening(sample []string) []string { return sample[:min(len(sample), 100)] }

// mostUsed returns the layout that comes first in most lines, or nil.
func mostUsed(layouts []*Layout, sample []string) *Layout {
	votes := map[*Layout]int{}
	var best *Layout
	for _, line := range opening(sample) {
		if first := firstIn(layouts, line); first != nil {
			if votes[first]++; votes[first] > votes[best] {
				best = first
			}
		}
	}
	return best
}

func firstIn(layouts []*Layout, line string) (first *Layout) {
	earliest := len(line)
	for _, layout := range layouts {
		if _, start, ok := layout.find(line); ok && start < earliest {
			first, earliest = layout, start
		}
	}
	return first
}

// Find returns the time of the first stamp in a line of text, or ErrNoStamp.
func (p *Parser) Find(line string) (int64, error) {
	if p.usual == nil {
		if p.usual = firstIn(p.others, line); p.usual == nil {
			return 0, ErrNoStamp
		}
	}
	if r, start, ok := p.usual.find(line); ok {
		return p.resolve(&r, p.usual, line[start:])
	}
	line = strings.TrimPrefix(line, "[")
	for _, layout := range p.others {
		if r, _, ok := layout.match(line); ok {
			return p.resolve(&r, layout, line)
		}
	}
	return 0, ErrNoStamp
}

// Parse returns the time in a field that holds nothing else.
func (p *Parser) Parse(field string) (int64, error) {
	field = strings.TrimSpace(field)
	for i, layout := range p.fields {
		if r, rest, ok := layout.match(field); ok && rest == "" {
			p.fields[0], p.fields[i] = layout, p.fields[0] // the next is most likely the same
			return p.resolve(&r, layout, field)
		}
	}
	if p.options.Layout != nil {
		return 0, fmt.Errorf("the time %.60q does not fit the layout %q", field, p.options.Layout)
	}
	return 0, fmt.Errorf("%.60q is not a time in a known layout; give its layout with --time-layout", field)
}

func (p *Parser) resolve(r *reading, layout *Layout, text string) (int64, error) {
	if p.unsure && r.day != r.month && (slices.Contains(dayFirst, layout) || slices.Contains(monthFirst, layout)) {
		i := max(slices.Index(dayFirst, layout), slices.Index(monthFirst, layout))
		return 0, fmt.Errorf("the date in %.24q may have its day or its month first; give --time-layout '%s' or '%s'", text, dayFirst[i], monthFirst[i])
	}
	t := p.instant(r)
	if r.zoneName != "" {
		if name, _ := t.Zone(); name != r.zoneName {
			return 0, fmt.Errorf("the stamp is in %s, but the time zone is %s; give the zone with --timezone", r.zoneName, p.options.Zone)
		}
	}
	p.previous = t
	return t.UnixMilli(), nil
}

func (p *Parser) instant(r *reading) time.Time {
	switch {
	case r.hasUnix:
		return time.UnixMilli(int64(r.unix)*1000 + int64(r.millis))
	case r.hasYear:
		return p.inYear(r, r.year)
	case !p.previous.IsZero():
		// A log runs forwards, so a step back of more than a month is a new year.
		return p.search(r, p.previous.Year()-1, 1, func(t time.Time) bool { return p.previous.Sub(t) < 31*24*time.Hour })
	case p.options.Year != 0:
		return p.inYear(r, p.options.Year)
	}
	tomorrow := p.options.Now.Add(24 * time.Hour) // the zone may be wrong
	return p.search(r, tomorrow.Year(), -1, tomorrow.After)
}

func (p *Parser) search(r *reading, year, step int, fits func(time.Time) bool) time.Time {
	for ; ; year += step {
		if t := p.inYear(r, year); r.existsIn(year) && fits(t) {
			return t
		}
	}
}

func (p *Parser) inYear(r *reading, year int) time.Time {
	day := cmp.Or(r.yearDay, r.day)
	if r.hasOffset {
		return time.Date(year, time.Month(r.month), day, r.hour, r.minute, r.second-r.offset, r.millis*1e6, time.UTC)
	}
	t := time.Date(year, time.Month(r.month), day, r.hour, r.minute, r.second, r.millis*1e6, p.options.Zone)
	if p.options.Zone == time.UTC {
		return t
	}
	for _, twin := range [...]time.Time{t.Add(-time.Hour), t.Add(time.Hour)} {
		if twin.Hour() == t.Hour() && (p.previous.IsZero() && twin.Before(t) || twin.Sub(p.previous).Abs() < t.Sub(p.previous).Abs()) {
			return twin
		}
	}
	return t
}
