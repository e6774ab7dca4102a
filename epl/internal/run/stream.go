package run

import (
	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
	"github.com/otelcol-reflex/reflex/epl/internal/window"
)

// stream takes the rows of one item of a from clause through its windows.
type stream struct {
	spec      *ir.Stream
	statement *statement
	needs     streamNeeds
	cursor    eval.Cursor // for whoever takes its changes
	arrival   eval.Cursor // for its windows
	extras    *eval.Extras
	rows      *eval.Rows // nil if it stores none
	stack     *window.Stack
	mirror    *mirror

	// onChange takes the rows that came and went. If it is nil they gather in the stack, until afterTimer
	// or the reader's settle takes them.
	onChange   func(added, removed []state.ID, forced bool)
	afterTimer func()
	onFold     func(tuple []state.ID)
	gathers    bool
	inTurn     bool
}

// streamNeeds is what the taker of a stream's changes needs of it.
type streamNeeds struct {
	columns  bool // it reads rows other than the one that is arriving
	removals bool // it must hear when a named window's row leaves
	folded   bool
	together bool // the matches that one event makes are one change
	filtered bool // it has a where, and so gives nothing for a batch in which no row passes
}

// liveTuple stands for an arriving row that is not stored.
var liveTuple = []state.ID{1}

func (s *statement) newStream(spec *ir.Stream, needs streamNeeds) *stream {
	st := &stream{spec: spec, statement: s, needs: needs}
	if spec.Direct {
		st.rows = s.storeOf(spec.Store()).rows
		st.cursor.Rows = st.rows
		return st
	}
	b := s.builder.With(spec.Source, &st.arrival)
	if len(spec.Source.Extras) > 0 {
		st.extras = eval.NewExtras(spec.Source, s.scope, b)
		st.arrival.Extras, st.cursor.Extras = st.extras.Values, st.extras.Values
		s.add(operator{close: func(string) { st.extras.Clear() }})
	}
	windows := spec.Windows
	if st.gathers = needs.together || spec.Store() != nil || spec.Recognize != nil || spec.Filter != nil && spec.Filter.Contained != nil; st.gathers || spec.Prev || spec.Batched() && !needs.folded {
		st.needs.columns = true
	}
	if spec.Store() != nil && needs.removals {
		windows = []*ir.Window{{Name: "keepall"}}
	} else if len(windows) == 0 && st.needs.columns {
		windows = []*ir.Window{{Name: window.Passing}}
	} else if len(windows) == 0 {
		return st
	}
	st.rows = eval.NewRows(s.unit.store.NewSlab("window rows"), spec.Source)
	if st.needs.columns {
		st.cursor.Rows = st.rows
	}
	if spec.Store() != nil && needs.removals {
		st.mirror = newMirror(st.rows, s.scope)
	}
	st.inTurn = s.scope.Single() && spec.Queued
	st.stack = window.New(spec, windows, st.rows, s.scope, b, window.Options{Folded: needs.folded, Forgets: !needs.removals && !spec.Prev, InTurn: st.inTurn, Condition: s.conditionOf(st.rows, &st.arrival, b)})
	st.stack.OnTimer = st.changedByItself
	s.add(operator{open: st.stack.Open, close: func(string) { st.close() }, bytes: st.rows.Bytes, shed: st.shed, abandon: st.stack.Reset})
	return st
}

// listen connects the stream to its events. Whoever takes its changes must have been built.
func (st *stream) listen(r *reader) {
	if st.gathers && st.onChange != nil {
		earlier := r.settle
		r.settle = func() {
			if earlier != nil {
				earlier()
			}
			st.pass()
		}
	}
	if st.spec.Store() == nil {
		var afterTimer func()
		if st.gathers || st.onChange == nil {
			afterTimer = st.changedByItself
		}
		st.statement.connect(st.spec, r, st.arrive, afterTimer)
	} else if !st.spec.Direct {
		st.listenToStore(r)
	}
}

func (st *stream) arrive(values []value.Value) {
	if st.arrival.Live = values; st.extras != nil {
		st.extras.Arrive()
		st.extras.Remember(&st.statement.unit.engine.arena)
	}
	st.cursor.Live = values
	switch {
	case st.stack == nil:
		st.cursor.LiveID = liveTuple[0]
		st.onChange(liveTuple, nil, false)
	case st.needs.folded:
		st.fold()
	case !st.inTurn || st.stack.Admits():
		id := st.store(values)
		if st.gathers || st.onChange == nil {
			return
		}
		st.cursor.LiveID = id
		st.pass()
		st.cursor.LiveID = 0
	}
}

func (st *stream) store(values []value.Value) state.ID {
	id, rec := st.rows.Alloc()
	st.rows.Save(rec, values, st.arrival.Extras)
	st.stack.Add(id, rec)
	return id
}

// fold aggregates a row into the batch that it belongs to: the one that it closes by count, or the one after
// that which its stamp closes.
func (st *stream) fold() {
	st.cursor.LiveID = liveTuple[0]
	if !st.stack.Add(0, nil) {
		return
	}
	if st.spec.Windows[0].Stamp != nil {
		st.pass()
	}
	st.onFold(liveTuple)
	st.pass()
}

// pass hands the gathered change on.
func (st *stream) pass() {
	if stack := st.stack; stack.Changed() {
		st.onChange(stack.New, stack.Old, stack.Forced && !st.needs.filtered)
		stack.Reset()
	}
}

func (st *stream) changedByItself() {
	if st.onChange == nil {
		st.afterTimer()
	} else {
		st.pass()
	}
}

func (st *stream) shed() bool {
	if st.mirror != nil || !st.stack.Shed() { // a mirror is bounded by its named window
		return false
	}
	st.changedByItself()
	return true
}

func (st *stream) close() {
	if st.mirror != nil { // which happens only to a partition
		for _, id := range st.stack.Collect(nil) {
			st.mirror.untie(0, id)
		}
	}
	st.stack.Close()
}

func (st *stream) leaving(inTurn bool) aggregate.Leaving {
	switch {
	case len(st.spec.Windows) == 0 && st.mirror == nil || st.needs.folded:
		return aggregate.Never
	case inTurn:
		return aggregate.InTurn
	}
	return aggregate.AnyOrder
}

func (st *stream) listenToStore(r *reader) {
	s, m := st.statement, st.mirror
	if m == nil {
		r.listenForValues(st.spec.Filter, s.acceptor(st.spec.Filter, st.arrive))
		return
	}
	var original state.ID
	accept := s.acceptor(st.spec.Filter, func(values []value.Value) {
		st.arrive(values)
		m.tie(original, st.stack.New[len(st.stack.New)-1])
	})
	take := func(ev *event) {
		original = ev.row
		if id := m.find(original); id == 0 && !ev.removed {
			accept(ev.values)
		} else if id != 0 && ev.removed {
			m.untie(original, id)
			st.stack.Delete(id)
		}
	}
	r.listen(st.spec.Filter, take).arrivals = false
	if s.unit.levels == nil {
		st.preload(take)
	}
}

// preload gives a rule that has just been added the rows that its named window holds already.
func (st *stream) preload(take func(*event)) {
	s, event := st.statement, &eval.Cursor{}
	passes, from := s.builder.With(st.spec.Source, event).Test(ir.And(st.spec.Filter.Static)), s.storeOf(st.spec.Store())
	s.add(operator{open: func() {
		for _, id := range from.stack.Shown(nil) {
			if event.Live = from.valuesOf(id); eval.Holds(passes) {
				take(newRowEvent(id, event.Live))
			}
		}
		s.loading = true
		st.changedByItself()
		s.loading = false
	}})
}

func newRowEvent(id state.ID, values []value.Value) *event { return &event{row: id, values: values} }

// supply compiles what reads the stream's windows.
func (st *stream) supply(b *eval.Builder, e *ir.Expr) eval.Eval {
	if e.Op != ir.OpPrev || e.Source != st.spec.Source {
		return nil
	}
	earlier := &eval.Cursor{Rows: st.rows}
	read, place := b.With(e.Source, earlier).Value(e.Args[0]), b.Value(e.Args[1])
	at := func(id state.ID) value.Value {
		if earlier.Seek(id); id == 0 {
			return value.Null
		}
		return read()
	}
	return func() value.Value {
		n := place()
		if st.cursor.ID == 0 || st.cursor.Leaving || n.IsNull() {
			return value.Null
		}
		switch st.stack.EnterGroupOf(st.rows.At(st.cursor.ID)); e.Name {
		case "prev":
			return at(st.stack.Before(st.cursor.ID, n.Int()))
		case "prevtail":
			return at(st.stack.Nth(n.Int(), true))
		case "prevcount":
			return value.Int(int64(st.stack.Len()))
		}
		var items []value.Value
		for _, id := range st.stack.Newest(nil) {
			items = append(items, at(id))
		}
		return value.List(items)
	}
}

// condition is the condition of an expression window.
type condition struct {
	*result.Result
	facts eval.Cursor
	holds eval.Test
	tuple [1]state.ID
}

// conditionOf returns the compiler of a stream's expression windows. The cursor is at the arriving row.
func (s *statement) conditionOf(rows *eval.Rows, arrival *eval.Cursor, b *eval.Builder) func(*ir.Window, *state.Scope) window.Condition {
	return func(w *ir.Window, scope *state.Scope) window.Condition {
		c := &condition{facts: eval.Cursor{Live: make([]value.Value, len(w.Facts.Columns))}}
		c.Result = result.New(w.Query, result.Site{
			Scope: scope, Builder: b.With(w.Facts, &c.facts), Cursors: []*eval.Cursor{arrival}, Leaving: aggregate.AnyOrder, Memo: rows.Slab, Clears: true,
		})
		c.holds = c.Test(w.Condition)
		return c
	}
}

func (c *condition) Enter(id state.ID) { c.tuple[0] = id; c.Process(c.tuple[:], nil, false) }
func (c *condition) Leave(id state.ID) { c.tuple[0] = id; c.Process(nil, c.tuple[:], false) }
func (c *condition) Clear()            { c.Close("") }

func (c *condition) Holds(f window.Facts) bool {
	c.facts.Live[ir.FactCount], c.facts.Live[ir.FactExpired] = value.Int(int64(f.Count)), value.Int(int64(f.Expired))
	c.facts.Live[ir.FactOldestTime], c.facts.Live[ir.FactNewestTime] = value.Int(f.OldestTime), value.Int(f.NewestTime)
	return c.holds()
}
