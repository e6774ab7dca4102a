package syntax

import (
	"fmt"
	"slices"
	"strings"
)

// Error is a mistake in a file's syntax.
type Error struct {
	Span
	Message, Hint string
}

func (e *Error) Error() string { return e.Message }

// attempt runs parse, and records the error that it fails with.
func (p *parser) attempt(parse func()) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			p.errors = append(p.errors, failure)
		default:
			panic(failure)
		}
	}()
	parse()
}

func (p *parser) fail(span Span, hint, format string, args ...any) {
	panic(&Error{Span: span, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// failLeftOut refuses a part of Esper's language that Reflex does not have.
func (p *parser) failLeftOut(span Span, feature, hint string) {
	p.fail(span, hint, "Reflex leaves out %s", feature)
}

// failExpected refuses the next token, or the misspelt keyword before it that was taken for an alias.
func (p *parser) failExpected(what string) {
	t := p.peek(0)
	if t.kind == tokenBad {
		panic(t.problem)
	}
	if p.pos > 0 && p.bareAlias == p.pos-1 {
		alias := &p.tokens[p.bareAlias]
		if hint := p.spellingHint(alias); hint != "" && p.spellingHint(t) == "" {
			p.fail(p.spanOf(alias), hint, "unexpected %s", p.describe(alias))
		}
	}
	p.fail(p.here(), p.hint(), "expected %s, found %s", what, p.describe(t))
}

func (p *parser) failUnclosed(opener *token, closer string) {
	if opener.closer == 0 && !slices.ContainsFunc(p.tokens, func(t token) bool { return t.kind == tokenBad }) {
		p.fail(p.spanOf(opener), fmt.Sprintf("add %s before %s", closer, p.describe(p.peek(0))), "this %s is never closed", opener.key)
	}
	if slices.Contains(p.tried, ",") {
		p.failExpected(alternatives([]string{",", closer}))
	}
	p.failExpected(quote(closer))
}

// foreignUnits are the abbreviations of other languages.
var foreignUnits = map[string]string{
	"us": "usec", "ms": "msec", "millis": "msec", "s": "sec", "secs": "sec", "m": "min", "mins": "min",
	"h": "hours", "hr": "hours", "hrs": "hours", "d": "days", "w": "weeks", "y": "years",
}

// hint guesses what was meant by the next token.
func (p *parser) hint() string {
	t, previous := p.peek(0), p.tokens[max(p.pos-1, 0)]
	switch {
	case p.pos == 0 && t.key == "#":
		return "a comment starts with // or --"
	case p.at("-", "-"):
		return "to start a comment, put a space after --"
	case p.pos == 0:
	case previous.kind == tokenNumber && foreignUnits[t.key] != "":
		return didYouMean(foreignUnits[t.key])
	case previous.kind == tokenString && t.kind == tokenString && previous.end == t.start:
		return `a quote inside a string is written \' or \"`
	case previous.key == "," && (t.kind == tokenEnd || slices.Contains([]string{"from", ")", "]", "}"}, t.key)):
		return "remove the comma before it"
	case t.key == "not" && previous.kind == tokenSymbol, t.key == "every", t.key == "not" && previous.key == "every":
		return "put it and what it applies to in parentheses"
	}
	if reserved[t.key] && slices.Contains([]string{",", ")", "=", "!="}, p.peek(1).key) {
		return "to use it as a name, write `" + p.here().Text() + "`"
	}
	if previous.kind == tokenNumber {
		p.tried = append(append(p.tried, unitOrder...), "sec", "min", "msec", "days", "hours", "minutes", "seconds", "milliseconds")
	}
	return p.spellingHint(t)
}

func (p *parser) spellingHint(t *token) string {
	if t.kind != tokenWord || reserved[t.key] || slices.Contains(p.tried, t.key) {
		return ""
	}
	return didYouMean(Nearest(t.key, p.tried))
}

func didYouMean(word string) string {
	if word == "" {
		return ""
	}
	return "did you mean " + quote(word) + "?"
}

func (p *parser) describe(t *token) string {
	const longest = 40
	switch text := p.spanOf(t).Text(); {
	case text == "":
		return "the end of the text"
	case t.kind == tokenString:
		return "a string"
	case len([]rune(text)) > longest:
		return quote(string([]rune(text)[:longest]) + "…")
	default:
		return quote(text)
	}
}

func quote(text string) string { return `"` + text + `"` }

// alternatives words a choice: "a", "b" or "c".
func alternatives(keys []string) string {
	last := len(keys) - 1
	return quote(strings.Join(keys[:last], `", "`)) + " or " + quote(keys[last])
}
