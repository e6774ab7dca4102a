package run

import (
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
	elsewhere           bool    // its home is another partition
	changes             []*unit // other units whose stores or variables it writes

	sharers   int64 // the partitions that share its limit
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
	u := &unit{engine: e, spec: spec, store: state.NewStore(), place: -1, builder: e.builder, elsewhere: e.isElsewhere(spec)}
	u.setSharers()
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
		for _, needed := range s.spec.AllNeeds() {
			e.statements[needed.Index].unit.start()
		}
	}
	u.guarded(func() {
		if u.root.Open(); u.elsewhere {
			return
		} else if u.levels == nil {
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
	if u.store.Untidy() || u.overLimit() {
		u.sweep()
	}
	for _, other := range u.changes {
		if other.store.Untidy() || other.overLimit() {
			other.sweep()
		}
	}
}

// sweep waits while the unit has seen only part of a named window's change, as it still needs the rows that it has freed.
func (u *unit) sweep() {
	if u.unsettled > 0 {
		return
	}
	if u.store.Sweep(); u.overLimit() {
		u.shed()
	}
}
