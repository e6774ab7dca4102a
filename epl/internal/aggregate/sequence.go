package aggregate

import (
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// newSequence builds first, last and window.
func newSequence(s site) Aggregator {
	fromEnd := !strings.HasPrefix(s.Name, "first")
	if s.Place == nil && s.Name != "window" && (s.leaving == Never || s.leaving == InTurn && fromEnd) {
		return &oneEnd{s.slab.Field(s.Name, s.Type), s.slab.Int("rows"), fromEnd}
	}
	q := &sequence{entries: newEntries(s, s.Name+" values", s.leaving == AnyOrder), fromEnd: fromEnd, whole: s.Name == "window"}
	q.value, q.place = q.slab.Field("value", s.Args[0].Type), s.builder.Value(s.Place)
	return q
}

// oneEnd holds the first value while nothing leaves, or the last while rows leave in turn.
type oneEnd struct {
	value *state.Field
	rows  state.Int
	last  bool
}

func (o *oneEnd) Enter(_ state.ID, rec state.Rec, args []value.Value) {
	if *o.rows.At(rec)++; o.last || o.rows.Get(rec) == 1 {
		o.value.Set(rec, args[0])
	}
}

func (o *oneEnd) Leave(_ state.ID, rec state.Rec, _ []value.Value) {
	if *o.rows.At(rec)--; o.rows.Get(rec) <= 0 {
		o.Clear(rec)
	}
}

func (o *oneEnd) Value(rec state.Rec) value.Value { return o.value.Get(rec) }

func (o *oneEnd) Clear(rec state.Rec) {
	o.rows.Set(rec, 0)
	o.value.Set(rec, value.Null)
}

type sequence struct {
	entries
	value          *state.Field
	place          eval.Eval
	fromEnd, whole bool
}

func (q *sequence) Enter(id state.ID, rec state.Rec, args []value.Value) {
	q.value.Set(q.push(id, rec, args), args[0])
}

func (q *sequence) Value(rec state.Rec) value.Value {
	if q.whole {
		return q.listOf(q.slab, q.value, q.Collect(q.first.Get(rec), q.ids))
	}
	place := value.Int(0)
	if q.place != nil {
		if place = q.place(); place.IsNull() {
			return place
		}
	}
	return q.read(q.value, q.Nth(q.first.Get(rec), place.Int(), q.fromEnd))
}

// nth holds the last few values, of which it gives the oldest.
type nth struct {
	entries
	value      *state.Field
	held, rows state.Int
	place      int64
}

func newNth(s site) Aggregator {
	n := &nth{entries: newEntries(s, "nth values", false), held: s.slab.Int("held"), rows: s.slab.Int("rows"), place: int64(s.Constant)}
	n.value = n.slab.Field("value", s.Type)
	return n
}

func (n *nth) Enter(id state.ID, rec state.Rec, args []value.Value) {
	n.value.Set(n.push(id, rec, nil), args[0])
	*n.rows.At(rec)++
	*n.held.At(rec)++
	n.trim(rec)
}

func (n *nth) Leave(_ state.ID, rec state.Rec, _ []value.Value) {
	n.rows.Set(rec, max(0, n.rows.Get(rec)-1))
	n.trim(rec)
}

func (n *nth) trim(rec state.Rec) {
	if held := n.held.At(rec); *held > min(n.place+1, n.rows.Get(rec)) {
		n.drop(rec, n.first.Get(rec))
		*held--
	}
}

func (n *nth) Value(rec state.Rec) value.Value {
	if n.held.Get(rec) <= n.place {
		return value.Null
	}
	return n.read(n.value, n.first.Get(rec))
}

func (n *nth) Clear(rec state.Rec) {
	n.entries.Clear(rec)
	n.held.Set(rec, 0)
	n.rows.Set(rec, 0)
}
