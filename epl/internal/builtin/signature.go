package builtin

import (
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Short names keep each signature of the table on one line.
type (
	val    = value.Value
	typ    = types.Type
	params = []*types.Type
)

var (
	tBool    = types.Bool
	tInt     = types.Int
	tLong    = types.Long
	tDouble  = types.Double
	tString  = types.String
	tAny     = types.Any
	tStrings = types.ListOf(types.String)
)

func define(name string, in params, out *typ, bind func(Call) (Eval, error)) *Function {
	return &Function{Name: name, Params: in, Result: out, Bind: bind}
}

func variadic(f *Function) *Function {
	f.Variadic = true
	return f
}

func constant(name string, out *typ, v val) *Function {
	return define(name, nil, out, func(Call) (Eval, error) { return func() val { return v }, nil })
}

// unary, binary and nary define functions that are null if an argument is.

func unary(name string, in, out *typ, f func(val) val) *Function {
	return define(name, params{in}, out, func(c Call) (Eval, error) { return apply(c.Args[0].Eval, f), nil })
}

func binary(name string, first, second, out *typ, f func(a, b val) val) *Function {
	return define(name, params{first, second}, out, func(c Call) (Eval, error) {
		left, right := c.Args[0].Eval, c.Args[1].Eval
		return func() val {
			if a, b := left(), right(); !a.IsNull() && !b.IsNull() {
				return f(a, b)
			}
			return value.Null
		}, nil
	})
}

func nary(name string, in params, out *typ, f func([]val) val) *Function {
	return define(name, in, out, func(c Call) (Eval, error) { return applyAll(c.Args, f), nil })
}

// nullable defines a function that takes null for any argument but the first.
func nullable(name string, in params, out *typ, f func(Call, []val) val) *Function {
	return define(name, in, out, func(c Call) (Eval, error) {
		values := make([]val, len(c.Args))
		return apply(c.Args[0].Eval, func(first val) val {
			values[0] = first
			for i, arg := range c.Args[1:] {
				values[i+1] = arg.Eval()
			}
			return f(c, values)
		}), nil
	})
}

func apply(arg Eval, f func(val) val) Eval {
	return func() val {
		if v := arg(); !v.IsNull() {
			return f(v)
		}
		return value.Null
	}
}

func applyAll(args []Arg, f func([]val) val) Eval {
	values := make([]val, len(args))
	return func() val {
		for i, arg := range args {
			if values[i] = arg.Eval(); values[i].IsNull() {
				return value.Null
			}
		}
		return f(values)
	}
}

func integer(n int) val { return value.Int(int64(n)) }

func nullUnless(ok bool, v val) val {
	if ok {
		return v
	}
	return value.Null
}
