package check

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

func (s *statement) methodCall(x *syntax.Call, sc *scope) operand {
	if static := s.staticCall(x, sc); static != nil {
		return plain(static)
	}
	name, enumeration := x.Name.Value, builtin.Enumeration(x.Name.Value)
	var receiver operand
	if sub, ok := x.Receiver.(*syntax.Subquery); ok && !sub.Exists && enumeration != nil {
		receiver = plain(s.subquery(sub.Query, "items", sc))
	} else {
		receiver = s.operand(x.Receiver, sc)
	}
	if receiver.invalid() {
		return receiver
	} else if entry := s.mapped(receiver.opened(), x, sc); entry != nil {
		return plain(entry)
	} else if isIntervalMethod(name) {
		return plain(s.intervalMethod(receiver, x, sc))
	}
	if receiver.item != nil && enumeration != nil {
		switch lower := strings.ToLower(name); {
		case len(x.Args) == 0 && (lower == "countof" || lower == "size"):
			return plain(receiver.count())
		case len(x.Args) == 0 && lower == "firstof":
			return receiver.item(long(0))
		case len(x.Args) == 0 && lower == "lastof":
			return receiver.item(s.arithmetic(x, "-", receiver.count(), long(1)))
		}
		receiver = plain(receiver.list())
	}
	of := receiver.value()
	if enumeration != nil && of.Type.Kind == types.KindAny && builtin.Methods(name) == nil {
		of = s.convert(of, types.ListOf(types.Any))
	}
	if picked := s.accessMethod(of, x, sc); picked != nil {
		return plain(picked)
	}
	switch {
	case enumeration != nil && of.Type.Kind == types.KindList:
		return plain(s.enumerate(enumeration, of, x, sc))
	case builtin.Methods(name) != nil:
		return plain(s.apply(x.Name, builtin.Methods(name), append([]*ir.Expr{of}, s.methodArgs(x, sc)...), ir.OpCall))
	case enumeration != nil:
		return plain(s.errorf(x.Name, "%s is a method of lists, but this is of type %s", name, of.Type))
	case leftOut[strings.ToLower(name)] != "":
		return plain(s.hintf(x.Name, leftOut[strings.ToLower(name)], "Reflex leaves out %s", name))
	}
	return plain(s.misspelt(x.Name, slices.Concat(builtin.MethodNames(), builtin.EnumerationNames()), "there is no method named %s", name))
}

// accessMethods are the methods of a table's window and sorted columns, each as the list method that it is.
var accessMethods = map[string]string{
	"first": "firstOf", "last": "lastOf", "minby": "firstOf", "maxby": "lastOf", "countevents": "countOf", "window": "", "sorted": "",
}

// accessMethod checks Table[key].events.first(price) and the like. It returns nil for any other call.
func (s *statement) accessMethod(list *ir.Expr, x *syntax.Call, sc *scope) *ir.Expr {
	method, known := accessMethods[strings.ToLower(x.Name.Value)]
	if !known || list.Type.Kind != types.KindList || len(x.Args) > 1 || len(x.Args) == 1 && builtin.Enumeration(x.Name.Value) != nil {
		return nil
	}
	if len(x.Args) == 1 {
		item := &ir.Param{Type: list.Type.Elem}
		event := plain(&ir.Expr{Op: ir.OpParam, Type: item.Type, Ref: item}).opened()
		list = s.mapList(x, list, item, s.expr(x.Args[0], sc.same().show("", event)))
	}
	if method == "" || list.Type == invalidType {
		return list
	}
	return s.enumerate(builtin.Enumeration(method), list, &syntax.Call{Span: x.Span, Name: x.Name}, sc)
}

// staticCall checks Math.abs(x) and the like. It returns nil if the receiver is a value.
func (s *statement) staticCall(x *syntax.Call, sc *scope) *ir.Expr {
	base, path := pathOf(x.Receiver)
	if base != nil {
		return nil
	}
	class := strings.TrimPrefix(dotted(path).Value, "java.lang.")
	name := syntax.Name{Span: dotted(append(path, x.Name)).Span, Value: class + "." + x.Name.Value}
	if first := class[0]; (first < 'A' || first > 'Z') && builtin.Functions(name.Value) == nil || s.declarations[eventTypes][path[0].Value] != nil {
		return nil
	} else if _, n := s.resolve(path, sc); n > 0 {
		return nil
	} else if overloads := builtin.Functions(name.Value); overloads != nil {
		return s.apply(name, overloads, s.exprs(x.Args, sc), ir.OpCall)
	} else if syntax.Nearest(name.Value, builtin.FunctionNames()) != "" {
		return s.misspelt(name, builtin.FunctionNames(), "there is no function named %s", name.Value)
	}
	return s.errorf(name, "%s is not a property here, and Reflex leaves out Java classes other than Math and the basic types", class)
}

// methodArgs gives plus and minus a time period as months and milliseconds.
func (s *statement) methodArgs(x *syntax.Call, sc *scope) []*ir.Expr {
	if len(x.Args) != 1 || !strings.EqualFold(x.Name.Value, "plus") && !strings.EqualFold(x.Name.Value, "minus") {
		return s.exprs(x.Args, sc)
	} else if _, ok := x.Args[0].(*syntax.Period); !ok {
		return s.exprs(x.Args, sc)
	}
	d := s.duration(x.Args[0], sc)
	if d.Months == nil {
		return []*ir.Expr{d.Millis}
	}
	return []*ir.Expr{d.Months, d.Millis}
}

func (s *statement) enumerate(method *builtin.EnumMethod, list *ir.Expr, x *syntax.Call, sc *scope) *ir.Expr {
	e := &ir.Expr{Op: ir.OpEnumerate, Args: []*ir.Expr{list}, Ref: method}
	var earlier []*types.Type
	var described []builtin.EnumArg
	for i, arg := range x.Args {
		lambda, isLambda := arg.(*syntax.Lambda)
		var checked *ir.Expr
		if sub, ok := arg.(*syntax.Subquery); ok && !sub.Exists {
			checked = s.subquery(sub.Query, "items", sc)
		} else if isLambda {
			checked = s.lambda(lambda, method.LambdaParams(i, list.Type.Elem, earlier), sc)
		} else {
			checked = s.expr(arg, sc)
		}
		if checked.Type == invalidType {
			return invalid
		}
		e.Args, earlier = append(e.Args, checked), append(earlier, checked.Type)
		described = append(described, builtin.EnumArg{Type: checked.Type, IsLambda: isLambda})
	}
	var err error
	if e.Type, err = method.Check(list.Type.Elem, described); err != nil {
		return s.errorf(x.Name, "%v", err)
	}
	return s.node(x, e)
}

func (s *statement) lambda(x *syntax.Lambda, allowed []*types.Type, sc *scope) *ir.Expr {
	if allowed == nil {
		return s.errorf(x, "this method takes no lambda here")
	} else if len(x.Params) > len(allowed) {
		return s.errorf(x, "this lambda can have at most %d parameters", len(allowed))
	}
	inner, params := sc.same(), make([]*ir.Param, len(x.Params))
	for i, name := range x.Params {
		params[i] = &ir.Param{Name: name.Value, Type: allowed[i]}
		inner.define(name.Value, plain(&ir.Expr{Op: ir.OpParam, Type: allowed[i], Ref: params[i]}))
	}
	body := s.expr(x.Body, inner)
	return &ir.Expr{Op: ir.OpLambda, Type: body.Type, Args: []*ir.Expr{body}, Ref: params}
}

// mapList is list.selectFrom(item => body).
func (s *statement) mapList(at syntax.Node, list *ir.Expr, item *ir.Param, body *ir.Expr) *ir.Expr {
	lambda := &ir.Expr{Op: ir.OpLambda, Type: body.Type, Args: []*ir.Expr{body}, Ref: []*ir.Param{item}}
	return s.node(at, &ir.Expr{Op: ir.OpEnumerate, Type: types.ListOf(body.Type), Args: []*ir.Expr{list, lambda}, Ref: builtin.Enumeration("selectFrom")})
}
