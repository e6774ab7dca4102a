package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// The characters that mean something else without their backslash, in each kind of string.
const (
	inPlainText = ""
	inLike      = "%_"
	inRegexp    = `.+*?()[]{}|^$`
)

// regexpArgument has the place of the regular expression among the arguments of each function that takes one.
var regexpArgument = map[string]int{"matches": 0, "replaceall": 0, "replacefirst": 0, "split": 0, "extract": 1}

// expressions finds the traps that the text alone shows.
func (r rule) expressions(root syntax.Node) {
	special := map[syntax.Expr]string{}
	syntax.Walk(root, func(n syntax.Node) bool {
		switch x := n.(type) {
		case *syntax.Binary:
			r.nullComparison(x)
		case *syntax.Quantified:
			r.nullInList(x)
		case *syntax.TextMatch:
			if x.Regexp {
				special[x.Pattern] = inRegexp
				r.wholeText(x, x.X, x.Pattern, x.Not)
			} else if x.Escape == nil {
				special[x.Pattern] = inLike
			}
		case *syntax.Call:
			if i, ok := regexpArgument[strings.ToLower(x.Name.Value)]; ok && i < len(x.Args) {
				if special[x.Args[i]] = inRegexp; x.Receiver != nil && strings.EqualFold(x.Name.Value, "matches") {
					r.wholeText(x, x.Receiver, x.Args[i], false)
				}
			}
		case *syntax.Literal:
			r.backslashes(x, special[x])
		}
		return true
	})
}

func isNull(x syntax.Expr) bool {
	literal, ok := x.(*syntax.Literal)
	return ok && literal.Value.IsNull()
}

func (r rule) nullComparison(x *syntax.Binary) {
	test, subject := map[string]string{"=": "is null", "!=": "is not null"}[x.Op], x.X
	if isNull(x.X) {
		subject = x.Y
	}
	if test != "" && (isNull(x.X) || isNull(x.Y)) {
		r.warn(x, "write "+test, []edit{replace(x, operand(subject)+" "+test)}, "%s null is never true: a comparison with null gives null", x.Op)
	}
}

func (r rule) nullInList(x *syntax.Quantified) {
	if !x.In || !slices.ContainsFunc(x.List, isNull) {
		return
	}
	var others []string
	for _, item := range x.List {
		if !isNull(item) {
			others = append(others, textOf(item))
		}
	}
	test, joint, in := "is null", "or", "in"
	if x.All {
		test, joint, in = "is not null", "and", "not in"
	}
	meant := operand(x.X) + " " + test
	if others != nil {
		meant = fmt.Sprintf("(%s %s %s %s (%s))", meant, joint, operand(x.X), in, strings.Join(others, ", "))
	}
	r.warn(x, "write "+test, []edit{replace(x, meant)}, "%s (null) is never true: a comparison with null gives null", in)
}

var escape = regexp.MustCompile(`(?s)\\(u[0-9a-fA-F]{4}|.)`)

// doubled returns a string's text between its quotes, with a second backslash wherever the one would be missed.
func doubled(x *syntax.Literal, special string) string {
	if x.Value.Kind() != value.KindString || strings.HasPrefix(x.Text(), "r") {
		return x.Raw
	}
	return escape.ReplaceAllStringFunc(x.Raw, func(pair string) string {
		if c := pair[1]; len(pair) == 2 && (c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || strings.IndexByte(special, c) >= 0) {
			return `\` + pair
		}
		return pair
	})
}

func requoted(x *syntax.Literal, raw string) string { return x.Text()[:1] + raw + x.Text()[:1] }

var controls = strings.NewReplacer(`\\`, `\\`, `\n`, `\u000A`, `\r`, `\u000D`, `\t`, `\u0009`)

func (r rule) backslashes(x *syntax.Literal, special string) {
	meant := doubled(x, special)
	if meant == x.Raw {
		return
	}
	advice := `double it, or use a raw string, r'…'`
	coded := *x
	if coded.Raw = controls.Replace(x.Raw); special != inRegexp && doubled(&coded, special) == coded.Raw && !strings.Contains(x.Raw, `:\`) {
		advice, meant = `the only escape is \uXXXX`, coded.Raw
	}
	r.warn(x, advice, []edit{replace(x, requoted(x, meant))}, "a single backslash is dropped, so this string is %s", quote(x.Value.Str()))
}

// backslashesInMatch reports the backslashes that @Match's own string loses before its expression is read.
func (r rule) backslashesInMatch(x *syntax.Literal) bool {
	if doubled(x, inRegexp) == x.Raw {
		return false
	}
	kept := escape.ReplaceAllStringFunc(x.Raw, func(pair string) string {
		if len(pair) > 2 || strings.Contains(`'"`, pair[1:]) {
			return pair
		} else if pair == `\\` {
			return pair + pair
		}
		return `\\\` + pair
	})
	r.warn(x, "this string and the one inside it each take half of the backslashes, so write four", []edit{replace(x, requoted(x, kept))},
		"a single backslash is dropped, so this expression is %s", x.Value.Str())
	return true
}

var (
	flags     = regexp.MustCompile(`^\(\?[a-zA-Z]+\)`)
	openStart = regexp.MustCompile(`^\^?(\((\?:)?)*(\.|\[\\[sS]\\[sS]\])[*+]`)
	openEnd   = regexp.MustCompile(`(\.|\[\\[sS]\\[sS]\])[*+]\??[)?]*\$?$`)
)

// wholeText finds a regular expression that was written to search, as grep does.
func (r rule) wholeText(test syntax.Node, subject, pattern syntax.Expr, negated bool) {
	literal, ok := pattern.(*syntax.Literal)
	if !ok || literal.Value.Kind() != value.KindString {
		return
	}
	text := literal.Value.Str()
	if meant := doubled(literal, inRegexp); meant != literal.Raw {
		reread, _ := syntax.ParseExpr(&syntax.File{Text: requoted(literal, meant)})
		text = reread.(*syntax.Literal).Value.Str()
	}
	mode := flags.FindString(text)
	body := text[len(mode):]
	core := strings.TrimSuffix(strings.TrimPrefix(body, "^"), "$")
	starts, ends, plain := strings.HasPrefix(body, "^"), strings.HasSuffix(body, "$"), regexp.QuoteMeta(core) == core
	if core == "" || starts && ends || openStart.MatchString(body) || openEnd.MatchString(body) {
		return
	}
	const message = "a regular expression must match the whole text, so this misses any that has more in it"
	switch {
	case plain && mode == "":
		method := "contains"
		if starts {
			method = "startsWith"
		} else if ends {
			method = "endsWith"
		}
		meant := fmt.Sprintf("%s.%s(%s)", operand(subject), method, quote(core))
		if negated {
			meant = "(not " + meant + ")"
		}
		r.warn(test, "use "+method+", or = for the whole text", []edit{replace(test, meant)}, message)
	case isProse(subject) || plain && (starts || ends || strings.Contains(core, " ")):
		if strings.Contains(body, "|") {
			body = "(?:" + body + ")"
		}
		r.warn(test, "put .* on both sides", []edit{replace(literal, quote("(?s)"+mode+".*"+body+".*"))}, message)
	}
}

// isProse looks through calls such as message.toLowerCase().
func isProse(x syntax.Expr) bool {
	if call, ok := x.(*syntax.Call); ok && call.Receiver != nil && len(call.Args) == 0 {
		return isProse(call.Receiver)
	}
	return endsIn(textOf(x), prose)
}
