package text

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const (
	// maxPattern leaves room for a list of some thousand words, and bounds the cost of compiling.
	maxPattern = 1 << 16
	// maxClassDepth bounds recursion; people nest classes two deep.
	maxClassDepth = 20

	lineEnds = `\n\r\x{85}\x{2028}\x{2029}`
	// endGroup names the groups that markedSearch adds. No name in Java starts with a digit.
	endGroup = "0end"
)

// A use decides what `$` becomes. Java's also matches before a last line end, without taking it;
// Go has no way to look ahead.
type use uint8

const (
	wholeText    use = iota // only the very end counts
	search                  // the line end is taken
	markedSearch            // it is taken in an endGroup, to be given back
)

// expression is a Java regular expression in Go's terms.
type expression struct {
	source   string
	tree     *syntax.Regexp
	literals []string
}

func parseJava(pattern string, use use) (*expression, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the regular expression is longer than %d bytes", maxPattern)
	}
	if !utf8.ValidString(pattern) {
		return nil, invalid(string(syntax.ErrInvalidUTF8))
	}
	t := translator{rest: pattern, use: use}
	for t.skipComments(); t.rest != "" && t.err == nil; t.skipComments() {
		t.out.WriteString(t.token())
	}
	if t.err != nil {
		return nil, t.err
	}
	tree, err := syntax.Parse(t.out.String(), syntax.Perl)
	if err != nil {
		return nil, plainError(err)
	}
	return &expression{t.out.String(), tree, requiredLiterals(tree)}, nil
}

func invalid(reason string) error { return errors.New("invalid regular expression: " + reason) }

// plainError leaves out the translated pattern, which the user never wrote.
func plainError(err error) error {
	cause, ok := errors.AsType[*syntax.Error](err)
	switch {
	case !ok:
		return err
	case cause.Code == syntax.ErrInvalidRepeatSize:
		return invalid(fmt.Sprintf("invalid repeat count %s: counts must rise, and reach 1000 at most", cause.Expr))
	}
	return invalid(string(cause.Code))
}

// flags are those of Java's flags that are in force.
type flags struct{ fold, dotAll, multiline, unixLines, comments bool }

type translator struct {
	rest  string
	out   strings.Builder
	use   use
	flags flags
	outer []flags // those to restore at each open group's end
	err   error
}

func (t *translator) fail(err error) string {
	if t.err == nil {
		t.err = err
	}
	t.rest = ""
	return ""
}

func (t *translator) refuse(feature string) string {
	return t.fail(fmt.Errorf("%s is not supported: regular expressions run in linear time", feature))
}

func (t *translator) take(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

// takeMatch consumes what an anchored expression matches, and returns its groups or nil.
func (t *translator) takeMatch(re *regexp.Regexp) []string {
	groups := re.FindStringSubmatch(t.rest)
	if groups != nil {
		t.rest = t.rest[len(groups[0]):]
	}
	return groups
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

var (
	commentSyntax = regexp.MustCompile(`^(?:[ \t-\r]|#[^\n\r]*)*`)
	repeatSyntax  = regexp.MustCompile(`^(?:[*+?]|\{\d+(?:,\d*)?\})`)
	nameSyntax    = regexp.MustCompile(`^\?P?<([A-Za-z_]\w*)>`)
	flagSyntax    = regexp.MustCompile(`^\?([A-Za-z]*)(?:-([A-Za-z]*))?([:)])`)
)

func (t *translator) skipComments() {
	if t.flags.comments {
		t.takeMatch(commentSyntax)
	}
}

func (t *translator) token() string {
	if repeat := t.takeMatch(repeatSyntax); repeat != nil {
		if t.take("+") {
			return t.refuse("a possessive quantifier (" + repeat[0] + "+)")
		}
		return repeat[0]
	}
	switch r := t.next(); r {
	case '\\':
		return t.escape()
	case '[':
		return t.class(0).String()
	case '(':
		return t.group()
	case ')':
		if last := len(t.outer) - 1; last >= 0 {
			t.flags, t.outer = t.outer[last], t.outer[:last]
		}
		return ")"
	case '.':
		if t.flags.dotAll {
			return `(?s:.)`
		} else if t.flags.unixLines {
			return `[^\n]`
		}
		return `[^` + lineEnds + `]`
	case '^':
		if t.flags.multiline {
			return `(?m:^)`
		}
		return `\A`
	case '$':
		return t.end(t.flags.multiline)
	case '|':
		return "|"
	default:
		return quote(r)
	}
}

func (t *translator) end(ofLine bool) string {
	before, end := `(?:\r\n|[`+lineEnds+`])?`, `\z`
	switch {
	case ofLine:
		before, end = `\r?`, `(?m:$)`
	case t.use == wholeText:
		return end
	case t.flags.unixLines:
		before = `\n?`
	}
	if t.use == markedSearch {
		before = `(?P<` + endGroup + `>` + before + `)`
	}
	return `(?:` + before + end + `)`
}

func (t *translator) group() string {
	t.outer = append(t.outer, t.flags)
	switch {
	case !strings.HasPrefix(t.rest, "?"):
		return "("
	case t.take("?="), t.take("?!"):
		return t.refuse("look-ahead, (?=…) or (?!…),")
	case t.take("?<="), t.take("?<!"):
		return t.refuse("look-behind, (?<=…) or (?<!…),")
	case t.take("?>"):
		return t.refuse("an atomic group, (?>…),")
	}
	if name := t.takeMatch(nameSyntax); name != nil {
		return "(?P<" + name[1] + ">"
	}
	change := t.takeMatch(flagSyntax)
	if change == nil {
		return t.fail(invalid("(? must be followed by <name>, flags or a colon"))
	}
	t.setFlags(change[1], true)
	t.setFlags(change[2], false)
	if change[3] == ")" {
		t.outer = t.outer[:len(t.outer)-1]
	}
	if t.flags.fold {
		return "(?i" + change[3]
	}
	return "(?-i" + change[3]
}

func (t *translator) setFlags(letters string, on bool) {
	for _, letter := range letters {
		switch letter {
		case 'i':
			t.flags.fold = on
		case 's':
			t.flags.dotAll = on
		case 'm':
			t.flags.multiline = on
		case 'd':
			t.flags.unixLines = on
		case 'x':
			t.flags.comments = on
		case 'u': // Go always folds the case of all letters
		default:
			t.fail(invalid(fmt.Sprintf("the flag (?%c) is not supported", letter)))
		}
	}
}

// escape translates what follows a backslash outside a class.
func (t *translator) escape() string {
	switch {
	case t.take("Q"):
		return t.quoted()
	case t.take("Z"):
		return t.end(false)
	case t.take("R"):
		return `(?:\r\n|[` + shorthands['v'] + `])`
	case t.rest == "":
	case strings.IndexByte("AzbB", t.rest[0]) >= 0:
		return `\` + string(t.next())
	case strings.IndexByte("123456789k", t.rest[0]) >= 0:
		return t.refuse(`a back-reference (\` + t.rest[:1] + ")")
	}
	if set, ok := t.namedClass(); ok {
		return set.String()
	}
	return quote(t.escapedRune())
}

// quoted translates the text up to \E.
func (t *translator) quoted() string {
	var literal string
	literal, t.rest, _ = strings.Cut(t.rest, `\E`)
	var out strings.Builder
	for _, r := range literal {
		out.WriteString(quote(r))
	}
	return out.String()
}

// quote writes r so that it means itself, in a class or outside.
func quote(r rune) string {
	if syntax.IsWordChar(r) {
		return string(r)
	}
	return fmt.Sprintf(`\x{%x}`, r)
}
