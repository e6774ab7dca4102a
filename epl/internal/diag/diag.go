// Package diag words errors and warnings for people: where each is, the line, and a caret under the place.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Diagnostic is an error or a warning about a place in a file.
type Diagnostic struct {
	File         string
	Line, Column int    // from 1; columns count characters. Both are 0 if there is no place
	Length       int    // in characters, within the line
	Source       string // the whole line
	Message      string
	Hint         string
	Warning      bool
}

// Error returns `file:line:column: message`, the source line, a caret line and the hint.
func (d *Diagnostic) Error() string {
	var text strings.Builder
	if d.Line > 0 {
		fmt.Fprintf(&text, "%s:%d:%d: ", Harmless(d.File), d.Line, d.Column)
	} else if d.File != "" {
		text.WriteString(Harmless(d.File) + ": ")
	}
	if d.Warning {
		text.WriteString("warning: ")
	}
	text.WriteString(Harmless(d.Message))
	if d.Source != "" {
		before, marked, after := d.excerpt()
		carets := strings.Repeat("^", max(len(blanks(marked)), 1))
		text.WriteString("\n" + indent + before + marked + after + "\n" + indent + blanks(before) + carets)
	}
	if d.Hint != "" {
		// A hint may show a rule over several lines. They are indented, so none can pass for a diagnostic.
		for i, line := range strings.Split(d.Hint, "\n") {
			if text.WriteString("\n" + indent); i == 0 {
				text.WriteString("hint: ")
			}
			text.WriteString(Harmless(line))
		}
	}
	return text.String()
}

const (
	indent = "  "

	// A line of up to widest characters is shown whole. Of a longer one, that many are shown, starting
	// lead characters before the place.
	widest = 200
	lead   = 60
)

// excerpt returns the visible part of the line, cut at both ends of the place.
func (d *Diagnostic) excerpt() (before, marked, after string) {
	place := max(d.Column-1, 0)
	first := 0
	if skip(d.Source, widest) != "" {
		first = max(place-lead, 0)
	}
	rest := skip(d.Source, first)
	line := []rune(Harmless(rest[:len(rest)-len(skip(rest, widest))]))
	from := min(place-first, len(line))
	to := min(from+max(d.Length, 0), len(line))
	before, marked, after = string(line[:from]), string(line[from:to]), string(line[to:])
	if first > 0 {
		before = "…" + before
	}
	if skip(rest, widest) != "" {
		after += "…"
	}
	return before, marked, after
}

// skip returns text without its first n characters.
func skip(text string, n int) string {
	for offset := range text {
		if n--; n < 0 {
			return text[offset:]
		}
	}
	return ""
}

// blanks returns white space that is as wide as text on a terminal.
func blanks(text string) string {
	var spaces strings.Builder
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			spaces.WriteByte('\t')
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			spaces.WriteString("  ")
		case !unicode.In(r, unicode.Mn, unicode.Me):
			spaces.WriteByte(' ')
		}
	}
	return spaces.String()
}

// Harmless replaces, one for one, the characters that would steer a terminal or that it would not show.
func Harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// Diagnostics is everything that was found in a set of files.
type Diagnostics []*Diagnostic

// Error returns all of the diagnostics, one below the other.
func (ds Diagnostics) Error() string {
	texts := make([]string, len(ds))
	for i, d := range ds {
		texts[i] = d.Error()
	}
	return strings.Join(texts, "\n")
}

// Sorted returns the diagnostics by file, in the order first seen, and then by position, without duplicates.
func (ds Diagnostics) Sorted() Diagnostics {
	var sorted Diagnostics
	files, seen := map[string]int{}, map[Diagnostic]bool{}
	for _, d := range ds {
		if _, ok := files[d.File]; !ok {
			files[d.File] = len(files)
		}
		key := *d
		key.Source = "" // follows from the file and line, and may be long
		if !seen[key] {
			seen[key] = true
			sorted = append(sorted, d)
		}
	}
	slices.SortStableFunc(sorted, func(a, b *Diagnostic) int {
		return cmp.Or(files[a.File]-files[b.File], a.Line-b.Line, a.Column-b.Column)
	})
	return sorted
}
