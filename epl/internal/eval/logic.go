package eval

import (
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// logic is three-valued, as in SQL.
func (b *Builder) logic(e *ir.Expr) Eval {
	args := b.All(e.Args)
	if e.Op == ir.OpNot {
		x := args[0]
		return func() value.Value {
			if v := x(); !v.IsNull() {
				return value.Bool(!v.Bool())
			}
			return value.Null
		}
	}
	decisive := e.Op == ir.OpOr
	return func() value.Value {
		result := value.Bool(!decisive)
		for _, arg := range args {
			if v := arg(); v.IsNull() {
				result = v
			} else if v.Bool() == decisive {
				return v
			}
		}
		return result
	}
}

func (b *Builder) shortCircuit(e *ir.Expr) Test {
	tests := make([]Test, len(e.Args))
	for i, arg := range e.Args {
		tests[i] = b.Test(arg)
	}
	decisive := e.Op == ir.OpOr
	if len(tests) == 2 && !decisive {
		first, second := tests[0], tests[1]
		return func() bool { return first() && second() }
	}
	return func() bool {
		for _, test := range tests {
			if test() == decisive {
				return decisive
			}
		}
		return !decisive
	}
}

func (b *Builder) choice(e *ir.Expr) Eval {
	switch e.Op {
	case ir.OpCoalesce:
		args := b.All(e.Args)
		return func() value.Value {
			for _, arg := range args {
				if v := arg(); !v.IsNull() {
					return v
				}
			}
			return value.Null
		}
	case ir.OpExtreme:
		return extreme(b.All(e.Args), e.Name == "max")
	default:
		var tests []Test
		var results []Eval
		for i := 0; i+1 < len(e.Args); i += 2 {
			tests, results = append(tests, b.Test(e.Args[i])), append(results, b.Value(e.Args[i+1]))
		}
		otherwise := b.Value(e.Args[len(e.Args)-1])
		return func() value.Value {
			for i, test := range tests {
				if test() {
					return results[i]()
				}
			}
			return otherwise()
		}
	}
}

func extreme(args []Eval, greatest bool) Eval {
	return func() value.Value {
		var best value.Value
		for i, arg := range args {
			v := arg()
			if v.IsNull() {
				return v
			} else if i == 0 || value.Compare(v, best) > 0 == greatest {
				best = v
			}
		}
		return best
	}
}
