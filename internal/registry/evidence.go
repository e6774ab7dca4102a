package registry

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"go.opentelemetry.io/collector/component"
)

// The errors of Evidence that mean "not found".
var (
	ErrMatchNotKept = errors.New("no recent match has this uid: it is older than what is kept, from before the last start, or of a rule that is gone")
	ErrRuleUnknown  = errors.New("no running rule has this name")
)

// Evidence answers questions about a processor's recent past and its present state.
// Each answer is worked out when it is asked for, in a few seconds at most. No list in one is nil.
type Evidence interface {
	// Try runs a draft over recent records, with no actions. A draft that does not compile gives epl.Diagnostics.
	Try(ctx context.Context, draft Draft) (*Trial, error)
	// Why finds the events behind a recent match.
	Why(ctx context.Context, uid string) (*Explanation, error)
	// Waiting lists what a rule holds for each key.
	Waiting(ctx context.Context, query WaitingQuery) (*Waiting, error)
}

// Draft is rule text to try beside the running rules, whose schemas and streams it may use.
type Draft struct {
	// Source names the text in diagnostics. The draft stands in for a running source of that name.
	Source string `json:"source"`
	Text   string `json:"text"`
	Limit  int    `json:"limit,omitempty"` // of rows: 200 unless set, 1,000 at most
}

// Trial is what a draft would have given.
type Trial struct {
	From   time.Time   `json:"from,omitzero"` // the span that it ran over; zero if no record was of use to it
	Until  time.Time   `json:"until,omitzero"`
	Events int         `json:"events"`
	Types  []TypeCount `json:"types"` // each type that it reads, even if none came
	Total  int         `json:"total"` // rows, of which Rows has the last
	Rows   []Row       `json:"rows"`
	Notes  []string    `json:"notes"` // sentences: what was left out, or why there may be no rows
}

// TypeCount is how many events of a type there were.
type TypeCount struct {
	Type   string `json:"type"`
	Events int    `json:"events"`
}

// Row is a match, with the fields of the log exporter's JSON.
type Row struct {
	Rule     string          `json:"rule"`
	Time     time.Time       `json:"time"`
	UID      string          `json:"uid,omitempty"` // a trial's rows have none
	Severity string          `json:"severity,omitempty"`
	State    string          `json:"state,omitempty"`
	Reason   string          `json:"reason,omitempty"`
	Message  string          `json:"message,omitempty"`
	Removed  bool            `json:"removed,omitempty"`
	TraceID  string          `json:"trace_id,omitempty"`
	SpanID   string          `json:"span_id,omitempty"`
	Row      json.RawMessage `json:"row"` // an object, in the order of the columns
}

// Explanation is why a rule fired.
type Explanation struct {
	Match Row `json:"match"`
	// Complete says that Events are all that took part. If not, Notes say why.
	Complete bool     `json:"complete"`
	Total    int      `json:"total"`          // events, of which Events has the last 500
	Events   []Event  `json:"events"`         // oldest first
	Wait     *Wait    `json:"wait,omitempty"` // set if time, not an event, completed the match
	Notes    []string `json:"notes"`
}

// Event is one event behind a match.
type Event struct {
	Type  string    `json:"type"`
	Time  time.Time `json:"time"`            // its own
	RanAt time.Time `json:"ran_at,omitzero"` // set if it came late
	// Completes marks the event that completed the match.
	Completes bool `json:"completes,omitempty"`
	// Properties is an object of what the rules read of it.
	Properties json.RawMessage `json:"properties"`
	// Record is set while the record that it came in is kept too.
	Record *Record `json:"record,omitempty"`
}

// Record is a log record as it arrived.
type Record struct {
	Body       json.RawMessage `json:"body,omitempty"` // any JSON value
	Attributes json.RawMessage `json:"attributes"`     // an object
	Resource   json.RawMessage `json:"resource"`       // an object
}

// Wait is a span of time that ran out.
type Wait struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	Text  string    `json:"text"` // such as "no JobFinish(job_id = s.job_id) came"
}

// WaitingQuery chooses among what a rule holds.
type WaitingQuery struct {
	Rule   string `json:"rule"`
	Search string `json:"search,omitempty"` // text that a value of the key must contain, in any case
	Limit  int    `json:"limit,omitempty"`  // 100 unless set, 1,000 at most
}

// Waiting is what a rule holds.
type Waiting struct {
	Clock time.Time     `json:"clock"` // the rules' time, which trails the wall's
	Items []WaitingItem `json:"items"` // of those found, the soonest due first
	More  bool          `json:"more"`  // the search stopped at the limit, or ran out of time
}

// WaitingItem is a partial match, an alert or a group.
type WaitingItem struct {
	Kind   string          `json:"kind"`             // partial, pending, firing or group
	Key    json.RawMessage `json:"key"`              // an object: the group's key, or the values tagged so far
	Awaits []string        `json:"awaits"`           // events and timers as the rule spells them; "not X" if X would end it
	Until  time.Time       `json:"until,omitzero"`   // when its next timer is due
	Events int             `json:"events,omitempty"` // in a group's window
}

var (
	evidenceWishes table[struct{}]
	evidence       table[Evidence]
)

// WantEvidence makes processors keep evidence, which they otherwise do not. Call it when the component is created.
func WantEvidence(id component.ID) Withdraw { return evidenceWishes.publish(id, struct{}{}) }

// EvidenceWanted reports whether any component has called WantEvidence.
func EvidenceWanted() bool { return len(evidenceWishes.snapshot()) > 0 }

// PublishEvidence offers the evidence of the processor id.
func PublishEvidence(id component.ID, e Evidence) Withdraw { return evidence.publish(id, e) }

// PublishedEvidence returns the evidence of each running processor.
func PublishedEvidence() map[component.ID]Evidence { return evidence.snapshot() }
