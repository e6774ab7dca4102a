package window

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// groups is #groupwin: a set of windows for each key, kept while any of them holds something.
type groups struct {
	*state.Scope
	stack *Stack
	key   eval.Tuple
	index *state.Index
	links state.Links
	first state.Ref
	ofRow state.Ref
}

func newGroups(s *Stack, keys []*ir.Expr) *groups {
	g := &groups{Scope: s.scope.NewScope("window groups"), stack: s, key: s.builder.Tuple(keys), first: s.scope.Ref("window groups"), ofRow: s.rows.Ref("window group")}
	fields := make([]*state.Field, len(keys))
	for i, key := range keys {
		fields[i] = g.Field("key", key.Type)
	}
	g.index, g.links = g.NewIndex("key", g.Owner, fields...), g.Links("age")
	return g
}

func (g *groups) enterFor(row state.Rec) {
	var added bool
	g.ID, g.Rec, added = g.index.FindOrAdd(g.Parent.ID, g.key.Values())
	g.ofRow.Set(row, g.ID)
	if added {
		g.links.Append(g.first.At(g.Parent.Rec), g.ID, g.Rec)
		g.stack.startParts()
	}
}

func (g *groups) enterOldest() bool {
	id := g.first.Get(g.Parent.Rec)
	if id != 0 {
		g.Enter(id)
	}
	return id != 0
}

func (g *groups) all() []state.ID { return g.links.Collect(g.first.Get(g.Parent.Rec), nil) }

func (g *groups) tidy() {
	for _, p := range g.stack.parts {
		if !p.idle() {
			return
		}
	}
	g.forget()
}

func (g *groups) forget() {
	if g.links.Linked(g.Rec) {
		g.stack.stopParts()
		g.links.Remove(g.first.At(g.Parent.Rec), g.ID, g.Rec)
		g.index.Remove(g.ID, g.Rec)
		g.Free(g.ID)
	}
}
