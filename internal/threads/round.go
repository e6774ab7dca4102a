package threads

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
)

// Step is an event, or a move of the clock.
type Step struct {
	schema *epl.Schema // nil for a tick
	values []epl.Value
	millis int64 // a tick's time, or an event's own
}

// onTime is the own time of an event that is not late.
const onTime = math.MaxInt64

// Event returns the step that sends an event. It does not copy the values.
func Event(schema *epl.Schema, values []epl.Value) Step { return Step{schema, values, onTime} }

// Tick returns the step that moves the clock.
func Tick(unixMillis int64) Step { return Step{millis: unixMillis} }

func (s *Step) run(engine *detector.Engine) error {
	switch {
	case s.schema == nil:
		return engine.AdvanceTo(time.UnixMilli(s.millis))
	case s.millis == onTime:
		return engine.SendValues(s.schema, s.values)
	}
	return engine.SendLate(s.schema, s.values, time.UnixMilli(s.millis))
}

// Rounds grow from the first size to the second while they give few matches, and shrink if they give many,
// since all of a round's matches are held until it ends. A round under the first size is not worth a thread.
const (
	shortRound  = 1 << 7
	longRound   = 1 << 16
	manyMatches = 1 << 16
)

// runRounds runs steps. A thread that has run its share of one round goes on to route the next,
// so one with fewer events does more of the routing.
func (e *Engine) runRounds(steps []Step) {
	if len(steps) == 0 {
		return
	}
	e.shown = shown{steps: steps}
	e.shown.match.Time = e.partitions[0].Now()
	crew := crew{partitions: e.partitions}
	defer crew.dismiss()
	running, next := &e.rounds[0], &e.rounds[1]
	for running.cover(0, 0, len(e.partitions)); running.from < len(steps); running, next = next, running {
		e.size = min(max(e.size, shortRound), longRound)
		next.cover(running.to, min(running.to+e.size, len(steps)), len(e.partitions))
		var taken atomic.Int64
		crew.fork(next.to-running.from, func(p *partition) {
			p.run(steps, running)
			for i := int(taken.Add(1)); i <= len(next.stretches); i = int(taken.Add(1)) {
				next.stretches[i-1].route(p.router, steps, e.count)
			}
		})
		told, size := e.tell(e.partitions), running.to-running.from
		if e.showUpTo(running.to); told > manyMatches {
			e.size = size / 2
		} else if told < manyMatches/2 && size == e.size {
			e.size *= 2
		}
	}
	e.count, e.shown = e.count+uint64(len(steps)), shown{}
}

// tell passes on what some partitions hold: by step, then by time, then by partition. It returns how much that was.
func (e *Engine) tell(partitions []*partition) (told int) {
	if e.onMatch == nil {
		return 0
	}
	defer func() { e.telling = nil }()
	causes := e.causes
	waiting := slices.DeleteFunc(slices.Clone(partitions), func(p *partition) bool { return len(p.held) == 0 })
	for ; len(waiting) > 0; told++ {
		first := 0
		for i := 1; i < len(waiting); i++ {
			if waiting[i].next().before(waiting[first].next()) {
				first = i
			}
		}
		p := waiting[first]
		out := p.next()
		for len(causes) > 1 && causes[1].from <= out.step {
			causes = causes[1:]
		}
		if len(causes) > 0 && causes[0].from <= out.step {
			out.cause = causes[0].label
		}
		p.told++
		e.showUpTo(out.step + 1)
		if e.pass(out); p.told == len(p.held) {
			p.forget()
			waiting = slices.Delete(waiting, first, first+1)
		}
	}
	return told
}

func (e *Engine) pass(out *output) {
	if e.telling = out; out.news == nil {
		e.onMatch(&out.match)
	} else {
		out.news()
	}
}

// shown is how far OnEvent has seen the steps that are running.
type shown struct {
	output // for the clock
	steps  []Step
	next   int
}

func (e *Engine) showUpTo(end int) {
	s := &e.shown
	for e.telling = &s.output; e.OnEvent != nil && s.next < min(end, len(s.steps)); s.next++ {
		switch step := &s.steps[s.next]; {
		case step.schema == nil:
			s.match.Time = time.UnixMilli(step.millis).UTC()
		case step.millis == onTime:
			e.show(step.schema, step.values, time.Time{})
		default:
			e.show(step.schema, step.values, time.UnixMilli(step.millis))
		}
	}
	e.telling = nil
}

func (e *Engine) show(schema *epl.Schema, values []epl.Value, own time.Time) {
	if e.OnEvent != nil {
		e.OnEvent(schema, values, own)
	}
}

// output is a match, or else other news, that a partition holds.
type output struct {
	match     epl.Match // for other news, only its Time
	news      func()
	step      int
	partition int
	refilling bool
	cause     any
}

func (o *output) before(other *output) bool {
	return cmp.Or(cmp.Compare(o.step, other.step), o.match.Time.Compare(other.match.Time)) < 0
}
