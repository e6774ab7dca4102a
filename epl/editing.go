package epl

import (
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/check"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// Offset returns where the rule's Text begins in its source, in bytes.
func (r *Rule) Offset() int { return r.planned.Syntax.Start }

// GivenName returns the rule's @Name, or "". It differs from Name if an earlier rule has that name.
func (r *Rule) GivenName() string {
	for _, note := range r.planned.Syntax.Annotations {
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
