package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// pathOf splits a.b.c into what it starts from, which is nil for a bare name, and the names.
func pathOf(x syntax.Expr) (base syntax.Expr, path []syntax.Name) {
	for {
		switch n := x.(type) {
		case *syntax.Member:
			x, path = n.X, append(path, n.Name)
			continue
		case *syntax.Ident:
			x, path = nil, append(path, n.Name)
		}
		slices.Reverse(path)
		return x, path
	}
}

func (s *statement) path(x syntax.Expr, sc *scope) operand {
	base, path := pathOf(x)
	if base != nil {
		return s.members(s.operand(base, sc), path)
	}
	if found, n := s.resolve(path, sc); n > 0 {
		return s.members(found, path[n:])
	}
	name := dotted(path)
	if first := path[0].Value; len(path) > 2 && (first == "java" || first == "com" || first == "org") {
		return plain(s.errorf(name, "Reflex leaves out Java classes, such as %s", name.Value))
	}
	candidates := slices.Collect(maps.Keys(s.declarations[variables]))
	for at := sc; at != nil; at = at.outer {
		for _, n := range slices.Concat(at.names, at.open) {
			candidates = append(append(candidates, n.name), n.memberNames()...)
		}
	}
	if syntax.Nearest(name.Value, candidates) == "" {
		name = path[0]
	}
	if events := sc.events(); len(events) == 1 && events[0].row.Name != "" {
		return plain(s.misspelt(name, candidates, "%s has no property %s", events[0].row.Name, name.Value))
	}
	return plain(s.misspelt(name, candidates, "there is no property, tag or variable named %s here", name.Value))
}

// resolve finds what the start of a path names, and says how many of its parts that took; 0 if nothing.
func (s *statement) resolve(path []syntax.Name, sc *scope) (operand, int) {
	unknownType := false
	for at := sc; at != nil; at = at.outer {
		var found operand
		var length int
		var owner string
		for _, event := range at.open {
			unknownType = unknownType || event.invalid()
			if member, n := event.lookup(path); n > length {
				found, length, owner = member, n, event.name
			} else if n > 0 && n == length && !s.isNamed(at, path[0].Value) {
				name := dotted(path[:n])
				return plain(s.hintf(name, "write "+owner+"."+name.Value+" or "+event.name+"."+name.Value, "%s is ambiguous: more than one stream has it", name.Value)), len(path)
			}
		}
		// In `from Login as user`, user.ip is the stream's and a bare user is the property.
		if i := slices.IndexFunc(at.names, func(n named) bool { return n.name == path[0].Value }); i >= 0 && (length == 0 || len(path) > 1 && length == 1) {
			found, length = at.names[i].operand, 1
		}
		if length > 0 && length < len(path) && found.x != nil && found.x.Type.Scalar() { // `select a.id as a … order by a.id`
			if further, n := s.resolve(path, at.outer); n > 0 {
				return further, n
			}
		}
		if length > 0 {
			return found, length
		}
	}
	if found, n := s.global(path, sc); n > 0 || !unknownType {
		return found, n
	}
	return plain(invalid), len(path)
}

func (s *statement) isNamed(sc *scope, name string) bool {
	return slices.ContainsFunc(sc.names, func(n named) bool { return n.name == name })
}

// global finds a variable, a declared expression, a store or a constant such as Math.PI.
func (s *statement) global(path []syntax.Name, sc *scope) (operand, int) {
	name := path[0]
	if strings.EqualFold(name.Value, "current_timestamp") {
		return plain(&ir.Expr{Op: ir.OpNow, Type: types.Long}), 1
	}
	if declaring := s.declaration(variables, name.Value); declaring != nil {
		return plain(s.readVariable(name, declaring)), 1
	}
	if declared := s.declaredExpression(name.Value); declared != nil {
		return s.expand(declared, name, nil, sc), 1
	}
	if store := s.storeNamed(name); store != nil {
		if store.Table && len(store.Key) == 0 {
			return s.tableRow(store, name, nil, sc), 1
		}
		return plain(s.subquery(selectAll(name, nil), "items", sc)), 1
	}
	if len(path) > 1 {
		if constants := builtin.Functions(dotted(path[:2]).Value); len(constants) > 0 && len(constants[0].Params) == 0 {
			return plain(s.apply(dotted(path[:2]), constants, nil, ir.OpCall)), 2
		}
	}
	return operand{}, 0
}

func (s *statement) members(o operand, path []syntax.Name) operand {
	for len(path) > 0 && !o.invalid() {
		o = o.opened()
		member, n := o.lookup(path)
		switch {
		case n > 0:
			o, path = member, path[n:]
		case o.member != nil:
			name := dotted(path)
			if syntax.Nearest(name.Value, o.memberNames()) == "" {
				name = path[0]
			}
			return plain(s.misspelt(name, o.memberNames(), "%s has no property %s", o.row, name.Value))
		case o.item != nil:
			return plain(s.hintf(path[0], "pick one with [0], or use .lastOf()", "this tag holds several events, so it has no property %s", path[0].Value))
		default:
			o, path = plain(s.entry(o.x, ir.Const(types.String, value.String(path[0].Value)), path[0])), path[1:]
		}
	}
	return o
}

// entry reads a map or an object by key. A constant key of one of Log's maps is a column of its own,
// so that records need not be copied whole.
func (s *statement) entry(of, key *ir.Expr, at syntax.Node) *ir.Expr {
	switch of.Type.Kind {
	case types.KindMap:
		return s.node(at, &ir.Expr{Op: ir.OpEntry, Type: of.Type.Elem, Args: []*ir.Expr{of, key}})
	case types.KindAny, types.KindNull:
		return s.node(at, &ir.Expr{Op: ir.OpEntry, Type: types.Any, Args: []*ir.Expr{of, key}})
	default:
		return s.errorf(at, "a value of type %s has no properties", of.Type)
	}
}

// mapped reads a mapped property of an event, as in attributes('key'). It returns nil if there is none.
func (s *statement) mapped(event operand, call *syntax.Call, sc *scope) *ir.Expr {
	if event.member == nil || len(call.Args) != 1 {
		return nil
	}
	i := event.row.FieldIndex(call.Name.Value)
	if i < 0 || event.row.Fields[i].Type.Kind < types.KindList || event.row.Fields[i].Type.Kind == types.KindRow {
		return nil
	}
	key := s.expr(call.Args[0], sc)
	if event.schema == s.log && key.Op == ir.OpConst && key.Type == types.String {
		return event.member(s.logEntry(i, key.Value.Str())).value()
	} else if key.Type.Integral() {
		return s.item(event.member(i), key, call).value()
	}
	return s.entry(event.member(i).value(), key, call)
}

func (s *statement) index(x *syntax.Index, sc *scope) operand {
	if name, ok := x.X.(*syntax.Ident); ok {
		if store := s.storeNamed(name.Name); store != nil && store.Table {
			return s.tableRow(store, x, x.Args, sc)
		}
	}
	of, place := s.operand(x.X, sc), s.expr(x.Args[0], sc)
	if len(x.Args) > 1 {
		return plain(s.errorf(x.Args[1], "only a table takes more than one key"))
	} else if place.Type == types.String && of.x != nil {
		return plain(s.entry(of.x, place, x))
	}
	return s.item(of, s.as(place, types.Long, "a place in a list"), x)
}

func (s *statement) item(of operand, place *ir.Expr, at syntax.Node) operand {
	if of.item != nil {
		return of.item(place)
	}
	list, elem := of.value(), types.Any
	switch list.Type.Kind {
	case types.KindList:
		elem = list.Type.Elem
	case types.KindNull:
		return plain(list)
	case types.KindAny:
	default:
		return plain(s.errorf(at, "a value of type %s is not a list", list.Type))
	}
	return plain(s.node(at, &ir.Expr{Op: ir.OpItem, Type: elem, Args: []*ir.Expr{list, place}}))
}

// dynamic is `x?`: the property as an object, or null if the event has no such property.
func (s *statement) dynamic(x *syntax.Dynamic, sc *scope) *ir.Expr {
	base, path := pathOf(x.X)
	if len(path) == 0 {
		return s.convert(s.expr(x.X, sc), types.Any)
	}
	o, n := operand{}, 0
	if base != nil {
		o = s.operand(base, sc)
	} else if o, n = s.resolve(path, sc); n == 0 {
		return s.absent(path[0], sc.events()...)
	}
	if _, length := o.opened().lookup(path[n:]); n < len(path) && length == 0 && o.opened().member != nil {
		return s.absent(path[n], named{operand: o})
	}
	return s.convert(s.members(o, path[n:]).value(), types.Any)
}

// absent is a dynamic property that some events' types lack. Their heirs might have it, which they cannot show.
func (s *statement) absent(name syntax.Name, events ...named) *ir.Expr {
	for _, event := range events {
		if event.schema != nil && len(s.heirs(event.schema)) > 0 {
			return s.hintf(name, "declare it there, or use a variant schema", "Reflex leaves out reading a subtype's property through %s", event.schema.Name)
		}
	}
	return ir.Const(types.Any, value.Null)
}
