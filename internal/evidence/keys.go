package evidence

import (
	"bytes"
	"slices"

	"github.com/otelcol-reflex/reflex/epl"
)

// clues lists the values that may be the match's key, the likeliest first.
func (q *inquiry) clues() (clues []epl.Value) {
	for _, key := range q.probe.Keys {
		clues = append(clues, q.added(key.Added))
	}
	others := slices.Clone(q.row.Values)
	if q.cause != nil {
		others = append(others, q.cause.values()...)
	}
	for _, kind := range []epl.Kind{epl.KindString, epl.KindInt} {
		for _, v := range others {
			if v.Kind() == kind {
				clues = append(clues, v)
			}
		}
	}
	return clues
}

// key returns the event's value of a key, and whether it is of the key's type.
func (e *event) key(key epl.ProbeKey) (epl.Value, bool) {
	schema := e.layout.schema
	place := slices.IndexFunc(schema.Properties, func(p epl.Property) bool { return p.Name == key.Property })
	if schema.Name != key.Type || place < 0 {
		return epl.Value{}, false
	}
	return e.values()[place], true
}

// ofKey leaves out other groups' events. One of those may be needed to make the match again, by setting when batches end.
func (q *inquiry) ofKey(events []*event, valueOf func(epl.ProbeKey) epl.Value) []*event {
	return slices.DeleteFunc(slices.Clone(events), func(e *event) bool {
		return slices.ContainsFunc(q.probe.Keys, func(key epl.ProbeKey) bool {
			v, has := e.key(key)
			return has && !same(v, valueOf(key))
		})
	})
}

// withoutPacers is ofKey where insert into stands between the events and the batches, or the batches and the match.
func (q *inquiry) withoutPacers(events []*event) []*event {
	for _, key := range q.probe.Keys {
		if len(q.probe.Paced) > 0 && q.program.Schema(key.Type) != nil && q.program.Schema(key.Type).Derived {
			encoded := epl.AppendValue(nil, q.added(key.Added))
			events = keepWherePossible(events, func(e *event) bool { return bytes.Contains(e.data, encoded) })
		}
	}
	if q.probe.Count != "" && len(q.probe.Keys) == 0 { // the match may sum up several keys
		return events
	}
	for _, rule := range q.program.Rules() {
		for _, key := range rule.Probe().Paced {
			events = keepWherePossible(events, func(e *event) bool {
				v, has := e.key(key)
				return has && slices.ContainsFunc(q.row.Values, func(shown epl.Value) bool { return same(shown, v) })
			})
		}
	}
	return events
}

// keepWherePossible keeps the events that pass a test, and all those of a type of which none does.
func keepWherePossible(events []*event, test func(*event) bool) []*event {
	passable := map[*epl.Schema]bool{}
	for _, e := range events {
		passable[e.layout.schema] = passable[e.layout.schema] || test(e)
	}
	return slices.DeleteFunc(events, func(e *event) bool { return passable[e.layout.schema] && !test(e) })
}
