package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// inquiry is the search for the events behind one match.
type inquiry struct {
	registry.Explanation
	replay
	*sighting
	probe epl.Probe
	lives []life // the rule's own, and then the longest among those that it depends on, if that is longer
	lanes []*lane

	// Once the match has been made again: its row with the probe's columns, and what completed it.
	row   *epl.Match
	cause *event
}

// Why implements registry.Evidence.
func (k *Keeper) Why(ctx context.Context, uid string) (*registry.Explanation, error) {
	for _, t := range k.followed() {
		if found := t.find(uid); found != nil {
			return k.inquire(ctx, found)
		}
	}
	return nil, registry.ErrMatchNotKept
}

func (k *Keeper) inquire(ctx context.Context, found *sighting) (*registry.Explanation, error) {
	patience, end, err := k.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	q := &inquiry{
		sighting: found, replay: replay{end: found.instant, deadline: deadlineOf(patience), stateLimit: k.limits.ScratchState},
		Explanation: registry.Explanation{Match: registry.RowOf(found.match), Events: []registry.Event{}, Notes: []string{}},
	}
	if q.prepare() {
		q.show(q.explain(), &k.records)
	}
	return new(q.Explanation), ctx.Err()
}

func (q *inquiry) note(format string, args ...any) {
	q.Notes = append(q.Notes, fmt.Sprintf(format, args...))
}

// prepare compiles the rule's probe. It reports false, with a note, if there is nothing to look for.
func (q *inquiry) prepare() bool {
	var rules *evaluator.Rules
	var lives map[string]life
	var rule *epl.Rule
	if q.tape.read(func(e *evaluator.Evaluator) { rules, _ = e.Rules(); lives = q.tape.currentLives() }) {
		rule = rules.Program.Rule(q.match.Name)
	}
	if reason := q.match.Reason; reason != "" && reason != "ended" {
		q.note("No event resolved this alert: its rule or its state was %s.", reason)
		return false
	} else if rule == nil || lives[rule.Name].since > q.end {
		q.note("The rule has changed since this match, so the match cannot be made again.")
		return false
	}
	q.probe = rule.Probe()
	sources := slices.Clone(rules.Sources())
	for i := range sources {
		if sources[i].Name == q.probe.Source.Name {
			sources[i] = q.probe.Source
		}
	}
	var err error
	if q.program, err = rules.CompileAside(sources); err != nil {
		q.note("The rule could not be run again: %v", err)
		return false
	}
	q.program.Narrow(q.program.Rule(rule.Name))
	q.rule, q.lives = q.program.Rule(rule.Name), []life{lives[rule.Name]}
	for _, other := range q.program.Rules() {
		if l := lives[other.Name]; l.serial < q.lives[len(q.lives)-1].serial {
			q.lives = append(q.lives[:1], l)
		}
	}
	return true
}

// explain returns the events behind the match, and sets Complete, Wait and Notes.
func (q *inquiry) explain() []*event {
	schemas := inputs(q.program)
	q.lanes = q.tape.copyLanes(&q.tape.events, func(name string) bool { return name == discounts || schemas[name] != nil })
	var events, taken []*event
	for i := 0; i < len(q.lives) && q.row == nil; i++ {
		q.start = q.lives[i].since
		events, q.pauses = readEvents(q.lanes, schemas, q.lives[i].serial, q.end)
		taken = q.makeAgain(events)
	}
	if q.row == nil {
		return q.giveUp(events)
	}
	if q.cause != nil {
		events = events[:slices.Index(events, q.cause)+1]
		taken = slices.DeleteFunc(taken, func(e *event) bool { return e.serial > q.cause.serial })
	}
	r := reduction{events: events, gives: func(events []*event) bool { return q.run(events, spectator{onRow: q.isTheRow}) }}
	r.try(taken)
	r.byClues(q.clues())
	count := int(q.added(q.probe.Count).Int())
	if r.byTail(count); len(r.events) != count || len(q.program.Rules()) > 1 || len(q.rule.Reads) > 1 { // else each is one of the group's rows
		r.byParts(q.deadline)
	}
	if q.Complete = !q.deadline.passed.Load(); !q.Complete {
		q.note("The search took too long. These events give the match, but some may have had no part in it.")
	}
	if q.probe.Count != "" && q.noteLosses(q.horizon(), "so more events may have counted") {
		q.Complete = false
	}
	own := q.withoutPacers(q.ofKey(r.events, func(key epl.ProbeKey) epl.Value { return q.added(key.Added) }))
	if q.cause == nil {
		q.describeWait(r.events, own)
	}
	return own
}

// makeAgain looks for the match in a run over all the events, and returns those that passed some filter.
func (q *inquiry) makeAgain(events []*event) (taken []*event) {
	type twin struct {
		row   *epl.Match
		cause *event
	}
	var last []twin // the match is the first of these
	seen := 0
	q.run(events, spectator{
		onTaken: func(e *event) { taken = append(taken, e) },
		onRow: func(row *epl.Match, cause *event) bool {
			if q.looksLikeMatch(row) {
				last, seen = append(last[max(0, len(last)-q.later):], twin{row.Clone(), cause}), seen+1
			}
			return false
		},
	})
	if q.accountsFor(seen) && !q.deadline.passed.Load() {
		q.row, q.cause = last[0].row, last[0].cause
	}
	return taken
}

func (q *inquiry) looksLikeMatch(row *epl.Match) bool {
	rest := q.match.Columns
	for i, column := range row.Rule.Columns {
		if slices.Contains(q.probe.Added, column.Name) {
			continue
		} else if len(rest) == 0 || !same(rest[0].Value, row.Values[i]) {
			return false
		}
		rest = rest[1:]
	}
	return row.Removed == q.match.Removed && row.State == q.match.State
}

func (q *inquiry) isTheRow(row *epl.Match, cause *event) bool {
	return cause == q.cause && row.Removed == q.row.Removed && row.State == q.row.State &&
		slices.EqualFunc(row.Values, q.row.Values, same) && slices.EqualFunc(row.Group, q.row.Group, same)
}

// added returns one of the probe's columns, or null.
func (q *inquiry) added(name string) epl.Value {
	if i := slices.IndexFunc(q.rule.Columns, func(c epl.Column) bool { return c.Name == name }); i >= 0 {
		return q.row.Values[i]
	}
	return epl.Value{}
}

// horizon is the time before which no event is likely to have counted.
func (q *inquiry) horizon() int64 {
	if q.probe.Span == 0 {
		return never + 1
	}
	return q.end - (q.probe.Span + max(q.probe.For, q.probe.KeepFiringFor)).Milliseconds()
}

// noteLosses says what is missing from the tape since a time, and reports whether anything is.
func (q *inquiry) noteLosses(since int64, consequence string) bool {
	before := len(q.Notes)
	if longest := q.lives[len(q.lives)-1]; longest.older && longest.since > since {
		q.note("Events from before the collector last started, or took this key over, at %s, are not kept, %s.", timeText(longest.since), consequence)
	}
	slices.SortFunc(q.lanes, func(a, b *lane) int { return strings.Compare(a.name, b.name) })
	for _, l := range q.lanes {
		if l.name != discounts && l.lost >= max(since, q.start) {
			q.note("The %s events up to %s are older than what is kept, %s.", l.name, timeText(l.lost), consequence)
		}
	}
	return len(q.Notes) > before
}

// giveUp says why the match could not be made again. If its row shows its group, it returns that group's latest events.
func (q *inquiry) giveUp(events []*event) []*event {
	const consequence = "so the events behind this match cannot all be found"
	if q.deadline.passed.Load() {
		q.note("The search took too long, %s.", consequence)
	} else if !q.noteLosses(never+1, consequence) {
		q.note("The match rests on more than the events that its rule has seen: on phi(), on shed state, or on another rule's earlier state or text.")
	}
	if !q.probe.WholeKey || slices.ContainsFunc(q.probe.Keys, func(key epl.ProbeKey) bool { return key.Own == "" }) {
		return nil
	}
	events = slices.DeleteFunc(events, func(e *event) bool { return e.at < q.horizon() || e.layout.schema.Name != q.probe.Keys[0].Type })
	events = q.ofKey(events, func(key epl.ProbeKey) epl.Value { v, _ := q.match.Get(key.Own); return v })
	if len(events) > 0 {
		q.note("These are the recent events with the match's key. Some may have had no part in it.")
	}
	return events
}

// wallTime turns a time of the engine into the machine's, as the match's own was.
func (q *inquiry) wallTime(millis int64) time.Time {
	return q.match.Time.Add(time.UnixMilli(millis).Sub(time.UnixMilli(q.end)))
}
