package epl

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/inspect"
	"github.com/otelcol-reflex/reflex/epl/internal/run"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// The kinds of Waiter.
const (
	WaiterPartial = inspect.Partial // a partial match of a pattern or of match_recognize
	WaiterPending = inspect.Pending // an alert whose condition has yet to hold long enough
	WaiterFiring  = inspect.Firing
	WaiterGroup   = inspect.Group // any other group that has rows
)

// Waiter is something that a rule holds for one key. It is valid only during the call that it is given to.
type Waiter struct {
	Kind   string
	Key    []Value   // names and values in turn: the group's key or what is tagged so far, then the context's key
	Awaits []string  // events and timers as the rule spells them, after "not " if they would end it
	Until  time.Time // when its first timer is due; zero if it has none
	Rows   int       // of a group
}

// Bookmark is where Engine.Waiting has got to. The zero value is the start.
type Bookmark = run.Bookmark

// Waiting shows what the rule of a name holds, from a bookmark on, which it moves. It stops after about effort
// records, and reports whether any are left. The engine may run between two calls: whatever is held
// throughout is shown once. The waiters of a program's partitions, taken together, are those of the program.
func (e *Engine) Waiting(rule string, at *Bookmark, effort int, visit func(*Waiter)) (more bool) {
	found := e.program.Rule(rule)
	if found == nil {
		return false
	}
	var w Waiter
	return e.running.Waiting(found.planned, at, effort, func(item *inspect.Item) {
		if w = (Waiter{Kind: item.Kind, Key: item.Key, Awaits: item.Awaits, Rows: int(item.Rows)}); item.Due != state.Never {
			w.Until = time.UnixMilli(item.Due).UTC()
		}
		visit(&w)
	})
}

// Rule returns the rule of a name, or nil.
func (p *Program) Rule(name string) *Rule {
	for _, rule := range p.rules {
		if rule.Name == name {
			return rule
		}
	}
	return nil
}

// Taken is the sum of the rules' RuleStats.Events. An event that leaves it unchanged passed no rule's filters.
func (e *Engine) Taken() uint64 { return e.running.Taken() }
