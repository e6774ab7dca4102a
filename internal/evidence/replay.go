package evidence

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// event is an entry of a tape, ready to be run again.
type event struct {
	serial uint64
	at     int64
	span   int64   // how late it was, or how long a discount is
	layout *layout // nil for a discount
	data   []byte
}

func (e *event) own() int64 { return e.at - e.span }

// layout is how the values of some taped events go into those of a schema.
type layout struct {
	schema *epl.Schema
	names  []string
	places []int // or -1 for a name that the schema no longer has
	values []epl.Value
}

func newLayout(schema *epl.Schema, header []byte) *layout {
	l := &layout{schema: schema, values: make([]epl.Value, len(schema.Properties))}
	for r := wire.NewReader(header); len(r.Rest()) > 0; {
		name := r.Text()
		l.names = append(l.names, name)
		l.places = append(l.places, slices.IndexFunc(schema.Properties, func(p epl.Property) bool { return nameOf(p) == name }))
	}
	return l
}

// values returns the event as its schema has it. They are valid until the next call for an event of that layout.
func (e *event) values() []epl.Value {
	l, r := e.layout, wire.NewReader(e.data)
	for _, place := range l.places {
		if v := r.Value(); place >= 0 {
			l.values[place], _ = l.schema.Properties[place].Type.Convert(v) // its declaration may have changed since
		}
	}
	return l.values
}

// properties returns the event as it was taped.
func (e *event) properties() epl.Value {
	pairs, r := make([]epl.Value, 0, 2*len(e.layout.names)), wire.NewReader(e.data)
	for _, name := range e.layout.names {
		pairs = append(pairs, epl.String(name), r.Value())
	}
	return epl.Map(pairs...)
}

// readEvents returns the entries of some lanes after a serial and up to a time, in the order that they ran.
func readEvents(lanes []*lane, schemas map[string]*epl.Schema, after uint64, until int64) (events, pauses []*event) {
	for _, l := range lanes {
		var current *layout
		var currentHeader []byte
		for header, entry := range l.entries() {
			r := wire.NewReader(entry)
			e := event{serial: r.Uint(), at: int64(r.Fixed()), span: int64(r.Uint()), data: r.Rest()}
			if e.serial <= after || e.at > until {
				continue
			} else if l.name == discounts {
				pauses = append(pauses, new(e))
				continue
			}
			if current == nil || !bytes.Equal(header, currentHeader) {
				current, currentHeader = newLayout(schemas[l.name], header), header
			}
			e.layout = current
			events = append(events, new(e))
		}
	}
	slices.SortFunc(events, func(a, b *event) int { return cmp.Compare(a.serial, b.serial) })
	return events, pauses
}

// replay runs one rule, and those that it depends on, over any of a tape's events.
type replay struct {
	program    *epl.Program
	rule       *epl.Rule
	start, end int64
	pauses     []*event
	stateLimit int64
	deadline   *deadline
}

// spectator follows a replay. Only onRow must be set.
type spectator struct {
	// onRow takes each of the rule's rows at the end time, and the event that completed it, or nil if time did.
	// The replay stops once it has returned true.
	onRow func(row *epl.Match, cause *event) bool
	// onTaken takes each event that passes some filter.
	onTaken func(*event)
	// beforeEnd is called a millisecond before the end time.
	beforeEnd func(*epl.Engine)
}

// run reports whether the spectator stopped it.
func (r *replay) run(events []*event, s spectator) (stopped bool) {
	if r.deadline.passed.Load() {
		return false
	}
	var cause *event
	engine := r.program.NewEngine(time.UnixMilli(r.start))
	engine.SetStateLimit(r.stateLimit)
	engine.Listen(func(row *epl.Match) {
		stopped = stopped || row.Rule == r.rule && row.Time.UnixMilli() == r.end && s.onRow(row, cause)
	})
	now := r.start
	reach := func(at int64) bool {
		if at == r.end && now < at && s.beforeEnd != nil && r.deadline.advance(engine, at-1) {
			s.beforeEnd(engine)
		}
		moved := at == now && !r.deadline.passed.Load() || r.deadline.advance(engine, at)
		now = at
		return moved && !stopped
	}
	for pauses := r.pauses; len(events)+len(pauses) > 0; {
		if len(events) == 0 || len(pauses) > 0 && pauses[0].serial < events[0].serial {
			if !reach(pauses[0].at) {
				return stopped
			}
			engine.Discount(time.Duration(pauses[0].span) * time.Millisecond)
			pauses = pauses[1:]
			continue
		}
		if !reach(events[0].at) {
			return stopped
		}
		cause, events = events[0], events[1:]
		s.send(engine, cause)
		cause = nil
	}
	reach(r.end)
	return stopped
}

func (s *spectator) send(engine *epl.Engine, e *event) {
	var before uint64
	if s.onTaken != nil {
		before = engine.Taken()
	}
	_ = engine.SendLate(e.layout.schema, e.values(), time.UnixMilli(e.own())) // a rule that fails gives no row
	if s.onTaken != nil && engine.Taken() > before {
		s.onTaken(e)
	}
}
