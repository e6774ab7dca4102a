// Package text matches text: EPL's like, Java's regular expressions, and many literals in one scan.
// Nothing in it changes once it is built, so engines may share it.
package text

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Matcher tests whole texts against a pattern.
type Matcher struct {
	match    func(string) bool
	literals []string
}

// Match reports whether all of s fits the pattern.
func (m *Matcher) Match(s string) bool { return m.match(s) }

// Literals returns strings of which every matching text contains at least one, or nil if none are known.
func (m *Matcher) Literals() []string { return m.literals }

// Regexp compiles a regular expression in Java's syntax that must match the whole text.
func Regexp(pattern string) (*Matcher, error) {
	e, err := parseJava(pattern, wholeText)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(e.tree.Simplify())
	if err != nil {
		return nil, plainError(err)
	}
	var match func(string) bool
	if automaton := newDFA(program); automaton != nil {
		match = automaton.match
	} else {
		re, err := regexp.Compile(`\A(?:` + e.source + `)\z`)
		if err != nil {
			return nil, plainError(err)
		}
		match = re.MatchString
	}
	if !worthTesting(e.literals) {
		return &Matcher{match, e.literals}, nil
	}
	return &Matcher{func(s string) bool { return containsAny(s, e.literals) && match(s) }, e.literals}, nil
}

// worthTesting reports whether looking for each of the literals costs less than running the expression.
func worthTesting(literals []string) bool { return len(literals) > 0 && len(literals) <= 4 }

func containsAny(s string, literals []string) bool {
	return slices.ContainsFunc(literals, func(literal string) bool { return strings.Contains(s, literal) })
}
