package run

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/lookup"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// indexed is a stream whose rows can be looked up.
type indexed struct {
	*stream
	builder *eval.Builder // reads its cursor
	owner   state.Owner
	admits  eval.Test
	lookups []*ir.Lookup
	indexes []*lookup.Index
}

func (s *statement) newIndexed(spec *ir.Stream) *indexed {
	x := &indexed{stream: s.newStream(spec, streamNeeds{columns: true, removals: !spec.Unidirectional})}
	if x.builder = s.builder.With(spec.Source, &x.cursor); !spec.Direct {
		x.owner, x.admits = s.scope.Owning(x.rows.Slab), x.builder.Test(spec.Indexed)
		s.add(operator{close: func(string) { x.remove(x.stack.Shown(nil)) }})
	}
	return x
}

func sameKeys(a, b *ir.Lookup) bool {
	return slices.EqualFunc(a.Keys, b.Keys, ir.Same) && (a.Range == nil) == (b.Range == nil) && (a.Range == nil || ir.Same(a.Range.Key, b.Range.Key))
}

// finder compiles a lookup, whose builder reads the stream's cursor.
func (x *indexed) finder(l *ir.Lookup, b *eval.Builder) *lookup.Finder {
	if x.spec.Direct {
		return x.statement.storeOf(x.spec.Store()).finder(l, b, &x.cursor)
	}
	i := slices.IndexFunc(x.lookups, func(known *ir.Lookup) bool { return sameKeys(known, l) })
	if i < 0 {
		site := lookup.Site{Rows: x.rows, Scope: x.statement.scope, Owner: x.owner, Source: x.spec.Source, Builder: x.builder}
		i, x.lookups, x.indexes = len(x.lookups), append(x.lookups, l), append(x.indexes, lookup.New("lookup", site, l))
	}
	return x.indexes[i].Finder(l, b, x.cursor.Visit)
}

// admitted points at a row, and reports whether it can take part.
func (x *indexed) admitted(id state.ID) bool {
	x.cursor.Visit(id)
	return x.admits == nil || x.admits()
}

func (x *indexed) add(ids []state.ID) {
	for _, id := range ids {
		if x.admitted(id) {
			rec := x.rows.At(id)
			x.owner.Set(rec, x.statement.scope.ID)
			for _, index := range x.indexes {
				index.Add(id, rec)
			}
		}
	}
}

func (x *indexed) remove(ids []state.ID) {
	for _, id := range ids {
		for _, index := range x.indexes {
			index.Remove(id, x.rows.At(id))
		}
	}
}

// join finds the tuples that a change of its streams adds and removes.
type join struct {
	streams  []*indexed
	routes   [][]*step
	removals bool
	// triggered is set for `on … select`, whose aggregates give a row even if it finds nothing.
	triggered bool
	process   func(added, removed []state.ID, forced bool)
	once      func(tuples []state.ID) // instead, for a unidirectional join

	tuple          []state.ID
	found          *[]state.ID
	added, removed []state.ID
	// taken holds, for each stream whose changed rows have had their turn, those rows.
	taken []map[state.ID]bool
}

// maxJoined is the most tuples that one change may make. Past it the rule fails, before memory runs out for all.
const maxJoined = 10_000_000

var errFlood = fmt.Errorf("one event joined more than %d rows", maxJoined)

type step struct {
	*ir.Step
	finder    *lookup.Finder
	ids       []state.ID
	completed bool    // some row got through the steps that hang from this one
	completes []*step // the steps that end just after this one
}

func (s *statement) buildJoin(q *ir.Query, r *reader, sink func(*result.Row), intoTable, removals bool) *result.Result {
	j := &join{tuple: make([]state.ID, len(q.Streams)), taken: make([]map[state.ID]bool, len(q.Streams)), removals: removals, triggered: q.Triggered}
	var streams []*stream
	for _, spec := range q.Streams {
		x := s.newIndexed(spec)
		j.streams, streams, x.afterTimer = append(j.streams, x), append(streams, x.stream), s.unit.afterTimers(j.settle)
	}
	trigger, leaving := q.Unidirectional(), aggregate.AnyOrder
	if trigger >= 0 || !slices.ContainsFunc(streams, func(st *stream) bool { return !st.spec.Direct && st.leaving(false) != aggregate.Never }) {
		leaving = aggregate.Never
	}
	site := s.site(streams, leaving, sink)
	site.Current = j.current
	for _, route := range q.Routes {
		j.routes = append(j.routes, j.newRoute(route, site.Builder))
	}
	res, process := s.newResult(q, site, intoTable)
	if j.process = process; trigger >= 0 && !intoTable {
		j.once = res.Once
	}
	s.add(operator{abandon: func() { clear(j.taken) }})
	if q.Consume {
		j.consume(s, q, res)
	}
	for _, st := range streams {
		st.listen(r)
	}
	earlier := r.settle
	r.settle = func() {
		if earlier != nil {
			earlier()
		}
		j.settle()
	}
	return res
}

func (j *join) newRoute(route []*ir.Step, b *eval.Builder) (steps []*step) {
	for _, spec := range route {
		steps = append(steps, &step{Step: spec, finder: j.streams[spec.Stream].finder(spec.Lookup, b)})
	}
	for _, st := range steps {
		if st.Optional {
			steps[st.End-1].completes = append(steps[st.End-1].completes, st)
		}
	}
	return steps
}

// consume makes `select and delete` delete the rows that it has selected.
func (j *join) consume(s *statement, q *ir.Query, res *result.Result) {
	from := s.storeOf(q.Streams[1].Store())
	s.writes(from.spec.Statement)
	j.once = func(tuples []state.ID) {
		res.Once(tuples)
		for i := 1; i < len(tuples); i += 2 {
			from.remove(tuples[i])
		}
		from.publish()
	}
}

// settle joins the rows that left against the windows as they were, and those that came against them as they are.
func (j *join) settle() {
	j.added, j.removed = j.added[:0], j.removed[:0]
	if j.removals && j.once == nil {
		j.joinChanged(&j.removed, func(x *indexed) []state.ID { return x.stack.Old })
	}
	for _, x := range j.streams {
		if !x.spec.Direct && x.stack.Changed() {
			x.add(x.stack.New)
			x.remove(x.stack.Old)
		}
	}
	if j.once != nil {
		j.joinTriggers()
	} else if j.joinChanged(&j.added, func(x *indexed) []state.ID { return x.stack.New }); len(j.added)+len(j.removed) > 0 {
		j.process(j.added, j.removed, false)
	}
	for _, x := range j.streams {
		if !x.spec.Direct {
			x.stack.Reset()
		}
	}
}

func (j *join) joinTriggers() {
	for i, x := range j.streams {
		for k := 0; x.spec.Unidirectional && k < len(x.stack.New); k++ {
			j.added = j.added[:0]
			j.found = &j.added
			if j.joinRow(i, x.stack.New[k]); len(j.added) > 0 || j.triggered {
				j.once(j.added)
			}
		}
	}
}

// joinChanged finds each tuple that has any of the changed rows, once.
func (j *join) joinChanged(into *[]state.ID, changed func(*indexed) []state.ID) {
	j.found = into
	last := -1
	for i, x := range j.streams {
		if j.routes[i] == nil || len(changed(x)) == 0 {
			continue
		}
		if last >= 0 {
			j.taken[last] = map[state.ID]bool{}
			for _, id := range changed(j.streams[last]) {
				j.taken[last][id] = true
			}
		}
		for _, id := range changed(x) {
			j.joinRow(i, id)
		}
		last = i
	}
	for i := 0; i < last; i++ {
		j.taken[i] = nil
	}
}

func (j *join) joinRow(from int, id state.ID) {
	if j.streams[from].admitted(id) {
		j.tuple[from] = id
		j.extend(j.routes[from], 0)
	}
}

// extend takes the steps of a route from one of them on.
func (j *join) extend(route []*step, at int) {
	if at > 0 {
		for _, earlier := range route[at-1].completes {
			earlier.completed = true
		}
	}
	if at == len(route) {
		for i, taken := range j.taken {
			if taken != nil && taken[j.tuple[i]] {
				return
			}
		}
		if *j.found = append(*j.found, j.tuple...); len(*j.found) > maxJoined*len(j.tuple) {
			*j.found = nil
			panic(errFlood)
		}
		return
	}
	st := route[at]
	st.ids, st.completed = st.finder.Find(st.ids[:0], lookup.All), false
	for _, id := range st.ids {
		j.tuple[st.Stream] = id
		j.streams[st.Stream].cursor.Visit(id)
		j.extend(route, at+1)
	}
	if st.Optional && !st.completed {
		for _, padded := range route[at:st.End] {
			j.tuple[padded.Stream] = 0
			j.streams[padded.Stream].cursor.Visit(0)
		}
		j.extend(route, st.End)
	}
}

// current lists every tuple of the join as it stands.
func (j *join) current() (tuples []state.ID) {
	if j.once == nil {
		j.joinChanged(&tuples, func(x *indexed) []state.ID { return x.stack.Shown(nil) })
	}
	return tuples
}
