package plan

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// A statement has a partition key if engines that each see only the events of some keys give, between them,
// the rows that one engine would. Finding it is guess and check: each expression of the statement's first event
// that the statement groups or compares by is tried as the key (see division).

// maxCandidates bounds the keys that are tried for one statement.
const maxCandidates = 32

// statements is a set of them.
type statements map[*ir.Statement]bool

// divisionsOf returns the keys that work, given what is broadcast, or the obstacle that the most promising one met.
// If no key is needed, that division comes first.
func divisionsOf(s *ir.Statement, broadcast statements) (found []*division, obstacle string) {
	unkeyed := newDivision(s, broadcast)
	if unkeyed.check(); s.Store != nil && keyedLevel(s.Context) == nil {
		return unkeyed.byEachColumn(), unkeyed.obstacle
	} else if unkeyed.obstacle == "" {
		found = append(found, unkeyed)
	}
	if keyedLevel(s.Context) != nil {
		return found, unkeyed.obstacle
	}
	best := unkeyed
	for _, candidate := range unkeyed.candidates() {
		d := newDivision(s, broadcast)
		d.assume(candidate)
		if d.check(); d.obstacle == "" {
			found = append(found, d)
		} else if d.passed > best.passed {
			best = d
		}
	}
	return found, best.obstacle
}

// byEachColumn returns a store's divisions, one for each column that it could be divided by.
func (d *division) byEachColumn() (found []*division) {
	for column := range d.Store.Schema.Columns {
		if d.obstacle == "" && d.accepts(d.Store, column) {
			found = append(found, &division{Statement: d.Statement, broadcast: d.broadcast, column: column})
		}
	}
	return found
}

// dividedStores lists the stores that a statement uses, but for those that are broadcast, and those of a context
// with keys, which each of its partitions has to itself.
func dividedStores(s *ir.Statement, broadcast statements) (stores []*ir.Store) {
	for _, other := range append(slices.Clone(s.Needs), s) {
		if other.Store != nil && !broadcast[other] && keyedLevel(other.Context) == nil {
			stores = append(stores, other.Store)
		}
	}
	return stores
}

// inputs says what the statement takes of each type of event.
func (d *division) inputs() (inputs []*ir.Input) {
	for _, f := range d.AllFilters() {
		if takes, matters := d.takes(f); matters {
			inputs = append(inputs, &ir.Input{Filter: f, Takes: takes, Key: d.keys[f.Source]})
		}
	}
	return inputs
}

// takes does not matter for a store's rows, which are where the store is, nor for a filter that only sorts
// events into a context's categories.
func (d *division) takes(f *ir.Filter) (takes ir.Takes, matters bool) {
	own := slices.Contains(d.Filters, f)
	switch {
	case f.Schema.Store != nil || !own && isCategories(d.Context, f):
		return ir.Everything, false
	case d.keys[f.Source] != nil:
		return ir.OwnKeys, true
	case own && keyedLevel(d.Context) == nil:
		return ir.Primaries, true
	}
	return ir.Everything, true
}

// free reports whether no event affects another, so that any division will do.
func (d *division) free() bool {
	return len(d.keys) == 0 && keyedLevel(d.Context) == nil && len(dividedStores(d.Statement, d.broadcast)) == 0
}

// stateless reports whether a free statement is done with each event at once.
func (d *division) stateless() bool {
	if !d.free() || d.Context != nil {
		return false
	} else if d.On != nil {
		return d.On.Trigger.Filter != nil && len(d.On.Trigger.Windows) == 0
	}
	stream := d.Query.Streams[0]
	return len(d.Query.Streams) == 1 && stream.Filter != nil && len(stream.Windows) == 0 && d.Query.Output == nil
}

// carries reports whether expressions of what the statement makes always equal its own key.
func (d *division) carries(key []*ir.Expr) bool {
	level := keyedLevel(d.Context)
	if level == nil {
		return len(key) == 1 && d.isKey(key[0])
	} else if len(key) != len(level.Keys[0].Keys) {
		return false
	}
	var ofEvent []*ir.Expr // unless a row may be given with no event
	if q := d.Query; q != nil && len(q.Streams) == 1 && q.Output == nil && !q.Streams[0].Batched() {
		ofEvent = d.keys[q.Streams[0].Source]
	}
	for i, e := range key {
		if e = unwidened(e); !ir.Same(e, columnOf(level.Facts, ir.FactKeys+i)) && (ofEvent == nil || !ir.Same(e, ofEvent[i])) {
			return false
		}
	}
	return true
}

func isCategories(c *ir.Context, f *ir.Filter) bool {
	return slices.ContainsFunc(c.Levels, func(level *ir.Level) bool { return level.From == f })
}

func keyedLevel(c *ir.Context) *ir.Level {
	for i := 0; c != nil && i < len(c.Levels); i++ {
		if c.Levels[i].Kind == ir.Keyed {
			return c.Levels[i]
		}
	}
	return nil
}

// candidates lists what the statement groups or compares its first event by.
func (d *division) candidates() (found []*ir.Expr) {
	anchor := d.anchor()
	add := func(e *ir.Expr) {
		if e == nil || len(found) >= maxCandidates {
			return
		}
		e = d.resolve(e)
		if e.Type.Scalar() && e.Reads(anchor) && e.Only(anchor) && !slices.ContainsFunc(found, func(other *ir.Expr) bool { return ir.Same(e, other) }) {
			found = append(found, e)
		}
	}
	exprs := d.Exprs()
	if d.Context != nil {
		exprs = append(exprs, d.Context.Parts.Exprs()...)
	}
	for _, root := range exprs {
		if root != nil && root.Op != ir.OpCompare && root.Op != ir.OpAnd {
			add(root)
		}
		root.Has(func(e *ir.Expr) bool {
			if e.Op == ir.OpTableRow || e.Op == ir.OpCompare && e.Name == "=" && e.Args[1].Op != ir.OpConst {
				for _, arg := range e.Args {
					add(arg)
				}
			}
			return false
		})
	}
	return found
}

// accepts reports whether the statement's use of a store allows it to be divided by a column.
func (d *division) accepts(store *ir.Store, column int) bool {
	columns, constrained := d.stores[store]
	return !constrained || columns[column]
}

// useStore records that a store must be divided by a column that passes a test.
func (d *division) useStore(store *ir.Store, isKey func(column int) bool) {
	if keyedLevel(store.Statement.Context) != nil {
		return
	}
	d.require(!d.broadcast[store.Statement], "it does more than look rows up in %s, which is broadcast", store.Schema.Name)
	columns := map[int]bool{}
	for i := range store.Schema.Columns {
		if d.accepts(store, i) && isKey(i) {
			columns[i] = true
		}
	}
	d.stores[store] = columns
	d.require(len(columns) > 0, "it uses %s without a key", store.Schema.Name)
}
