package run

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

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
	if after, given := u.NoticeAfter[kind]; given && now < after || *s.echo {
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

func (u *unit) overLimit() bool { return u.store.Bytes()*u.sharers > u.engine.Limit }

// shed frees the oldest state until the unit is within its limit.
func (u *unit) shed() {
	shed := u.first().counts.Shed
	// What is shed may be replaced at once, as when a dropped row becomes one held for output.
	const patience = 64
	for least, stalled := u.store.Bytes(), 0; u.overLimit() && stalled < patience && u.shedOne(); stalled++ {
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
