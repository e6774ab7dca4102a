package run

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// unit runs the statements that share one state.
type unit struct {
	engine              *Engine
	spec                *ir.Unit
	order               int
	statements          []*statement // in the order that they are built
	inOrder             []*statement // in the order of the text
	store               *state.Store
	root                *state.Scope
	scope               *state.Scope // of the statements: the root, or the context's last level
	levels              []*level
	conditions          *statement // holds what the context's conditions are made of
	builder             *eval.Builder
	started, restarting bool
	changes             []*unit // other units whose stores or variables it writes

	wake      int64
	place     int // in the wake queue, or -1
	unsettled int // readers that wait for the rest of a change
	later     []func()
	firing    bool // its timers
	history
}

// history is what a unit remembers about itself. It is part of the stored format.
type history struct {
	NoticeAfter   map[string]int64 // for each kind of notice, when the next may be given
	RefilledAfter int64
	ShedTurn      int
}

// operator is a part of a statement that keeps state in each partition. Any of its functions may be nil.
type operator struct {
	open      func()
	terminate func()
	close     func(reason string)
	// bytes is the size of what shed could free. Shed frees the oldest of it, and reports whether there was any.
	bytes   func() int64
	shed    func() bool
	abandon func() // forgets the work in hand, after a failure
}

// The kinds of notice.
const (
	NoticeLimit   = "limit"
	NoticeFailure = "failure"
)

func (e *Engine) newUnit(spec *ir.Unit) *unit {
	u := &unit{engine: e, spec: spec, store: state.NewStore(), place: -1, builder: e.builder}
	u.store.Timers.OnEarlier = func() { e.waking.requeue(u) }
	u.root = u.store.NewRootScope()
	u.scope, u.RefilledAfter = u.root, -state.Never
	if spec.Context != nil {
		u.declareLevels()
	}
	for _, s := range spec.Statements {
		e.statements[s.Index] = u.newStatement(s, u.scope)
		u.statements = append(u.statements, e.statements[s.Index])
	}
	u.inOrder = inTextOrder(u.statements)
	u.order = turn(u.first().spec)
	return u
}

func (u *unit) first() *statement { return u.inOrder[0] }

// start gives the unit a new, empty state, after the units that it reads have theirs.
func (u *unit) start() {
	if u.started {
		return
	}
	u.started = true
	e := u.engine
	for _, s := range u.inOrder {
		e.epochs++
		s.epoch, s.serial = e.epochs, 0
		for _, needed := range s.needs() {
			e.statements[needed.Index].unit.start()
		}
	}
	u.guarded(func() {
		if u.root.Open(); u.levels == nil {
			u.openPartition()
			return
		}
		u.conditions.open()
		u.levels[0].activate()
	})
}

func (u *unit) openPartition() {
	for _, s := range u.inOrder {
		if s.spec.Variable != nil || s.spec.Store != nil {
			s.open()
		}
	}
	for _, s := range u.inOrder {
		if s.spec.Variable == nil && s.spec.Store == nil {
			s.open()
		}
	}
}

// endPartition frees the current partition's state. Unless it is shed, the statements first give their last rows.
func (u *unit) endPartition(reason string) {
	for _, s := range u.inOrder {
		for _, op := range s.operators {
			if op.terminate != nil && reason != result.ReasonShed {
				op.terminate()
			}
		}
	}
	// Alerts are resolved as they close, and may read any store; so those go last.
	for _, stores := range []bool{false, true} {
		for _, s := range u.inOrder {
			for i := len(s.operators) - 1; i >= 0 && (s.spec.Store != nil) == stores; i-- {
				if s.operators[i].close != nil {
					s.operators[i].close(reason)
				}
			}
		}
	}
}

func (u *unit) handle(ev *event, inputs []*input) {
	defer u.rescue()
	if u.levels == nil {
		feed(ev, inputs)
	} else {
		u.route(ev, inputs)
	}
	u.tidy()
}

// settlesAtOnce reports whether an event is a whole change. A named window's rows are gathered into one,
// unless they may go to several partitions.
func (u *unit) settlesAtOnce(ev *event) bool {
	return ev.row == 0 || u.levels != nil && ev.partition.id == 0
}

func (u *unit) guarded(work func()) {
	defer u.rescue()
	work()
	u.tidy()
}

func (u *unit) fireTimers() {
	defer u.rescue()
	u.firing = true
	u.store.Timers.Fire(u.engine.Clock.Now)
	u.firing = false
	for i := 0; i < len(u.later); i++ {
		u.later[i]()
	}
	u.later = u.later[:0]
	u.engine.waking.requeue(u)
	u.tidy()
}

// afterTimers returns what runs work once the timers of this instant have all fired, so that windows which change
// together are joined together. In a context it runs at once, since the next timer may be another partition's.
func (u *unit) afterTimers(work func()) func() {
	return func() {
		if u.firing && u.levels == nil {
			u.later = slices.Insert(u.later, 0, work) // before any output that is due
		} else {
			work()
		}
	}
}

// tidy sweeps the unit's state and holds it to its limit, and likewise those that it changes.
func (u *unit) tidy() {
	if u.store.Untidy() || u.store.Bytes() > u.engine.Limit {
		u.sweep()
	}
	for _, other := range u.changes {
		if other.store.Untidy() || other.store.Bytes() > u.engine.Limit {
			other.sweep()
		}
	}
}

// sweep waits while the unit has seen only part of a named window's change, as it still needs the rows that it has freed.
func (u *unit) sweep() {
	if u.unsettled > 0 {
		return
	}
	if u.store.Sweep(); u.store.Bytes() > u.engine.Limit {
		u.shed()
	}
}

// rescue keeps one rule's failure from stopping the others. Its state may be half changed, so it starts again.
func (u *unit) rescue() {
	if cause := recover(); cause != nil {
		u.restart(cause)
	}
}

func (u *unit) restart(cause any) {
	u.first().fail(fmt.Sprintf("it failed, and has started again with no state: %v", cause))
	if cause != errFlood { //nolint:errorlint // it is never wrapped
		u.engine.failure = fmt.Errorf("%w\n%s", u.engine.failure, debug.Stack())
	}
	u.store.Reset()
	u.later, u.firing = u.later[:0], false
	u.engine.waking.requeue(u)
	for _, s := range u.statements {
		for _, op := range s.operators {
			if op.abandon != nil {
				op.abandon()
			}
		}
	}
	u.markRefilling()
	if u.restarting {
		u.root.Open() // starting is what fails, so it stays idle
		return
	}
	u.restarting, u.started = true, false
	u.start()
	u.restarting = false
}

// notice tells the observer, at most once a minute for each kind.
func (s *statement) notice(kind, text string) {
	const quiet = 60_000
	u, now := s.unit, s.unit.engine.Clock.Now
	if after, given := u.NoticeAfter[kind]; given && now < after {
		return
	} else if u.NoticeAfter == nil {
		u.NoticeAfter = map[string]int64{}
	}
	u.NoticeAfter[kind] = now + quiet
	u.engine.observer.Notice(s.spec, kind, text)
}

func (s *statement) fail(text string) {
	if e := s.unit.engine; e.failure == nil {
		e.failure = fmt.Errorf("rule %s: %s", s.spec.Name, text)
	}
	s.notice(NoticeFailure, text)
}

// shed frees the oldest state until the unit is within its limit.
func (u *unit) shed() {
	shed := u.first().counts.Shed
	// What is shed may be replaced at once, as when a dropped row becomes one held for output.
	const patience = 64
	for least, stalled := u.store.Bytes(), 0; u.store.Bytes() > u.engine.Limit && stalled < patience && u.shedOne(); stalled++ {
		u.first().counts.Shed++
		if u.store.Sweep(); u.store.Bytes() < least {
			least, stalled = u.store.Bytes(), 0
		}
	}
	if shed != u.first().counts.Shed {
		u.markRefilling()
		u.first().notice(NoticeLimit, fmt.Sprintf("its state has reached the limit of %d bytes, so it is forgetting the oldest", u.engine.Limit))
	}
}

func (u *unit) shedOne() bool {
	for _, l := range u.levels {
		if l.shedOldest() {
			return true
		} else if !l.enterNextToShed() {
			return false
		}
	}
	var candidates []operator
	for _, s := range u.statements {
		for _, op := range s.operators {
			if op.shed != nil {
				candidates = append(candidates, op)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b operator) int { return cmp.Compare(b.bytes(), a.bytes()) })
	return slices.ContainsFunc(candidates, func(op operator) bool { return op.shed() })
}

// markRefilling notes that the unit has lost state, and so may conclude wrongly until its longest window has passed.
func (u *unit) markRefilling() {
	const unbounded = 5 * 60_000 // for a rule that names no length of time
	longest := int64(0)
	for _, s := range u.statements {
		longest = max(longest, s.spec.LongestSpan)
	}
	u.RefilledAfter = u.engine.Clock.Now + cmp.Or(longest, unbounded)
}

// Refilling reports whether a rule, or a store that it reads, has lost state that its windows would still hold.
func (e *Engine) Refilling(s *ir.Statement) bool {
	return slices.ContainsFunc(append([]*ir.Statement{s}, s.Needs...), func(other *ir.Statement) bool {
		return e.Clock.Now < e.statements[other.Index].unit.RefilledAfter
	})
}
