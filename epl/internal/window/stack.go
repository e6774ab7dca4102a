// Package window holds a stream's rows for as long as its windows say, and reports those that come and go.
package window

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// part is one window. It keeps its own fields in the stack's scope, and reads the arriving row through the builder.
type part interface {
	// admits reports whether the arriving row would be taken.
	admits() bool
	add(id state.ID, rec state.Rec)
	// remove forgets a row, if it holds it, without reporting it.
	remove(id state.ID, rec state.Rec)
	// collect appends the rows held, in the window's order.
	collect(ids []state.ID) []state.ID
	// nth returns the row n places back from the newest, or from the oldest on.
	nth(n int64, fromOldest bool) state.ID
	size() int
	holds(rec state.Rec) bool
	// oldest returns the row to shed first, or 0.
	oldest() state.ID
	// idle reports whether the window is as good as new.
	idle() bool
	// stop cancels timers, once the rows are gone.
	stop()
}

// Stack is the windows of one stream. With several, a row stays while all hold it, or in a union while any does.
type Stack struct {
	// New and Old are the rows that came and went. They stay readable until the store is swept.
	New, Old []state.ID
	// Forced is set if the change must be reported even when it has no rows.
	Forced bool
	// OnTimer is called when a timer has changed the stack. It must call Reset.
	OnTimer func()
	// OnUnseen, if set, is told of a row that leaves before its batch is released, and so is never reported.
	OnUnseen func(state.ID)

	rows        *eval.Rows
	builder     *eval.Builder
	clock       *eval.Clock
	scope       *state.Scope
	groups      *groups
	parts       []part
	batch       part // the one that decides what is reported, if any releases batches
	union       bool
	takesOnTime bool // its first window refuses only late events, if it is a queue
	holders     state.Byte
	options     Options
	// bounds are the start and end of the batch that #tumble or #session last released, in the partition.
	bounds    [2]*state.Field
	partition *state.Scope
}

// Options are what a stack needs besides its stream.
type Options struct {
	// Folded says that the caller has consumed each row already: a batch only counts them.
	Folded bool
	// Forgets says that nobody asks about a batch once it is released, so that its rows need not wait for the next.
	Forgets bool
	// InTurn says that there is one queue, which only ever loses its oldest row, so that rows need no links.
	// The caller must then ask Admits before it stores a row.
	InTurn bool
	// Condition compiles the condition of an expression window.
	Condition func(w *ir.Window, scope *state.Scope) Condition
}

// New builds windows for a stream. The builder reads the arriving row.
func New(stream *ir.Stream, windows []*ir.Window, rows *eval.Rows, scope *state.Scope, b *eval.Builder, options Options) *Stack {
	s := &Stack{rows: rows, builder: b, clock: b.Clock, scope: scope, union: stream.Union && len(stream.Windows) > 1, options: options}
	if s.partition = scope; options.InTurn {
		rows.InTurn()
	}
	if len(stream.GroupWin) > 0 {
		s.groups = newGroups(s, stream.GroupWin)
		s.scope = s.groups.Scope
	}
	s.takesOnTime = windows[0].Stamp == nil
	for _, w := range windows {
		s.parts = append(s.parts, s.newPart(w))
		if w.Batch {
			s.batch = s.parts[len(s.parts)-1]
		}
	}
	if s.union {
		s.holders = rows.Byte("holders")
	}
	return s
}

func (s *Stack) newPart(w *ir.Window) part {
	switch w.Name {
	case "time", "ext_timed":
		return newTimed(s, w)
	case "time_accum":
		return newAccumulating(s, w)
	case "unique", "firstunique":
		return newUnique(s, w)
	case "sort", "rank", "time_order", "timetolive":
		return newSorted(s, w)
	case "firsttime":
		return newFirstTime(s, w)
	case "expr":
		return newConditional(s, w)
	case Passing:
		return &passing{newQueue(s, w.Name)}
	case "session":
		return newSession(s, w)
	}
	if w.Batch {
		return newBatch(s, w)
	}
	return newCounted(s, w)
}

// starter is a window that has something to do before its first row.
type starter interface{ start() }

// Open readies the windows of a new partition.
func (s *Stack) Open() {
	if s.groups == nil {
		s.startParts()
	}
}

func (s *Stack) startParts() {
	for _, p := range s.parts {
		if p, ok := p.(starter); ok {
			p.start()
		}
	}
}

// Reset forgets the change, once it has been passed on.
func (s *Stack) Reset() { s.New, s.Old, s.Forced = s.New[:0], s.Old[:0], false }

// Changed reports whether there is anything to pass on.
func (s *Stack) Changed() bool { return len(s.New)+len(s.Old) > 0 || s.Forced }

// Admits reports whether a stack that is used in turn takes the arriving row.
func (s *Stack) Admits() bool {
	return s.takesOnTime && s.clock.Own == s.clock.Now || s.parts[0].admits()
}

// Add offers a stored row to the windows, and reports whether any took it. If none did, it is freed.
// A folded batch is given no row.
func (s *Stack) Add(id state.ID, rec state.Rec) bool {
	if s.options.InTurn {
		s.parts[0].add(id, rec)
		return true
	} else if s.groups != nil {
		s.groups.enterFor(rec)
	}
	taken := false
	switch {
	case len(s.parts) == 1:
		if taken = s.parts[0].admits(); taken {
			s.parts[0].add(id, rec)
		}
	case s.union:
		taken = s.addToAny(id, rec)
	default:
		taken = s.addToAll(id, rec)
	}
	if !taken && id != 0 {
		s.rows.Free(id)
	}
	if s.groups != nil {
		s.groups.tidy()
	}
	return taken
}

// show is how a window reports a row that it has taken.
func (s *Stack) show(id state.ID) {
	if len(s.parts) == 1 {
		s.New = append(s.New, id)
	}
}

// drop is how a window reports a row that it has let go of.
func (s *Stack) drop(id state.ID) {
	if s.union {
		holders := s.holders.At(s.rows.At(id))
		if *holders--; *holders > 0 {
			return
		}
	}
	if s.Old = append(s.Old, id); s.union || len(s.parts) == 1 {
		s.rows.Free(id)
	}
}

// newTimer declares a window's timer. What fire changes is passed on at once.
func (s *Stack) newTimer(name string, fire func()) timer {
	return timer{s, s.scope.NewTimer(name, func(id state.ID) {
		s.scope.Enter(id)
		from := len(s.Old)
		if fire(); len(s.parts) > 1 && !s.union && !s.Forced {
			s.agree(from)
		}
		s.report()
		if s.groups != nil {
			s.groups.tidy()
		}
	})}
}

func (s *Stack) report() {
	if s.Changed() {
		s.OnTimer()
	}
}

type timer struct {
	stack *Stack
	kind  *state.TimerKind
}

func (t timer) isSet() bool { return t.kind.IsSet(t.stack.scope.Rec) }
func (t timer) cancel()     { t.kind.Cancel(t.stack.scope.Rec) }

func (t timer) set(due int64) {
	t.cancel()
	t.kind.Set(t.stack.scope.ID, t.stack.scope.Rec, t.stack.clock.Now, due)
}

// Delete takes a row out of every window, and reports it as gone.
func (s *Stack) Delete(id state.ID) {
	s.EnterGroupOf(s.rows.At(id))
	if b, batched := s.batch.(interface{ pending(state.Rec) bool }); !batched || !b.pending(s.rows.At(id)) {
		s.Old = append(s.Old, id)
	} else if s.OnUnseen != nil {
		s.OnUnseen(id)
	}
	s.release(id, nil)
	s.rows.Free(id)
	if s.groups != nil {
		s.groups.tidy()
	}
}

// Shed deletes the oldest row, or else forgets the oldest group. It reports whether there was one.
func (s *Stack) Shed() bool {
	if s.groups != nil && !s.groups.enterOldest() {
		return false
	}
	for _, p := range s.parts {
		if id := p.oldest(); id != 0 {
			s.Delete(id)
			return true
		}
	}
	if s.groups != nil {
		s.groups.forget()
	}
	return s.groups != nil
}

// Close frees everything of the current partition, and reports nothing.
func (s *Stack) Close() {
	s.eachGroup(func() {
		for _, p := range s.parts {
			for id := p.oldest(); id != 0; id = p.oldest() {
				s.release(id, nil)
				s.rows.Free(id)
			}
		}
		if s.groups != nil {
			s.groups.forget()
		} else {
			s.stopParts()
		}
	})
	s.Reset()
}

func (s *Stack) stopParts() {
	for _, p := range s.parts {
		p.stop()
	}
}

// keyFields declares a field of the rows for each key.
func (s *Stack) keyFields(keys []*ir.Expr) (fields []*state.Field, fill func(state.Rec, []value.Value)) {
	for _, key := range keys {
		fields = append(fields, s.rows.Field("window key", key.Type))
	}
	return fields, func(rec state.Rec, values []value.Value) {
		for i, field := range fields {
			field.Set(rec, values[i])
		}
	}
}
