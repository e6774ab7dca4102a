// Package builtin is the table of EPL's functions and methods: their signatures and what they compute.
package builtin

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Eval computes an expression from wherever the engine has put its inputs.
type Eval = func() value.Value

// Function is one signature of a function or a method. A method's receiver is its first parameter.
type Function struct {
	Name     string
	Params   []*types.Type // the checker widens each argument to its parameter
	Variadic bool          // the last parameter repeats
	Result   *types.Type
	// Bind returns the evaluator of one call. It runs when the rules are checked, so that an error in a
	// constant argument is reported then, and again for each engine, so that it may keep buffers.
	Bind func(Call) (Eval, error)
}

// Call is one place where a function is called.
type Call struct {
	Args []Arg
	Zone *time.Location
}

// Arg is an argument of a Call.
type Arg struct {
	Eval     Eval
	Type     *types.Type
	Constant bool // Eval may be called at once, and always gives the same
}
