// Package lookup finds stored rows the way a plan says: by key, by range, or all of them.
// Whichever it is, they come in the order that they were added.
package lookup

import (
	"cmp"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Site is where rows are kept. Builder reads the row that is being added, through Source.
type Site struct {
	Rows    *eval.Rows
	Scope   *state.Scope
	Owner   state.Owner // which the caller sets in each row
	Source  *ir.Source
	Builder *eval.Builder
}

// Index holds rows for one lookup, and for any other with the same keys.
type Index struct {
	slab  *state.Slab
	scope *state.Scope
	fill  func(state.Rec)

	keyed  *state.Multi
	unique *state.Index

	links state.Links
	tree  *state.Tree
	first state.Ref // of the list, or the root of the tree
	added state.Int
	order *state.Field
	key   []value.Value
}

// New declares the index that a lookup needs.
func New(name string, site Site, l *ir.Lookup) *Index {
	x := &Index{slab: site.Rows.Slab, scope: site.Scope}
	var keys []*state.Field
	switch {
	case len(l.Keys) > 0:
		keys, x.fill = site.Rows.KeyFields(site.Builder, site.Source, l.Keys)
		x.keyed = x.slab.NewMulti(name, site.Owner, keys...)
	case l.Range != nil:
		keys, x.fill = site.Rows.KeyFields(site.Builder, site.Source, []*ir.Expr{l.Range.Key})
		x.first, x.added, x.order = x.scope.Ref(name), x.scope.Int(name+" added"), x.slab.Field(name+" order", types.Long)
		x.tree = x.slab.NewTree(name, state.SortKey{Field: keys[0]}, state.SortKey{Field: x.order})
	default:
		x.first, x.links = x.scope.Ref(name), x.slab.Links(name)
	}
	return x
}

// OfUnique returns an Index that reads a unique index, which its owner maintains.
func OfUnique(site Site, unique *state.Index) *Index {
	return &Index{slab: site.Rows.Slab, scope: site.Scope, unique: unique}
}

// Keyed returns the hash index of a lookup by key, or nil.
func (x *Index) Keyed() *state.Multi { return x.keyed }

// Empty reports whether the index holds nothing for the current partition, as far as it can tell without a key.
func (x *Index) Empty() bool {
	if x.keyed != nil {
		return x.keyed.Empty()
	}
	return x.unique == nil && x.first.Get(x.scope.Rec) == 0
}

// Add indexes a row, at which the site's builder must be pointing.
func (x *Index) Add(id state.ID, rec state.Rec) {
	if x.fill != nil {
		x.fill(rec)
	}
	switch {
	case x.keyed != nil:
		x.keyed.Add(id, rec)
	case x.tree != nil:
		*x.added.At(x.scope.Rec)++
		x.order.Set(rec, value.Int(x.added.Get(x.scope.Rec)))
		x.tree.Insert(x.first.At(x.scope.Rec), id, rec)
	default:
		x.links.Append(x.first.At(x.scope.Rec), id, rec)
	}
}

// Remove takes a row out, if it is there.
func (x *Index) Remove(id state.ID, rec state.Rec) {
	switch {
	case x.keyed != nil:
		x.keyed.Remove(id, rec)
	case x.tree == nil && x.links.Linked(rec):
		x.links.Remove(x.first.At(x.scope.Rec), id, rec)
	case x.tree != nil && x.tree.Holds(rec):
		x.key = x.tree.Key(rec, x.key[:0])
		x.tree.Remove(x.first.At(x.scope.Rec), x.key)
	}
}

// Finder is one place where an index is searched.
type Finder struct {
	*Index
	// ByID orders the rows by their ids instead. A table's rows move in its indexes when they are updated.
	ByID      bool
	probes    eval.Tuple
	copied    []value.Value
	low, high eval.Eval
	rest      eval.Test
	seek      func(state.ID)
}

// Finder compiles a lookup. Its builder reads the row that seek was last given.
func (x *Index) Finder(l *ir.Lookup, b *eval.Builder, seek func(state.ID)) *Finder {
	f := &Finder{Index: x, probes: b.Tuple(l.Probes), rest: b.Test(l.Rest), seek: seek}
	if l.Range != nil {
		f.low, f.high = b.Value(l.Range.Low), b.Value(l.Range.High)
	}
	return f
}

// All is the limit that finds every row.
const All = -1

// Find appends the rows that satisfy the lookup, up to a limit.
func (f *Finder) Find(ids []state.ID, limit int) []state.ID {
	if f.Empty() {
		return ids
	}
	key, ok := f.probes.Probe()
	if !ok {
		return ids
	}
	from := len(ids)
	if ids = f.FindKey(key, ids, limit); f.ByID && len(ids) > from+1 {
		slices.Sort(ids[from:])
	}
	return ids
}

// Probes returns the lookup's key, for a caller that wants to change it and then FindKey.
func (f *Finder) Probes() []value.Value {
	f.copied = append(f.copied[:0], f.probes.Values()...)
	return f.copied
}

// FindKey is Find for a given key, in which null finds null.
func (f *Finder) FindKey(key []value.Value, ids []state.ID, limit int) []state.ID {
	switch {
	case f.keyed != nil:
		return f.walk(&f.keyed.Links, f.keyed.Find(f.scope.ID, key), ids, limit)
	case f.tree != nil:
		return f.between(ids, limit)
	case f.unique == nil:
		return f.walk(&f.links, f.first.Get(f.scope.Rec), ids, limit)
	}
	if id := f.unique.Find(f.scope.ID, key); id != 0 && f.accepts(id) {
		return append(ids, id)
	}
	return ids
}

func (f *Finder) accepts(id state.ID) bool {
	if f.rest == nil {
		return true
	}
	f.seek(id)
	return f.rest()
}

func (f *Finder) walk(links *state.Links, first state.ID, ids []state.ID, limit int) []state.ID {
	for id := first; id != 0 && limit != 0; id = links.Next(first, f.slab.At(id)) {
		if f.accepts(id) {
			ids, limit = append(ids, id), limit-1
		}
	}
	return ids
}

func (f *Finder) between(ids []state.ID, limit int) []state.ID {
	root := f.first.Get(f.scope.Rec)
	ranks := [2]int{0, f.tree.Len(root)}
	for i, bound := range [2]eval.Eval{f.low, f.high} {
		if bound == nil {
			continue
		}
		if f.key = append(f.key[:0], bound()); f.key[0].IsNull() {
			return ids
		}
		ranks[i] = f.tree.Rank(root, f.key, i == 1)
	}
	from := len(ids)
	if limit != All { // which of them are found does not matter to one who stops early
		for rank := ranks[0]; rank < ranks[1] && len(ids)-from < limit; rank++ {
			if id := f.tree.Nth(root, rank); f.accepts(id) {
				ids = append(ids, id)
			}
		}
		return ids
	}
	ids = f.tree.Between(root, ranks[0], ranks[1], ids)
	found := slices.DeleteFunc(ids[from:], func(id state.ID) bool { return !f.accepts(id) })
	slices.SortFunc(found, func(a, b state.ID) int {
		return cmp.Compare(f.order.Get(f.slab.At(a)).Int(), f.order.Get(f.slab.At(b)).Int())
	})
	return ids[:from+len(found)]
}
