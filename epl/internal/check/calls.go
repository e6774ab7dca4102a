package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// forms are the functions whose types or evaluation no signature can describe.
var forms = []string{
	"coalesce", "typeof", "exists", "grouping", "grouping_id", "istream", "prev", "prevtail", "prevcount", "prevwindow", "prior",
	"previous", "event_time", "window_start", "window_end",
}

// leftOut are the functions and methods of Esper's that Reflex does not have, each with what to use instead.
var leftOut = map[string]string{
	"countminsketch": exactCounts, "countminsketchadd": exactCounts, "countminsketchfrequency": exactCounts, "countminsketchtopk": exactCounts,
	"current_evaluation_context": "context.id gives the partition", "transpose": "select the columns, or x.*",
	"event_identity_equals": "compare the events' properties", "keys": "use a subquery of the table",
	"firstkey": listMethods, "lastkey": listMethods, "floorkey": listMethods, "ceilingkey": listMethods, "lowerkey": listMethods, "higherkey": listMethods,
	"firstevent": listMethods, "lastevent": listMethods, "floorevent": listMethods, "ceilingevent": listMethods, "lowerevent": listMethods, "higherevent": listMethods,
	"firstevents": listMethods, "lastevents": listMethods, "floorevents": listMethods, "ceilingevents": listMethods, "lowerevents": listMethods, "higherevents": listMethods,
	"getevent": listMethods, "getevents": listMethods, "eventsbetween": listMethods, "countkeys": listMethods, "submap": listMethods,
	"listreference": listMethods, "navigablemapreference": listMethods,
	"todate": inMilliseconds, "tocalendar": inMilliseconds,
}

const (
	exactCounts    = "count exactly, with count(*) in a table that has a primary key"
	listMethods    = "sorted and window give lists: use firstOf, lastOf, where and the like"
	inMilliseconds = "times are longs, in milliseconds, and have the date-time methods"
)

func (s *statement) call(x *syntax.Call, sc *scope) operand {
	if x.Receiver != nil {
		return s.methodCall(x, sc)
	}
	if declared := s.declaredExpression(x.Name.Value); declared != nil {
		return s.expand(declared, x, x.Args, sc)
	}
	for at := sc; at != nil; at = at.outer {
		for _, event := range at.open {
			if entry := s.mapped(event.operand, x, sc); entry != nil {
				return plain(entry)
			}
		}
	}
	name := strings.ToLower(x.Name.Value)
	if registered := s.Functions[name]; registered != nil {
		s.out.Calls = append(s.out.Calls, name)
		return plain(s.apply(x.Name, []*builtin.Function{registered}, s.exprs(x.Args, sc), ir.OpUserCall))
	}
	switch function := aggregate.Lookup(name); {
	case (name == "min" || name == "max") && isRowWise(x):
		t, args := s.unify(x, s.exprs(x.Args, sc), "the arguments of "+name)
		return plain(s.operation(x, ir.OpExtreme, name, t, args...))
	case function != nil && !function.Internal || name == "fmin" || name == "fmax" || s.Aggregates[name] != nil:
		return s.aggregateCall(name, x, sc)
	case slices.Contains(forms, name):
		return s.form(name, x, sc)
	case builtin.Functions(name) != nil:
		return plain(s.apply(x.Name, builtin.Functions(name), s.exprs(x.Args, sc), ir.OpCall))
	case s.storeNamed(x.Name) != nil:
		return plain(s.subquery(selectAll(x.Name, x.Args), "items", sc))
	case builtin.Functions("Math."+name) != nil:
		return plain(s.apply(x.Name, builtin.Functions("Math."+name), s.exprs(x.Args, sc), ir.OpCall))
	case slices.ContainsFunc(sc.events(), named.invalid):
		return plain(invalid)
	}
	if hint, ok := leftOut[name]; ok {
		return plain(s.hintf(x.Name, hint, "Reflex leaves out %s", x.Name.Value))
	}
	candidates := slices.Concat(forms, aggregate.Names(), builtin.FunctionNames(), slices.Collect(maps.Keys(s.declarations[expressions])))
	return plain(s.misspelt(x.Name, candidates, "there is no function named %s", x.Name.Value))
}

func selectAll(store syntax.Name, conditions []syntax.Expr) *syntax.Select {
	at := store.Span
	return &syntax.Select{
		Span: at, Columns: []syntax.Column{{X: &syntax.Star{Span: at}}},
		From: []*syntax.Stream{{Span: at, Filter: &syntax.Filter{Span: at, Type: store, Conditions: conditions}}},
	}
}

// isRowWise tells min(a, b) from the aggregate min(a).
func isRowWise(x *syntax.Call) bool {
	positional, _ := splitArgs(x.Args)
	return len(positional) > 1 && !x.Distinct
}

func splitArgs(args []syntax.Expr) (positional []syntax.Expr, named []*syntax.NamedArg) {
	for _, arg := range args {
		if n, ok := arg.(*syntax.NamedArg); ok {
			named = append(named, n)
		} else {
			positional = append(positional, arg)
		}
	}
	return positional, named
}

// arity reports an error unless a call has an allowed number of arguments.
func (s *statement) arity(at syntax.Node, name string, args []syntax.Expr, least, most int, usage string) bool {
	if len(args) < least || len(args) > most {
		s.hintf(at, "it is written "+usage, "wrong number of arguments for %s", name)
		return false
	}
	return true
}

const many = 1 << 30

func (s *statement) form(name string, x *syntax.Call, sc *scope) operand {
	switch name {
	case "coalesce":
		if s.arity(x, name, x.Args, 2, many, "coalesce(value, otherwise)") {
			t, args := s.unify(x, s.exprs(x.Args, sc), "the arguments of coalesce")
			return plain(s.operation(x, ir.OpCoalesce, "", t, args...))
		}
	case "typeof":
		if s.arity(x, name, x.Args, 1, 1, "typeof(value)") {
			if event := s.operand(x.Args[0], sc); event.schema != nil && (event.schema.Variant || len(s.heirs(event.schema)) > 0) {
				return plain(s.hintf(x, "give each type a property that names it", "Reflex leaves out typeof for %s, which has events of several types", event.schema.Name))
			}
			return plain(s.kindOf(x, s.expr(x.Args[0], sc)))
		}
	case "exists":
		if s.arity(x, name, x.Args, 1, 1, "exists(property?)") {
			e := s.expr(x.Args[0], sc)
			if e.Type.Kind != types.KindAny {
				e = long(0) // a declared property always exists
			}
			return plain(s.not(x, s.isNull(x, e)))
		}
	case "event_time":
		if s.arity(x, name, x.Args, 0, 1, "event_time() or event_time(tag)") {
			return plain(s.eventTime(x, sc))
		}
	case "grouping_id":
		id := long(0)
		for _, key := range x.Args {
			rolled := s.groupForm("grouping", &syntax.Call{Span: x.Span, Args: []syntax.Expr{key}}, sc)
			id = s.arithmetic(x, "+", s.arithmetic(x, "*", id, long(2)), rolled)
		}
		return plain(id)
	case "prior":
		return s.prior(x, sc)
	case "grouping", "istream", "previous", "window_start", "window_end":
		return plain(s.groupForm(name, x, sc))
	default:
		return s.prev(name, x, sc)
	}
	return plain(invalid)
}

func (s *statement) eventTime(x *syntax.Call, sc *scope) *ir.Expr {
	var event operand
	if len(x.Args) == 1 {
		event = s.operand(x.Args[0], sc)
	} else if events := sc.events(); len(events) == 1 {
		event = events[0].operand
	}
	if event.invalid() {
		return invalid
	} else if event.time == nil {
		return s.errorf(x, "event_time needs a tag or the alias of a stream, to say which event is meant")
	}
	return event.time()
}

// apply calls the first overload that the arguments fit.
func (s *statement) apply(name syntax.Name, overloads []*builtin.Function, args []*ir.Expr, op ir.Op) *ir.Expr {
	param := func(f *builtin.Function, i int) *types.Type { return f.Params[min(i, len(f.Params)-1)] }
	// An object would fit the narrowest overload and lose its fraction, so with one we go from the widest.
	if slices.ContainsFunc(args, func(arg *ir.Expr) bool { return arg.Type.Kind == types.KindAny }) {
		overloads = slices.Clone(overloads)
		slices.Reverse(overloads)
	}
overloads:
	for _, f := range overloads {
		if len(args) != len(f.Params) && (!f.Variadic || len(args) < len(f.Params)-1) {
			continue
		}
		converted := slices.Clone(args)
		for i, arg := range args {
			to := param(f, i)
			if !fits(arg.Type, to) || arg.Type == types.IntSum && to.Kind == types.KindInt && len(overloads) > 1 && f.Result.Numeric() {
				continue overloads
			} else if to.Kind != types.KindAny || arg.Type.HasRows() {
				converted[i] = s.convert(arg, to)
			}
		}
		return s.node(name, &ir.Expr{Op: op, Type: f.Result, Args: converted, Ref: f})
	}
	var given, taken []string
	for _, arg := range args {
		given = append(given, arg.Type.String())
	}
	for _, f := range overloads {
		var params []string
		for _, t := range f.Params {
			params = append(params, t.String())
		}
		taken = append(taken, "("+strings.Join(params, ", ")+")")
	}
	return s.hintf(name, "it takes "+strings.Join(taken, " or "), "%s cannot be applied to (%s)", name.Value, strings.Join(given, ", "))
}

func (s *statement) method(at syntax.Node, name string, args ...*ir.Expr) *ir.Expr {
	return s.apply(syntax.Name{Span: at.Pos(), Value: name}, builtin.Methods(name), args, ir.OpCall)
}

func (s *statement) declaredExpression(name string) *syntax.Declared {
	if i := slices.IndexFunc(s.tree.Expressions, func(d *syntax.Declared) bool { return d.Name.Value == name }); i >= 0 {
		return s.tree.Expressions[i]
	} else if declaring := s.declarations[expressions][name]; declaring != nil {
		return &declaring.tree.Body.(*syntax.CreateExpression).Declared
	}
	return nil
}

// expand writes a declared expression out where it is used.
func (s *statement) expand(declared *syntax.Declared, at syntax.Node, args []syntax.Expr, sc *scope) operand {
	const deepest = 100
	switch name := declared.Name.Value; {
	case len(args) != len(declared.Params):
		return plain(s.errorf(at, "%s takes %d arguments, not %d", name, len(declared.Params), len(args)))
	case slices.Contains(s.expanding, declared):
		return plain(s.errorf(at, "the expression %s is defined in terms of itself", name))
	case len(s.expanding) > deepest:
		return plain(s.errorf(at, "declared expressions are nested more than %d deep", deepest))
	}
	body := sc.same()
	for i, param := range declared.Params {
		before := s.nodes
		body.define(param.Value, s.operand(args[i], sc))
		s.spend(at, (s.nodes-before)*max(0, uses(declared.Body, param.Value)-1)) // each use evaluates it again
	}
	if s.expanding = append(s.expanding, declared); s.nodes <= maxNodes {
		s.meaning[syntax.Print(declared)] = true
	}
	defer func() { s.expanding = s.expanding[:len(s.expanding)-1] }()
	return s.operand(declared.Body, body)
}

func uses(body syntax.Expr, name string) (n int) {
	syntax.Walk(body, func(node syntax.Node) bool {
		if ident, ok := node.(*syntax.Ident); ok && ident.Value == name {
			n++
		}
		return true
	})
	return n
}
