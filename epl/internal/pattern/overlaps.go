package pattern

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// overlaps is @SuppressOverlappingMatches and @DiscardPartialsOnMatch. Each tag carries its event's serial number.
type overlaps struct {
	machine *Machine
	events  state.Int
	places  []int // of the serial numbers in a match
	holders []holder
	// used holds, for each partition, the events of the matches that this event or this instant's timers have made.
	used map[state.ID]map[int64]bool
}

// holder is a list, in each of some frames, of partial matches.
type holder struct {
	home  *frames
	first state.Ref
	links state.Links
	rows  *eval.Rows
	drop  func(home, partial frame)
}

func newOverlaps(m *Machine) *overlaps {
	o := &overlaps{machine: m, events: m.scope.Int("events"), used: map[state.ID]map[int64]bool{}}
	m.spec.Root.Walk(func(n *ir.Node) {
		for _, tag := range n.Defines {
			if at := m.spec.Column(tag, ir.TagSerial); !slices.Contains(o.places, at) {
				o.places = append(o.places, at)
			}
		}
	})
	return o
}

func (o *overlaps) serial() value.Value { return value.Int(o.events.Get(o.machine.scope.Rec)) }

// anySerial reports whether a serial number, or one in a list of them, passes a test.
func anySerial(v value.Value, test func(int64) bool) bool {
	if v.Kind() == value.KindList {
		return slices.ContainsFunc(v.Items(), func(item value.Value) bool { return anySerial(item, test) })
	}
	return !v.IsNull() && test(v.Int())
}

// admit notes a match's events, and reports whether it is to be given.
func (o *overlaps) admit(match []value.Value) bool {
	m := o.machine
	partition := m.scope.ID
	used := o.used[partition]
	if used == nil {
		used = map[int64]bool{}
		if o.used[partition] = used; !m.inEvent {
			m.Later(func() { m.scope.Enter(partition); o.discard() })
		}
	}
	if m.spec.Suppress && slices.ContainsFunc(o.places, func(at int) bool { return anySerial(match[at], func(n int64) bool { return used[n] }) }) {
		return false
	}
	for _, at := range o.places {
		anySerial(match[at], func(n int64) bool { used[n] = true; return false })
	}
	return true
}

func (o *overlaps) eventDone() {
	*o.events.At(o.machine.scope.Rec)++
	o.discard()
}

// discard ends the current partition's partial matches that hold a used event, if that is asked for, and forgets those.
func (o *overlaps) discard() {
	used := o.used[o.machine.scope.ID]
	if delete(o.used, o.machine.scope.ID); len(used) == 0 || !o.machine.spec.Discard {
		return
	}
	for _, h := range o.holders {
		var doomed [][2]frame
		h.home.find(func(home frame) bool {
			for _, id := range h.links.Collect(h.first.Get(home.rec), nil) {
				rec := h.rows.At(id)
				if slices.ContainsFunc(o.places, func(at int) bool {
					field := h.rows.Declared(at)
					return field != nil && anySerial(field.Get(rec), func(n int64) bool { return used[n] })
				}) {
					doomed = append(doomed, [2]frame{home, {id, rec}})
				}
			}
			return false
		})
		for _, pair := range doomed {
			if h.links.Linked(pair[1].rec) { // else it ended with another
				h.drop(pair[0], pair[1])
			}
		}
	}
}
