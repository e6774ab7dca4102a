package threads

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
)

// partition is one thread's engine, with its part in a round.
type partition struct {
	*detector.Engine
	owner *Engine

	// What it has made of its part of the round's steps.
	router *epl.Router
	routed [][]delivery // for each partition
	ticks  []int32

	steps  []Step
	step   int     // that it is running, or that it has run last
	passed []int32 // the ticks that the clock is moving through

	held   []output
	told   int
	copies epl.Arena
	_      [cacheLine]byte
}

// spreadRun is how many steps in a row go to one partition, where any would do.
const spreadRun = 1 << 5

// cacheLine is enough padding to keep two threads from writing to one.
const cacheLine = 128

// delivery is an event's place among the steps, with how many ticks of the same part came before it.
type delivery struct {
	step, ticks int32
	secondary   bool
}

func newPartition(owner *Engine, engine *detector.Engine) *partition {
	p := &partition{Engine: engine, owner: owner}
	engine.TrustRouting()
	engine.SetStateLimit(owner.limit)
	engine.Listen(p.onMatch)
	engine.OnNotice(func(n epl.Notice) {
		p.onTrouble(func() {
			if owner.onNotice != nil {
				owner.onNotice(n)
			}
		})
	})
	engine.OnRefusal = func(message string) {
		p.onTrouble(func() {
			if owner.OnRefusal != nil {
				owner.OnRefusal(message)
			}
		})
	}
	return p
}

// route routes this thread's part of a round.
func (p *partition) route(r round) {
	// The lists are this thread's to append to, so their headers stay on its stack, clear of the others' cache lines.
	var lists [Most][]delivery
	var into [Most]int
	n, size := len(p.routed), r.to-r.from
	for i, list := range p.routed {
		lists[i] = list[:0]
	}
	ticks := p.ticks[:0]
	for i, end := r.from+size*p.Partition()/n, r.from+size*(p.Partition()+1)/n; i < end; i++ {
		step := &r.steps[i]
		if step.schema == nil {
			ticks = append(ticks, int32(i))
			continue
		}
		for nth, to := range p.router.Route(step.schema, step.values, (r.first+uint64(i))/spreadRun, into[:0]) {
			lists[to] = append(lists[to], delivery{int32(i), int32(len(ticks)), nth > 0})
		}
	}
	p.ticks = ticks
	copy(p.routed, lists[:n])
}

// run runs this partition's events. It moves its clock only when one of them needs that, and at the end.
func (p *partition) run(r round) {
	p.steps = r.steps
	index, secondary := p.Partition(), false
	p.SetSecondary(false)
	for _, part := range p.owner.partitions {
		ticks, passed := part.ticks, int32(0)
		for _, d := range part.routed[index] {
			if d.ticks > passed {
				p.advance(ticks[passed:d.ticks])
				passed = d.ticks
			}
			if d.secondary != secondary {
				secondary = d.secondary
				p.SetSecondary(secondary)
			}
			p.step = int(d.step)
			if err := r.steps[d.step].run(p.Engine); err != nil {
				p.fail(err)
			}
		}
		if int(passed) < len(ticks) {
			p.advance(ticks[passed:])
		}
	}
	p.SetSecondary(false)
	p.steps = nil
}

func (p *partition) advance(ticks []int32) {
	p.passed = ticks
	if err := p.steps[ticks[len(ticks)-1]].run(p.Engine); err != nil {
		p.fail(err)
	}
	p.passed = nil
}

func (p *partition) fail(err error) {
	p.onTrouble(func() { p.owner.failure = cmp.Or(p.owner.failure, err) })
}

func (p *partition) onMatch(m *epl.Match) {
	if p.owner.only != nil && p.owner.onMatch != nil {
		p.owner.onMatch(m)
		return
	}
	out := p.hold(m.Time)
	out.match, out.refilling = *m, len(m.Rule.Actions) > 0 && p.Refilling(m.Rule)
	if out.match.Values = p.copies.KeepAll(m.Values); m.Group != nil {
		out.match.Group = p.copies.KeepAll(m.Group)
	}
}

func (p *partition) onTrouble(report func()) {
	if p.owner.only != nil {
		report()
	} else {
		p.hold(p.Now()).trouble = report
	}
}

// hold adds an output. One from a timer belongs to the first tick that reaches its time.
func (p *partition) hold(at time.Time) *output {
	if p.passed != nil {
		i, _ := slices.BinarySearchFunc(p.passed, at.UnixMilli(), func(tick int32, millis int64) int { return cmp.Compare(p.steps[tick].millis, millis) })
		p.step = int(p.passed[i])
	}
	p.held = append(p.held, output{match: epl.Match{Time: at}, step: p.step, partition: p.Partition()})
	return &p.held[len(p.held)-1]
}

func (p *partition) next() *output { return &p.held[p.told] }

func (p *partition) forget() {
	if p.held, p.told = p.held[:0], 0; cap(p.held) > 2*manyMatches {
		p.held = nil
	}
	p.copies.Reset()
}
