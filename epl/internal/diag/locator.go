package diag

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// At returns an error about a span. It reads the whole file, so for many spans use a Locator.
func At(span syntax.Span, message, hint string) *Diagnostic {
	return new(Locator).At(span, message, hint)
}

// Locator turns spans into lines and columns, reading each file once. Its zero value is ready to use.
// It is not safe for concurrent use.
type Locator struct {
	lineStarts map[*syntax.File][]int
	last       place // so that many spans along one line cost no more than the line
}

type place struct {
	file                *syntax.File
	line, offset, runes int
}

// At returns an error about a span. A span without a file gives one without a place.
func (l *Locator) At(span syntax.Span, message, hint string) *Diagnostic {
	d := &Diagnostic{Line: l.Line(span), Message: message, Hint: hint}
	if span.File == nil {
		return d
	}
	text, starts := span.File.Text, l.starts(span.File)
	start, end := starts[d.Line-1], len(text)
	if d.Line < len(starts) {
		end = starts[d.Line]
	}
	d.File, d.Source = span.File.Name, strings.TrimRight(text[start:end], "\r\n")
	from := min(max(span.Start-start, 0), len(d.Source))
	to := min(max(span.End-start, from), len(d.Source))
	if l.last.file != span.File || l.last.line != d.Line {
		l.last = place{file: span.File, line: d.Line}
	}
	if from >= l.last.offset {
		l.last.runes += utf8.RuneCountInString(d.Source[l.last.offset:from])
	} else {
		l.last.runes -= utf8.RuneCountInString(d.Source[from:l.last.offset])
	}
	l.last.offset, d.Column = from, l.last.runes+1
	d.Length = utf8.RuneCountInString(d.Source[from:to])
	return d
}

// Line returns the line on which a span starts, from 1, or 0 if it has no file.
func (l *Locator) Line(span syntax.Span) int {
	if span.File == nil {
		return 0
	}
	line, _ := slices.BinarySearch(l.starts(span.File), span.Start+1)
	return max(line, 1)
}

// starts returns where each line begins. Lines end in LF, CRLF or CR, and a byte order mark is part of none.
func (l *Locator) starts(file *syntax.File) []int {
	if starts, ok := l.lineStarts[file]; ok {
		return starts
	}
	text := file.Text
	starts := []int{len(text) - len(strings.TrimPrefix(text, "\uFEFF"))}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
			starts = append(starts, i+1)
		}
	}
	if l.lineStarts == nil {
		l.lineStarts = map[*syntax.File][]int{}
	}
	l.lineStarts[file] = starts
	return starts
}
