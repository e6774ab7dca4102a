// Package result turns the rows that enter and leave a query's windows into the rows that it gives:
// where, group by, aggregates, having, select, output, order by and limit.
package result

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Row is a row that a query gives. Its values are valid during the call.
type Row struct {
	Values  []value.Value
	Removed bool
	// For an alert:
	State, Reason string
	Group         []value.Value
}

// Site is what a query stands on. Its input comes as tuples: one row id for each cursor, 0 for none.
type Site struct {
	Scope   *state.Scope
	Builder *eval.Builder // reads the cursors
	Cursors []*eval.Cursor
	Leaving aggregate.Leaving
	// Memo, if not nil, is the slab of the one stream's rows, in which the query may keep fields.
	Memo *state.Slab
	// Clears is set if Close may be called while the windows hold rows, although the scope has one partition.
	Clears bool
	// Current lists the tuples that the windows hold.
	Current func() []state.ID
	// Assign compiles the assignments of an output clause.
	Assign func([]*ir.Assignment, *eval.Builder) func()
	// Later runs a function once the rule's other timers of this instant have fired.
	Later func(func())
	// Sink takes the rows. Without one, the query only keeps its aggregates.
	Sink func(*Row)
}

// Result runs one query, in each partition of a scope.
type Result struct {
	Site
	query  *ir.Query
	where  eval.Test
	groups *groups // nil if it keeps none
	locals []*groups
	memo   *memo

	current        group
	byEvent        *projection // reads the cursors
	byGroup        *projection // reads the current group alone
	carried        []carried
	previous       []previous
	touched        []group
	marks          state.Byte
	entered, left  []hit
	tracksEvents   bool
	givesAtOnce    bool // a lone new tuple needs nothing but enterAlone
	dropsEmpty     bool
	givingOld      bool
	out            outlet
	pacer          *pacer
	alerts         *alerts
	added, removed int // rows of this change that passed where
}

// hit is a tuple that passed where, with its group.
type hit struct {
	tuple []state.ID
	group group
}

// note appends a hit in place. Building it first and then copying it stalls the processor for longer than the rest takes.
func note(hits *[]hit, tuple []state.ID, it group) {
	*hits = append(*hits, hit{})
	h := &(*hits)[len(*hits)-1]
	h.tuple, h.group.id, h.group.rec = tuple, it.id, it.rec
}

const (
	wasTouched = 1 << iota
	wasEntered
	wasGiven
)

// UsesMemo reports whether a query of one stream can take rows out of its aggregates without reading their columns.
func UsesMemo(q *ir.Query) bool {
	return q.Grouped() && q.Levels == nil && !slices.ContainsFunc(q.Aggregates, func(a *ir.Aggregate) bool { return a.Local })
}

// New builds a query.
func New(q *ir.Query, site Site) *Result {
	r := &Result{Site: site, query: q}
	r.Builder = site.Builder.Supplying(r.supply)
	r.where = r.Builder.Test(q.Where)
	r.out = newOutlet(q, r.Builder, site.Sink)
	if q.Grouped() {
		r.buildGroups()
	}
	for _, stream := range q.Streams {
		r.dropsEmpty = r.dropsEmpty || slices.ContainsFunc(stream.Windows, func(w *ir.Window) bool { return w.Name == "tumble" || w.Name == "session" })
	}
	r.givesAtOnce = r.out.direct && q.Levels == nil && q.Previous == nil && r.locals == nil
	if site.Sink == nil {
		return r
	}
	if r.tracksEvents = !q.PerGroup; q.PerGroup {
		r.byGroup = newProjection(q, r.groupBuilder(r.Builder))
	} else {
		r.byEvent = newProjection(q, r.Builder)
	}
	r.buildPrevious()
	if q.Output != nil {
		r.pacer = newPacer(r, q.Output)
	}
	if q.Alert != nil {
		r.alerts = newAlerts(r, q.Alert)
	}
	return r
}

func (r *Result) buildGroups() {
	q := r.query
	var own []*ir.Aggregate
	for _, a := range q.Aggregates {
		if a.Local {
			r.locals = append(r.locals, newGroups(a.LocalKeys, nil, []*ir.Aggregate{a}, aggregate.Options{Leaving: r.Leaving}, r.Scope, r.Builder))
		} else {
			own = append(own, a)
		}
	}
	remembers := r.Memo != nil && r.Leaving != aggregate.Never && UsesMemo(q)
	drained := remembers && r.Scope.Single() && q.Output == nil && q.Alert == nil && !r.Clears
	r.groups = newGroups(q.GroupBy, q.Levels, own, aggregate.Options{Leaving: r.Leaving, Drained: drained}, r.Scope, r.Builder)
	if r.marks = r.groups.Byte("marks"); remembers {
		r.memo = newMemo(r.Memo, r.groups.feed)
	}
}

func (r *Result) visit(tuple []state.ID, leaving bool) {
	for i, c := range r.Cursors {
		c.Visit(tuple[i])
		c.Leaving = leaving
	}
}

// Process takes a change of the windows. With forced set, a query without keys gives its row even if nothing came or went.
func (r *Result) Process(added, removed []state.ID, forced bool) {
	if r.givesAtOnce && len(removed) == 0 && len(added) == len(r.Cursors) && !forced {
		r.enterAlone(added)
		return
	}
	r.apply(added, removed)
	if forced && r.query.PerGroup && r.groups.index == nil {
		r.touch(r.groups.open(nil), 0)
	}
	if r.Sink != nil && (r.added+r.removed > 0 || forced) {
		r.give()
	}
	r.settle()
}

// Load takes rows that were there before the query, and gives nothing for them.
func (r *Result) Load(added []state.ID) {
	if r.groups == nil {
		return
	}
	r.apply(added, nil)
	r.out.discard()
	r.settle()
}

func (r *Result) apply(added, removed []state.ID) {
	r.entered, r.left, r.touched, r.added, r.removed = r.entered[:0], r.left[:0], r.touched[:0], 0, 0
	width := len(r.Cursors)
	for ; len(added) > 0; added = added[width:] {
		r.enter(added[:width])
	}
	if r.memo != nil && len(removed) > 1 {
		r.memo.warm(removed[:min(len(removed), 32)], r.groups)
	}
	for ; len(removed) > 0; removed = removed[width:] {
		r.leave(removed[:width])
	}
}

func (r *Result) enter(tuple []state.ID) {
	if r.visit(tuple, false); r.where != nil && !r.where() {
		return
	}
	r.added++
	g := r.groups
	if g == nil {
		note(&r.entered, tuple, group{})
		return
	}
	eval.Fill(g.feed.Values, g.inputs)
	for level := range max(1, len(g.levels)) {
		to := g.open(g.keyAt(level))
		r.carry(to)
		r.touch(to, wasEntered)
		r.enterGroup(tuple, to)
		if r.tracksEvents {
			note(&r.entered, tuple, to)
		}
	}
	for _, local := range r.locals {
		eval.Fill(local.feed.Values, local.inputs)
		local.enter(local.open(local.keyAt(0)))
	}
}

// enterAlone takes a change that is one new tuple, and gives its row at once: there is nothing to gather.
func (r *Result) enterAlone(tuple []state.ID) {
	if r.visit(tuple, false); r.where != nil && !r.where() {
		return
	}
	var to group
	if g := r.groups; g != nil {
		to = g.open(g.key.Values())
		eval.Fill(g.feed.Values, g.inputs)
		r.carry(to)
		r.enterGroup(tuple, to)
	}
	switch r.current = to; {
	case r.Sink == nil:
	case r.alerts != nil:
		r.alerts.judge(to)
	case r.query.PerGroup:
		r.offer(r.byGroup, to, false)
	default:
		r.offer(r.byEvent, to, false)
	}
}

func (r *Result) carry(to group) {
	for _, c := range r.carried {
		c.field.Set(to.rec, c.column())
	}
}

func (r *Result) enterGroup(tuple []state.ID, to group) {
	if r.groups.enter(to); r.memo != nil {
		r.memo.save(tuple[0], to.id)
	}
}

func (r *Result) leave(tuple []state.ID) {
	g := r.groups
	if r.memo != nil {
		if id := r.memo.load(tuple[0]); id != 0 {
			r.removed++
			r.leaveGroup(tuple, g.group(id))
		}
		return
	}
	if g == nil && !r.query.Removals && r.pacer == nil {
		return
	} else if r.visit(tuple, true); r.where != nil && !r.where() {
		return
	}
	if r.removed++; g == nil {
		note(&r.left, tuple, group{})
		return
	}
	eval.Fill(g.feed.Values, g.inputs)
	for level := range max(1, len(g.levels)) {
		r.leaveGroup(tuple, g.open(g.keyAt(level)))
	}
	for _, local := range r.locals {
		eval.Fill(local.feed.Values, local.inputs)
		from := local.open(local.keyAt(0))
		local.leave(from)
		local.tidy(from)
	}
}

func (r *Result) leaveGroup(tuple []state.ID, from group) {
	r.touch(from, 0)
	if r.groups.leave(from); r.tracksEvents {
		note(&r.left, tuple, from)
	}
}

// touch notes that a change reaches a group. The group's old row is the one that it has before that.
func (r *Result) touch(it group, mark uint8) {
	marks := r.marks.At(it.rec)
	if *marks == 0 {
		r.touched = append(r.touched, it)
		if r.query.Removals && r.byGroup != nil && r.query.PerGroup {
			r.giveGroup(it, true)
		}
	}
	*marks |= wasTouched | mark
}

// give makes the rows of a change.
func (r *Result) give() {
	switch {
	case r.pacer != nil && !r.pacer.wantsRows():
	case r.pacer != nil && r.pacer.gate != nil:
		r.pacer.gate.give()
	case r.query.PerGroup:
		r.groups.sortByLevel(r.touched)
		for _, it := range r.touched {
			if r.previous != nil && r.marks.Get(it.rec)&wasEntered != 0 {
				r.shiftPrevious(it)
			}
			if r.alerts != nil {
				r.alerts.judge(it)
			} else {
				r.giveGroup(it, false)
			}
		}
	default:
		for i := range r.entered {
			r.giveEvent(&r.entered[i], false)
		}
		for i := 0; r.query.Removals && i < len(r.left); i++ {
			r.giveEvent(&r.left[i], true)
		}
		if r.pacer != nil {
			r.pacer.repeatLast()
		}
	}
	if r.pacer != nil {
		r.pacer.changed(r.added, r.removed)
	} else {
		r.out.flush()
	}
}

func (r *Result) giveGroup(it group, removed bool) {
	if !removed && r.pacer != nil && r.pacer.held != nil && r.pacer.held.lazy {
		r.pacer.hold(it, nil, false)
	} else if r.current = it; !r.dropsEmpty || r.groups.rows.Get(it.rec) > 0 {
		r.offer(r.byGroup, it, removed)
	}
}

func (r *Result) giveEvent(h *hit, removed bool) {
	r.visit(h.tuple, removed)
	if r.current = h.group; r.previous != nil && !removed {
		r.shiftPrevious(h.group)
	}
	r.offer(r.byEvent, h.group, removed)
}

func (r *Result) offer(p *projection, it group, removed bool) {
	switch r.givingOld = removed; {
	case p.having != nil && !p.having():
	case r.pacer != nil:
		r.pacer.hold(it, p.columns.Values(), removed)
	default:
		r.out.add(p.columns.Values(), removed)
	}
}

func (r *Result) settle() {
	for _, it := range r.touched {
		if r.marks.Set(it.rec, 0); r.groups.rows.Get(it.rec) == 0 {
			r.groups.tidy(it)
		}
	}
	r.touched = r.touched[:0]
	for _, c := range r.Cursors {
		c.ID = 0
	}
}

// Once aggregates some tuples by themselves, gives their rows, and forgets them.
func (r *Result) Once(tuples []state.ID) {
	r.Process(tuples, nil, r.query.PerGroup)
	if r.groups == nil {
		return
	}
	for id := r.groups.first.Get(r.Scope.Rec); id != 0; {
		it := r.groups.group(id)
		id = r.groups.links.Next(r.groups.first.Get(r.Scope.Rec), it.rec)
		if r.groups.empty(it); r.previous == nil {
			r.groups.tidy(it)
		}
	}
	for _, local := range r.locals {
		local.clear()
	}
}
