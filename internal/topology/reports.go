package topology

import (
	"fmt"
	"time"
)

// This file holds what the receiver's operations answer, and their clients read.

// Status sums up a check.
type Status string

// The statuses.
const (
	Unchecked  Status = "unchecked"
	InSync     Status = "in_sync"
	Drifted    Status = "drift"
	NoRecord   Status = "no_record"
	Unreadable Status = "unreadable"
)

// Overview is the outcome of a cluster's check, in figures.
type Overview struct {
	Cluster   string    `json:"cluster"`
	Status    Status    `json:"status"`
	Error     string    `json:"error,omitempty"`
	Checked   time.Time `json:"checked,omitzero"`
	VHosts    []string  `json:"vhosts"`
	Queues    int       `json:"queues"`
	Exchanges int       `json:"exchanges"`
	Bindings  int       `json:"bindings"`
	Drift     int       `json:"drift"`
}

// Report is the outcome of a cluster's check.
type Report struct {
	Overview
	Differences []Line   `json:"differences"`
	Bypasses    []Bypass `json:"bypasses"`
	// GrantsRead is false if the account may not read permissions, so bypasses are unknown.
	GrantsRead bool `json:"grants_read"`
}

// Line is a difference, an edit or a step, for people.
type Line struct {
	ID     string    `json:"id,omitempty"`     // of a difference
	Change Deviation `json:"change,omitempty"` // of a difference
	Action Action    `json:"action,omitempty"` // of an edit or a step
	Kind   Kind      `json:"kind"`
	VHost  string    `json:"vhost"`
	Name   string    `json:"name"`
	Detail string    `json:"detail"`
	// Confirm is the word that a step needs, and Load is what it would destroy, where that is known.
	Confirm string `json:"confirm,omitempty"`
	Load
}

// String tells an edit or a step.
func (l Line) String() string {
	text := fmt.Sprintf("%s %s %s", l.Action, l.Kind, l.Name)
	if l.Kind != VHost {
		text += " in vhost " + l.VHost
	}
	if l.Detail != "" {
		text += " (" + l.Detail + ")"
	}
	return text
}

// Load is a queue's depth and consumers. Each is nil if the broker has not said.
type Load struct {
	Messages  *int64 `json:"messages,omitempty"`
	Consumers *int64 `json:"consumers,omitempty"`
}

func (k Key) line(detail string) Line {
	return Line{Kind: k.Kind, VHost: k.VHost, Name: k.Label(), Detail: detail}
}

// Line shows the difference. The detail of a changed object goes from the record's value to the broker's.
func (d Difference) Line() Line {
	line := d.Key.line(Edit{d.Recorded, d.Live}.summary(false))
	line.ID, line.Change = d.ID(), d.Deviation()
	return line
}

// Line shows the edit.
func (e Edit) Line() Line {
	line := e.Key().line(e.summary(true))
	line.Action = e.Action()
	return line
}

// Lines shows the plan.
func (p Plan) Lines(loads map[Key]Load) []Line {
	words, lines := p.Confirmations(), make([]Line, len(p))
	for i, step := range p {
		key := step.Object.Key()
		lines[i] = key.line(step.Object.Summary())
		if lines[i].Action = step.Action; step.Destroys() {
			lines[i].Confirm, lines[i].Load = words[key], loads[key]
		}
	}
	return lines
}

// Lines shows edits.
func Lines(edits []Edit) []Line {
	lines := make([]Line, len(edits))
	for i, edit := range edits {
		lines[i] = edit.Line()
	}
	return lines
}

// Outcome is what an operation did, or would do.
type Outcome struct {
	// Steps are to the broker, and Edits are to the record.
	Steps []Line `json:"steps"`
	Edits []Line `json:"edits"`
	// Differences are the ids of those that a repair is about.
	Differences []string `json:"differences,omitempty"`
	// Request is the one that was filed or decided.
	Request *RequestLine `json:"request,omitempty"`
	// Note says what keeps the steps from being exact.
	Note string `json:"note,omitempty"`
}

// State is how far a request has come.
type State string

// The states. An approved request is in the record, and not yet known to be on the broker.
const (
	Pending   State = "pending"
	Approved  State = "approved"
	Applied   State = "applied"
	Failed    State = "failed"
	Rejected  State = "rejected"
	Withdrawn State = "withdrawn"
)

// States lists them all.
var States = []State{Pending, Approved, Applied, Failed, Rejected, Withdrawn}

// RequestLine is a request, for people.
type RequestLine struct {
	ID        int64     `json:"id"`
	Cluster   string    `json:"cluster"`
	State     State     `json:"state"`
	Summary   string    `json:"summary"`
	Requester string    `json:"requester"`
	Reason    string    `json:"reason"`
	Filed     time.Time `json:"filed"`
	Decider   string    `json:"decider"`
	Comment   string    `json:"comment"`
	Error     string    `json:"error"`
}

// AuditLine is an entry of the audit trail.
type AuditLine struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	Cluster string    `json:"cluster"`
	Actor   string    `json:"actor"`
	Action  string    `json:"action"`
	Request int64     `json:"request,omitempty"`
	Subject string    `json:"subject"`
	Reason  string    `json:"reason"`
}
