package plan

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// A statement has a partition key if engines that each see only the events of some keys give, between them,
// the rows that one engine would. Finding it is guess and check: each expression of the statement's first event
// that the statement groups or compares by is tried as the key (see division).
//
// Statements that share a named window or a table must agree. They get a key of one column, and the columns
// that each store could be divided by are narrowed until every user of it accepts the one that is left.

// maxCandidates bounds the keys that are tried for one statement.
const maxCandidates = 32

// partitioner holds, for each statement, the divisions that are still possible.
type partitioner struct {
	divisions map[*ir.Statement][]*division
	obstacles map[*ir.Statement]string
	users     map[*ir.Store][]*ir.Statement
	columns   map[*ir.Store][]int
}

// partitions sets each statement's Partition. It reads conditions where the author put them, so it comes first.
func partitions(statements []*ir.Statement) {
	p := &partitioner{map[*ir.Statement][]*division{}, map[*ir.Statement]string{}, map[*ir.Store][]*ir.Statement{}, map[*ir.Store][]int{}}
	var stores []*ir.Store
	for _, s := range statements {
		p.divisions[s], p.obstacles[s] = divisionsOf(s)
		for _, store := range storesOf(s) {
			if p.users[store] == nil {
				stores = append(stores, store)
				for i := range store.Schema.Columns {
					p.columns[store] = append(p.columns[store], i)
				}
			}
			p.users[store] = append(p.users[store], s)
		}
	}
	p.narrow(statements)
	for _, store := range stores {
		if len(p.columns[store]) > 1 {
			p.columns[store] = p.columns[store][:1]
			p.narrow(p.users[store])
		}
	}
	for _, s := range statements {
		s.Partition = p.partitionOf(s)
	}
}

// storesOf leaves out those of a context with keys, which each of its partitions has to itself.
func storesOf(s *ir.Statement) (stores []*ir.Store) {
	for _, other := range append(slices.Clone(s.Needs), s) {
		if other.Store != nil && !slices.Contains(stores, other.Store) && keyedLevel(other.Context) == nil {
			stores = append(stores, other.Store)
		}
	}
	return stores
}

// divisionsOf returns the keys that work, or the obstacle that the most promising one met.
func divisionsOf(s *ir.Statement) (found []*division, obstacle string) {
	unkeyed := newDivision(s)
	if unkeyed.check(); unkeyed.obstacle == "" {
		return []*division{unkeyed}, ""
	}
	best := unkeyed
	for _, candidate := range unkeyed.candidates() {
		d := newDivision(s)
		d.assume(candidate)
		if d.check(); d.obstacle == "" {
			found = append(found, d)
		} else if d.passed > best.passed {
			best = d
		}
	}
	return found, best.obstacle
}

// narrow drops the divisions and columns that do not agree, starting from some statements.
func (p *partitioner) narrow(pending []*ir.Statement) {
	for pending = slices.Clone(pending); len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		for _, store := range storesOf(s) {
			left := len(p.divisions[s])
			p.divisions[s] = slices.DeleteFunc(p.divisions[s], func(d *division) bool {
				return !slices.ContainsFunc(p.columns[store], func(column int) bool { return d.accepts(store, column) })
			})
			if len(p.divisions[s]) < left {
				pending = append(pending, s)
				p.obstacles[s] = fmt.Sprintf("the rules that share %s have no key in common", store.Schema.Name)
			}
			left = len(p.columns[store])
			p.columns[store] = slices.DeleteFunc(p.columns[store], func(column int) bool {
				return !slices.ContainsFunc(p.divisions[s], func(d *division) bool { return d.accepts(store, column) })
			})
			if len(p.columns[store]) < left {
				pending = append(pending, p.users[store]...)
			}
		}
	}
}

func (p *partitioner) partitionOf(s *ir.Statement) *ir.Partition {
	divisions, stores := p.divisions[s], storesOf(s)
	if len(divisions) == 0 {
		return &ir.Partition{Obstacle: p.obstacles[s]}
	}
	partition := &ir.Partition{Stores: map[*ir.Store]int{}, Free: len(divisions[0].keys) == 0 && len(stores) == 0 && keyedLevel(s.Context) == nil}
	for _, store := range stores {
		partition.Stores[store], divisions = p.columns[store][0], divisions[:1]
	}
	filters := s.Filters
	if s.Context != nil {
		filters = slices.Concat(filters, s.Context.Parts.Filters)
	}
	for _, f := range filters {
		if partition.Free || f.Schema.Store != nil || !slices.Contains(s.Filters, f) && isCategories(s.Context, f) {
			continue
		}
		input := ir.PartitionInput{Filter: f}
		for _, d := range divisions {
			input.Key = append(input.Key, d.keys[f.Source]...)
		}
		partition.Inputs = append(partition.Inputs, input)
	}
	return partition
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
	columns := map[int]bool{}
	for i := range store.Schema.Columns {
		if d.accepts(store, i) && isKey(i) {
			columns[i] = true
		}
	}
	d.stores[store] = columns
	d.require(len(columns) > 0, "it uses %s without a key", store.Schema.Name)
}
