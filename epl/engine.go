package epl

import (
	"fmt"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/run"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// DefaultStateLimit is the most state that one rule may keep, in bytes: about ten million waiting matches.
const DefaultStateLimit = 1 << 30

// Engine runs a program. It is not safe for concurrent use.
type Engine struct {
	program   *Program
	running   *run.Engine
	listeners []func(*Match)
	onNotice  func(Notice)
	match     Match
	matchTime int64    // match.Time, in milliseconds
	early     []*Match // made as the rules started, before there could be a listener
	starting  bool
	senders   map[senderKey]sender
	values    []Value
}

// The kinds of Notice.
const (
	NoticeLimit   = run.NoticeLimit   // the rule is shedding its oldest state
	NoticeFailure = run.NoticeFailure // the rule could not do something; the others go on
)

// Notice is news of a rule's trouble. A rule gives at most one of each kind a minute.
type Notice struct {
	Rule *Rule
	Time time.Time
	Kind string
	Text string
}

// RuleStats are what a rule has done since its engine was made or restored.
type RuleStats struct {
	Events     uint64 // that passed its filters
	Late       uint64 // of those, the ones whose own time was behind the clock
	Matches    uint64
	Shed       uint64 // items of state forgotten at the limit
	StateBytes int64
}

// Add adds the figures of the same rule in another partition.
func (s *RuleStats) Add(more RuleStats) {
	s.Events, s.Late, s.Matches = s.Events+more.Events, s.Late+more.Late, s.Matches+more.Matches
	s.Shed, s.StateBytes = s.Shed+more.Shed, s.StateBytes+more.StateBytes
}

// NewEngine returns an engine with no state, whose clock stands at start.
func (p *Program) NewEngine(start time.Time) *Engine { return p.NewPartition(0, start) }

func (e *Engine) start() {
	e.starting = e.listeners == nil
	e.running.Start()
	e.starting = false
}

func (e *Engine) adopt(p *Program, running *run.Engine) {
	e.program, e.running, e.senders = p, running, map[senderKey]sender{}
}

// Listen adds a listener for the matches of every rule. It may send events, which run after the one in hand.
func (e *Engine) Listen(listener func(*Match)) {
	e.listeners = append(e.listeners, listener)
	for _, m := range e.early {
		listener(m)
	}
	e.early = nil
}

// OnNotice sets what is told of a rule's trouble.
func (e *Engine) OnNotice(listener func(Notice)) { e.onNotice = listener }

// SendValues sends an event the fast way: one Value for each property, null or already of its type.
// The engine copies what it keeps. An error says that a rule has failed; the engine goes on.
func (e *Engine) SendValues(schema *Schema, values []Value) error {
	return e.send(schema, values, state.Never)
}

// SendLate is SendValues for an event whose own time is behind the clock. It runs now, but a time window or
// timer:within goes by its own time in deciding whether to accept it.
func (e *Engine) SendLate(schema *Schema, values []Value, own time.Time) error {
	return e.send(schema, values, own.UnixMilli())
}

func (e *Engine) send(schema *Schema, values []Value, own int64) error {
	if schema.program != e.program || len(values) != len(schema.Properties) {
		return e.program.Fits(schema, values)
	}
	return e.running.Send(schema.planned, values, own)
}

// Fits returns an error unless the schema is the program's, and there is a value for each of its properties.
func (p *Program) Fits(schema *Schema, values []Value) error {
	if schema.program != p {
		return fmt.Errorf("the schema %s belongs to another program", schema.Name)
	} else if len(values) != len(schema.Properties) {
		return fmt.Errorf("%s has %d properties, not %d", schema.Name, len(schema.Properties), len(values))
	}
	return nil
}

// AdvanceTo moves the clock, firing each timer that is due up to and at t at its own time. It never goes back.
func (e *Engine) AdvanceTo(t time.Time) error { return e.running.AdvanceTo(t.UnixMilli()) }

// Now returns the engine's clock.
func (e *Engine) Now() time.Time { return time.UnixMilli(e.running.Clock.Now).UTC() }

// NextTimer returns a time before which nothing fires, and false if no timer is set.
func (e *Engine) NextTimer() (time.Time, bool) {
	next := e.running.Next()
	if next == state.Never {
		return time.Time{}, false
	}
	return time.UnixMilli(max(next, e.running.Clock.Now)).UTC(), true
}

// Discount makes every pending timer:interval, and every alert's for, wait this much longer.
// Call it before advancing over a span in which events could not arrive.
func (e *Engine) Discount(span time.Duration) { e.running.Postpone(max(0, span.Milliseconds())) }

// SetStateLimit sets the most state that each rule may keep. Past it, a rule forgets its oldest and gives a notice.
func (e *Engine) SetStateLimit(bytes int64) { e.running.Limit = bytes }

// Refilling reports whether a rule has lost state that its windows would still hold.
func (e *Engine) Refilling(rule *Rule) bool {
	return rule.Index < len(e.program.rules) && e.program.rules[rule.Index] == rule && e.running.Refilling(rule.planned)
}

// Stats returns what each rule has done, by Rule.Index.
func (e *Engine) Stats() []RuleStats {
	stats := make([]RuleStats, len(e.program.rules))
	for i, rule := range e.program.rules {
		counts, bytes := e.running.Counts(rule.planned)
		stats[i] = RuleStats{counts.Events, counts.Late, counts.Matches, counts.Shed, bytes}
	}
	return stats
}

// observer is the engine as the running rules see it.
type observer Engine

func (o *observer) Match(s *ir.Statement, row *result.Row, serial, epoch uint64) {
	e, m := (*Engine)(o), &o.match
	if now := e.running.Clock.Now; now != e.matchTime || m.Rule == nil {
		e.matchTime, m.Time = now, e.Now()
	}
	m.Rule, m.Values, m.Removed, m.Serial, m.Epoch = e.program.rules[s.Index], row.Values, row.Removed, serial, epoch
	if m.State, m.Reason, m.Group = row.State, row.Reason, row.Group; m.Rule.hasRows {
		m.Values = make([]Value, len(row.Values))
		for i, v := range row.Values {
			m.Values[i] = m.Rule.Columns[i].Type.Export(v)
		}
	}
	if e.starting {
		e.early = append(e.early, m.Clone())
	}
	defer e.keepPanic()
	for _, listener := range e.listeners {
		listener(m)
	}
}

func (e *Engine) keepPanic() {
	if cause := recover(); cause != nil {
		e.running.Panicked = cause
	}
}

func (o *observer) Notice(s *ir.Statement, kind, text string) {
	if e := (*Engine)(o); e.onNotice != nil {
		defer e.keepPanic()
		e.onNotice(Notice{Rule: e.program.rules[s.Index], Time: e.Now(), Kind: kind, Text: text})
	}
}
