package run

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/lookup"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// on runs an on statement's clauses for each trigger, and for each row of the store that it matches.
type on struct {
	*statement
	spec                  *ir.On
	store                 *store
	trigger, row, initial eval.Cursor
	finder                *lookup.Finder
	clauses               []clause
	result                eval.Tuple
	found                 []state.ID
	id                    state.ID // of the row in hand, or 0
	deleting              bool
}

type clause struct {
	*ir.Clause
	applies eval.Test
	actions []func()
}

func (s *statement) buildOn() {
	spec := s.spec.On
	o := &on{statement: s, spec: spec}
	b := s.builder.With(spec.Trigger.Source, &o.trigger)
	if spec.Store != nil {
		o.store = s.storeOf(spec.Store)
		s.writes(spec.Store.Statement)
		o.row.Rows = o.store.rows
		b = b.With(spec.Row, &o.row).With(spec.Initial, &o.initial)
		o.finder = o.store.finder(spec.Lookup, b, &o.row)
	}
	for _, c := range spec.Clauses {
		built := clause{Clause: c, applies: b.Test(c.If)}
		for _, change := range c.Actions {
			built.actions = append(built.actions, o.action(change, b))
		}
		o.clauses = append(o.clauses, built)
	}
	o.result = b.Tuple(spec.Result)
	arrive := o.run
	if len(spec.Trigger.Source.Extras) > 0 {
		extras := eval.NewExtras(spec.Trigger.Source, s.scope, b)
		o.trigger.Extras, arrive = extras.Values, func(values []value.Value) {
			o.trigger.Live = values
			extras.Arrive()
			o.run(values)
		}
	}
	s.connect(spec.Trigger, s.newReader(nil), arrive, nil)
}

func (o *on) action(change *ir.Change, b *eval.Builder) func() {
	if change.Contained != nil {
		whole := *change
		whole.Contained = nil
		return expand(change.Contained, b, func(b *eval.Builder, _ *eval.Cursor) func() { return o.action(&whole, b) })
	}
	var act func()
	switch {
	case change.Delete:
		act = func() { o.deleting = true }
	case change.Insert != nil && o.store != nil && change.Insert.Target == o.spec.Store.Schema:
		values := b.Tuple(change.Insert.Values)
		act = func() {
			if id := o.store.add(o.statement, values.Values()); o.id == 0 {
				o.row.Seek(id)
			}
		}
	case change.Insert != nil:
		act = o.inserter(change.Insert, b)
	case o.store == nil:
		act = o.assigner(change.Set, b, nil)
	default:
		update := o.store.updater(o.statement, change.Set, b, &o.row, &o.initial, slices.Contains(o.spec.Initial.Used, true))
		act = func() {
			if o.id != 0 {
				o.id = update(o.id)
				o.row.Seek(o.id)
			}
		}
	}
	where := b.Test(change.Where)
	if where == nil {
		return act
	}
	return func() {
		if where() {
			act()
		}
	}
}

func (o *on) run(trigger []value.Value) {
	if o.trigger.Live = trigger; o.store == nil {
		o.apply(0)
		return
	}
	if o.found = o.found[:0]; !o.clauses[0].Always { // `merge W insert …` looks at no row
		o.found = o.finder.Find(o.found, lookup.All)
	}
	if len(o.found) == 0 {
		o.apply(0)
	}
	for _, id := range o.found {
		if o.store.spec.Table || o.store.stack.Holds(o.store.rows.At(id)) { // changing one row may push another out
			o.apply(id)
		}
	}
	o.store.publish()
}

// apply runs the first clause that suits a row, or for 0 the lack of one.
func (o *on) apply(id state.ID) {
	o.id, o.deleting = id, false
	o.row.Seek(id)
	for i := range o.clauses {
		c := &o.clauses[i]
		if !c.Always && c.Matched != (id != 0) || c.applies != nil && !c.applies() {
			continue
		}
		for _, act := range c.actions {
			act()
		}
		if o.statement.spec.Emits && (o.store == nil || o.row.Rec != nil) {
			o.emitValues(o.result.Values())
		}
		if o.deleting && o.id != 0 {
			o.store.remove(o.id)
		}
		return
	}
}
