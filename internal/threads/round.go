package threads

import (
	"cmp"
	"math"
	"slices"
	"sync"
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

func (e *Engine) runRounds(steps []Step) {
	for done := 0; done < len(steps); {
		e.round = min(max(e.round, shortRound), longRound)
		r := round{steps: steps, first: e.count, from: done, to: min(done+e.round, len(steps))}
		e.fork(r, func(p *partition) { p.route(r) })
		e.fork(r, func(p *partition) { p.run(r) })
		for _, p := range e.partitions {
			if len(p.ticks) > 0 {
				e.now = max(e.now, steps[p.ticks[len(p.ticks)-1]].millis)
			}
		}
		if told := e.tell(e.partitions); told > manyMatches {
			e.round /= 2
		} else if told < manyMatches/2 && r.to-r.from == e.round {
			e.round *= 2
		}
		done = r.to
	}
	e.count += uint64(len(steps))
}

// round is the steps that run between two meetings of the threads.
type round struct {
	steps    []Step
	first    uint64 // how many steps came before steps[0]
	from, to int
}

// fork does some work for each partition, and waits for all.
func (e *Engine) fork(r round, work func(*partition)) {
	var others sync.WaitGroup
	for _, p := range e.partitions[1:] {
		if r.to-r.from < shortRound {
			work(p)
		} else {
			others.Go(func() { work(p) })
		}
	}
	work(e.partitions[0])
	others.Wait()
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
		if e.pass(out); p.told == len(p.held) {
			p.forget()
			waiting = slices.Delete(waiting, first, first+1)
		}
	}
	return told
}

func (e *Engine) pass(out *output) {
	if e.telling = out; out.trouble == nil {
		e.onMatch(&out.match)
	} else {
		out.trouble()
	}
}

// output is a match, or else some trouble, that a partition holds.
type output struct {
	match     epl.Match // for trouble, only its Time
	trouble   func()
	step      int
	partition int
	refilling bool
	cause     any
}

func (o *output) before(other *output) bool {
	return cmp.Or(cmp.Compare(o.step, other.step), o.match.Time.Compare(other.match.Time)) < 0
}
