package evaluator

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// reportInterval is the least time between two reports of one kind on one rule.
const reportInterval = time.Minute

// output is the matches that the evaluator still answers for.
type output struct {
	sequence uint64
	pending  matchQueue // not yet taken by the pipeline
	kept     matchQueue // taken, but with actions that no exporter took
	reported map[string]int64
	scratch  wire.Writer
}

// matchQueue holds matches that never change, so snapshots share them.
type matchQueue struct {
	matches []*match.Match
	bytes   int64
}

func (q *matchQueue) push(m *match.Match) {
	q.matches, q.bytes = append(q.matches, m), q.bytes+m.Size()
}

func (q *matchQueue) pop() *match.Match {
	m := q.matches[0]
	q.matches[0] = nil
	q.matches, q.bytes = q.matches[1:], q.bytes-m.Size()
	return m
}

func (e *Evaluator) onMatch(row *epl.Match) {
	rule, m := row.Rule, match.FromRow(row)
	m.UID, m.Time = e.uid(rule.Version, row.Epoch, row.Serial), e.wallTime(row.Time)
	m.Actions = e.rules.actionsOf(rule)
	m.Trace, _ = e.engine.Cause().(match.Trace)
	m.Refilling = len(m.Actions) > 0 && row.Reason == "" && e.engine.Refilling(rule)
	if row.State != "" {
		e.scratch = epl.AppendValue(e.scratch[:0], epl.List(row.Group...))
		m.Group = inHex(xxh3.Hash128(e.scratch))
	}
	if e.enqueue(m); e.Hooks.Witness != nil {
		e.Hooks.Witness.Matched(m, row.Time)
	}
}

func (e *Evaluator) enqueue(m *match.Match) {
	e.sequence++
	m.Origin, m.Sequence = e.origin, e.sequence
	if m.UID == "" {
		m.UID = e.uid("", 0, m.Sequence)
	}
	e.pending.push(m)
}

// uid ends in the serial itself, so that a rule's uids ascend, which a database's index takes much faster.
func (e *Evaluator) uid(version string, epoch, serial uint64) string {
	w := &e.scratch
	*w = (*w)[:0]
	w.Text(e.origin)
	w.Text(version)
	for _, n := range [...]uint64{e.life, epoch, uint64(e.engine.Partition()), serial >> 48} {
		w.Uint(n)
	}
	uid := xxh3.Hash128(*w)
	uid.Lo = uid.Lo<<48 | serial&(1<<48-1)
	return inHex(uid)
}

func inHex(n xxh3.Uint128) string {
	bytes := n.Bytes()
	return hex.EncodeToString(bytes[:])
}

// wallTime turns a time of the engine into the machine's, which differs once that has been set back.
func (e *Evaluator) wallTime(t time.Time) time.Time { return t.Add(-e.stage.Ahead()).UTC() }

func (e *Evaluator) report(eventType, rule, kind, message string) {
	event := match.OwnEvent(eventType, e.wallTime(e.engine.Now()), rule, kind, message)
	e.enqueue(event)
	if !e.clustered { // else its owner sends it to the partitions that read it
		e.ownEvents = append(e.ownEvents, event)
	}
	if e.Hooks.OwnEvent != nil {
		e.Hooks.OwnEvent(event)
	}
}

// reportSeldom is report for what may go on happening.
func (e *Evaluator) reportSeldom(eventType, rule, kind, message string) {
	key, now := kind+" "+rule, int64(e.stage.Uptime())
	if last, found := e.reported[key]; found && now-last < int64(reportInterval) {
		return
	}
	if e.reported == nil {
		e.reported = map[string]int64{}
	}
	maps.DeleteFunc(e.reported, func(_ string, last int64) bool { return now-last >= int64(reportInterval) })
	e.reported[key] = now
	e.report(eventType, rule, kind, message)
}

// Congested reports whether the matches not yet taken have reached their limit. The clock then stands.
func (e *Evaluator) Congested() bool { return e.pending.bytes >= e.settings.MaxPendingBytes }

// Overfull reports whether they have reached twice that, which only Reflex's own events can add to.
func (e *Evaluator) Overfull() bool { return e.pending.bytes >= 2*e.settings.MaxPendingBytes }

// Backlog returns how many matches are not yet taken, and how many are kept for their untaken actions.
func (e *Evaluator) Backlog() (pending, kept int) { return len(e.pending.matches), len(e.kept.matches) }

// Pending returns the oldest matches not yet taken, up to a count and about a size. They must not be changed.
func (e *Evaluator) Pending(count int, bytes int64) []*match.Match {
	return slices.Clone(match.First(e.pending.matches, count, bytes))
}

// Kept returns the matches with actions that no exporter took. They must not be changed.
func (e *Evaluator) Kept() []*match.Match { return slices.Clone(e.kept.matches) }

// Drain takes all the matches that are not yet taken. It is not journaled: it is for an owner that calls it after every change.
func (e *Evaluator) Drain() []*match.Match {
	matches := e.pending.matches
	e.pending = matchQueue{}
	return matches
}

// Taken notes that the pipeline took the matches up to a sequence number, but for the actions in untaken.
func (e *Evaluator) Taken(upTo uint64, untaken []*match.Match) {
	e.journal(takenEntry, func(w *wire.Writer) {
		w.Uint(upTo)
		match.EncodeAll(w, untaken, func() {})
	})
	for len(e.pending.matches) > 0 && e.pending.matches[0].Sequence <= upTo {
		e.pending.pop()
	}
	for _, m := range untaken {
		e.kept.push(m)
		e.reportSeldom(match.WarningEvent, m.Name, "untaken_action", fmt.Sprintf(
			"%s did not take an action of this rule, which is kept until the next start or reload: the exporter must be in "+
				"a pipeline of the cep processor, with no batch processor between them, and no filter that drops matches", m.Actions[0].To))
	}
	for e.kept.bytes > e.settings.MaxPendingBytes {
		e.reportSeldom(match.LimitEvent, e.kept.pop().Name, "untaken_actions",
			"the actions that no exporter took reached limits::undelivered_matches_mib, so the oldest were dropped")
	}
	e.settle()
}

// RetryKept offers the untaken actions again, as is worth doing once the configuration may have changed.
func (e *Evaluator) RetryKept() {
	e.journal(retryEntry, func(*wire.Writer) {})
	for len(e.kept.matches) > 0 {
		again := *e.kept.pop()
		e.enqueue(&again)
	}
}

// ReportCongestion names the rule that has most of the matches not yet taken.
func (e *Evaluator) ReportCongestion() {
	counts, busiest := map[string]int{}, ""
	for _, m := range e.pending.matches {
		if counts[m.Name]++; counts[m.Name] > counts[busiest] {
			busiest = m.Name
		}
	}
	e.Report(match.LimitEvent, busiest, "undelivered_matches", fmt.Sprintf(
		"the pipeline is not taking matches as fast as they come, so senders must wait; %d of the %d undelivered are this rule's",
		counts[busiest], len(e.pending.matches)))
}
