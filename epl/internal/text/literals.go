package text

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// maxLiterals bounds the alternatives that are spelled out for one expression.
	maxLiterals = 64
	// maxSpelledClass keeps [Ee] and leaves out [0-9], which multiplies the literals and hardly narrows the search.
	maxSpelledClass = 4
	// longEnough is the length at which a literal is rare, and the Scanner at its fastest.
	longEnough = 12
)

// requiredLiterals returns strings of which every match of re contains one, or nil.
func requiredLiterals(re *syntax.Regexp) []string {
	literals, _ := spell(re)
	if shortest(literals) == 0 {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(literals)))
}

// spell returns strings of which each match of re contains one. If exact, each match is one of them.
func spell(re *syntax.Regexp) (literals []string, exact bool) {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return []string{""}, true
	case syntax.OpLiteral:
		return spellSequence(len(re.Rune), func(i int) ([]string, bool) { return spellRunes(cases(re.Rune[i], re.Flags)) })
	case syntax.OpCharClass:
		var members []rune
		for i := 0; i < len(re.Rune); i += 2 {
			for r := re.Rune[i]; r <= re.Rune[i+1] && len(members) <= maxSpelledClass; r++ {
				members = append(members, r)
			}
		}
		return spellRunes(members)
	case syntax.OpCapture:
		return spell(re.Sub[0])
	case syntax.OpConcat:
		return spellSequence(len(re.Sub), func(i int) ([]string, bool) { return spell(re.Sub[i]) })
	case syntax.OpAlternate:
		return spellChoice(re.Sub)
	case syntax.OpQuest:
		return spellChoice([]*syntax.Regexp{re.Sub[0], {Op: syntax.OpEmptyMatch}})
	case syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpPlus || re.Min > 0 {
			literals, _ = spell(re.Sub[0])
		}
	default:
	}
	return literals, false
}

func spellRunes(runes []rune) (literals []string, exact bool) {
	// The replacement character also matches any byte that is not UTF-8.
	if len(runes) == 0 || len(runes) > maxSpelledClass || slices.Contains(runes, utf8.RuneError) {
		return nil, false
	}
	for _, r := range runes {
		literals = append(literals, string(r))
	}
	return literals, true
}

func spellChoice(choices []*syntax.Regexp) (all []string, allExact bool) {
	allExact = true
	for _, choice := range choices {
		literals, exact := spell(choice)
		if literals == nil || len(all)+len(literals) > maxLiterals {
			return nil, false
		}
		all, allExact = append(all, literals...), allExact && exact
	}
	return all, allExact
}

// spellSequence joins neighbouring exact parts into runs, and picks the most telling run or part.
func spellSequence(parts int, part func(int) ([]string, bool)) (best []string, allExact bool) {
	const longestRun = 256 // keeps joining linear
	run, allExact := []string{""}, true
	for i := range parts {
		literals, exact := part(i)
		switch {
		case !exact:
			best, run, allExact = better(better(best, run), literals), []string{""}, false
		case len(run)*len(literals) > maxLiterals || len(run[0]) >= longestRun:
			best, run, allExact = better(best, run), literals, false
		default:
			joined := make([]string, 0, len(run)*len(literals))
			for _, head := range run {
				for _, tail := range literals {
					joined = append(joined, head+tail)
				}
			}
			run = joined
		}
	}
	if allExact {
		return run, true
	}
	return better(best, run), false
}

// better prefers long literals, then few, then longer still.
func better(a, b []string) []string {
	rank := func(literals []string) []int {
		return []int{min(shortest(literals), longEnough), -len(literals), shortest(literals)}
	}
	if slices.Compare(rank(b), rank(a)) > 0 {
		return b
	}
	return a
}

func shortest(literals []string) int {
	if len(literals) == 0 {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b string) int { return len(a) - len(b) }))
}
