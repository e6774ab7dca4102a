package diag_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-reflex/reflex/epl/internal/diag"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// marked returns the span between « and » in text.
func marked(text string) syntax.Span {
	before, rest, _ := strings.Cut(text, "«")
	inside, after, _ := strings.Cut(rest, "»")
	file := &syntax.File{Name: "a.epl", Text: before + inside + after}
	return syntax.Span{File: file, Start: len(before), End: len(before) + len(inside)}
}

func TestErrorShowsThePlace(t *testing.T) {
	repeat := strings.Repeat
	for name, c := range map[string]struct{ text, want string }{
		"second line":        {"a\nb «cd» e\nf", "a.epl:2:3: wrong\n  b cd e\n    ^^"},
		"CRLF":               {"a\r\n«b»\r\n", "a.epl:2:1: wrong\n  b\n  ^"},
		"CR":                 {"a\r\r«b»\r", "a.epl:3:1: wrong\n  b\n  ^"},
		"byte order mark":    {"\uFEFFa «b»", "a.epl:1:3: wrong\n  a b\n    ^"},
		"before the mark":    {"«»\uFEFFa", "a.epl:1:1: wrong\n  a\n  ^"},
		"characters":         {"'é' «ü»", "a.epl:1:5: wrong\n  'é' ü\n      ^"},
		"wide characters":    {"'日本' «語»", "a.epl:1:6: wrong\n  '日本' 語\n         ^^"},
		"tabs":               {"\ta\t«b»", "a.epl:1:4: wrong\n  \ta\tb\n  \t \t^"},
		"end of the line":    {"ab«»\nc", "a.epl:1:3: wrong\n  ab\n    ^"},
		"several lines":      {"a «b\nc»", "a.epl:1:3: wrong\n  a b\n    ^"},
		"empty file":         {"«»", "a.epl:1:1: wrong"},
		"control characters": {"\x1b[2J\u202e\xff«a»", "a.epl:1:7: wrong\n  \uFFFD[2J\uFFFD\uFFFDa\n        ^"},
		"long line": {
			repeat("a", 500) + "«b»" + repeat("c", 500),
			"a.epl:1:501: wrong\n  …" + repeat("a", 60) + "b" + repeat("c", 139) + "…\n  " + repeat(" ", 61) + "^",
		},
	} {
		assert.Equal(t, c.want, diag.At(marked(c.text), "wrong", "").Error(), name)
	}
}

func TestWarningsAndHints(t *testing.T) {
	d := diag.At(marked("«a»"), "odd\nb.epl:1:1: forged", "write:\nselect \x1b")
	d.Warning = true
	assert.Equal(t, "a.epl:1:1: warning: odd\uFFFDb.epl:1:1: forged\n  a\n  ^\n  hint: write:\n  select \uFFFD", d.Error())
}

func TestErrorWithoutAPlace(t *testing.T) {
	assert.Equal(t, "wrong", diag.At(syntax.Span{}, "wrong", "").Error())
	assert.Equal(t, "a.epl: wrong", (&diag.Diagnostic{File: "a.epl", Message: "wrong"}).Error())
}

func TestSorted(t *testing.T) {
	found := diag.Diagnostics{
		{File: "z", Line: 2, Column: 1, Message: "third"},
		{File: "a", Line: 1, Column: 1, Message: "fourth"},
		{File: "z", Line: 1, Column: 9, Message: "second"},
		{File: "z", Line: 2, Column: 1, Message: "third"},
		{File: "z", Line: 1, Column: 2, Message: "first"},
	}
	assert.Equal(t, "z:1:2: first\nz:1:9: second\nz:2:1: third\na:1:1: fourth", found.Sorted().Error())
}

func TestLocatorKeepsFilesApart(t *testing.T) {
	var locator diag.Locator
	first, second := marked("a\n«b»"), marked("\n\n«b»")
	assert.Equal(t, []int{2, 3, 2}, []int{locator.Line(first), locator.Line(second), locator.Line(first)})
}
