// Package evaluator is the cep processor's state: the rules, the engine, the events waiting for it,
// what has been seen, and the matches not yet taken.
//
// An Evaluator reads no clock and does no I/O. Each method that changes it first describes the change
// in a journal entry, and Replay makes the same change from that entry. So a snapshot and the entries
// after it give back the same state, and the same matches with the same uids.
package evaluator

import (
	"crypto/rand"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/retries"
	"github.com/otelcol-reflex/reflex/internal/threads"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Settings are the processor's, but for its rules.
type Settings struct {
	Time            ordering.Settings
	MaxRuleBytes    int64
	MaxPendingBytes int64 // matches not yet taken; as much again may be kept for untaken actions
}

// Hooks let the owner follow what happens. Replay calls none of them. Any may be nil.
type Hooks struct {
	// Journal takes each entry, whose memory is reused afterwards.
	Journal func(entry []byte)
	// OwnEvent takes each report that the evaluator adds to the matches.
	OwnEvent func(*match.Match)
	// Time takes the ordering stage's notices.
	Time func(ordering.Notice)
	// Reloaded is called when new rules take over.
	Reloaded func(epl.Changes)
	// Witness is set by Summon.
	Witness Witness
}

// Evaluator runs rules over records. It is not for concurrent use. The zero value is ready for Restore.
type Evaluator struct {
	Hooks Hooks

	settings Settings
	origin   string
	life     uint64 // counts the engines that this origin has had, each of which numbers matches from 0

	clustered bool // it runs one partition, which takes parcels
	partition int

	rules     *Rules
	successor *Rules    // takes over once the clock passes handover
	handover  time.Time // the last record that was bound without the successor
	edition   uint64    // counts rule changes; events are tagged with that of the rules they were bound for

	engine  *threads.Engine
	stage   *ordering.Stage
	history retries.History
	output

	intake
	entry     wire.Writer
	ownEvents []*match.Match // waiting to be shown to the rules
}

// New returns an evaluator with no state, under a new random id.
func New(settings Settings, rules *Rules, wall time.Time) *Evaluator {
	return (&Evaluator{settings: settings, origin: rand.Text(), rules: rules}).begin(wall)
}

func (e *Evaluator) begin(wall time.Time) *Evaluator {
	e.setStage(ordering.New(e.settings.Time, wall, (*driven)(e)))
	e.adopt(threads.Start(e.rules.Program, detector.New(detector.DefaultSettings(), e.stage.Clock().UnixMilli()), e.held()))
	return e
}

// held says which of the rules' partitions the engine holds.
func (e *Evaluator) held() int {
	if e.clustered {
		return e.partition
	}
	return threads.All
}

func (e *Evaluator) adopt(engine *threads.Engine) {
	e.engine, engine.OnRefusal = engine, e.onRefusedSource
	engine.OnEvent = e.ran
	engine.SetStateLimit(e.settings.MaxRuleBytes)
	engine.Listen(e.onMatch)
	engine.OnNotice(e.onRuleNotice)
}

// Origin returns the state's random id.
func (e *Evaluator) Origin() string { return e.origin }

// Renew takes a new random id, after damage, so that new matches cannot be taken for ones made before.
// It is not journaled: a snapshot must follow.
func (e *Evaluator) Renew() { e.origin = rand.Text() }

// Rules returns the rules that run, and those that are about to replace them, if any.
func (e *Evaluator) Rules() (running, successor *Rules) { return e.rules, e.successor }

// Stage returns the ordering stage, for its figures.
func (e *Evaluator) Stage() *ordering.Stage { return e.stage }

// Stats returns the running rules' figures, by epl.Rule.Index.
func (e *Evaluator) Stats() []epl.RuleStats { return e.engine.Stats() }

// ResetCounters forgets what Replay counted of time, which had been counted when it first happened.
func (e *Evaluator) ResetCounters() { e.stage.Counters = ordering.Counters{} }

// Tick moves the clock. It reports whether work is left, in which case the caller should tick again at once.
func (e *Evaluator) Tick(wall time.Time) (behind bool) {
	e.journal(tickEntry, func(w *wire.Writer) { w.Int(wall.UnixNano()) })
	behind = e.stage.Tick(wall)
	e.settle()
	e.history.Expire(e.stage.Uptime())
	return behind
}

// Configure changes the settings.
func (e *Evaluator) Configure(settings Settings) {
	e.journal(settingsEntry, settings.encode)
	e.settings, e.stage.Settings = settings, settings.Time
	e.engine.SetStateLimit(settings.MaxRuleBytes)
}

// Reload replaces the rules, or reports false if an earlier reload has yet to take effect.
//
// Of the records that the clock has yet to reach, only what the running rules read was kept, which may be nothing.
// New rules could take the rest for an absence. So the old rules see those out, and until then records are bound for both.
func (e *Evaluator) Reload(rules *Rules) bool {
	if e.successor != nil {
		return false
	}
	e.journal(rulesEntry, rules.encode)
	var waiting bool
	e.successor = rules
	if e.handover, waiting = e.stage.Latest(); !waiting {
		e.handOver()
	}
	return true
}

func (e *Evaluator) handOver() {
	changes, err := e.engine.Reload(e.successor.Program)
	if err != nil {
		e.report(match.FailureEvent, "", "reload", "the rules' state could not be carried over, so they all start empty: "+err.Error())
		e.life++
		e.adopt(threads.Start(e.successor.Program, e.engine.Detector(), e.held()))
	} else if e.successor.Program.Partitions() != e.rules.Program.Partitions() {
		e.life++ // a partition that there was before would number its matches as it did then
	}
	e.rules, e.successor = e.successor, nil
	e.edition++
	e.began(err != nil)
	if e.Hooks.Reloaded != nil {
		e.Hooks.Reloaded(changes)
	}
	e.settle()
}

// Report adds one of Reflex's own events to the matches, and shows it to the rules.
func (e *Evaluator) Report(eventType, rule, kind, message string) {
	e.journal(reportEntry, func(w *wire.Writer) {
		for _, text := range []string{eventType, rule, kind, message} {
			w.Text(text)
		}
	})
	e.report(eventType, rule, kind, message)
	e.settle()
}

func (s Settings) encode(w *wire.Writer) {
	for _, n := range []int64{int64(s.Time.MinDelay), int64(s.Time.MaxDelay), s.Time.MaxWaitingBytes, s.MaxRuleBytes, s.MaxPendingBytes} {
		w.Int(n)
	}
}

func decodeSettings(r *wire.Reader) Settings {
	return Settings{
		Time:         ordering.Settings{MinDelay: time.Duration(r.Int()), MaxDelay: time.Duration(r.Int()), MaxWaitingBytes: r.Int()},
		MaxRuleBytes: r.Int(), MaxPendingBytes: r.Int(),
	}
}
