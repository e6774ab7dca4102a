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

	router *epl.Router

	steps  []Step
	step   int     // that it is running, or that it has run last
	passed []int32 // the ticks that the clock is moving through

	held   []output
	told   int
	copies epl.Arena
	_      [cacheLine]byte
}

func newPartition(owner *Engine, engine *detector.Engine) *partition {
	p := &partition{Engine: engine, owner: owner}
	if !owner.lone {
		engine.TrustRouting()
		engine.ShareStateLimit()
	}
	engine.SetStateLimit(owner.limit)
	engine.Listen(p.onMatch)
	engine.OnNotice(func(n epl.Notice) {
		p.onNews(func() {
			if owner.onNotice != nil {
				owner.onNotice(n)
			}
		})
	})
	engine.OnEvent = p.onEvent
	engine.OnRefusal = func(message string) {
		p.onNews(func() {
			if owner.OnRefusal != nil {
				owner.OnRefusal(message)
			}
		})
	}
	return p
}

// run runs this partition's events of one round. It moves its clock only when one of them needs that,
// and at the end of each stretch.
func (p *partition) run(steps []Step, r *round) {
	p.steps = steps
	index, secondary := p.Partition(), false
	for _, s := range r.stretches {
		ticks, passed := s.ticks, int32(0)
		for _, d := range s.routed[index] {
			if d.ticks > passed {
				p.advance(ticks[passed:d.ticks])
				passed = d.ticks
			}
			if d.secondary != secondary {
				secondary = d.secondary
				p.SetSecondary(secondary)
			}
			p.step = int(d.step)
			if err := steps[d.step].run(p.Engine); err != nil {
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
	p.onNews(func() { p.owner.failure = cmp.Or(p.owner.failure, err) })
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

func (p *partition) onEvent(schema *epl.Schema, values []epl.Value) {
	if p.owner.OnEvent != nil {
		values = epl.List(values...).Clone().Items()
		p.onNews(func() { p.owner.show(schema, values, time.Time{}) })
	}
}

func (p *partition) onNews(report func()) {
	if p.owner.only != nil {
		report()
	} else {
		p.hold(p.Now()).news = report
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
