package match

import (
	"context"
	"iter"
	"strconv"
	"sync/atomic"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
)

type envelopeKey struct{}

// Envelope holds the addresses of the matches in one call down a pipeline, and learns which were taken.
type Envelope struct {
	entries []entry
	byUID   map[string]*entry
}

type entry struct {
	match *Match
	taken []atomic.Bool // by place in match.Actions
}

// NewEnvelope addresses matches, which must not change afterwards.
func NewEnvelope(matches []*Match) *Envelope {
	e := &Envelope{entries: make([]entry, len(matches)), byUID: make(map[string]*entry, len(matches))}
	for i, m := range matches {
		e.entries[i] = entry{match: m, taken: make([]atomic.Bool, len(m.Actions))}
		e.byUID[m.UID] = &e.entries[i]
	}
	return e
}

// Attach returns the context in which to send the records of the envelope's matches, and no others.
func (e *Envelope) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, envelopeKey{}, e)
}

// Untaken returns the matches that have actions which no exporter took, each with only those actions.
func (e *Envelope) Untaken() []*Match {
	var untaken []*Match
	for _, entry := range e.entries {
		var left []Action
		for i, action := range entry.match.Actions {
			if !entry.match.Removed && !entry.taken[i].Load() {
				left = append(left, action)
			}
		}
		if left != nil {
			m := *entry.match
			m.Actions = left
			untaken = append(untaken, &m)
		}
	}
	return untaken
}

// Delivery is a match on its way to one exporter.
type Delivery struct {
	*Match
	// Action is the one addressed to the exporter. Its Index is NoAction if the match has none.
	Action Action
	taken  *atomic.Bool
}

// NoAction is the Action.Index of a Delivery that no @Action asked for.
const NoAction = -1

// Plain returns a delivery that no @Action asked for.
func Plain(m *Match) Delivery { return Delivery{Match: m, Action: Action{Index: NoAction}} }

// Key is the delivery's idempotency key: the match's uid and the action's index.
func (d Delivery) Key() string {
	if d.Action.Index == NoAction {
		return d.UID
	}
	return d.UID + "-" + strconv.Itoa(d.Action.Index)
}

// Param returns a parameter from the annotation, else from the column of the same name.
func (d Delivery) Param(name string) (epl.Value, bool) {
	for _, param := range d.Action.Params {
		if param.Name == name {
			return param.Value, true
		}
	}
	return d.Get(name)
}

// Take tells the processor that the exporter now answers for the delivery. Call it before ConsumeLogs
// returns, once the delivery is durable; also for one that was taken before.
func (d Delivery) Take() {
	if d.taken != nil {
		d.taken.Store(true)
	}
}

// Selection says which records an exporter wants beside the matches addressed to it.
type Selection int

// Each selection includes those before it.
const (
	OnlyAddressed  Selection = iota
	AlsoActionless           // matches of rules with no @Action, and Reflex's own events
	AllRecords               // every record
)

// Deliveries returns, in order, what the exporter with the given id should act on in a call of its
// ConsumeLogs. A record that merely claims to be a match is never addressed to anyone.
// The deliveries share no mutable memory with logs.
func Deliveries(ctx context.Context, logs plog.Logs, exporter string, selection Selection) []Delivery {
	envelope, _ := ctx.Value(envelopeKey{}).(*Envelope)
	if envelope == nil && selection != AllRecords {
		return nil
	}
	var deliveries []Delivery
	for resource, record := range Records(logs) {
		if envelope != nil {
			if entry := envelope.byUID[uidOf(record)]; entry != nil {
				deliveries = entry.appendDeliveries(deliveries, record, exporter, selection)
				continue
			}
		}
		if selection == AllRecords {
			deliveries = append(deliveries, Plain(FromRecord(resource, record)))
		}
	}
	return deliveries
}

func (e *entry) appendDeliveries(to []Delivery, record plog.LogRecord, exporter string, selection Selection) []Delivery {
	start := len(to)
	for i, action := range e.match.Actions {
		if action.To == exporter && !e.match.Removed {
			to = append(to, Delivery{Action: action, taken: &e.taken[i]})
		}
	}
	if len(to) == start {
		if selection == OnlyAddressed || selection == AlsoActionless && len(e.match.Actions) > 0 {
			return to
		}
		to = append(to, Plain(nil))
	}
	arrived := *e.match
	arrived.Actions = nil
	arrived.readContent(record)
	for i := start; i < len(to); i++ {
		to[i].Match = &arrived
	}
	return to
}

// Records yields every record, with its resource.
func Records(logs plog.Logs) iter.Seq2[pcommon.Resource, plog.LogRecord] {
	return func(yield func(pcommon.Resource, plog.LogRecord) bool) {
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					if !yield(resource.Resource(), record) {
						return
					}
				}
			}
		}
	}
}
