package eval

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func (b *Builder) call(e *ir.Expr) (Eval, error) {
	args := make([]builtin.Arg, len(e.Args))
	for i, arg := range e.Args {
		args[i] = builtin.Arg{Eval: b.Value(arg), Type: arg.Type, Constant: arg.Op == ir.OpConst}
	}
	return bind(e, args, b.Zone)
}

func bind(e *ir.Expr, args []builtin.Arg, zone *time.Location) (Eval, error) {
	switch e.Op {
	case ir.OpMatch:
		return builtin.Match(args[0], args[1], rune(e.Index), e.Name == "regexp")
	case ir.OpCast:
		return builtin.Cast(args[0], e.Type)
	case ir.OpParseDate:
		return builtin.ParseDate(args[0], args[1], zone)
	default:
		return e.Ref.(*builtin.Function).Bind(builtin.Call{Args: args, Zone: zone})
	}
}

// Validate returns what is wrong with the constant arguments of a call, a cast or a match.
func Validate(e *ir.Expr, zone *time.Location) error {
	args := make([]builtin.Arg, len(e.Args))
	for i, arg := range e.Args {
		args[i] = builtin.Arg{Eval: func() value.Value { return arg.Value }, Type: arg.Type, Constant: arg.Op == ir.OpConst}
	}
	_, err := bind(e, args, zone)
	return err
}

// Param returns where a parameter's value is kept.
func (b *Builder) Param(param *ir.Param) *value.Value {
	if b.params[param] == nil {
		b.params[param] = new(value.Value)
	}
	return b.params[param]
}

func (b *Builder) enumeration(e *ir.Expr) Eval {
	args := make([]builtin.EnumArg, len(e.Args)-1)
	for i, arg := range e.Args[1:] {
		if args[i].IsLambda = arg.Op == ir.OpLambda; args[i].IsLambda {
			for _, param := range arg.Ref.([]*ir.Param) {
				args[i].Params = append(args[i].Params, b.Param(param))
			}
			arg = arg.Args[0]
		}
		args[i].Eval, args[i].Type = b.Value(arg), arg.Type
	}
	return e.Ref.(*builtin.EnumMethod).Bind(b.Value(e.Args[0]), e.Args[0].Type.Elem, args)
}
