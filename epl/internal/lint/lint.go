// Package lint finds rules that are valid EPL and probably not what their author meant, and rewrites them.
//
// A warning on a correct rule is a fault. So where a form has a fair use, each check looks for signs of it first.
package lint

import (
	"fmt"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/diag"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

const (
	// maxWarnings keeps a generated file from costing a copy of a line for each of its many terms.
	maxWarnings = 1000
	// maxShown is the longest statement, in bytes, that a hint repeats.
	maxShown = 4096
)

type linter struct {
	locator  diag.Locator
	warnings diag.Diagnostics
	writers  map[*ir.Store]int // how many statements insert into a store or change it
}

// rule is one statement. Statement is nil for a declaration that does not run.
type rule struct {
	*linter
	*ir.Statement
	tree *syntax.Statement
	// embedded is the string that holds the expression being read, inside @Match.
	embedded *syntax.Literal
}

// Lint returns the warnings about a program that has been checked without errors, and not yet planned.
func Lint(trees []*syntax.Statement, program *ir.Program) diag.Diagnostics {
	l, checked := &linter{writers: map[*ir.Store]int{}}, map[*syntax.Statement]*ir.Statement{}
	for _, s := range program.Statements {
		if checked[s.Syntax] = s; s.Context != nil {
			checked[s.Context.Parts.Syntax] = s.Context.Parts
		}
		if s.On != nil {
			l.writers[s.On.Store]++
		} else if s.Insert != nil {
			l.writers[s.Insert.Target.Store]++
		} else if s.Query != nil && s.Query.Consume {
			l.writers[s.Query.Streams[1].Store()]++
		}
	}
	for _, tree := range trees {
		if len(l.warnings) < maxWarnings {
			rule{linter: l, Statement: checked[tree], tree: tree}.lint()
		}
	}
	return l.warnings
}

func (r rule) lint() {
	r.annotations()
	for _, declared := range r.tree.Expressions {
		r.expressions(declared)
	}
	if r.expressions(r.tree.Body); r.Statement == nil {
		return
	}
	r.selfComparisons()
	for _, p := range r.Patterns {
		r.pattern(p)
	}
	selects := map[*syntax.Stream]*syntax.Select{}
	syntax.Walk(r.tree, func(n syntax.Node) bool {
		if x, ok := n.(*syntax.Select); ok && len(x.From) > 0 {
			selects[x.From[0]] = x
		}
		return true
	})
	for _, q := range r.Queries() {
		if x := selects[q.Streams[0].Syntax]; x != nil && r.holds(x) {
			query{r, q, x}.lint()
		}
	}
}

// holds reports whether a node is in the statement's own text, and not in an expression declared elsewhere.
func (r rule) holds(n syntax.Node) bool { return within(n.Pos(), r.tree.Span) }

func within(inner, outer syntax.Span) bool {
	return inner.File == outer.File && inner.Start >= outer.Start && inner.End <= outer.End
}

// warn reports a trap. The hint is the advice, and then the statement as the edits leave it, if there are any.
func (r rule) warn(at syntax.Node, advice string, edits []edit, format string, args ...any) {
	if len(r.warnings) >= maxWarnings {
		return
	}
	if r.embedded != nil {
		file := at.Pos().File
		inner, _ := rewrite(syntax.Span{File: file, End: len(file.Text)}, edits)
		at, edits = r.embedded, []edit{replace(r.embedded, quote(inner))}
	} else if at.Pos().File == nil {
		at = r.tree.Body
	}
	if len(edits) > 0 && r.tree.End-r.tree.Start <= maxShown {
		if text, ok := rewrite(r.tree.Span, edits); ok {
			advice += ":\n" + strings.TrimSpace(lineEnds.Replace(text))
		}
	}
	d := r.locator.At(at.Pos(), fmt.Sprintf(format, args...), advice)
	d.Warning, r.warnings = true, append(r.warnings, d)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (r rule) annotation(name string) *syntax.Annotation {
	for _, note := range r.tree.Annotations {
		if strings.EqualFold(note.Name.Value, name) {
			return note
		}
	}
	return nil
}

func (r rule) annotations() {
	_, isUpdate := r.tree.Body.(*syntax.UpdateStream) // the one statement that heeds these two
	if note := r.annotation("priority"); note != nil && !isUpdate {
		r.warn(note, "to try conditions in order, split the stream with on … insert into; otherwise leave it out",
			[]edit{remove(note)}, "@Priority has no effect: it does not change the order in which rules see an event")
	}
	if note := r.annotation("drop"); note != nil && !isUpdate {
		r.warn(note, "to keep events from other rules, split the stream with on … insert into; otherwise leave it out",
			[]edit{remove(note)}, "@Drop has no effect: the other rules still see the event")
	}
	if note := r.annotation("match"); note != nil && len(note.Args) == 1 {
		if literal, ok := note.Args[0].X.(*syntax.Literal); ok && !r.backslashesInMatch(literal) {
			r.embedded = literal
			if x, errors := syntax.ParseExpr(&syntax.File{Text: r.embedded.Value.Str()}); len(errors) == 0 {
				r.expressions(x)
			}
		}
	}
}
