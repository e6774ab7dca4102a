package text

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Search compiles a regular expression in Java's syntax that may match anywhere in a text. Every text
// that it matches contains one of the literals, unless they are nil. Where `$` matches before a last
// line end, the match includes that line end.
func Search(pattern string) (re *regexp.Regexp, literals []string, err error) {
	re, e, err := compileSearch(pattern, search)
	if err != nil {
		return nil, nil, err
	}
	return re, e.literals, nil
}

func compileSearch(pattern string, use use) (*regexp.Regexp, *expression, error) {
	e, err := parseJava(pattern, use)
	if err != nil {
		return nil, nil, err
	}
	re, err := regexp.Compile(e.source)
	return re, e, plainError(err)
}

// Finder finds matches where Java's Matcher.find does.
type Finder struct {
	re       *regexp.Regexp
	resume   *regexp.Regexp // if re looks at the character before a place: any character, then re as a group
	loops    bool           // whether a search may read any distance past its match
	literals []string       // to test first
	names    []string       // of the user's groups, the whole match being the first
}

// Each search is linear, but all the searches of `<[^>]*>|<` in "<<<<…" together are not. So those in
// more than shortText bytes are metered, and may read the text maxPasses times.
const (
	shortText = 256
	maxPasses = 64
)

// A Found holds the start and end of a match, then of each group; -1 if the group took no part.
type Found []int

// Group returns the text of a group, 0 being the whole match.
func (m Found) Group(s string, group int) (string, bool) {
	if m[2*group] < 0 {
		return "", false
	}
	return s[m[2*group]:m[2*group+1]], true
}

// NewFinder compiles a regular expression in Java's syntax.
func NewFinder(pattern string) (*Finder, error) {
	re, e, err := compileSearch(pattern, markedSearch)
	if err != nil {
		return nil, err
	}
	f := &Finder{re: re, loops: hasOp(e.tree, syntax.OpStar, syntax.OpPlus, syntax.OpRepeat)}
	f.names = slices.DeleteFunc(slices.Clone(re.SubexpNames()), func(name string) bool { return name == endGroup })
	if worthTesting(e.literals) {
		f.literals = e.literals
	}
	if hasOp(e.tree, syntax.OpBeginText, syntax.OpBeginLine, syntax.OpWordBoundary, syntax.OpNoWordBoundary) {
		if f.resume, err = regexp.Compile(`(?s:.)(` + e.source + `)`); err != nil {
			return nil, plainError(err)
		}
	}
	return f, nil
}

func hasOp(re *syntax.Regexp, ops ...syntax.Op) bool {
	return slices.Contains(ops, re.Op) || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return hasOp(sub, ops...) })
}

// GroupNames returns each group's name or "", starting with the whole match.
func (f *Finder) GroupNames() []string { return f.names }

// First returns the first match, or nil.
func (f *Finder) First(s string) Found {
	if f.literals != nil && !containsAny(s, f.literals) {
		return nil
	}
	return f.unmark(f.re.FindStringSubmatchIndex(s))
}

// all returns the first limit matches, or all if limit is negative. It fails past maxPasses.
func (f *Finder) all(s string, limit int) (matches []Found, ok bool) {
	if f.literals != nil && !containsAny(s, f.literals) {
		return nil, true
	}
	budget := maxPasses * len(s)
	for from := 0; from <= len(s) && len(matches) != limit && budget >= 0; {
		match, read := f.find(s, from)
		if match == nil {
			break
		}
		budget, from = budget-read, match[1]
		if match[0] == from {
			_, size := utf8.DecodeRuneInString(s[from:])
			if f.marked() && strings.HasPrefix(s[from:], "\r\n") {
				size++ // Java's $ does not match inside a line end
			}
			from += max(size, 1)
		}
		matches = append(matches, match)
	}
	return matches, budget >= 0
}

// find returns the first match at or after from, and how many bytes a metered search read.
func (f *Finder) find(s string, from int) (match Found, read int) {
	re := f.re
	if f.resume != nil && from > 0 {
		_, size := utf8.DecodeLastRuneInString(s[:from])
		re, from = f.resume, from-size
	}
	if rest := s[from:]; f.loops && len(rest) > shortText {
		reader := strings.NewReader(rest)
		match = re.FindReaderSubmatchIndex(reader)
		read = len(rest) - reader.Len()
	} else {
		match = re.FindStringSubmatchIndex(rest)
	}
	if match != nil && re == f.resume {
		match = match[2:]
	}
	for i, at := range match {
		if at >= 0 {
			match[i] += from
		}
	}
	return f.unmark(match), read
}

func (f *Finder) marked() bool { return f.re.NumSubexp() >= len(f.names) }

// unmark removes the endGroups from a match, and gives back the line end that `$` took.
func (f *Finder) unmark(match []int) Found {
	if match == nil || !f.marked() {
		return match
	}
	kept, end := match[:0], match[1]
	for group, name := range f.re.SubexpNames() {
		if from, to := match[2*group], match[2*group+1]; name != endGroup {
			kept = append(kept, from, to)
		} else if to == end {
			end = from
		}
	}
	for i := range kept {
		kept[i] = min(kept[i], end)
	}
	return kept
}

// Split cuts s at each match, as Java's String.split: into limit parts at most if limit is positive,
// and without empty parts at the end if it is 0. It fails if the searches would not take linear time.
func (f *Finder) Split(s string, limit int) ([]string, bool) {
	wanted := -1
	if limit > 0 {
		wanted = limit
	}
	matches, ok := f.all(s, wanted)
	var parts []string
	from := 0
	for _, match := range matches {
		if match[1] > 0 && len(parts)+1 != limit {
			parts, from = append(parts, s[from:match[0]]), match[1]
		}
	}
	parts = append(parts, s[from:])
	for limit == 0 && s != "" && len(parts) > 0 && parts[len(parts)-1] == "" {
		parts = parts[:len(parts)-1]
	}
	return parts, ok
}
