package builtin

import (
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// cachedPatterns is how many patterns one call remembers: enough for a table of silences or routes.
const cachedPatterns = 256

// compiled returns a function that gives the compiled form of a pattern argument, or false if that is
// null or invalid. A constant is compiled now, and its fault is the error.
func compiled[T any](arg Arg, compile func(string) (T, error)) (func() (T, bool), error) {
	type outcome struct {
		form T
		ok   bool
	}
	var last outcome
	if arg.Constant {
		if v := arg.Eval(); v.Kind() == value.KindString {
			form, err := compile(strings.Clone(v.Str()))
			if err != nil {
				return nil, err
			}
			last = outcome{form, true}
		}
		return func() (T, bool) { return last.form, last.ok }, nil
	}
	cache, err := simplelru.NewLRU[string, outcome](cachedPatterns, nil)
	return func() (T, bool) {
		v := arg.Eval()
		if v.Kind() != value.KindString {
			return last.form, false
		}
		found, known := cache.Get(v.Str())
		if !known {
			source := strings.Clone(v.Str())
			form, err := compile(source)
			found = outcome{form, err == nil}
			cache.Add(source, found)
		}
		return found.form, found.ok
	}, err
}

// withPattern evaluates f on a subject and a compiled pattern. It is null if either is.
func withPattern[T any](subject Eval, pattern Arg, compile func(string) (T, error), f func(val, T) val) (Eval, error) {
	form, err := compiled(pattern, compile)
	if err != nil {
		return nil, err
	}
	return func() val {
		if v := subject(); !v.IsNull() {
			if p, ok := form(); ok {
				return f(v, p)
			}
		}
		return value.Null
	}, nil
}

// patterned defines a function of a subject and a pattern.
func patterned[T any](name string, in, out *typ, compile func(string) (T, error), f func(Call, val, T) val) *Function {
	return define(name, params{in, tString}, out, func(c Call) (Eval, error) {
		return withPattern(c.Args[0].Eval, c.Args[1], compile, func(v val, p T) val { return f(c, v, p) })
	})
}
