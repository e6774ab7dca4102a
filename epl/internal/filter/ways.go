package filter

import (
	"fmt"
	"math"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/text"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

type wayKind uint8

const (
	byValue wayKind = iota
	byRange
	byLiteral
)

// way is one way for an index to find events: those whose subject has a value, lies in a range or holds a literal.
type way struct {
	kind      wayKind
	subject   *ir.Expr
	value     value.Value // or the literal
	low, high float64     // inclusive, and so perhaps a little too wide
	branch    string      // the same for ways that one branch can serve
	label     string      // the same for ways that find the same events
}

func newWay(kind wayKind, subject *ir.Expr, v value.Value, low, high float64) way {
	return way{kind, subject, v, low, high, fmt.Sprint(kind, subject.Key()), fmt.Sprint(v, low, high)}
}

func (x *Index) waysOf(e *ir.Expr) []way {
	constant := func(i int) bool { return i < len(e.Args) && e.Args[i].Op == ir.OpConst && !e.Args[i].Value.IsNull() }
	switch {
	case e.Op == ir.OpOr:
		var ways []way
		for _, arg := range e.Args {
			more := x.waysOf(arg)
			if more == nil {
				return nil
			}
			ways = append(ways, more...)
		}
		return ways
	case e.Op == ir.OpColumn && e.Type.Kind == types.KindBool:
		return equalTo(e, value.Bool(true))
	case e.Op == ir.OpCompare && constant(1) && e.Name == "=":
		return equalTo(e.Args[0], e.Args[1].Value)
	case e.Op == ir.OpAny && constant(1) && e.Name == "=":
		return equalTo(e.Args[0], e.Args[1].Value.Items()...)
	case e.Op == ir.OpCompare && constant(1) && e.Name[0] == '<':
		return within(e.Args[0], math.Inf(-1), e.Args[1].Value.Number())
	case e.Op == ir.OpCompare && constant(1) && e.Name[0] == '>':
		return within(e.Args[0], e.Args[1].Value.Number(), math.Inf(1))
	case e.Op == ir.OpRange && e.Index == 0 && constant(1) && constant(2):
		a, b := e.Args[1].Value.Number(), e.Args[2].Value.Number()
		return within(e.Args[0], min(a, b), max(a, b))
	case x.options.Scan && constant(1) && e.Args[0].Type.Kind == types.KindString:
		var ways []way
		for _, literal := range literalsOf(e) {
			ways = append(ways, newWay(byLiteral, e.Args[0], value.String(literal), 0, 0))
		}
		return ways
	}
	return nil
}

func equalTo(subject *ir.Expr, values ...value.Value) (ways []way) {
	for _, v := range values {
		if !subject.Type.Scalar() {
			return nil
		} else if !v.IsNull() {
			ways = append(ways, newWay(byValue, subject, v, 0, 0))
		}
	}
	return ways
}

func within(subject *ir.Expr, low, high float64) []way {
	if !subject.Type.Numeric() || math.IsNaN(low) || math.IsNaN(high) {
		return nil
	}
	return []way{newWay(byRange, subject, value.Null, low, high)}
}

// literalsOf returns literals of which every text that satisfies a test holds one.
func literalsOf(e *ir.Expr) []string {
	pattern := e.Args[1].Value.Str()
	var matcher *text.Matcher
	function, _ := e.Ref.(*builtin.Function)
	switch {
	case e.Op == ir.OpMatch && e.Name == "like":
		matcher, _ = text.Like(pattern, rune(e.Index))
	case e.Op == ir.OpMatch || e.Op == ir.OpCall && function.Name == "matches":
		matcher, _ = text.Regexp(pattern)
	case e.Op == ir.OpCall && len(e.Args) == 2 && pattern != "" && slices.Contains([]string{"contains", "startsWith", "endsWith", "equals"}, function.Name):
		return []string{pattern}
	}
	if matcher == nil {
		return nil
	}
	return matcher.Literals()
}
