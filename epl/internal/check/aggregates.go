package check

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

func (s *statement) aggregateCall(name string, x *syntax.Call, sc *scope) operand {
	if sc.recognize != nil {
		return s.aggregateOverTag(name, x, sc)
	} else if sc.query == nil {
		hint := map[string]string{"where": "use having, which is tested after aggregating"}[sc.place]
		return plain(s.hintf(x, hint, "an aggregate such as %s cannot be used in %s", name, sc.place))
	}
	a, subject := s.aggregate(name, s.withTableKeys(x), sc.at("another aggregate"))
	return s.aggregated(a, subject, sc.query.add)
}

// aggregated returns an aggregate's result. One that picks an event is computed for each member that is read of it.
func (s *statement) aggregated(a *ir.Aggregate, subject *operand, use func(*ir.Aggregate) *ir.Expr) operand {
	if a == nil {
		return plain(invalid)
	} else if subject == nil {
		return plain(use(a))
	}
	of := func(x *ir.Expr) *ir.Expr {
		picked := *a
		picked.Args, picked.Type = append([]*ir.Expr{x}, a.Args...), aggregate.Lookup(a.Name).Result(x.Type)
		if x.Type == invalidType {
			return invalid
		}
		return use(&picked)
	}
	if aggregate.Lookup(a.Name).Result(types.Int) != types.Int { // a list, or a count
		return plain(of(subject.value()))
	}
	return subject.through(of)
}

// aggregate checks a call's arguments. If the function gives one of its values, or events, that is the
// subject, which is still to be put before Args. After an error it returns nil.
func (s *statement) aggregate(name string, x *syntax.Call, sc *scope) (a *ir.Aggregate, subject *operand) {
	a = &ir.Aggregate{Name: name, Distinct: x.Distinct, Custom: s.Aggregates[name]}
	args := s.aggregateOptions(a, x, sc)
	if a.Custom != nil {
		if !s.arity(x, name, args, len(a.Custom.Params), len(a.Custom.Params), name+"(…)") {
			return nil, nil
		}
		for i, arg := range args {
			a.Args = append(a.Args, s.typed(arg, sc, a.Custom.Params[i], "this argument of "+name))
		}
		a.Type = a.Custom.Type
		return a, nil
	}
	if name == "fmin" || name == "fmax" {
		a.Name = name[1:]
	}
	if rest, ok := s.aggregateArgs(a, x, args, sc, &subject); !ok {
		return nil, nil
	} else if len(rest) > 1 || len(rest) == 1 && a.Filter != nil {
		s.errorf(rest[len(rest)-1], "too many arguments for %s", name)
	} else if len(rest) == 1 {
		a.Filter = s.typed(rest[0], sc, types.Bool, "the filter of "+name)
	}
	function := aggregate.Lookup(a.Name)
	if function.Timed {
		a.Args = append(a.Args, s.rowTime(x, sc))
	}
	if a.Distinct && (function.Ordered || function.Timed || len(args) == 0 || subject == nil && len(a.Args) == 0) {
		s.errorf(x, "%s cannot be used with distinct here", name)
	}
	if a.Type = function.Result(types.Null); subject == nil && len(a.Args) > 0 {
		a.Type = function.Result(a.Args[0].Type)
	}
	if slices.ContainsFunc(a.Args, func(e *ir.Expr) bool { return e.Type == invalidType }) {
		return nil, nil
	}
	return a, subject
}

func (s *statement) rowTime(at syntax.Node, sc *scope) *ir.Expr {
	if events := sc.events(); len(events) > 0 && events[0].time != nil {
		return events[0].time()
	}
	return s.errorf(at, "these rows have no time of their own")
}

// aggregateOptions takes filter: and group_by:, and returns the other arguments.
func (s *statement) aggregateOptions(a *ir.Aggregate, x *syntax.Call, sc *scope) []syntax.Expr {
	args, options := splitArgs(x.Args)
	for _, option := range options {
		switch strings.ToLower(option.Name.Value) {
		case "filter":
			a.Filter = s.condition(option.X, sc)
		case "group_by":
			keys := []syntax.Expr{option.X}
			if tuple, ok := option.X.(*syntax.Tuple); ok {
				keys = tuple.Items
			}
			a.Local, a.LocalKeys = true, s.exprs(keys, sc)
		default:
			s.misspelt(option.Name, []string{"filter", "group_by"}, "an aggregate has no option named %s", option.Name.Value)
		}
	}
	return args
}

// aggregateArgs takes the arguments that the function needs, and returns those that are left.
func (s *statement) aggregateArgs(a *ir.Aggregate, x *syntax.Call, args []syntax.Expr, sc *scope, subject **operand) ([]syntax.Expr, bool) {
	function := aggregate.Lookup(a.Name)
	whole := func() *operand {
		event := s.star(&syntax.Star{Span: x.Span}, sc)
		return &event
	}
	switch {
	case function.Takes == aggregate.Nothing:
		return args, true
	case function.Takes == aggregate.Keys:
		*subject = s.sortKeys(a, x, args, sc)
		return nil, *subject != nil
	case len(args) == 0 && function.Ordered && function.Takes != aggregate.Number:
		*subject = whole()
		return nil, true
	case !s.arity(x, a.Name, args, 1+min(1, int(function.Constant)), many, a.Name+[...]string{"(value)", "(value, 0.99)", "(value, place)", "(value, 5 min)"}[function.Constant]):
		return nil, false
	case a.Name == "rate":
		return s.rateArgs(a, args, sc), true
	}
	_, isStar := args[0].(*syntax.Star)
	switch {
	case isStar && strings.HasPrefix(a.Name, "count"):
	case function.Takes == aggregate.Number:
		a.Args = []*ir.Expr{s.numeric(s.expr(args[0], sc), "the argument of "+a.Name)}
	case function.Takes == aggregate.Comparable || strings.HasPrefix(a.Name, "count"):
		a.Args = []*ir.Expr{s.expr(args[0], sc)}
	default:
		of := s.operand(args[0], sc)
		*subject = &of
	}
	if args = args[1:]; function.Constant != aggregate.NoConstant {
		a.Constant, args = s.aggregateConstant(function.Constant, args[0], sc), args[1:]
	} else if function.Takes == aggregate.Placed && len(args) > 0 {
		if place := s.expr(args[0], sc); place.Type.Kind != types.KindBool {
			a.Place, args = s.as(place, types.Long, "the place"), args[1:]
		}
	}
	return args, true
}

func (s *statement) sortKeys(a *ir.Aggregate, x *syntax.Call, args []syntax.Expr, sc *scope) *operand {
	if !s.arity(x, a.Name, args, 1, many, a.Name+"(key)") {
		return nil
	}
	for _, order := range s.orders(args, sc) {
		a.Args, a.Descending = append(a.Args, order.X), append(a.Descending, order.Descending)
	}
	events := sc.events()
	for i, stream := range sc.streams {
		if a.Args[0].Reads(stream.Source) && len(events) == len(sc.streams) {
			return &events[i].operand
		}
	}
	event := s.star(&syntax.Star{Span: x.Span}, sc)
	return &event
}

func (s *statement) orders(args []syntax.Expr, sc *scope) []ir.Order {
	orders := make([]ir.Order, len(args))
	for i, arg := range args {
		if ordered, ok := arg.(*syntax.Ordered); ok {
			arg, orders[i].Descending = ordered.X, ordered.Descending
		}
		orders[i].X = s.expr(arg, sc)
	}
	return orders
}

// rateArgs tells rate(period) from rate(stamp) and rate(stamp, quantity).
func (s *statement) rateArgs(a *ir.Aggregate, args []syntax.Expr, sc *scope) []syntax.Expr {
	first := s.expr(args[0], sc)
	if first.Op == ir.OpConst {
		a.Name, a.Constant = "recent rate", float64(s.fixedMillis(args[0], sc))
		return args[1:]
	}
	a.Args = []*ir.Expr{s.as(first, types.Long, "the stamp of rate"), long(1)}
	if len(args) > 1 {
		if quantity := s.expr(args[1], sc); quantity.Type.Kind != types.KindBool {
			a.Args[1] = s.numeric(quantity, "the quantity of rate")
			return args[2:]
		}
	}
	return args[1:]
}

func (s *statement) aggregateConstant(kind aggregate.Constant, x syntax.Expr, sc *scope) float64 {
	switch kind {
	case aggregate.Span:
		return float64(s.fixedMillis(x, sc))
	case aggregate.Place:
		return float64(s.fixedCount(x, sc, 0, "the place"))
	default:
		fraction := s.typed(x, sc, types.Double, "the fraction")
		if f := fraction.Value.Float(); fraction.Op != ir.OpConst || !(f >= 0 && f <= 1) {
			s.hintf(x, "for the 99th percentile, write 0.99", "the fraction must be a constant from 0 to 1")
		}
		return fraction.Value.Float()
	}
}

// fixedCount checks a whole number that must be known now.
func (s *statement) fixedCount(x syntax.Expr, sc *scope, least int64, what string) int {
	n := s.typed(x, sc, types.Long, what)
	if n.Type != invalidType && (n.Op != ir.OpConst || n.Value.Int() < least || n.Value.Int() > many) {
		s.errorf(x, "%s must be a constant, from %d to %d", what, least, many)
		return int(least)
	}
	return int(max(n.Value.Int(), least))
}

// add returns the result of an aggregate of the query, which shares its state with any that is the same.
func (q *query) add(a *ir.Aggregate) *ir.Expr {
	i := slices.IndexFunc(q.Aggregates, func(b *ir.Aggregate) bool {
		return a.Name == b.Name && a.Distinct == b.Distinct && a.Constant == b.Constant && a.Local == b.Local && len(a.Args) == len(b.Args) &&
			ir.Same(a.Place, b.Place) && slices.Equal(a.Descending, b.Descending) && slices.EqualFunc(a.Exprs(), b.Exprs(), ir.Same)
	})
	if i < 0 {
		i, q.Aggregates = len(q.Aggregates), append(q.Aggregates, a)
	}
	return &ir.Expr{Op: ir.OpAggregate, Type: a.Type, Ref: q.Aggregates[i]}
}

// aggregateOf returns an aggregate that the checker itself needs.
func (q *query) aggregateOf(name string, args ...*ir.Expr) *ir.Expr {
	t := types.Null
	if len(args) > 0 {
		t = args[0].Type
	}
	return q.add(&ir.Aggregate{Name: name, Args: args, Type: aggregate.Lookup(name).Result(t)})
}
