package evidence

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// A timeline shows this many events at most, and about this many bytes of their properties and records.
const maxShown, maxShownBytes = 500, 4 << 20

// show puts the latest of some events on the timeline, each with its record if that is kept.
func (q *inquiry) show(events []*event, s *recordStore) {
	q.Total, events = len(events), events[max(0, len(events)-maxShown):]
	records, size := q.recordsOf(events, s), 0
	for _, e := range slices.Backward(events) {
		shown := registry.Event{Type: e.layout.schema.Name, Time: q.wallTime(e.own()), Completes: e == q.cause, Properties: jsonOf(e.properties())}
		if e.span > 0 {
			shown.RanAt = q.wallTime(e.at)
		}
		if r, found := records[e]; found {
			_, _, body, attributes := r.content()
			shown.Record = &registry.Record{Attributes: jsonOf(epl.Map(attributes...)), Resource: jsonOf(epl.Map(readAttributes(r.resource)...))}
			if !body.IsNull() {
				shown.Record.Body = jsonOf(body)
			}
			size += len(r.rest) + len(r.resource)
		}
		if q.Events, size = append(q.Events, shown), size+len(e.data); size > maxShownBytes {
			break
		}
	}
	slices.Reverse(q.Events)
	slices.SortStableFunc(q.Events, func(a, b registry.Event) int { return a.Time.Compare(b.Time) })
}

// recordsOf finds the records that some events came in: those with the same time that give the same values.
// Where more records fit than there are such events, nothing says which is meant, and so none is given.
func (q *inquiry) recordsOf(events []*event, s *recordStore) map[*event]record {
	byTime := map[int64][]*event{}
	for _, e := range events {
		at := q.wallTime(e.own()).UnixMilli()
		byTime[at] = append(byTime[at], e)
	}
	var candidates []record
	for _, l := range s.copyLanes(func(string) bool { return len(events) > 0 }) {
		for r := range l.eachRecord {
			if byTime[r.millis()] != nil {
				candidates = append(candidates, r)
			}
		}
	}
	fitting, b := map[*event][]record{}, newRebinder(q.program)
	for i := 0; i < len(candidates) && !q.deadline.passed.Load(); i++ {
		b.load(&candidates[i])
		b.bind(func(schema *epl.Schema, values []epl.Value) {
			for _, e := range byTime[candidates[i].millis()] {
				if e.layout.schema == schema && e.has(values) {
					fitting[e] = append(fitting[e], candidates[i])
				}
			}
		})
	}
	found := map[*event]record{}
	for e, records := range fitting {
		twins := slices.DeleteFunc(slices.Clone(byTime[records[0].millis()]), func(other *event) bool {
			return other.layout != e.layout || string(other.data) != string(e.data)
		})
		if len(twins) == len(records) && !q.deadline.passed.Load() {
			found[e] = records[slices.Index(twins, e)]
		}
	}
	return found
}

// has reports whether the event agrees with some values of its schema, in all that was taped of it.
func (e *event) has(values []epl.Value) bool {
	own := e.values()
	return !slices.ContainsFunc(e.layout.places, func(place int) bool { return place >= 0 && !same(own[place], values[place]) })
}

// describeWait says what ran out, from what the rule was waiting for just before. The needed events give the match.
func (q *inquiry) describeWait(needed, shown []*event) {
	q.Wait = &registry.Wait{From: q.wallTime(q.start), Until: q.match.Time, Text: "time passed: a window closed or lost an event, or output was due"}
	if len(shown) > 0 {
		q.Wait.From = q.wallTime(shown[len(shown)-1].at)
	}
	q.run(needed, spectator{onRow: q.isTheRow, beforeEnd: func(engine *epl.Engine) {
		for _, rule := range q.program.Rules() {
			engine.Waiting(rule.Name, new(epl.Bookmark), effortPerHold, func(w *epl.Waiter) {
				if w.Until.UnixMilli() == q.end {
					q.nameWait(w, rule)
				}
			})
		}
	}})
}

// nameWait describes a waiter whose time is up. Events may well come during an alert's wait, which began when its condition changed.
func (q *inquiry) nameWait(w *epl.Waiter, rule *epl.Rule) {
	switch w.Kind {
	case epl.WaiterPending:
		q.Wait.Text, q.Wait.From = "the condition held "+w.Awaits[0], q.Wait.Until.Add(-rule.Probe().For)
	case epl.WaiterFiring:
		q.Wait.Text, q.Wait.From = "the condition stayed false throughout "+w.Awaits[0], q.Wait.Until.Add(-rule.Probe().KeepFiringFor)
	default:
		q.Wait.Text = partialText(w)
	}
}

func partialText(w *epl.Waiter) string {
	var absent, timers []string
	for _, awaited := range w.Awaits {
		if event, negated := strings.CutPrefix(awaited, "not "); negated {
			absent = append(absent, event)
		} else if strings.HasPrefix(awaited, "timer:") || strings.HasPrefix(awaited, "interval ") {
			timers = append(timers, awaited)
		}
	}
	text := "a timer ran out"
	if len(timers) > 0 {
		text = strings.Join(timers, " or ") + " ran out"
	}
	if len(absent) > 0 {
		text += ", and no " + strings.Join(absent, " or ") + " had come"
	}
	return text
}
