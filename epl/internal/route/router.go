package route

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/filter"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Router follows a program's routes.
type Router struct {
	program *ir.Program
	builder *eval.Builder
	tables  []*table // by Schema.Index, each made when it is first needed
	turn    uint64   // counts the events that have several routes
	taken   []uint64 // for each partition, the last turn that went there
}

// table is the routes of one type. An Owner that is nil stands for all partitions.
type table struct {
	only    Owner // the route, if there is just one
	always  []Owner
	filters *filter.Index
	routes  []int    // for each filter, its place in owners
	owners  []Owner  // of the routes that have filters
	taken   []uint64 // for each of those, the last turn that took it
}

// New returns a router for a planned program.
func New(program *ir.Program) *Router {
	return &Router{
		program: program, builder: eval.NewBuilder(&eval.Clock{}, program.Zone),
		tables: make([]*table, len(program.Schemas)), taken: make([]uint64, program.Partitions),
	}
}

func (r *Router) newTable(routes *ir.Routes) *table {
	t := &table{}
	var filters []filter.Filter
	add := func(route *ir.Route, owner Owner) {
		if route.Filters == nil {
			t.always = append(t.always, owner)
			return
		}
		for _, f := range route.Filters {
			filters, t.routes = append(filters, filter.Filter{Source: f.Source, Conditions: f.Static}), append(t.routes, len(t.owners))
		}
		t.owners, t.taken = append(t.owners, owner), append(t.taken, 0)
	}
	for _, route := range routes.Others {
		owner := func([]value.Value) int { return route.Home }
		if route.Key != nil {
			owner = NewOwner(route.Key, routes.Source, r.builder, r.program.Partitions)
		}
		if len(routes.Others) == 1 && routes.Everywhere == nil { // every event must go somewhere, so why test it
			return &table{only: owner}
		}
		add(route, owner)
	}
	if routes.Everywhere != nil {
		add(routes.Everywhere, nil)
	}
	if filters != nil {
		t.filters = filter.New(filters, r.builder, filter.Options{Index: r.program.IndexFilters, Scan: r.program.ShareScans})
	}
	return t
}

// Route appends the partitions that need an event. If none does, or all do, spread picks the first.
func (r *Router) Route(schema *ir.Schema, event []value.Value, spread uint64, into []int) []int {
	if r.program.Partitions == 1 {
		return append(into, 0)
	}
	t := r.tables[schema.Index]
	if t == nil {
		t = r.newTable(schema.Routes)
		r.tables[schema.Index] = t
	}
	if r.builder.Arena.Reset(); t.only != nil {
		return append(into, t.only(event))
	}
	r.turn++
	start := len(into)
	for _, owner := range t.always {
		into = r.follow(owner, event, spread, into)
	}
	if t.filters != nil {
		for _, passed := range t.filters.Match(event) {
			if route := t.routes[passed]; t.taken[route] != r.turn {
				t.taken[route], into = r.turn, r.follow(t.owners[route], event, spread, into)
			}
		}
	}
	if len(into) == start {
		return append(into, int(spread%uint64(r.program.Partitions)))
	}
	return into
}

func (r *Router) follow(owner Owner, event []value.Value, spread uint64, into []int) []int {
	if owner != nil {
		return r.take(owner(event), into)
	}
	n := r.program.Partitions
	for i := range n {
		into = r.take((int(spread%uint64(n))+i)%n, into)
	}
	return into
}

func (r *Router) take(partition int, into []int) []int {
	if r.taken[partition] == r.turn {
		return into
	}
	r.taken[partition] = r.turn
	return append(into, partition)
}
