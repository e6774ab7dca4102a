package run

import (
	"cmp"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/filter"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// event is something to dispatch: an event, a row to insert into a named window, or one that such a window reports.
type event struct {
	schema *ir.Schema
	values []value.Value
	own    int64
	depth  int // how many inserts led to it

	secondary bool // its primary copy is in another partition
	inserting bool
	row       state.ID
	removed   bool
	more      bool      // the next event is of the same change
	partition partition // of a named window in a context
}

// input is one filter of a rule, and what takes the events that pass its static conditions.
type input struct {
	filter *ir.Filter
	take   func(*event)
	accept func([]value.Value) // instead of take
	reader *reader
	gate   func([]value.Value) bool // if set, refuses the events that are another partition's
	// waiting, for a pattern's input, holds the only keys that it has any use for.
	waiting *state.Multi
	unit    *unit
	// arrivals is set if it ignores the rows that leave a named window.
	arrivals bool
}

// reader is the inputs that must all see an event before any of them acts: those of one pattern or one join.
type reader struct {
	unit      *unit
	statement *statement // nil for a context's conditions
	level     *level     // for those, the level, and whether they key, start or end it
	role      role
	order     [3]int
	fire      []func() // after each event
	settle    func()   // after each event, or after the last row of a named window's change
	unsettled bool
}

// eventType is the readers of one type.
type eventType struct {
	schema     *ir.Schema
	inputs     []*input
	filters    *filter.Index
	updates    []update
	leading    []*eventType   // the types that it inherits from whose columns lead its own
	distant    []ir.Super     // and the others
	boards     []*switchboard // each stands in the index for several inputs, in the place of the first
	passed     []int32
	matched    []*input
	unfiltered bool // every event goes to every input
	watcher    func(values []value.Value, own int64)
}

func (t *eventType) index(e *Engine) {
	t.inherit(e)
	ranks := map[*unit]ir.Rank{}
	for _, in := range t.inputs {
		ranks[in.reader.unit] = max(ranks[in.reader.unit], in.filter.Rank)
	}
	slices.SortStableFunc(t.inputs, func(a, b *input) int {
		u, v := a.reader.unit, b.reader.unit
		return cmp.Or(u.order/lastTurn-v.order/lastTurn, cmp.Compare(ranks[v], ranks[u]), u.order-v.order, slices.Compare(a.reader.order[:], b.reader.order[:]))
	})
	filters := make([]filter.Filter, len(t.inputs))
	for i, in := range t.inputs {
		filters[i] = filter.Filter{Source: in.filter.Source, Conditions: in.filter.Static}
	}
	t.connectSwitchboards(e, filters)
	t.setGates(e)
	t.filters = filter.New(filters, e.builder, filter.Options{Index: e.program.IndexFilters, Scan: e.program.ShareScans})
}

// inherit takes on the readers and updates of the types that it inherits from, so that they see its events in their turn.
func (t *eventType) inherit(e *Engine) {
	for _, super := range t.schema.Supers {
		if !super.Leads() {
			t.distant = append(t.distant, super)
			continue
		}
		from := e.types[super.Schema.Index]
		t.leading = append(t.leading, from)
		t.inputs = append(t.inputs, slices.DeleteFunc(slices.Clone(from.inputs), func(in *input) bool { return in.filter.Schema != super.Schema })...)
		t.updates = append(t.updates, slices.DeleteFunc(slices.Clone(from.updates), func(u update) bool { return u.spec.Update.Filter.Schema != super.Schema })...)
	}
	slices.SortFunc(t.updates, func(a, b update) int {
		return cmp.Or(cmp.Compare(a.spec.Update.Priority, b.spec.Update.Priority), cmp.Compare(a.spec.Index, b.spec.Index))
	})
}

func (r *reader) listen(f *ir.Filter, take func(*event)) *input {
	in, t := &input{filter: f, take: take, reader: r, unit: r.unit, arrivals: true}, r.unit.engine.types[f.Schema.Index]
	if !r.unit.elsewhere {
		t.inputs = append(t.inputs, in)
	}
	return in
}

func (r *reader) listenForValues(f *ir.Filter, accept func([]value.Value)) *input {
	in := r.listen(f, nil)
	in.accept = accept
	return in
}

func (e *Engine) dispatch(ev *event) {
	e.Clock.Own, e.secondary = ev.own, ev.secondary
	t := e.types[ev.schema.Index]
	if t.updates != nil && ev.row == 0 {
		ev.values = e.arena.KeepAll(ev.values)
		for _, update := range t.updates {
			if !update.apply(ev.values) {
				return
			}
		}
	}
	if ev.inserting {
		e.stores[ev.schema.Store].insertQueued(ev.values)
		return
	}
	if t.watcher != nil {
		t.watcher(ev.values, ev.own)
	}
	if t.unfiltered && len(t.inputs) == 1 && !ev.removed {
		t.inputs[0].unit.handle(ev, t.inputs)
	} else if t.unfiltered && !ev.removed {
		handOut(ev, t.inputs)
	} else if passed := t.filters.Match(ev.values); len(passed) > 0 {
		t.deliver(ev, passed)
	}
	if len(e.unsettled) > 0 && !ev.more {
		e.settle()
	}
	for _, super := range t.leading {
		if super.watcher != nil {
			super.watcher(ev.values[:len(super.schema.Columns)], ev.own)
		}
	}
	for _, super := range t.distant {
		e.dispatchAs(super, ev)
	}
}

func (t *eventType) deliver(ev *event, passed []int32) {
	if t.matched = t.matched[:0]; t.boards != nil {
		passed = t.throughSwitchboards(ev.values, passed)
	}
	for _, i := range passed {
		if in := t.inputs[i]; (!ev.removed || !in.arrivals) && (in.gate == nil || in.gate(ev.values)) {
			t.matched = append(t.matched, in)
		}
	}
	handOut(ev, t.matched)
}

// handOut gives an event to each unit that some of the inputs belong to.
func handOut(ev *event, inputs []*input) {
	for len(inputs) > 0 {
		u, n := inputs[0].unit, 1
		for n < len(inputs) && inputs[n].unit == u {
			n++
		}
		u.handle(ev, inputs[:n])
		inputs = inputs[n:]
	}
}

// dispatchAs gives an event to the readers of a type that its own inherits from.
func (e *Engine) dispatchAs(super ir.Super, ev *event) {
	values := e.arena.Make(len(super.Schema.Columns))
	for i, column := range super.Columns {
		values[i] = ev.values[column]
	}
	t := e.types[super.Schema.Index]
	if t.watcher != nil {
		t.watcher(values, ev.own)
	}
	own := slices.DeleteFunc(slices.Clone(t.filters.Match(values)), func(i int32) bool { return t.inputs[i].filter.Schema != super.Schema })
	t.deliver(&event{schema: super.Schema, values: values, own: ev.own}, own)
}

// settle completes a named window's change for the readers that have seen some of its rows.
func (e *Engine) settle() {
	slices.SortFunc(e.unsettled, func(a, b *reader) int {
		return cmp.Or(cmp.Compare(a.unit.order, b.unit.order), slices.Compare(a.order[:], b.order[:]))
	})
	for _, r := range e.unsettled {
		r.unsettled = false
		r.unit.unsettled--
		r.unit.guarded(r.settle)
	}
	e.unsettled = e.unsettled[:0]
}

// feed gives an event to inputs in the current partition.
func feed(ev *event, inputs []*input) {
	for i, in := range inputs {
		if in.accept != nil {
			in.accept(ev.values)
		} else {
			in.take(ev)
		}
		r := in.reader
		if i+1 < len(inputs) && inputs[i+1].reader == r {
			continue
		}
		if s := r.statement; s != nil && !ev.removed && !*s.echo && (i+1 == len(inputs) || inputs[i+1].reader.statement != s) {
			if s.counts.Events++; ev.own < r.unit.engine.Clock.Now {
				s.counts.Late++
			}
		}
		for _, fire := range r.fire {
			fire()
		}
		switch e := r.unit.engine; {
		case r.settle == nil || r.unsettled:
		case r.unit.settlesAtOnce(ev):
			r.settle()
		default:
			r.unsettled, e.unsettled = true, append(e.unsettled, r)
			r.unit.unsettled++
		}
	}
}
