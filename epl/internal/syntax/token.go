package syntax

import "strings"

type tokenKind uint8

const (
	tokenEnd        tokenKind = iota // a semicolon, or the end of the file
	tokenWord                        // a name or a keyword
	tokenBackquoted                  // a name that is never a keyword
	tokenNumber
	tokenString
	tokenSymbol
	tokenBad
)

type token struct {
	kind       tokenKind
	hasComma   bool   // an opening bracket with a comma directly inside
	start, end int    // bytes in the file
	closer     int    // for an opening bracket, how many tokens on it is closed; 0 if it never is
	key        string // a symbol, or a word in lower case; empty for the rest
	problem    *Error // of a tokenBad
}

func (t *token) isName() bool { return t.kind == tokenWord || t.kind == tokenBackquoted }

// isFreeName reports whether t is a name wherever it stands.
func (t *token) isFreeName() bool { return t.isName() && !reserved[t.key] && !clauseWords[t.key] }

// Esper reserves some 140 words. Reflex reserves only those that it must, in three degrees.
var (
	// reserved words are names only in backquotes, after a dot, or where a property is declared.
	reserved = wordSet(`and as between case distinct else false from having in insert is like not null or regexp
		select then true when where`)

	// clauseWords can follow an expression or a stream, so they are aliases only after `as`.
	clauseWords = wordSet(`after all asc at context create define delete desc end escape events every expression
		first for full granularity group initiated inner interval into join last left limit match_recognize measures
		merge offset on order outer output pattern preallocate retain right set snapshot terminated unidirectional
		until update weekday while`)

	// prefixWords mean something else before certain tokens, so Print puts such a name in backquotes.
	prefixWords = wordSet(`all any by cast instanceof irstream istream match_recognize_permute new rstream some terminated`)

	// keywordFunctions are keywords to Esper, so their case does not matter.
	keywordFunctions = wordSet(`avedev avg coalesce count cube exists first grouping grouping_id istream last max
		median min prev prevcount prevtail prevwindow prior rollup stddev sum typeof window`)
)

// unitOrder lists the units of time as a period must.
var unitOrder = []string{"year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"}

// units maps each spelling of a unit to its name.
var units = func() map[string]string {
	spellings := map[string]string{"min": "minute", "sec": "second", "msec": "millisecond", "usec": "microsecond"}
	for _, unit := range unitOrder {
		spellings[unit], spellings[unit+"s"] = unit, unit
	}
	return spellings
}()

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
