package builtin

import (
	"slices"
	"strings"
)

var (
	functions = newTable(mathFunctions(), numberFunctions(), stringFunctions(), reflexFunctions())
	methods   = newTable(stringMethods(), patternMethods(), dateMethods(), scalarMethods(), mapMethods())
)

// Functions returns the overloads of a function such as Math.abs or cidr, narrowest first. Case is ignored.
func Functions(name string) []*Function { return functions[strings.ToLower(name)] }

// Methods returns the overloads of a method, narrowest first. Case is ignored.
func Methods(name string) []*Function { return methods[strings.ToLower(name)] }

// FunctionNames returns the name of every function, in order.
func FunctionNames() []string { return functions.names() }

// MethodNames returns the name of every method, in order.
func MethodNames() []string { return methods.names() }

type table map[string][]*Function

func newTable(groups ...[]*Function) table {
	t := table{}
	for _, f := range slices.Concat(groups...) {
		key := strings.ToLower(f.Name)
		t[key] = append(t[key], f)
	}
	return t
}

func (t table) names() []string {
	names := make([]string, 0, len(t))
	for _, overloads := range t {
		names = append(names, overloads[0].Name)
	}
	slices.Sort(names)
	return names
}

// reflexFunctions returns the functions that Esper lacks.
func reflexFunctions() []*Function {
	return []*Function{
		variadic(define("cidr", params{tString, tString}, tBool, bindCIDR)),
		define("extract", params{tString, tString}, tString, bindExtract),
		define("extract", params{tString, tString, tInt}, tString, bindExtract),
		define("extract", params{tString, tString, tString}, tString, bindExtract),
		patterned("json", tString, tAny, parseJSONPath, func(_ Call, document val, path string) val { return jsonAt(document.Str(), path) }),
	}
}
