package operationexporter

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	maxRounds = 3
	// echoTime is how soon after an operation the same call counts as its consequence.
	echoTime = time.Minute
	// memory covers the time by which matches can trail the wall clock.
	memory = 5 * time.Minute
)

// rounds stops operations that keep causing one another. The engine does not say which events made a match,
// so a cause is inferred. A match is one round after an operation if its rule can read what that operation
// gives rise to, and either
//   - it has the very time of that operation's result event, or
//   - it asks for the same change again, within echoTime of it.
type rounds struct {
	mu      sync.Mutex
	results []*outcome          // those of the last while, oldest first
	calls   map[string]*outcome // the latest of each distinct call
	sweepAt time.Time
}

// outcome is when a result was given to the rules.
type outcome struct {
	round    int
	from, to time.Time
}

func identity(t *task) string {
	return t.Request.Node + "\x00" + t.call() + "\x00" + probe.Text(t.Request.Arguments)
}

// reporting notes that a task's result is being emitted, until done is called.
func (r *rounds) reporting(t *task) (done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if now.After(r.sweepAt) {
		old := func(o *outcome) bool { return now.Sub(o.from) > memory }
		r.results, r.sweepAt = slices.DeleteFunc(r.results, old), now.Add(echoTime)
		maps.DeleteFunc(r.calls, func(_ string, o *outcome) bool { return old(o) })
	}
	if r.calls == nil {
		r.calls = map[string]*outcome{}
	}
	o := &outcome{round: t.Round, from: now.Truncate(time.Millisecond), to: now.Add(time.Second)}
	if r.results = append(r.results, o); t.Verdict == nil {
		r.calls[identity(t)] = o
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		o.to = time.Now()
	}
}

// admit gives a task its round. Past the limit the task is withheld. What the report of that causes in turn
// is not admitted at all, or the reports would go on for ever.
func (r *rounds) admit(t *task, d match.Delivery) bool {
	readsResults, readsProbe := reads(registry.RunningRule(d.Origin, d.Name), t.callee.probe)
	r.mu.Lock()
	defer r.mu.Unlock()
	cause := 0
	if readsResults {
		// Of several results at that time, the earliest round is taken, so that unrelated ones cannot add up.
		later, _ := slices.BinarySearchFunc(r.results, d.Time.Add(time.Millisecond), func(o *outcome, at time.Time) int { return o.from.Compare(at) })
		for _, o := range r.results[max(0, later-maxBatch):later] {
			if !d.Time.After(o.to) && (cause == 0 || o.round < cause) {
				cause = o.round
			}
		}
	}
	if o := r.calls[identity(t)]; o != nil && t.Verdict == nil && (readsResults || readsProbe && t.callee.operation.Changes) {
		if since := d.Time.Sub(o.from); since > -time.Second && since < echoTime { // its effects can precede its result
			cause = max(cause, o.round)
		}
	}
	if t.Round = cause + 1; t.Round > maxRounds {
		t.refuse(probe.Withheld, "operations have caused one another for %d rounds", maxRounds)
	}
	return t.Round <= maxRounds+1
}

// reads says whether a rule may be fed by the results of operations, and by the events of a probe.
func reads(rule *epl.Rule, source *probe.Description) (results, events bool) {
	if rule == nil {
		return true, true
	}
	for _, schema := range rule.Reads {
		results = results || schema.Derived || strings.HasPrefix(schema.Name, "operation.")
		anyCouldCause := schema.Derived || schema.Name == "process.start" || schema.Name == "process.exit"
		events = events || anyCouldCause || source != nil && slices.ContainsFunc(source.Events, func(e probe.EventType) bool { return e.Name == schema.Name })
	}
	return results, events
}
