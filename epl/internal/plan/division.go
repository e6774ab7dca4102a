package plan

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// division tests one guess at a statement's partition key. From the guess it follows equalities to the key of each
// other input, and requires that everything with state keeps keys apart.
//
// Equalities are followed one way only, from what is known to what is being looked up. Merging them into classes
// would be wrong: a subquery's `s.k = a.x and s.k = b.y` says nothing of a.x and b.y, and neither does an outer join.
type division struct {
	*ir.Statement
	broadcast statements
	column    int                       // that a store is divided by
	known     []*ir.Expr                // equal to the key, in every row that is made
	keys      map[*ir.Source][]*ir.Expr // of each input
	stores    map[*ir.Store]map[int]bool
	// origins has the column of an event that a tag's column, or a view's, is a copy of.
	origins  map[column]*ir.Expr
	passed   int
	obstacle string
}

type column struct {
	source *ir.Source
	index  int
}

func newDivision(s *ir.Statement, broadcast statements) *division {
	d := &division{Statement: s, broadcast: broadcast, keys: map[*ir.Source][]*ir.Expr{}, stores: map[*ir.Store]map[int]bool{}, origins: map[column]*ir.Expr{}}
	patterns := s.Patterns
	if s.Context != nil {
		patterns = slices.Concat(patterns, s.Context.Parts.Patterns)
	}
	for _, p := range patterns {
		seen := map[*ir.Tag]bool{}
		p.Root.Walk(func(n *ir.Node) {
			for i := 0; n.Tag != nil && i < len(n.Tag.Columns); i++ {
				if c := n.Tag.Columns[i]; seen[n.Tag] { // it could be either event
					delete(d.origins, column{p.Source, c.At})
				} else if c.From >= 0 {
					d.origins[column{p.Source, c.At}] = columnOf(n.Filter.Source, c.From)
				}
			}
			seen[n.Tag] = true
		})
	}
	for _, q := range s.Queries() {
		for _, stream := range q.Streams {
			d.traceView(stream)
		}
	}
	return d
}

func (d *division) traceView(stream *ir.Stream) {
	if r := stream.Recognize; r != nil {
		for i := range r.Current.Columns {
			d.origins[column{r.Current, i}] = columnOf(r.Input.Source, i)
		}
	}
	for i := 0; stream.Derived != nil && i < len(stream.Derived.Columns); i++ {
		d.origins[column{stream.Source, i}] = ungrouped(stream.Derived, stream.Derived.Columns[i])
	}
}

// columnOf is Source.Column without marking the column as used.
func columnOf(source *ir.Source, i int) *ir.Expr {
	return &ir.Expr{Op: ir.OpColumn, Type: source.Columns[i].Type, Source: source, Index: i}
}

// ungrouped returns the group by key that a column gives, or else the column.
func ungrouped(q *ir.Query, e *ir.Expr) *ir.Expr {
	if e.Op == ir.OpGroupKey && q.Levels == nil {
		return q.GroupBy[e.Index]
	}
	return e
}

// resolve writes an expression in terms of the events that it comes from.
func (d *division) resolve(e *ir.Expr) *ir.Expr {
	if e = unwidened(e); len(d.origins) == 0 {
		return e
	}
	return e.Rewrite(func(part *ir.Expr) *ir.Expr {
		if part.Op != ir.OpColumn {
			return nil
		}
		return d.origins[column{part.Source, part.Index}]
	})
}

func (d *division) require(holds bool, format string, args ...any) {
	if d.obstacle != "" {
		return
	} else if d.passed++; !holds {
		d.obstacle = fmt.Sprintf(format, args...)
	}
}

func (d *division) isKey(e *ir.Expr) bool {
	if len(d.known) == 0 {
		return false
	}
	e = d.resolve(e)
	return slices.ContainsFunc(d.known, func(key *ir.Expr) bool { return ir.Same(key, e) })
}

func (d *division) anyKey(exprs []*ir.Expr) bool { return slices.ContainsFunc(exprs, d.isKey) }

// assume takes an expression of one source as the key.
func (d *division) assume(key *ir.Expr) {
	d.known = append(d.known, key)
	key.Has(func(part *ir.Expr) bool {
		if part.Source != nil && d.keys[part.Source] == nil {
			d.keys[part.Source] = []*ir.Expr{key}
		}
		return false
	})
}

// bind finds a source's key among conditions that its rows must meet, and reports whether it has one.
func (d *division) bind(source *ir.Source, conditions []*ir.Expr) bool {
	ir.Equalities(conditions, func(x, y *ir.Expr) {
		if x = d.resolve(x); x.Reads(source) && x.Only(source) && d.isKey(y) && !d.isKey(x) && len(d.known) < maxKnown {
			d.assume(x)
		}
	})
	return d.keys[source] != nil
}

// maxKnown keeps a statement with thousands of equalities from comparing each with all.
const maxKnown = 256

// forget drops what is known of sources whose rows may be missing, and so null.
func (d *division) forget(except *ir.Source) {
	d.known = slices.DeleteFunc(d.known, func(e *ir.Expr) bool { return !e.Reads(except) })
}

// anchor returns the source of the event that the key is guessed from.
func (d *division) anchor() *ir.Source {
	switch level := d.overlap(); {
	case level != nil:
		return firstSource(level.Start)
	case d.Query != nil:
		return anchorOf(d.Query.Streams[0])
	case d.On != nil:
		return anchorOf(d.On.Trigger)
	case d.Store != nil && d.Store.Stream != nil:
		return d.Store.Stream.Source
	}
	return nil
}

func anchorOf(stream *ir.Stream) *ir.Source {
	if stream = stream.Input(); stream.Pattern != nil {
		return firstSource(stream.Pattern)
	}
	return stream.Filter.Source
}

func firstSource(p *ir.Pattern) (source *ir.Source) {
	p.Root.Walk(func(n *ir.Node) {
		if source == nil && n.Filter != nil {
			source = n.Filter.Source
		}
	})
	return source
}

// overlap returns the context's level, if it has just one, and an event starts each partition of it.
func (d *division) overlap() *ir.Level {
	if d.Context == nil || len(d.Context.Levels) != 1 {
		return nil
	} else if level := d.Context.Levels[0]; level.Kind == ir.Overlap && !level.Now && !level.Patterned && level.Start.Root.Kind == ir.NodeEvent {
		return level
	}
	return nil
}

func (d *division) check() {
	for _, needed := range d.AllNeeds() {
		if v := needed.Variable; v != nil && !d.broadcast[needed] && keyedLevel(needed.Context) == nil {
			d.require(false, "it uses the variable %s, which has one value for all keys, and is not broadcast", v.Name)
		}
	}
	switch {
	case d.Context != nil && d.checkContext():
	case d.Variable != nil:
		d.require(false, "a variable has one value for all keys, and what sets this one also feeds its readers, or runs on one partition")
	case d.Store != nil:
		d.checkStore(d.Store)
	case d.On != nil:
		d.checkOn(d.On)
	default:
		d.checkQuery(d.Query)
	}
}

// checkContext reports whether the context keeps keys apart by itself, whatever the statement does.
func (d *division) checkContext() bool {
	for _, level := range d.Context.Levels {
		d.require(!level.Facts.Used[ir.FactID], "context.id counts the partitions of all keys")
	}
	keyed, overlap, parts := keyedLevel(d.Context), d.overlap(), d.Context.Parts
	d.require(keyed != nil || !d.Context.Shared, "its context holds variables or stores")
	d.require(len(parts.Subqueries) == 0 && all(parts.Filters, func(f *ir.Filter) bool { return f.Schema.Store == nil }) &&
		len(dividedStores(parts, d.broadcast)) == 0, "its context's conditions read a subquery, a named window or a table")
	if keyed == nil && overlap == nil {
		for _, f := range parts.Filters {
			shared := slices.ContainsFunc(d.Filters, func(own *ir.Filter) bool { return own.Schema == f.Schema })
			d.require(!shared || isCategories(d.Context, f), "any %s may start or end its context", f.Schema.Name)
		}
		return false
	}
	d.require(len(dividedStores(d.Statement, d.broadcast)) == 0, "it uses a named window or a table that all of its context's partitions share")
	if overlap != nil {
		d.require(overlap.Distinct == nil || d.anyKey(overlap.Distinct), "its context's distinct keys are not what its events are matched by")
	}
	for _, f := range d.AllFilters() {
		if d.isBroadcast(f) {
			continue
		} else if keyed == nil {
			d.require(d.bind(f.Source, f.Conditions), "each %s goes to every partition of the context %s", f.Schema.Name, d.Context.Name)
			d.forget(d.anchor())
			continue
		}
		for _, key := range keyed.Keys {
			inherits := slices.ContainsFunc(f.Schema.Supers, func(super ir.Super) bool { return super.Schema == key.Filter.Schema })
			d.require(!inherits, "%s takes its key from %s", f.Schema.Name, key.Filter.Schema.Name)
			if key.Filter.Schema == f.Schema {
				d.require(all(key.Keys, func(e *ir.Expr) bool { return e.Only(key.Filter.Source) }), "its context's key depends on more than the event")
				d.require(!startsOrEndsAbove(d.Context, keyed, f), "any %s may start or end its context", f.Schema.Name)
				d.keys[f.Source] = rebased(key.Keys, f.Source)
			}
		}
	}
	return true
}

// startsOrEndsAbove reports whether a filter is in the conditions of a level above another.
func startsOrEndsAbove(c *ir.Context, below *ir.Level, f *ir.Filter) (found bool) {
	for _, level := range c.Levels[:slices.Index(c.Levels, below)] {
		for _, p := range []*ir.Pattern{level.Start, level.End} {
			if p != nil {
				p.Root.Walk(func(n *ir.Node) { found = found || n.Filter == f })
			}
		}
	}
	return found
}

// isBroadcast reports whether a filter, which may be nil, reads a store that every partition has in full.
func (d *division) isBroadcast(f *ir.Filter) bool {
	return f != nil && f.Schema.Store != nil && d.broadcast[f.Schema.Store.Statement]
}

// rebased returns expressions of one filter's event as those of another filter of the same type.
func rebased(exprs []*ir.Expr, source *ir.Source) (moved []*ir.Expr) {
	for _, e := range exprs {
		moved = append(moved, e.Rewrite(func(part *ir.Expr) *ir.Expr {
			if part.Source != nil && part.Source.Shape == source.Shape {
				return &ir.Expr{Op: part.Op, Type: part.Type, Source: source, Index: part.Index}
			}
			return nil
		}))
	}
	return moved
}
