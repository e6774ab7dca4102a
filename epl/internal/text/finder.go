package text

import (
	"regexp"
	"regexp/syntax"
	"slices"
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
	literals []string     // to test first
	names    []string     // of the user's groups, the whole match being the first
	empty    *syntax.Prog // set if a match may be empty
}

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
	f := &Finder{re: re}
	f.names = slices.DeleteFunc(slices.Clone(re.SubexpNames()), func(name string) bool { return name == endGroup })
	if worthTesting(e.literals) {
		f.literals = e.literals
	}
	walk, kinds := newWalker(e.program), []rune{-1, 'a', '\n', ' '}
	for _, before := range kinds {
		for _, after := range kinds {
			if walk.accepts([]uint32{uint32(e.program.Start)}, before, after) {
				f.empty = e.program
			}
		}
	}
	return f, nil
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

// All returns the first limit matches, or all if limit is negative.
func (f *Finder) All(s string, limit int) []Found {
	if f.literals != nil && !containsAny(s, f.literals) {
		return nil
	}
	matches := f.re.FindAllStringSubmatchIndex(s, limit)
	all := make([]Found, 0, len(matches))
	var walk *walker
	if f.empty != nil {
		walk = newWalker(f.empty)
	}
	for i, match := range matches {
		start, end := match[0], match[1]
		all = append(all, f.unmark(match))
		// Go skips an empty match right after another match. Java does not.
		adjoined := i+1 < len(matches) && matches[i+1][0] == end
		if walk != nil && start < end && !adjoined && len(all) != limit && emptyAt(walk, s, end) {
			empty := slices.Repeat(Found{-1}, 2*len(f.names))
			empty[0], empty[1] = end, end
			all = append(all, empty)
		}
		if len(all) == limit {
			break
		}
	}
	return all
}

func emptyAt(walk *walker, s string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:at])
	after, size := utf8.DecodeRuneInString(s[at:])
	if size == 0 {
		after = -1
	}
	return walk.accepts([]uint32{uint32(walk.program.Start)}, before, after)
}

// unmark removes the endGroups from a match, and gives back the line end that `$` took.
func (f *Finder) unmark(match []int) Found {
	if match == nil || len(match) == 2*len(f.names) {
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
// and without empty parts at the end if it is 0.
func (f *Finder) Split(s string, limit int) []string {
	wanted := -1
	if limit > 0 {
		wanted = limit
	}
	var parts []string
	from := 0
	for _, match := range f.All(s, wanted) {
		if match[1] > 0 && len(parts)+1 != limit {
			parts, from = append(parts, s[from:match[0]]), match[1]
		}
	}
	parts = append(parts, s[from:])
	for limit == 0 && s != "" && len(parts) > 0 && parts[len(parts)-1] == "" {
		parts = parts[:len(parts)-1]
	}
	return parts
}
