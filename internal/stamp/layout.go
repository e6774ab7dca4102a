// Package stamp finds and reads the time stamps of recorded events.
//
// It has its own strptime because a stamp may stand anywhere in a line, and libraries parse only
// whole strings; looking for it with a regular expression first is several times slower.
package stamp

import (
	"fmt"
	"strings"
)

// Layout is a strptime layout, ready to match.
type Layout struct {
	text  string
	steps []step
	// common marks a built-in layout, which also takes AM, PM and a zone after its last field.
	common bool
}

// step matches a directive or, where that is 0, a literal byte.
type step struct{ directive, literal byte }

const (
	directives = "YymdjHIMSsfbapzZ"
	// optionalFraction follows seconds, unless the layout spells the fraction out.
	optionalFraction = '.'
)

var synonyms = strings.NewReplacer(
	"%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%R", "%H:%M", "%D", "%m/%d/%y", "%r", "%I:%M:%S %p",
	"%e", "%d", "%k", "%H", "%l", "%I", "%B", "%b", "%h", "%b", "%A", "%a", "%P", "%p",
	"%L", "%f", "%N", "%f", "%:z", "%z", "%t", " ", "%n", " ", "%-", "%",
)

// Compile reads a strptime layout.
func Compile(text string) (*Layout, error) {
	layout, rest := &Layout{text: text}, synonyms.Replace(text)
	fields := false
	for rest != "" {
		switch {
		case strings.HasPrefix(rest, "%%"):
			layout.steps, rest = append(layout.steps, step{literal: '%'}), rest[2:]
		case rest[0] == ' ':
			layout.steps, rest = append(layout.steps, step{directive: ' '}), strings.TrimLeft(rest, " ")
		case rest[0] != '%':
			layout.steps, rest = append(layout.steps, step{literal: rest[0]}), rest[1:]
		case len(rest) == 1 || !strings.Contains(directives, rest[1:2]):
			return nil, fmt.Errorf("the time layout %q has the unknown directive %q", text, rest[:min(2, len(rest))])
		default:
			directive := rest[1]
			layout.steps, rest, fields = append(layout.steps, step{directive: directive}), rest[2:], true
			if (directive == 'S' || directive == 's') && !strings.Contains(rest, "%f") {
				layout.steps = append(layout.steps, step{directive: optionalFraction})
			}
		}
	}
	if !fields {
		return nil, fmt.Errorf("the time layout %q has no strptime directives; write it like '%%Y-%%m-%%d %%H:%%M:%%S'", text)
	}
	return layout, nil
}

// String returns the layout as it was written.
func (l *Layout) String() string { return l.text }

// find returns the first stamp in line, and where it starts.
func (l *Layout) find(line string) (found reading, start int, ok bool) {
	first := l.steps[0]
	wantsDigit := strings.IndexByte("YymdjHIMSs", first.directive) >= 0
	for start := range len(line) {
		c := line[start]
		if first.directive != 0 && (isDigit(c) != wantsDigit || start > 0 && joined(line[start-1], c)) {
			continue
		}
		if r, rest, ok := l.match(line[start:]); ok && (rest == "" || !isDigit(rest[0]) || !isDigit(line[len(line)-len(rest)-1])) {
			return r, start, true
		}
	}
	return reading{}, 0, false
}

// match reads a stamp at the start of text.
func (l *Layout) match(text string) (r reading, rest string, ok bool) {
	s := scanner{rest: text, reading: reading{month: 1, day: 1}}
	for _, next := range l.steps {
		if !s.step(next) {
			return reading{}, "", false
		}
	}
	if l.common {
		s.suffixes()
	}
	return s.reading, s.rest, s.valid()
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// joined reports whether two bytes are part of one number or word.
func joined(a, b byte) bool { return isDigit(a) && isDigit(b) || isLetter(a) && isLetter(b) }
