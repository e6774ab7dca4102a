package epl

import (
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/check"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// Offset returns where the rule's Text begins in its source, in bytes.
func (r *Rule) Offset() int { return r.planned.Syntax.Start }

// GivenName returns the rule's @Name, or "". It differs from Name if an earlier rule has that name.
func (r *Rule) GivenName() string { return givenName(r.planned.Syntax) }

// Declares reports whether it creates a named window, a table or a variable, after which it is named.
func (r *Rule) Declares() bool { return r.planned.Store != nil || r.planned.Variable != nil }

// Heading is what is known of a statement without compiling it.
type Heading struct {
	Offset    int    // as Rule.Offset
	GivenName string // as Rule.GivenName
	Select    bool   // it is a select, perhaps with insert into
	Schema    string // the type that it declares, if it is a create schema
}

// Outline lists the statements of a source that are well formed.
func Outline(source Source) (headings []Heading) {
	statements, _ := syntax.Parse(&syntax.File{Name: source.Name, Text: source.Text})
	for _, statement := range statements {
		heading := Heading{Offset: statement.Start, GivenName: givenName(statement)}
		switch body := statement.Body.(type) {
		case *syntax.Select:
			heading.Select = true
		case *syntax.CreateSchema:
			heading.Schema = body.Name.Value
		}
		headings = append(headings, heading)
	}
	return headings
}

func givenName(statement *syntax.Statement) string {
	for _, note := range statement.Annotations {
		if strings.EqualFold(note.Name.Value, "name") && len(note.Args) > 0 {
			if text, ok := note.Args[0].X.(*syntax.Literal); ok {
				return strings.TrimSpace(text.Value.Str())
			}
		}
	}
	return ""
}

// Word is a name that the language defines.
type Word = check.Word

// Vocabulary lists the functions, aggregates, methods, windows and annotations, for an editor's completion.
func Vocabulary() []Word { return check.Vocabulary() }
