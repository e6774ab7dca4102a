package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
)

// Word is a name that the language defines.
type Word struct {
	Name string
	// Kind is function, aggregate, method, window or annotation.
	Kind string
	// Usage is what follows the name: a window's example, or a function's widest signature. It may be "".
	Usage string
}

// Vocabulary lists the words by kind, and then by name.
func Vocabulary() (words []Word) {
	add := func(kind string, names []string, usage func(string) string) {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			words = append(words, Word{name, kind, usage(name)})
		}
	}
	none := func(string) string { return "" }
	add("function", slices.Concat(forms, builtin.FunctionNames()), func(name string) string { return signature(builtin.Functions(name), 0) })
	add("aggregate", aggregate.Names(), none)
	add("method", append(builtin.MethodNames(), builtin.EnumerationNames()...), func(name string) string { return signature(builtin.Methods(name), 1) })
	add("window", slices.Collect(maps.Keys(windowForms)), func(name string) string { return windowForms[name].usage })
	add("annotation", ownAnnotations, none)
	return words
}

func signature(overloads []*builtin.Function, firstParameter int) string {
	if len(overloads) == 0 {
		return ""
	}
	f := overloads[len(overloads)-1]
	var parameters []string
	for _, t := range f.Params[firstParameter:] {
		parameters = append(parameters, t.String())
	}
	if f.Variadic {
		parameters = append(parameters, "…")
	}
	return "(" + strings.Join(parameters, ", ") + ") " + f.Result.String()
}
