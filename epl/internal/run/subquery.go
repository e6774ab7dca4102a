package run

import (
	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/lookup"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// subquery is the state of one subquery, which several expressions may read: either its aggregates or its rows.
type subquery struct {
	spec      *ir.Subquery
	statement *statement
	kept      *result.Result
	rows      *indexed
}

func (s *statement) subquery(spec *ir.Subquery) *subquery {
	if known := s.subqueries[spec]; known != nil {
		return known
	}
	sub, r := &subquery{spec: spec, statement: s}, s.newReader(spec)
	if s.subqueries[spec] = sub; spec.Kept {
		sub.kept = s.buildQuery(spec.Query, r, nil)
		return sub
	}
	sub.rows = s.newIndexed(spec.Streams[0])
	sub.rows.onChange = func(added, removed []state.ID, _ bool) {
		sub.rows.add(added)
		sub.rows.remove(removed)
	}
	sub.rows.listen(r)
	return sub
}

// reader compiles one use of the subquery. Its builder reads the statement around it.
func (sub *subquery) reader(b *eval.Builder) eval.Eval {
	var values []value.Value
	var collect func()
	switch {
	case sub.kept != nil:
		collect = sub.keptValues(b, &values)
	case sub.spec.Member != nil:
		collect = sub.memberValues(b, &values)
	default:
		collect = sub.foundValues(b, &values)
	}
	form, arena := sub.spec.Form, &sub.statement.unit.engine.arena
	return func() value.Value {
		values = values[:0]
		switch collect(); {
		case form == "exists":
			return value.Bool(len(values) > 0)
		case form == "list" || form == "items" && len(values) > 0:
			return value.List(append(arena.Make(len(values))[:0], values...))
		case len(values) == 1:
			return values[0]
		}
		return value.Null // as in Esper, for several rows too
	}
}

func (sub *subquery) keptValues(b *eval.Builder, values *[]value.Value) func() {
	probes, read := b.Tuple(sub.spec.Lookup.Probes), sub.kept.Reader(b)
	return func() {
		key, _ := probes.Probe()
		if v, ok := read(key); ok {
			*values = append(*values, v)
		}
	}
}

func (sub *subquery) rowBuilder(b *eval.Builder) *eval.Builder {
	return b.With(sub.rows.spec.Source, &sub.rows.cursor).Supplying(sub.rows.supply)
}

func (sub *subquery) foundValues(b *eval.Builder, values *[]value.Value) func() {
	spec, s := sub.spec, sub.statement
	b = sub.rowBuilder(b)
	finder, limit := sub.rows.finder(spec.Lookup, b), lookup.All
	if !spec.Grouped() && spec.Having == nil && !spec.Distinct && spec.Limit == nil && spec.Offset == nil && (spec.Form == "exists" || spec.Form == "value") {
		limit = map[string]int{"exists": 1, "value": 2}[spec.Form]
	}
	arena := &s.unit.engine.arena
	res := result.New(spec.Query, result.Site{Scope: s.scope, Builder: b, Cursors: []*eval.Cursor{&sub.rows.cursor}, Leaving: aggregate.Never, Sink: func(row *result.Row) {
		if *values = append(*values, value.Null); len(row.Values) > 0 {
			(*values)[len(*values)-1] = arena.Keep(row.Values[0])
		}
	}})
	s.add(operator{close: res.Close, abandon: res.Abandon})
	var ids []state.ID
	return func() {
		if ids = finder.Find(ids[:0], limit); len(ids) > 0 || spec.PerGroup {
			res.Once(ids)
		}
	}
}

// memberValues gives just enough of the list to decide `needle in (select …)`: the needle if it is there,
// else a null if there is one, else any one value.
func (sub *subquery) memberValues(b *eval.Builder, values *[]value.Value) func() {
	b = sub.rowBuilder(b)
	member, anyRow, column := sub.rows.finder(sub.spec.Member, b), sub.rows.finder(sub.spec.Lookup, b), b.Value(sub.spec.Columns[0])
	var ids []state.ID
	return func() {
		if ids = anyRow.Find(ids[:0], 1); len(ids) == 0 {
			return
		}
		key := member.Probes()
		if ids = member.FindKey(key, ids, 1); len(ids) == 1 {
			key[len(key)-1] = value.Null
			ids = member.FindKey(key, ids, 1)
		}
		sub.rows.cursor.Visit(ids[len(ids)-1])
		*values = append(*values, column())
	}
}
