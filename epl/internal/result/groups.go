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

// memo remembers, in a window's row, the group that the row entered and what it gave the aggregates.
// Leaving then needs no hashing and none of the row's columns, and undoes exactly what entering did,
// even if a variable or the clock has moved since.
type memo struct {
	rows     *state.Slab
	group    state.Ref
	inputs   []memoInput
	receipts []memoReceipt
	warmth   int64
}

type memoReceipt struct {
	field   state.Ref
	receipt *value.Value
}

type memoInput struct {
	field  *state.Field
	input  *value.Value
	shared bool // an earlier input is the same, and has saved it
}

func newMemo(rows *state.Slab, feed *aggregate.Feed) *memo {
	m := &memo{rows: rows, group: rows.Ref("group")}
	var saved []*ir.Expr
	for _, receipt := range feed.Receipts() {
		m.receipts = append(m.receipts, memoReceipt{rows.Ref("receipt"), receipt})
	}
	for i, e := range feed.Inputs {
		if !feed.ToLeave[i] {
			continue
		}
		input := memoInput{input: &feed.Values[i]}
		if j := slices.IndexFunc(saved, func(other *ir.Expr) bool { return ir.Same(e, other) }); j >= 0 {
			input.field, input.shared = m.inputs[j].field, true
		} else {
			input.field = rows.Field("input", e.Type)
		}
		saved, m.inputs = append(saved, e), append(m.inputs, input)
	}
	return m
}

func (m *memo) save(row, group state.ID) {
	rec := m.rows.At(row)
	m.group.Set(rec, group)
	for _, r := range m.receipts {
		r.field.Set(rec, state.ID(r.receipt.Int()))
	}
	for i := range m.inputs {
		if in := &m.inputs[i]; !in.shared {
			in.field.Set(rec, *in.input)
		}
	}
}

// load puts a row back in the feed, and returns its group, or 0 if it entered none.
func (m *memo) load(row state.ID) state.ID {
	rec := m.rows.At(row)
	for i := range m.inputs {
		*m.inputs[i].input = m.inputs[i].field.Get(rec)
	}
	for _, r := range m.receipts {
		*r.receipt = value.Int(int64(r.field.Get(rec)))
	}
	return m.group.Get(rec)
}

// warm reads the groups of rows that are about to leave, so that their cache misses overlap.
func (m *memo) warm(rows []state.ID, g *groups) {
	for _, row := range rows {
		if id := m.group.Get(m.rows.At(row)); id != 0 {
			m.warmth += g.rows.Get(g.At(id))
		}
	}
}
