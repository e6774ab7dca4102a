package cepprocessor

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/otelcol-reflex/reflex/epl"
)

func rulesIn(program *epl.Program, source string) []*epl.Rule {
	return slices.DeleteFunc(slices.Clone(program.Rules()), func(rule *epl.Rule) bool { return rule.File != source })
}

func rulesBySource(program *epl.Program) map[string][]*epl.Rule {
	rules := map[string][]*epl.Rule{}
	for _, rule := range program.Rules() {
		rules[rule.File] = append(rules[rule.File], rule)
	}
	return rules
}

// nameable is false of a declaration, which other sources may repeat only in the same words.
func nameable(rule *epl.Rule) bool { return rule.GivenName() == "" && !rule.Declares() }

var inQuotes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func annotationFor(name string) string { return "@Name('" + inQuotes.Replace(name) + "') " }

// placeForName finds the statement that a text's name belongs to, if that has none yet:
// the last that emits, or if none does, the last of all.
func placeForName(statements []*epl.Rule, name string) (start *int) {
	emits := false
	for _, s := range statements {
		if s.Name == name {
			return nil
		}
		if s.Emits && !emits {
			start, emits = nil, true
		}
		if s.Emits == emits && nameable(s) {
			start = new(s.Offset())
		}
	}
	return start
}

// plainPlaceForName is placeForName for the usual text, one select after any schemas, and saves compiling it twice.
func plainPlaceForName(outline []epl.Heading) (start *int) {
	at := slices.IndexFunc(outline, func(h epl.Heading) bool { return h.Schema == "" })
	if at < 0 || at < len(outline)-1 || !outline[at].Select || outline[at].GivenName != "" {
		return nil
	}
	return &outline[at].Offset
}

// named returns the text with the @Name that it takes from its own name.
func (t *storedText) named(name string) string {
	text := t.latest().Text
	if t.NameAt == nil {
		return text
	}
	return text[:*t.NameAt] + annotationFor(name) + text[*t.NameAt:]
}

// unshift makes a diagnostic about what named returned one about the text as it was written.
func (t *storedText) unshift(name string, d *epl.Diagnostic) {
	if t.NameAt == nil {
		return
	}
	before, added := t.latest().Text[:*t.NameAt], annotationFor(name)
	if d.Line == 1+strings.Count(before, "\n") {
		column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		if d.Source = strings.Replace(d.Source, added, "", 1); d.Column > column {
			d.Column = max(column, d.Column-utf8.RuneCountInString(added))
		} else if d.Column == column {
			d.Length = max(1, d.Length-utf8.RuneCountInString(added))
		}
	}
}

// terminated ends a text so that another can follow it.
func terminated(text string) string {
	text = strings.TrimSpace(text)
	switch lastLine := text[strings.LastIndexByte(text, '\n')+1:]; {
	case strings.Contains(lastLine, "//"):
		return text + "\n;"
	case strings.HasSuffix(text, ";"):
		return text
	}
	return text + ";"
}

// withoutPaused leaves the other statements on their lines, and under the names that their places gave them.
func withoutPaused(rules []*epl.Rule, source epl.Source, paused map[string]bool) epl.Source {
	var text strings.Builder
	done := 0
	for _, s := range rules {
		text.WriteString(source.Text[done:s.Offset()])
		if done = s.Offset(); paused[s.Name] {
			text.WriteString(strings.Repeat("\n", strings.Count(s.Text, "\n")))
			done += len(s.Text)
		} else if nameable(s) {
			text.WriteString(annotationFor(s.Name))
		}
	}
	return epl.Source{Name: source.Name, Text: text.String() + source.Text[done:]}
}
