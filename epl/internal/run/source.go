package run

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/pattern"
	"github.com/otelcol-reflex/reflex/epl/internal/recognize"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// connect makes arrive take each row that a stream's filter, pattern, view or match_recognize gives.
// afterTimer, if not nil, follows the rows that a timer has caused.
func (s *statement) connect(spec *ir.Stream, r *reader, arrive func([]value.Value), afterTimer func()) {
	switch {
	case spec.Pattern != nil:
		machine := s.buildPattern(spec.Pattern, s.scope, s.builder, r, arrive)
		machine.AfterTimer = afterTimer
		open := machine.Start
		if afterTimer != nil {
			open = func() { machine.Start(); afterTimer() }
		}
		s.add(operator{open: open, close: func(string) { machine.Stop() }, bytes: machine.Bytes, shed: machine.Shed, abandon: machine.Abandon})
	case spec.Derived != nil:
		s.buildQuery(spec.Derived, r, func(row *result.Row) {
			if arrive(row.Values); afterTimer != nil {
				afterTimer()
			}
		})
	case spec.Recognize != nil:
		s.buildRecognize(spec.Recognize, r, arrive, afterTimer)
	default:
		r.listenForValues(spec.Filter, s.acceptor(spec.Filter, arrive))
	}
}

// acceptor returns what takes an event that has passed a filter's static conditions.
func (s *statement) acceptor(f *ir.Filter, arrive func([]value.Value)) func([]value.Value) {
	if f.Correlation.Rest == nil && f.Contained == nil {
		return arrive
	}
	event := &eval.Cursor{}
	b := s.builder.With(f.Source, event)
	rest, next := b.Test(f.Correlation.Rest), func() { arrive(event.Live) }
	if f.Contained != nil {
		next = expand(f.Contained, b, func(_ *eval.Builder, item *eval.Cursor) func() {
			return func() { arrive(item.Live) }
		})
	}
	return func(values []value.Value) {
		if event.Live = values; eval.Holds(rest) {
			next()
		}
	}
}

// expand compiles the loops over contained events. Their body is what inner compiles, given the last of the events.
func expand(levels []*ir.Contained, b *eval.Builder, inner func(*eval.Builder, *eval.Cursor) func()) func() {
	level, item := levels[0], &eval.Cursor{}
	list, given := b.Value(level.List), item
	b = b.With(level.Item, item)
	where, columns := b.Test(level.Where), b.Tuple(level.Columns)
	if level.Columns != nil {
		given = &eval.Cursor{}
		b = b.With(level.Source, given)
	}
	var body func()
	if len(levels) > 1 {
		body = expand(levels[1:], b, inner)
	} else {
		body = inner(b, given)
	}
	return func() {
		for _, row := range list().Items() {
			if item.Live = row.Items(); row.IsNull() || !eval.Holds(where) {
				continue
			}
			if given != item {
				given.Live = columns.Values()
			}
			body()
		}
	}
}

func (s *statement) buildPattern(spec *ir.Pattern, scope *state.Scope, b *eval.Builder, r *reader, onMatch func([]value.Value)) *pattern.Machine {
	machine := pattern.New(spec, scope, b, onMatch)
	machine.Later = func(work func()) { s.unit.later = append(s.unit.later, work) }
	for _, listener := range machine.Listeners {
		if in := r.listenForValues(listener.Filter, listener.Take); scope.Single() && r.unit.levels == nil {
			in.waiting = listener.Waiting()
		}
	}
	r.fire, s.shelved = append(r.fire, machine.Fire), append(s.shelved, machine)
	return machine
}

func (s *statement) buildRecognize(spec *ir.Recognize, r *reader, arrive func([]value.Value), afterMatches func()) {
	matcher := recognize.New(spec, s.scope, s.builder, func(rows [][]value.Value) {
		for _, row := range rows {
			arrive(row)
		}
		if afterMatches != nil {
			afterMatches()
		}
	})
	s.shelved = append(s.shelved, matcher)
	s.add(operator{bytes: matcher.Bytes, shed: matcher.Shed, close: func(string) {
		for matcher.Shed() { // until none is left
		}
	}})
	if len(spec.Input.Windows) == 0 && spec.Input.Store() == nil {
		s.connect(spec.Input, r, func(row []value.Value) { matcher.Add(row) }, nil)
		return
	}
	input := s.newStream(spec.Input, streamNeeds{columns: true, removals: true})
	number, row := input.rows.Int("row number"), make([]value.Value, len(spec.Input.Source.Columns))
	for i, used := range spec.Input.Source.Used {
		if used {
			input.rows.Column(i)
		}
	}
	input.onChange = func(added, removed []state.ID, _ bool) {
		for _, id := range removed {
			if rec := input.rows.At(id); number.Get(rec) != 0 {
				input.rows.Load(rec, row)
				matcher.Remove(row, number.Get(rec))
			}
		}
		for _, id := range added {
			input.rows.Load(input.rows.At(id), row)
			number.Set(input.rows.At(id), matcher.Add(row))
		}
	}
	input.listen(r)
}
