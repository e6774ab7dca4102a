package text

import (
	"cmp"
	"errors"
	"strings"
	"unicode/utf8"
)

// A segment is what stands between two % signs: runs of literal text with one _ between each two.
type segment []string

// Like compiles a pattern in which % is any text and _ any character. The escape character, a
// backslash if it is 0, makes the next one literal; at the end of the pattern it is dropped.
func Like(pattern string, escape rune) (*Matcher, error) {
	if !utf8.ValidString(pattern) {
		return nil, errors.New("the pattern is not valid UTF-8")
	}
	segments := splitLike(pattern, cmp.Or(escape, '\\'))
	m := &Matcher{match: likeTest(segments)}
	for _, seg := range segments {
		for _, run := range seg {
			if run != "" && (m.literals == nil || len(run) > len(m.literals[0])) {
				m.literals = []string{run}
			}
		}
	}
	return m, nil
}

func splitLike(pattern string, escape rune) []segment {
	var (
		segments []segment
		current  segment
		run      []byte
		escaped  bool
	)
	for _, r := range pattern {
		switch {
		case !escaped && r == escape:
			escaped = true
		case escaped || r != '%' && r != '_':
			run, escaped = utf8.AppendRune(run, r), false
		default:
			current, run = append(current, string(run)), run[:0]
			if r == '%' {
				segments, current = append(segments, current), nil
			}
		}
	}
	return append(segments, append(current, string(run)))
}

func likeTest(segments []segment) func(string) bool {
	first, last := segments[0], segments[len(segments)-1]
	head, tail := first[0], last[0]
	plainEnds := len(first) == 1 && len(last) == 1
	switch {
	case len(segments) == 1 && plainEnds:
		return func(s string) bool { return s == head }
	case len(segments) == 1:
		return func(s string) bool {
			rest, ok := first.cutPrefix(s)
			return ok && rest == ""
		}
	case len(segments) == 2 && plainEnds:
		return func(s string) bool { return strings.HasPrefix(s, head) && strings.HasSuffix(s[len(head):], tail) }
	case len(segments) == 3 && plainEnds && head == "" && tail == "" && len(segments[1]) == 1:
		inner := segments[1][0]
		return func(s string) bool { return strings.Contains(s, inner) }
	}
	middle := segments[1 : len(segments)-1]
	return func(s string) bool {
		s, ok := first.cutPrefix(s)
		for i := 0; ok && i < len(middle); i++ {
			s, ok = middle[i].cutThrough(s)
		}
		return ok && last.ends(s)
	}
}

func (seg segment) cutPrefix(s string) (string, bool) {
	s, ok := strings.CutPrefix(s, seg[0])
	for i := 1; ok && i < len(seg); i++ {
		_, size := utf8.DecodeRuneInString(s)
		s, ok = strings.CutPrefix(s[size:], seg[i])
		ok = ok && size > 0
	}
	return s, ok
}

// cutThrough returns what follows the segment's first occurrence. No later one can leave more.
func (seg segment) cutThrough(s string) (string, bool) {
	for {
		at := strings.Index(s, seg[0])
		if at < 0 {
			return "", false
		}
		if rest, ok := seg.cutPrefix(s[at:]); ok || at == len(s) {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		s = s[at+size:]
	}
}

func (seg segment) ends(s string) bool {
	s, ok := strings.CutSuffix(s, seg[len(seg)-1])
	for i := len(seg) - 2; ok && i >= 0; i-- {
		_, size := utf8.DecodeLastRuneInString(s)
		s, ok = strings.CutSuffix(s[:len(s)-size], seg[i])
		ok = ok && size > 0
	}
	return ok
}
