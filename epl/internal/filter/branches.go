package filter

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/text"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// newBranch makes a node for each different way of a group, and the index that leads to them.
func (x *Index) newBranch(g *group, depth int) branch {
	places := map[string]int{}
	var ways []way
	var shares [][]entry
	for i, w := range g.ways {
		place, known := places[w.label]
		if !known {
			place, places[w.label] = len(ways), len(ways)
			ways, shares = append(ways, w), append(shares, nil)
		}
		shares[place] = append(shares[place], g.entries[i])
	}
	nodes := make([]*node, len(ways))
	for i, share := range shares {
		nodes[i] = x.newNode(share, depth)
	}
	subject := g.entries[0].builder.Value(ways[0].subject)
	var b branch
	switch ways[0].kind {
	case byValue:
		b = newTable(subject, ways, nodes)
	case byRange:
		return newIntervals(subject, ways, nodes)
	default:
		b = newScan(subject, ways, nodes)
	}
	return guarded(b, g.entries)
}

// guard skips a branch when a number is outside every range that its filters demand, which is cheaper than hashing.
type guard struct {
	subject   eval.Eval
	low, high float64
	branch    branch
}

func guarded(b branch, entries []entry) branch {
candidates:
	for _, c := range entries[0].pending {
		if len(c.ways) != 1 || c.ways[0].kind != byRange || c.ways[0].subject.Op != ir.OpColumn {
			continue
		}
		g := &guard{entries[0].builder.Value(c.ways[0].subject), math.Inf(1), math.Inf(-1), b}
		for _, e := range entries {
			i := slices.IndexFunc(e.pending, func(other condition) bool { return len(other.ways) == 1 && other.ways[0].branch == c.ways[0].branch })
			if i < 0 {
				continue candidates
			}
			g.low, g.high = min(g.low, e.pending[i].ways[0].low), max(g.high, e.pending[i].ways[0].high)
		}
		return g
	}
	return b
}

func (g *guard) visit(x *Index) {
	if n := g.subject().Number(); n >= g.low && n <= g.high {
		g.branch.visit(x)
	}
}

// table is the branch for equalities.
type table struct {
	subject eval.Eval
	index   *state.Index
	nodes   [][]*node // by id; 0.0 and -0.0 are written differently and share one
	key     [1]value.Value
}

func newTable(subject eval.Eval, ways []way, nodes []*node) *table {
	slab := state.NewStore().NewSlab("constants")
	t := &table{subject: subject, nodes: make([][]*node, len(nodes)+1)}
	t.index = slab.NewIndex("value", state.Owner{}, slab.Field("value", ways[0].subject.Type))
	for i, w := range ways {
		id, _, _ := t.index.FindOrAdd(0, []value.Value{w.value})
		t.nodes[id] = append(t.nodes[id], nodes[i])
	}
	return t
}

func (t *table) visit(x *Index) {
	t.key[0] = t.subject()
	for _, n := range t.nodes[t.index.Find(0, t.key[:])] {
		n.visit(x)
	}
}

// intervals is the branch for ranges: an array in order of lower bounds, read as a balanced tree
// in which each item knows the highest upper bound below it.
type intervals struct {
	subject eval.Eval
	items   []interval
}

type interval struct {
	low, high, highest float64
	node               *node
}

func newIntervals(subject eval.Eval, ways []way, nodes []*node) *intervals {
	t := &intervals{subject: subject}
	for i, w := range ways {
		t.items = append(t.items, interval{low: w.low, high: w.high, node: nodes[i]})
	}
	slices.SortFunc(t.items, func(a, b interval) int { return cmp.Compare(a.low, b.low) })
	annotate(t.items)
	return t
}

func annotate(items []interval) float64 {
	if len(items) == 0 {
		return math.Inf(-1)
	}
	middle := len(items) / 2
	items[middle].highest = max(items[middle].high, annotate(items[:middle]), annotate(items[middle+1:]))
	return items[middle].highest
}

func (t *intervals) visit(x *Index) {
	if v := t.subject(); !v.IsNull() && v.Number() >= t.items[0].low {
		stab(t.items, v.Number(), x)
	}
}

func stab(items []interval, n float64, x *Index) {
	for len(items) > 0 {
		middle := len(items) / 2
		item := &items[middle]
		if item.highest < n {
			return
		} else if item.low > n {
			items = items[:middle]
			continue
		}
		if stab(items[:middle], n, x); n <= item.high {
			item.node.visit(x)
		}
		items = items[middle+1:]
	}
}

// scan is the branch for text tests.
type scan struct {
	subject eval.Eval
	scanner *text.Scanner
	nodes   []*node
	found   []int32
}

func newScan(subject eval.Eval, ways []way, nodes []*node) *scan {
	literals := make([]string, len(ways))
	for i, w := range ways {
		literals[i] = w.value.Str()
	}
	return &scan{subject: subject, scanner: text.NewScanner(literals), nodes: nodes}
}

func (s *scan) visit(x *Index) {
	s.found = s.scanner.Scan(s.subject().UncheckedStr(), s.found[:0])
	for _, i := range s.found {
		s.nodes[i].visit(x)
	}
}
