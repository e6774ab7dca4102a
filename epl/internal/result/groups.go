package result

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

type group struct {
	id  state.ID
	rec state.Rec
}

// groups is a record for each key, holding its aggregates. One lives while it has rows, or a pin holds it.
type groups struct {
	*state.Slab
	scope  *state.Scope
	owner  state.Owner
	index  *state.Index // nil if there is no key
	links  state.Links
	first  state.Ref
	rows   state.Int
	listed bool // the groups are in a list; else nothing but their rows can reach them

	key    eval.Tuple
	keys   []*state.Field
	levels [][]bool
	level  *state.Field
	rolled []value.Value

	feed        *aggregate.Feed
	inputs      []eval.Eval
	aggregators map[*ir.Aggregate]aggregate.Aggregator

	pins    []func(state.Rec) bool
	forgets []func(group)
}

func newGroups(keys []*ir.Expr, levels [][]bool, aggregates []*ir.Aggregate, options aggregate.Options, scope *state.Scope, b *eval.Builder) *groups {
	slab := scope.Store().NewSlab("groups")
	g := &groups{Slab: slab, scope: scope, owner: scope.Owning(slab), first: scope.Ref("groups"), key: b.Tuple(keys), levels: levels}
	for _, key := range keys {
		g.keys = append(g.keys, slab.Field("key", key.Type))
	}
	if levels != nil {
		g.level, g.rolled = slab.Field("level", types.Int), make([]value.Value, len(keys)+1)
		g.index = slab.NewIndex("key", g.owner, append(slices.Clone(g.keys), g.level)...)
	} else if len(keys) > 0 {
		g.index = slab.NewIndex("key", g.owner, g.keys...)
	}
	g.rows, g.aggregators = slab.Int("rows"), map[*ir.Aggregate]aggregate.Aggregator{}
	var fed []*ir.Aggregate
	var built []aggregate.Aggregator
	for _, a := range aggregates {
		if g.aggregators[a] = (rowCount{rows: g.rows}); a.Name != "count" || len(a.Args) > 0 || a.Filter != nil {
			g.aggregators[a] = aggregate.New(a, slab, options, b)
			fed, built = append(fed, a), append(built, g.aggregators[a])
		}
	}
	if g.listed = !options.Drained || g.index == nil; g.listed {
		g.links = slab.Links("age")
	}
	g.feed = aggregate.NewFeed(fed, built, options.Leaving)
	g.inputs = b.All(g.feed.Inputs)
	return g
}

// rowCount is count(*), which the group knows already.
type rowCount struct {
	aggregate.Aggregator
	rows state.Int
}

func (c rowCount) Value(rec state.Rec) value.Value { return value.Int(c.rows.Get(rec)) }

func (g *groups) group(id state.ID) group { return group{id, g.At(id)} }

// keyAt returns the current row's key at one level of a rollup.
func (g *groups) keyAt(level int) []value.Value {
	key := g.key.Values()
	if g.levels == nil {
		return key
	}
	for i, kept := range g.levels[level] {
		if g.rolled[i] = key[i]; !kept {
			g.rolled[i] = value.Null
		}
	}
	g.rolled[len(key)] = value.Int(int64(level))
	return g.rolled
}

// find returns the id of a key's group, or 0.
func (g *groups) find(key []value.Value) state.ID {
	if g.index == nil {
		return g.first.Get(g.scope.Rec)
	}
	return g.index.Find(g.scope.ID, key)
}

// peek returns a key's group for reading, which is blank if there is none.
func (g *groups) peek(key []value.Value) state.Rec {
	if id := g.find(key); id != 0 {
		return g.At(id)
	}
	return g.Blank()
}

func (g *groups) open(key []value.Value) (found group) {
	added := true
	if g.index != nil {
		found.id, found.rec, added = g.index.FindOrAdd(g.scope.ID, key)
	} else if id := g.first.Get(g.scope.Rec); id != 0 {
		return g.group(id)
	} else {
		found.id, found.rec = g.Alloc()
		g.owner.Set(found.rec, g.scope.ID)
	}
	if added && g.listed {
		g.links.Append(g.first.At(g.scope.Rec), found.id, found.rec)
	}
	return found
}

// enter and leave take the row that is in the feed.
func (g *groups) enter(to group) {
	*g.rows.At(to.rec)++
	g.feed.Enter(to.id, to.rec)
}

func (g *groups) leave(from group) {
	g.rows.Set(from.rec, max(0, g.rows.Get(from.rec)-1))
	g.feed.Leave(from.id, from.rec)
}

func (g *groups) empty(it group) {
	g.rows.Set(it.rec, 0)
	g.feed.Clear(it.rec)
}

// tidy frees a group that has no rows and no pin. The one group of a query without keys stays.
func (g *groups) tidy(it group) {
	if g.rows.Get(it.rec) > 0 || g.index == nil {
		return
	}
	for _, pinned := range g.pins {
		if pinned(it.rec) {
			return
		}
	}
	g.forget(it)
}

func (g *groups) forget(it group) {
	if g.listed && !g.links.Linked(it.rec) {
		return
	} else if g.listed {
		g.links.Remove(g.first.At(g.scope.Rec), it.id, it.rec)
	}
	for _, forget := range g.forgets {
		forget(it)
	}
	g.feed.Clear(it.rec)
	if g.index != nil {
		g.index.Remove(it.id, it.rec)
	}
	g.Free(it.id)
}

// all returns the groups of the current partition, oldest first, and for a rollup level by level.
func (g *groups) all() []group {
	var list []group
	for _, id := range g.links.Collect(g.first.Get(g.scope.Rec), nil) {
		list = append(list, g.group(id))
	}
	g.sortByLevel(list)
	return list
}

func (g *groups) sortByLevel(list []group) {
	if g.levels != nil {
		slices.SortStableFunc(list, func(a, b group) int { return value.Compare(g.level.Get(a.rec), g.level.Get(b.rec)) })
	}
}

func (g *groups) clear() {
	for g.first.Get(g.scope.Rec) != 0 {
		g.forget(g.group(g.first.Get(g.scope.Rec)))
	}
}
