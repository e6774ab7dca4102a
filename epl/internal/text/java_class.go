package text

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// charSet is what stands between the brackets of a class in Go's syntax. Joining two gives their union.
type charSet string

const everything charSet = `\x{0}-\x{10ffff}`

func (s charSet) String() string { return "[" + string(cmp.Or(s, "^"+everything)) + "]" }

var shorthands = map[rune]string{
	'd': `\d`,
	'w': `\w`,
	's': `[:space:]`,
	'h': `\t\p{Zs}\x{180e}`,
	'v': `\x{b}\f` + lineEnds,
}

// properties are the names in \p{…} that Go lacks or reads differently.
var properties = map[string]charSet{
	"Lower": "[:lower:]", "Upper": "[:upper:]", "ASCII": "[:ascii:]", "Alpha": "[:alpha:]", "Digit": "[:digit:]",
	"Alnum": "[:alnum:]", "Punct": "[:punct:]", "Graph": "[:graph:]", "Print": "[:print:]", "Blank": "[:blank:]",
	"Cntrl": "[:cntrl:]", "XDigit": "[:xdigit:]", "Space": "[:space:]",
	"IsAlphabetic": `\pL\p{Nl}`, "IsLowercase": `\p{Ll}`, "IsUppercase": `\p{Lu}`, "IsDigit": `\p{Nd}`,
	"IsWhite_Space": `[:space:]\x{85}\pZ`, "IsWhiteSpace": `[:space:]\x{85}\pZ`,
	"javaLowerCase": `\p{Ll}`, "javaUpperCase": `\p{Lu}`, "javaLetter": `\pL`, "javaDigit": `\p{Nd}`,
	"javaLetterOrDigit": `\pL\p{Nd}`,
}

var (
	propertySyntax = regexp.MustCompile(`^([pP])(?:\{([\w=]+)\}|([A-Z]))`)
	propertyPrefix = regexp.MustCompile(`^(?:Is|sc=|script=|gc=|general_category=)`)
	hexSyntax      = regexp.MustCompile(`^(?:x([[:xdigit:]]{2})|x\{([[:xdigit:]]{1,6})\}|u([[:xdigit:]]{4}))`)
	lowHalfSyntax  = regexp.MustCompile(`^\\u([dD][c-fC-F][[:xdigit:]]{2})`)
	octalSyntax    = regexp.MustCompile(`^0([0-3][0-7]{2}|[0-7]{1,2})`)
)

// class reads up to the bracket that closes a class. Java's classes nest, and intersect with &&.
func (t *translator) class(depth int) charSet {
	if depth > maxClassDepth {
		return charSet(t.fail(invalid("classes nest too deeply")))
	}
	negated := t.take("^")
	var excluded, union strings.Builder // excluded is what the operands before the last && lack
	for first := true; ; first = false {
		switch t.skipComments(); {
		case t.rest == "":
			return charSet(t.fail(invalid(string(syntax.ErrMissingBracket))))
		case !first && t.take("]"):
			set := charSet(union.String())
			if excluded.Len() > 0 {
				set = t.complement(charSet(excluded.String()) + t.complement(set))
			}
			if negated {
				return t.complement(set)
			}
			return set
		case t.take("&&"):
			excluded.WriteString(string(t.complement(charSet(union.String()))))
			union.Reset()
		case t.take("["):
			union.WriteString(string(t.class(depth + 1)))
		default:
			union.WriteString(string(t.classItem()))
		}
	}
}

func (t *translator) classItem() charSet {
	if t.take(`\Q`) {
		return charSet(t.quoted())
	}
	low := t.next()
	if low == '\\' {
		if set, ok := t.namedClass(); ok {
			return set
		}
		low = t.escapedRune()
	}
	if len(t.rest) < 2 || t.rest[1] == ']' || t.rest[1] == '[' || !t.take("-") {
		return charSet(quote(low))
	}
	high := t.next()
	if high == '\\' {
		high = t.escapedRune()
	}
	return charSet(quote(low) + "-" + quote(high))
}

// complement has Go's parser work out the ranges, since its syntax cannot negate part of a class.
func (t *translator) complement(set charSet) charSet {
	if set == "" {
		return everything
	}
	mode := syntax.Perl
	if t.flags.fold {
		mode |= syntax.FoldCase
	}
	tree, err := syntax.Parse("[^"+string(set)+"]", mode)
	if err != nil {
		return charSet(t.fail(plainError(err)))
	}
	var out strings.Builder
	switch tree.Op {
	case syntax.OpAnyChar:
		return everything
	case syntax.OpAnyCharNotNL:
		return `\x{0}-\x{9}\x{b}-\x{10ffff}`
	case syntax.OpLiteral:
		for _, r := range cases(tree.Rune[0], tree.Flags) {
			out.WriteString(quote(r))
		}
	default:
		for i := 0; i < len(tree.Rune); i += 2 {
			out.WriteString(quote(tree.Rune[i]) + "-" + quote(tree.Rune[i+1]))
		}
	}
	return charSet(out.String())
}

// cases returns the characters that a literal r matches.
func cases(r rune, mode syntax.Flags) []rune {
	all := []rune{r}
	for other := unicode.SimpleFold(r); mode&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
		all = append(all, other)
	}
	return all
}

// namedClass reads a class such as \d or \p{Alpha}, after its backslash.
func (t *translator) namedClass() (charSet, bool) {
	var set charSet
	var letter rune // a capital negates
	if property := t.takeMatch(propertySyntax); property != nil {
		set, letter = t.property(property[2]+property[3]), rune(property[1][0])
	} else if t.rest != "" && shorthands[rune(t.rest[0]|0x20)] != "" {
		letter = t.next()
		set = charSet(shorthands[unicode.ToLower(letter)])
	} else {
		return "", false
	}
	if unicode.IsUpper(letter) {
		return t.complement(set), true
	}
	return set, true
}

func (t *translator) property(name string) charSet {
	if set, ok := properties[name]; ok {
		return set
	}
	set := `\p{` + propertyPrefix.ReplaceAllString(name, "") + `}`
	if _, err := syntax.Parse(set, syntax.Perl); err != nil {
		return charSet(t.fail(invalid(`unknown character class \p{` + name + `}`)))
	}
	return charSet(set)
}

// escapedRune reads one character, after its backslash.
func (t *translator) escapedRune() rune {
	if t.rest == "" {
		t.fail(invalid(string(syntax.ErrTrailingBackslash)))
		return 0
	}
	if hex := t.takeMatch(hexSyntax); hex != nil {
		r := codePoint(hex[1]+hex[2]+hex[3], 16)
		if utf16.IsSurrogate(r) {
			if low := t.takeMatch(lowHalfSyntax); low != nil {
				return utf16.DecodeRune(r, codePoint(low[1], 16))
			}
		}
		return r
	}
	if octal := t.takeMatch(octalSyntax); octal != nil {
		return codePoint(octal[1], 8)
	}
	r := t.next()
	switch control := strings.IndexRune("tnrfae", r); {
	case control >= 0:
		return rune("\t\n\r\f\a\x1b"[control])
	case r == 'c' && t.rest != "":
		return t.next() ^ 0x40
	case r != '_' && syntax.IsWordChar(r):
		t.fail(invalid(fmt.Sprintf(`the escape \%c is incomplete or not supported`, r)))
	}
	return r
}

func codePoint(digits string, base int) rune {
	n, _ := strconv.ParseInt(digits, base, 32) // the callers' expressions admit only digits that fit
	return rune(n)
}
