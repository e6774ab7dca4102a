package plan

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// routing gathers the routes of each type from what the statements take.
type routing struct {
	*placer
	named map[routeName]*route
}

type routeName struct {
	schema *ir.Schema
	place  string
}

type route struct {
	*ir.Route
	filters map[*ir.Filter]bool // nil among them stands for all events
}

// everywhere stands in place of a home.
const everywhere = -1

// route sets each type's Routes, and marks the inputs that they imply.
func (p *placer) route() {
	r := routing{p, map[routeName]*route{}}
	for _, schema := range p.program.Schemas {
		schema.Routes = &ir.Routes{Source: p.sources[schema]}
	}
	if watch := p.program.Watch; watch != nil {
		r.add(watch.Reads, nil, nil, 0)
	}
	for _, s := range p.program.Statements {
		r.addStatement(s)
	}
	for _, found := range r.named {
		if found.filters[nil] {
			found.Filters = nil
		}
	}
	for _, s := range p.program.Statements {
		for _, input := range s.Placement.Inputs {
			input.Implied = r.implies(input)
		}
	}
}

func (r routing) addStatement(s *ir.Statement) {
	switch placement := s.Placement; placement.Kind {
	case ir.Whole:
		for _, f := range s.AllFilters() {
			r.add(f.Schema, f, nil, placement.Home)
		}
	case ir.Broadcast:
		for _, f := range s.AllFilters() {
			r.add(f.Schema, f, nil, everywhere)
		}
	default:
		for _, input := range placement.Inputs {
			if input.Takes != ir.Primaries {
				r.add(input.Filter.Schema, input.Filter, input.Key, everywhere)
			}
		}
	}
}

// add routes all that leads to a filter's events by a key, or without one to a home.
func (r routing) add(schema *ir.Schema, f *ir.Filter, key []*ir.Expr, home int) {
	t := r.trace(schema, key)
	if t.lost != nil { // each part of a key can be told, or it was not chosen, but the whole has grown too large
		t = r.trace(schema, nil)
	}
	for i, e := range t.entries {
		if i == 0 {
			e.filter = f
		}
		found := r.find(e.schema, e.key, home)
		if e.filter != nil && len(e.filter.Static) == 0 {
			e.filter = nil
		}
		if !found.filters[e.filter] {
			found.filters[e.filter], found.Filters = true, append(found.Filters, e.filter)
		}
	}
}

func (r routing) find(schema *ir.Schema, key []*ir.Expr, home int) *route {
	name := routeName{schema, fmt.Sprint(home, keyName(key))}
	if r.named[name] == nil {
		r.named[name] = &route{&ir.Route{Key: key, Home: home}, map[*ir.Filter]bool{}}
		if key == nil && home == everywhere {
			schema.Routes.Everywhere = r.named[name].Route
		} else {
			schema.Routes.Others = append(schema.Routes.Others, r.named[name].Route)
		}
	}
	return r.named[name]
}

// implies reports whether every event that leads to an input goes to one partition, which is then the right one.
func (r routing) implies(input *ir.Input) bool {
	t := r.trace(input.Filter.Schema, nil)
	return all(t.entries, func(e entry) bool { return e.schema.Routes.Everywhere == nil && len(e.schema.Routes.Others) <= 1 }) &&
		!slices.ContainsFunc(t.origins, func(o origin) bool { return r.broadcast[o.Statement] })
}
