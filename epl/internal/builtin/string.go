package builtin

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/otelcol-reflex/reflex/epl/internal/text"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func stringFunctions() []*Function {
	return []*Function{
		define("String.valueOf", params{tAny}, tString, func(c Call) (Eval, error) {
			arg := c.Args[0]
			return func() val { return toText(arg.Type.Export(arg.Eval())) }, nil
		}),
		binary("String.join", tString, types.ListOf(tAny), tString, func(separator, list val) val {
			return join(separator.Str(), list.Items())
		}),
		variadic(nullable("String.join", params{tString, tString}, tString, func(_ Call, v []val) val {
			return join(v[0].Str(), v[1:])
		})),
		variadic(define("String.format", params{tString, tAny}, tString, bindFormat)),
	}
}

func stringMethods() []*Function {
	return []*Function{
		unary("length", tString, tInt, func(s val) val { return integer(length(s.Str())) }),
		unary("isEmpty", tString, tBool, func(s val) val { return value.Bool(s.Str() == "") }),
		unary("isBlank", tString, tBool, func(s val) val { return value.Bool(strings.TrimLeftFunc(s.Str(), isWhitespace) == "") }),
		unary("hashCode", tString, tInt, func(s val) val { return value.Int(hashCode(s.Str())) }),
		stringEdit("trim", trim),
		stringEdit("strip", func(s string) string { return strings.TrimFunc(s, isWhitespace) }),
		stringEdit("stripLeading", func(s string) string { return strings.TrimLeftFunc(s, isWhitespace) }),
		stringEdit("stripTrailing", func(s string) string { return strings.TrimRightFunc(s, isWhitespace) }),
		caseChange("toLowerCase", strings.ToLower, cases.Lower),
		caseChange("toUpperCase", strings.ToUpper, cases.Upper),
		stringTest("contains", strings.Contains),
		stringTest("startsWith", strings.HasPrefix),
		stringTest("endsWith", strings.HasSuffix),
		stringTest("contentEquals", func(a, b string) bool { return a == b }),
		nary("startsWith", params{tString, tString, tInt}, tBool, func(v []val) val {
			at, inside := byteOffset(v[0].Str(), v[2].Int())
			return value.Bool(inside && strings.HasPrefix(v[0].Str()[at:], v[1].Str()))
		}),
		nullable("equalsIgnoreCase", params{tString, tString}, tBool, func(_ Call, v []val) val {
			return value.Bool(!v[1].IsNull() && strings.EqualFold(v[0].Str(), v[1].Str()))
		}),
		stringNumber("compareTo", compareUnits),
		stringNumber("compareToIgnoreCase", func(a, b string) int { return compareUnits(foldCase(a), foldCase(b)) }),
		stringNumber("indexOf", func(s, part string) int { return unitIndex(s, strings.Index(s, part)) }),
		stringNumber("lastIndexOf", func(s, part string) int { return unitIndex(s, strings.LastIndex(s, part)) }),
		nary("indexOf", params{tString, tString, tInt}, tInt, indexFrom),
		nary("lastIndexOf", params{tString, tString, tInt}, tInt, lastIndexFrom),
		binary("substring", tString, tInt, tString, func(s, from val) val {
			at, inside := byteOffset(s.Str(), from.Int())
			return nullUnless(inside, value.String(s.Str()[at:]))
		}),
		nary("substring", params{tString, tInt, tInt}, tString, func(v []val) val { return substring(v[0].Str(), v[1].Int(), v[2].Int()) }),
		binary("charAt", tString, tInt, tString, func(s, at val) val { return substring(s.Str(), at.Int(), at.Int()+1) }),
		binary("concat", tString, tString, tString, func(a, b val) val { return value.String(a.Str() + b.Str()) }),
		binary("repeat", tString, tInt, tString, repeat),
		nary("replace", params{tString, tString, tString}, tString, replace),
	}
}

func stringEdit(name string, f func(string) string) *Function {
	return unary(name, tString, tString, func(s val) val { return value.String(f(s.UncheckedStr())) })
}

func stringTest(name string, f func(a, b string) bool) *Function {
	return binary(name, tString, tString, tBool, func(a, b val) val { return value.Bool(f(a.UncheckedStr(), b.UncheckedStr())) })
}

func stringNumber(name string, f func(a, b string) int) *Function {
	return binary(name, tString, tString, tInt, func(a, b val) val { return integer(f(a.UncheckedStr(), b.UncheckedStr())) })
}

// caseChange uses Unicode's full mappings, as Java does: ß becomes SS.
func caseChange(name string, ascii func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) *Function {
	return stringEdit(name, func(s string) string {
		if asciiPrefix(s) == len(s) {
			return ascii(s)
		}
		return full(language.Und).String(s)
	})
}

func foldCase(s string) string { return strings.ToLower(strings.ToUpper(s)) }

func trim(s string) string { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) }

// isWhitespace is Java's test, which leaves out the spaces that do not break.
func isWhitespace(r rune) bool {
	return r >= 0x1c && r <= 0x1f || unicode.IsSpace(r) && !strings.ContainsRune("\u0085\u00a0\u2007\u202f", r)
}

func indexFrom(v []val) val {
	s := v[0].Str()
	from, _ := byteOffset(s, v[2].Int())
	at := strings.Index(s[from:], v[1].Str())
	if at < 0 {
		return integer(-1)
	}
	return integer(length(s[:from+at]))
}

func lastIndexFrom(v []val) val {
	s, part := v[0].Str(), v[1].Str()
	if v[2].Int() < 0 {
		return integer(-1)
	}
	from, _ := byteOffset(s, v[2].Int())
	return integer(unitIndex(s, strings.LastIndex(s[:min(from+len(part), len(s))], part)))
}

func substring(s string, from, to int64) val {
	start, startInside := byteOffset(s, from)
	end, endInside := byteOffset(s, to)
	if !startInside || !endInside || from > to {
		return value.Null
	}
	return value.String(s[start:end])
}

func repeat(s, count val) val {
	if count.Int() < 0 || count.Int()*int64(len(s.Str())) > text.MaxResult {
		return value.Null
	}
	return value.String(strings.Repeat(s.Str(), int(count.Int())))
}

func replace(v []val) val {
	s, old, with := v[0].Str(), v[1].Str(), v[2].Str()
	if growth := len(with) - len(old); growth*(len(s)+1) > text.MaxResult && growth*strings.Count(s, old) > text.MaxResult {
		return value.Null
	}
	return value.String(strings.ReplaceAll(s, old, with))
}

func join(separator string, items []val) val {
	if len(separator)*len(items) > text.MaxResult {
		return value.Null
	}
	var out []byte
	for i, item := range items {
		if i > 0 {
			out = append(out, separator...)
		}
		out = item.AppendText(out)
	}
	return value.Bytes(out)
}
