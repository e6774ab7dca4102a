package console

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

// stuckAfter is far longer than a target that works takes.
const stuckAfter = 30 * time.Second

func (c *console) actionRoutes() []route {
	const dead = "/actions/{exporter}/dead-letters"
	return []route{
		newRoute("listQueues", http.MethodGet, "/actions", "List the action exporters' queues", func(call *call, _ none) ([]queue, error) { return c.queues(call), nil }),
		newRoute("listDeadLetters", http.MethodGet, dead, "List the deliveries that were given up, newest first and 500 at most", c.listDeadLetters),
		newRoute("resendDeadLetters", http.MethodPost, dead+"/resend", "Put dead letters back in the queue, with their idempotency keys",
			c.settle(resend)).taking(letterChoice{}),
		newRoute("discardDeadLetters", http.MethodPost, dead+"/discard", "Forget dead letters", c.settle(discard)).taking(letterChoice{}),
		newRoute("listAudit", http.MethodGet, "/audit", "List who changed what, newest first and 500 at most", c.listAudit),
	}
}

type queue struct {
	Exporter string `json:"exporter"`
	// Deliveries are waiting, and the target fails or the oldest has waited 30 s.
	Stuck         bool    `json:"stuck"`
	Waiting       int64   `json:"waiting"`
	OldestSeconds float64 `json:"oldest_seconds"`
	DeadLetters   int64   `json:"dead_letters"`
	// This count and the next three are since the start.
	Sent    int64 `json:"sent"`
	Retries int64 `json:"retries"`
	// Those that became dead letters.
	Failed int64 `json:"failed"`
	// Dead letters that were lost to their limit.
	Dropped   int64  `json:"dropped"`
	LastError string `json:"last_error,omitempty"`
}

var queuesQuestion = question[none, []queue]{"queues", readPatience, func(*console, context.Context, none) *[]queue {
	all := []queue{}
	for id, box := range registry.Outboxes() {
		s := box.Status()
		stuck := s.Waiting > 0 && (s.LastError != "" || s.OldestAge > stuckAfter)
		all = append(all, queue{id.String(), stuck, s.Waiting, s.OldestAge.Seconds(), s.DeadLetters, s.Sent, s.Retries, s.Failed, s.Dropped, s.LastError})
	}
	return &all
}}

func (c *console) queues(call *call) []queue {
	all := []queue{}
	for _, some := range queuesQuestion.ask(call.context(), c, none{}) {
		all = append(all, *some...)
	}
	slices.SortFunc(all, func(a, b queue) int { return strings.Compare(a.Exporter, b.Exporter) })
	return all
}

type inExporter struct {
	// Its id, with %2F for a slash.
	Exporter string `json:"exporter"`
}

// outbox returns nil unless this collector has it open.
func (p inExporter) outbox() *outbox.Outbox {
	_, box, _ := choose(registry.Outboxes(), p.Exporter, "")
	return box
}

func (p inExporter) errUnknown() error {
	return probe.Errorf(probe.NotFound, "no action exporter %q is running", p.Exporter)
}

type letterListing struct {
	inExporter
	listing
}

type deadLetter struct {
	Key    string       `json:"key"`
	DiedAt time.Time    `json:"died_at"`
	Cause  string       `json:"cause"`
	Match  registry.Row `json:"match"`
}

var lettersQuestion = question[letterListing, part[deadLetter]]{"dead_letters", readPatience, func(_ *console, _ context.Context, p letterListing) *part[deadLetter] {
	box := p.outbox()
	if box == nil {
		return nil
	}
	letters := box.SealedLetters()
	slices.Reverse(letters)
	chosen := partOf(p.bounded(), letters, func(sealed outbox.SealedLetter) string {
		d := sealed.Open()
		return d.Key() + "\n" + d.Cause + "\n" + matchText(d.Match)
	})
	return &part[deadLetter]{each(chosen.Items, func(sealed outbox.SealedLetter) deadLetter {
		d := sealed.Open()
		return deadLetter{d.Key(), d.DiedAt.UTC(), d.Cause, registry.RowOf(d.Match)}
	}), chosen.Total}
}}

func (c *console) listDeadLetters(call *call, p letterListing) ([]deadLetter, error) {
	answers := lettersQuestion.ask(call.context(), c, p)
	if len(answers) == 0 {
		return nil, p.errUnknown()
	}
	call.total = &answers[0].Total
	return answers[0].Items, nil
}

// letterChoice has either keys or all.
type letterChoice struct {
	Keys []string `json:"keys,omitempty"`
	All  bool     `json:"all,omitempty"`
}

// What can be done with dead letters.
const resend, discard = "resend", "discard"

type settlement struct {
	inExporter
	letterChoice
	Verb, Caller string
}

type settled struct {
	// How many were found.
	Count int `json:"count"`
}

// The member that does it records it, so it is on the record even if its answer is lost.
var settleQuestion = question[settlement, probe.Result]{"settle", changePatience, func(c *console, ctx context.Context, s settlement) *probe.Result {
	box := s.outbox()
	if box == nil {
		return nil
	}
	if s.All {
		for letter := range box.DeadLetters() {
			s.Keys = append(s.Keys, letter.Key())
		}
	}
	do := box.Discard
	if s.Verb == resend {
		do = box.Resend
	}
	ctx = context.WithoutCancel(ctx)
	count, err := do(ctx, s.Keys)
	if err == nil && count == 0 && !s.All {
		return new(probe.Failure(probe.NotFound, "%s has no dead letter with such a key", s.Exporter))
	}
	c.trail.record(ctx, auditEntry{Caller: s.Caller, Action: "dead_letters." + s.Verb, Target: s.Exporter, Detail: fmt.Sprintf("%d of %v", count, s.Keys)}.ended(err))
	return new(probe.ResultOf(settled{count}, err))
}}

func (c *console) settle(verb string) func(*call, inExporter) (settled, error) {
	return func(call *call, p inExporter) (done settled, err error) {
		s := settlement{inExporter: p, Verb: verb, Caller: call.caller.String()}
		if err := call.readJSON(maxBody, &s.letterChoice); err != nil {
			return done, err
		}
		if s.All == (len(s.Keys) > 0) {
			return done, probe.Errorf(probe.Invalid, `give either {"keys": [...]} or {"all": true}`)
		}
		answers := settleQuestion.ask(call.context(), c, s)
		if len(answers) == 0 {
			return done, p.errUnknown()
		}
		value, err := valueOf(*answers[0])
		if err == nil {
			err = json.Unmarshal(value, &done)
		}
		return done, err
	}
}

type auditListing struct {
	listing
	// How the action begins, such as "rule." or "operation".
	Action string `json:"action,omitempty"`
}

var auditQuestion = question[auditListing, part[*auditEntry]]{"audit", readPatience, func(c *console, _ context.Context, p auditListing) *part[*auditEntry] {
	return new(partOf(p.listing, c.trail.entries(p.Action), (*auditEntry).text))
}}

func (c *console) listAudit(call *call, p auditListing) ([]auditEntry, error) {
	wanted := listing{Offset: min(p.Offset, math.MaxInt32), Limit: p.bounded().Limit}
	p.Offset, p.Limit = 0, wanted.Offset+wanted.Limit
	var all part[*auditEntry]
	for _, some := range auditQuestion.ask(call.context(), c, p) {
		all.Items, all.Total = append(all.Items, some.Items...), all.Total+some.Total
	}
	call.total = &all.Total
	return each(partOf(wanted, newestFirst(all.Items), nil).Items, func(e *auditEntry) auditEntry {
		shown := *e
		// An argument may be a password, a refused text may be the wrong file, and an error may quote either.
		if call.caller.Role != roleOperator && (e.Action == operationAction || e.Status != probe.OK) {
			shown.Detail, shown.Error = "", ""
		}
		return shown
	}), nil
}
