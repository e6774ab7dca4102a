package run

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// replay gives a new partition the tagged events of the pattern that started it.
type replay struct {
	*level
	match, event eval.Cursor
	lists        []eval.Eval
	// static holds each filter's own conditions. The index of filters is busy with the event in hand.
	static map[*ir.Filter]eval.Test
}

func newReplay(l *level) *replay {
	if l.spec.Replayed == nil {
		return nil
	}
	r := &replay{level: l, static: map[*ir.Filter]eval.Test{}}
	for _, replayed := range l.spec.Replayed {
		r.lists = append(r.lists, l.unit.builder.With(l.spec.Start.Source, &r.match).Value(replayed.Events))
	}
	return r
}

func (r *replay) run(tags []value.Value) {
	r.match.Live = tags
	for i, list := range r.lists {
		for _, row := range list().Items() {
			if !row.IsNull() {
				ev := &event{schema: r.spec.Replayed[i].Schema, values: row.Items(), own: r.unit.engine.Clock.Own}
				r.descend(ev, r.takers(ev))
			}
		}
	}
}

// takers returns the inputs inside the partition whose filters an event passes.
func (r *replay) takers(ev *event) (inputs []*input) {
	r.event.Live = ev.values
	for _, in := range r.unit.engine.types[ev.schema.Index].inputs {
		if in.reader.unit != r.unit || in.reader.order[0] <= r.depth {
			continue
		}
		if _, built := r.static[in.filter]; !built {
			r.static[in.filter] = r.unit.builder.With(in.filter.Source, &r.event).Test(ir.And(in.filter.Static))
		}
		if eval.Holds(r.static[in.filter]) {
			inputs = append(inputs, in)
		}
	}
	return inputs
}
