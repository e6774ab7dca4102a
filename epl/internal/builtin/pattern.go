package builtin

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/text"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Match returns `subject like pattern`, or `subject regexp pattern`. A number is matched as its text.
// An escape of 0 is the backslash.
func Match(subject, pattern Arg, escape rune, regexp bool) (Eval, error) {
	compile := text.Regexp
	if !regexp {
		compile = func(source string) (*text.Matcher, error) { return text.Like(source, escape) }
	}
	if t := subject.Type; !t.Numeric() && !mayBe(t, types.KindString) {
		return nil, fmt.Errorf("only text and numbers can be matched with a pattern, not %s", t)
	}
	if !mayBe(pattern.Type, types.KindString) {
		return nil, fmt.Errorf("a pattern must be a string, not %s", pattern.Type)
	}
	return withPattern(subject.Eval, pattern, compile, func(v val, m *text.Matcher) val {
		return value.Bool(m.Match(toText(v).UncheckedStr()))
	})
}

// mayBe reports whether values of t can stand where the kind is wanted.
func mayBe(t *typ, kind types.Kind) bool {
	return t.Kind == kind || t.Kind == types.KindAny || t.Kind == types.KindNull
}

func patternMethods() []*Function {
	return []*Function{
		define("matches", params{tString, tString}, tBool, func(c Call) (Eval, error) { return Match(c.Args[0], c.Args[1], 0, true) }),
		define("split", params{tString, tString}, tStrings, bindSplit),
		define("split", params{tString, tString, tInt}, tStrings, bindSplit),
		replacer("replaceAll", -1),
		replacer("replaceFirst", 1),
	}
}

func bindSplit(c Call) (Eval, error) {
	return withPattern(c.Args[0].Eval, c.Args[1], text.NewFinder, func(s val, f *text.Finder) val {
		limit := value.Int(0)
		if len(c.Args) > 2 {
			limit = c.Args[2].Eval()
		}
		parts, ok := f.Split(s.Str(), int(limit.Int()))
		items := make([]val, len(parts))
		for i, part := range parts {
			items[i] = value.String(part)
		}
		return nullUnless(ok && !limit.IsNull(), value.List(items))
	})
}

// withFinder binds a function of a text, a regular expression and an argument whose meaning depends on
// that expression. If both are constant, it is resolved once, and its fault is the error.
func withFinder[T any](c Call, third Arg, resolve func(*text.Finder, val) (T, error), f func(string, *text.Finder, T) val) (Eval, error) {
	var resolved T
	fixed := c.Args[1].Constant && third.Constant && !third.Eval().IsNull()
	compile := func(pattern string) (*text.Finder, error) {
		finder, err := text.NewFinder(pattern)
		if err == nil && fixed {
			resolved, err = resolve(finder, third.Eval())
		}
		return finder, err
	}
	return withPattern(c.Args[0].Eval, c.Args[1], compile, func(s val, finder *text.Finder) val {
		if fixed {
			return f(s.Str(), finder, resolved)
		}
		if v := third.Eval(); !v.IsNull() {
			if current, err := resolve(finder, v); err == nil {
				return f(s.Str(), finder, current)
			}
		}
		return value.Null
	})
}

func replacer(name string, limit int) *Function {
	template := func(f *text.Finder, replacement val) (text.Template, error) { return f.Template(replacement.Str()) }
	return define(name, params{tString, tString, tString}, tString, func(c Call) (Eval, error) {
		return withFinder(c, c.Args[2], template, func(s string, f *text.Finder, with text.Template) val {
			replaced, ok := f.Replace(s, with, limit)
			return nullUnless(ok, value.String(replaced))
		})
	})
}

func bindExtract(c Call) (Eval, error) {
	if len(c.Args) > 2 {
		return withFinder(c, c.Args[2], groupNumber, extract)
	}
	return withPattern(c.Args[0].Eval, c.Args[1], text.NewFinder, func(s val, f *text.Finder) val {
		return extract(s.Str(), f, min(1, len(f.GroupNames())-1))
	})
}

func groupNumber(f *text.Finder, group val) (int, error) {
	n := int(group.Int())
	if group.Kind() == value.KindString {
		n = slices.Index(f.GroupNames(), group.Str())
	}
	if n < 0 || n >= len(f.GroupNames()) {
		return 0, fmt.Errorf("the regular expression has no group %q", group)
	}
	return n, nil
}

func extract(s string, f *text.Finder, group int) val {
	match := f.First(s)
	if match == nil {
		return value.Null
	}
	part, ok := match.Group(s, group)
	return nullUnless(ok, value.String(part))
}
