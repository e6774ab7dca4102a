// Package filter finds which of many filters an event passes, at a cost that depends on how many it passes.
//
// The filters form a tree. At each node they are shared out by one of their conditions: into hash tables for
// equalities, interval trees for ranges, and one scan for the literals of text tests. Few enough are just tested.
package filter

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Filter is conditions that read one event, through Source.
type Filter struct {
	Source     *ir.Source
	Conditions []*ir.Expr
	Never      bool // it only holds its place in the list
}

// Options say which indexes may be used.
type Options struct{ Index, Scan bool }

// Index holds the filters of one event type.
type Index struct {
	event   eval.Cursor
	root    *node
	found   []int32
	builder *eval.Builder
	options Options
}

// entry is a filter, with the conditions that the path to a node has not settled.
type entry struct {
	number  int32
	builder *eval.Builder
	pending []condition
}

type condition struct {
	*ir.Expr
	ways []way // any event that satisfies it is found by one of these; nil if it cannot be indexed
}

type node struct {
	tested   []tested
	branches []branch
}

type tested struct {
	number int32
	test   eval.Test
}

type branch interface{ visit(x *Index) }

// New indexes filters. Match gives their places in this list.
func New(filters []Filter, b *eval.Builder, options Options) *Index {
	x := &Index{builder: b, options: options}
	entries := make([]entry, len(filters))
	for i, f := range filters {
		entries[i] = entry{number: int32(i), builder: b.With(f.Source, &x.event)}
		for _, e := range f.Conditions {
			entries[i].pending = append(entries[i].pending, condition{e, x.waysOf(e)})
		}
	}
	x.root = x.newNode(slices.DeleteFunc(entries, func(e entry) bool { return filters[e.number].Never }), 0)
	return x
}

// Match returns, in order, the filters that an event passes. The result is valid until the next call.
func (x *Index) Match(event []value.Value) []int32 {
	x.event.Live, x.found = event, x.found[:0]
	if x.root.visit(x); len(x.found) > 1 && len(x.root.branches) > 0 {
		slices.Sort(x.found)
		x.found = slices.Compact(x.found)
	}
	return x.found
}

func (n *node) visit(x *Index) {
	for _, t := range n.tested {
		if t.test == nil || t.test() {
			x.found = append(x.found, t.number)
		}
	}
	for _, b := range n.branches {
		b.visit(x)
	}
}

const (
	fewEnough = 3 // filters, to test one by one
	maxDepth  = 4
)

// group is the entries that one branch will hold.
type group struct {
	ways    []way
	entries []entry
}

func (x *Index) newNode(entries []entry, depth int) *node {
	n := &node{}
	groups, order := map[string]*group{}, []string(nil)
	popularity := popularityOf(entries)
	for _, e := range entries {
		chosen := -1
		if x.options.Index && depth < maxDepth {
			chosen = e.choose(popularity, depth, len(entries) <= fewEnough)
		}
		if chosen < 0 {
			n.tested = append(n.tested, tested{e.number, e.builder.Test(e.remaining())})
			continue
		}
		ways := e.pending[chosen].ways
		e.pending = slices.Clone(e.pending)
		// Each further list would multiply the tree, so after one the rest are only tested.
		if e.pending[chosen].ways = nil; len(ways) > 1 {
			for i := range e.pending {
				if len(e.pending[i].ways) > 1 {
					e.pending[i].ways = nil
				}
			}
		}
		if !slices.ContainsFunc(ways, func(w way) bool { return w.kind != byValue }) {
			e.pending = slices.Delete(e.pending, chosen, chosen+1) // a hash table's answer is exact
		}
		for _, w := range ways {
			if groups[w.branch] == nil {
				groups[w.branch], order = &group{}, append(order, w.branch)
			}
			g := groups[w.branch]
			g.ways, g.entries = append(g.ways, w), append(g.entries, e)
		}
	}
	for _, name := range order {
		n.branches = append(n.branches, x.newBranch(groups[name], depth+1))
	}
	return n
}

func (e entry) remaining() *ir.Expr {
	// Text tests are the dearest, so they go last.
	var cheap, dear []*ir.Expr
	for _, c := range e.pending {
		if c.HasOp(ir.OpMatch) || c.HasOp(ir.OpCall) {
			dear = append(dear, c.Expr)
		} else {
			cheap = append(cheap, c.Expr)
		}
	}
	return ir.And(append(cheap, dear...))
}

// popularityOf counts the different constants that each branch would tell apart.
func popularityOf(entries []entry) map[string]int {
	seen, counts := map[[2]string]bool{}, map[string]int{}
	for _, e := range entries {
		for _, c := range e.pending {
			for _, w := range c.ways {
				if key := [2]string{w.branch, w.label}; !seen[key] {
					seen[key] = true
					counts[w.branch]++
				}
			}
		}
	}
	return counts
}

// choose picks the condition that tells most filters apart, or -1 to test the entry as it is.
func (e entry) choose(popularity map[string]int, depth int, few bool) int {
	best, bestScore := -1, 0
	for i, c := range e.pending {
		if len(c.ways) == 0 || few && (depth > 0 || len(c.ways) <= fewEnough) {
			continue
		}
		score := popularity[c.ways[0].branch]
		if c.ways[0].kind != byRange {
			score *= 8 // a range passes far more events than a value does
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}
