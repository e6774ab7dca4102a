package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// edit puts text in the place of a span. Edits, unlike printing a changed tree, keep the author's layout and comments.
type edit struct {
	syntax.Span
	text string
}

func replace(n syntax.Node, text string) edit { return edit{n.Pos(), text} }

func insert(file *syntax.File, at int, text string) edit {
	return edit{syntax.Span{File: file, Start: at, End: at}, text}
}

func before(n syntax.Node, text string) edit { return insert(n.Pos().File, n.Pos().Start, text) }
func after(n syntax.Node, text string) edit  { return insert(n.Pos().File, n.Pos().End, text) }

// remove takes a node out, with the spaces after it.
func remove(n syntax.Node) edit {
	span := n.Pos()
	span.End = len(span.File.Text) - len(strings.TrimLeft(span.File.Text[span.End:], " \t"))
	return edit{Span: span}
}

// rewrite returns a span's text after some edits. It reports false if they overlap or lie outside it.
func rewrite(span syntax.Span, edits []edit) (string, bool) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var text strings.Builder
	from := span.Start
	for _, e := range slices.Compact(edits) {
		if e.File != span.File || e.Start < from || e.Start > span.End || e.End > span.End && e.text != "" {
			return "", false
		}
		text.WriteString(span.File.Text[from:e.Start] + e.text)
		from = min(e.End, span.End)
	}
	return text.String() + span.File.Text[from:span.End], true
}

// keywordBefore returns where a keyword last stands before a node, since clauses do not record it.
func keywordBefore(keyword string, n syntax.Node) syntax.Span {
	span := n.Pos()
	for at := span.Start - len(keyword); at >= 0; at-- {
		if strings.EqualFold(span.File.Text[at:at+len(keyword)], keyword) {
			return syntax.Span{File: span.File, Start: at, End: at + len(keyword)}
		}
	}
	return span
}

func textOf(n syntax.Node) string { return n.Pos().Text() }

// operand returns an expression's text so that an operator or a method can follow it.
func operand(x syntax.Expr) string {
	switch x.(type) {
	case *syntax.Binary, *syntax.Unary, *syntax.Range, *syntax.Quantified, *syntax.TextMatch, *syntax.Case:
		return "(" + textOf(x) + ")"
	}
	return textOf(x)
}

// quote returns a string literal.
func quote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}
