package check

import (
	"math"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// converses are the interval methods that are another one with the two sides swapped.
var converses = map[string]string{
	"before": "after", "includes": "during", "finishedby": "finishes", "metby": "meets", "overlappedby": "overlaps", "startedby": "starts",
}

// intervalArgs is the most arguments that each interval method takes after the other interval.
var intervalArgs = map[string]int{"after": 2, "coincides": 2, "during": 4, "finishes": 1, "meets": 1, "overlaps": 2, "starts": 1}

func isIntervalMethod(name string) bool {
	name = strings.ToLower(name)
	return converses[name] != "" || intervalArgs[name] > 0
}

type interval struct{ start, end *ir.Expr }

func (s *statement) interval(o operand, at syntax.Node) interval {
	if o.schema != nil && o.schema.Start >= 0 {
		return interval{o.member(o.schema.Start).value(), o.member(o.schema.End).value()}
	} else if o.member != nil {
		return interval{s.errorf(at, "this event's type declares no starttimestamp"), invalid}
	}
	point := s.as(o.value(), types.Long, "a time")
	return interval{point, point}
}

// intervalMethod writes a relation between two intervals as comparisons of their ends.
func (s *statement) intervalMethod(receiver operand, x *syntax.Call, sc *scope) *ir.Expr {
	name, swapped := strings.ToLower(x.Name.Value), false
	if converse := converses[name]; converse != "" {
		name, swapped = converse, true
	}
	if !s.arity(x, x.Name.Value, x.Args, 1, 1+intervalArgs[name], "a."+x.Name.Value+"(b)") {
		return invalid
	}
	a, b := s.interval(receiver, x.Receiver), s.interval(s.operand(x.Args[0], sc), x.Args[0])
	if swapped {
		a, b = b, a
	}
	var limits []*ir.Expr
	for _, arg := range x.Args[1:] {
		d := s.duration(arg, sc)
		if d.Months != nil {
			return s.errorf(arg, "months and years have no fixed length, so they cannot bound an interval")
		}
		limits = append(limits, d.Millis)
	}
	r := relation{s, x, limits}
	return s.operation(x, ir.OpAnd, "", types.Bool, r.conditions(name, a, b)...)
}

type relation struct {
	*statement
	at     syntax.Node
	limits []*ir.Expr
}

func (r relation) limit(i int, otherwise *ir.Expr) *ir.Expr {
	if i < len(r.limits) {
		return r.limits[i]
	}
	return otherwise
}

func (r relation) less(x, y *ir.Expr) *ir.Expr { return r.compare(r.at, "<", x, y) }

// apart says that later minus earlier lies between two bounds, which may come in either order.
func (r relation) apart(earlier, later, low, high *ir.Expr) *ir.Expr {
	gap := r.arithmetic(r.at, "-", later, earlier)
	return r.operation(r.at, ir.OpRange, "[]", types.Bool, gap, low, high)
}

func (r relation) near(x, y, tolerance *ir.Expr) *ir.Expr {
	return r.apart(x, y, r.arithmetic(r.at, "-", long(0), tolerance), tolerance)
}

func (r relation) conditions(name string, a, b interval) []*ir.Expr {
	zero, forever := long(0), long(math.MaxInt64)
	switch name {
	case "after":
		return []*ir.Expr{r.apart(b.end, a.start, r.limit(0, long(1)), r.limit(1, forever))}
	case "coincides":
		return []*ir.Expr{r.near(a.start, b.start, r.limit(0, zero)), r.near(a.end, b.end, r.limit(1, r.limit(0, zero)))}
	case "finishes":
		return []*ir.Expr{r.less(b.start, a.start), r.near(a.end, b.end, r.limit(0, zero))}
	case "starts":
		return []*ir.Expr{r.near(a.start, b.start, r.limit(0, zero)), r.less(a.end, b.end)}
	case "meets":
		return []*ir.Expr{r.near(a.end, b.start, r.limit(0, zero))}
	}
	low, high := long(1), r.limit(0, forever)
	if len(r.limits) > 1 {
		low, high = r.limits[0], r.limits[1]
	}
	if name == "overlaps" {
		return []*ir.Expr{r.less(a.start, b.start), r.less(b.start, a.end), r.less(a.end, b.end), r.apart(b.start, a.end, low, high)}
	}
	within := []*ir.Expr{r.apart(b.start, a.start, low, high), r.apart(a.end, b.end, r.limit(2, low), r.limit(3, high))}
	if len(r.limits) == 2 {
		within = append(within, r.less(b.start, a.start))
	}
	return within
}
