package builtin

import (
	"fmt"
	"math"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

var scalarCasts = map[types.Kind]func(val) val{
	types.KindBool: castToBool, types.KindInt: castToInt, types.KindLong: castToLong, types.KindDouble: castToDouble,
}

// Cast returns EPL's cast(arg, to). A value that does not convert gives null; constant text that does
// not is an error.
func Cast(arg Arg, to *types.Type) (Eval, error) {
	from := arg.Type
	switch {
	case from.Kind == types.KindNull || types.Same(from, to):
		return arg.Eval, nil
	case to.Kind == types.KindAny:
		return apply(arg.Eval, from.Export), nil
	case to.Kind == types.KindString:
		return apply(arg.Eval, func(v val) val { return toText(from.Export(v)) }), nil
	case to.Scalar() && (from.Scalar() || from.Kind == types.KindAny):
		eval := apply(arg.Eval, scalarCasts[to.Kind])
		if arg.Constant && arg.Eval().Kind() == value.KindString && eval().IsNull() {
			return nil, fmt.Errorf("cannot cast %q to %s", arg.Eval().Str(), to)
		}
		return eval, nil
	case from.Kind == types.KindAny || from.Kind == to.Kind || from.Kind >= types.KindMap && to.Kind >= types.KindMap:
		return apply(arg.Eval, func(v val) val {
			converted, _ := to.Convert(from.Export(v))
			return converted
		}), nil
	}
	return nil, fmt.Errorf("cannot cast %s to %s", from, to)
}

func toText(v val) val {
	if v.Kind() == value.KindString {
		return v
	}
	return value.Bytes(v.AppendText(nil))
}

func castToBool(v val) val {
	converted, _ := tBool.Convert(v)
	return converted
}

func castToInt(v val) val {
	switch v.Kind() {
	case value.KindInt:
		return value.Int(wrap(v.Int()))
	case value.KindFloat:
		return value.Int(min(max(toLong(v.Float()), math.MinInt32), math.MaxInt32))
	default:
		return parseInteger(trim(v.Str()), 10, 32)
	}
}

func castToLong(v val) val {
	switch v.Kind() {
	case value.KindInt:
		return v
	case value.KindFloat:
		return value.Int(toLong(v.Float()))
	default:
		s := trim(v.Str())
		if strings.HasSuffix(s, "L") || strings.HasSuffix(s, "l") {
			s = s[:len(s)-1]
		}
		return parseInteger(s, 10, 64)
	}
}

func castToDouble(v val) val {
	if isNumber(v) {
		return value.Float(v.Number())
	}
	return parseDouble(v)
}

func isNumber(v val) bool { return v.Kind() == value.KindInt || v.Kind() == value.KindFloat }
