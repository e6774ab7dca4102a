package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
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
		newRoute("listQueues", http.MethodGet, "/actions", "List the action exporters' queues", func(*call, none) ([]queue, error) { return queues(), nil }),
		newRoute("listDeadLetters", http.MethodGet, dead, "List the deliveries that were given up, newest first", listDeadLetters),
		newRoute("resendDeadLetters", http.MethodPost, dead+"/resend", "Put dead letters back in the queue, with their idempotency keys",
			c.settle("resend", (*outbox.Outbox).Resend)).taking(letterChoice{}),
		newRoute("discardDeadLetters", http.MethodPost, dead+"/discard", "Forget dead letters", c.settle("discard", (*outbox.Outbox).Discard)).taking(letterChoice{}),
		newRoute("listAudit", http.MethodGet, "/audit", "List who changed what, newest first", c.listAudit),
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

func queues() []queue {
	boxes, all := registry.Outboxes(), []queue{}
	for _, id := range sortedIDs(boxes) {
		s := boxes[id].Status()
		stuck := s.Waiting > 0 && (s.LastError != "" || s.OldestAge > stuckAfter)
		all = append(all, queue{id.String(), stuck, s.Waiting, s.OldestAge.Seconds(), s.DeadLetters, s.Sent, s.Retries, s.Failed, s.Dropped, s.LastError})
	}
	return all
}

type inExporter struct {
	// Its id, with %2F for a slash.
	Exporter string `json:"exporter"`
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

func listDeadLetters(call *call, p letterListing) ([]deadLetter, error) {
	_, box, err := choose(registry.Outboxes(), p.Exporter, "action exporter")
	if err != nil {
		return nil, err
	}
	letters := slices.Collect(box.DeadLetters())
	slices.Reverse(letters)
	letters = page(call, p.listing, letters, func(d outbox.DeadLetter) string { return d.Key() + "\n" + d.Cause + "\n" + matchText(d.Match) })
	return each(letters, func(d outbox.DeadLetter) deadLetter {
		return deadLetter{d.Key(), d.DiedAt.UTC(), d.Cause, newRow(d.Match)}
	}), nil
}

// letterChoice has either keys or all.
type letterChoice struct {
	Keys []string `json:"keys,omitempty"`
	All  bool     `json:"all,omitempty"`
}

type settled struct {
	// How many were found.
	Count int `json:"count"`
}

func (c *console) settle(verb string, do func(*outbox.Outbox, context.Context, []string) (int, error)) func(*call, inExporter) (*settled, error) {
	return func(call *call, p inExporter) (*settled, error) {
		_, box, err := choose(registry.Outboxes(), p.Exporter, "action exporter")
		if err != nil {
			return nil, err
		}
		var choice letterChoice
		if err := call.readJSON(maxBody, &choice); err != nil {
			return nil, err
		}
		if choice.All == (len(choice.Keys) > 0) {
			return nil, probe.Errorf(probe.Invalid, `give either {"keys": [...]} or {"all": true}`)
		}
		if choice.All {
			for letter := range box.DeadLetters() {
				choice.Keys = append(choice.Keys, letter.Key())
			}
		}
		count, err := do(box, call.lasting(), choice.Keys)
		if err == nil && count == 0 && !choice.All {
			return nil, probe.Errorf(probe.NotFound, "%s has no dead letter with such a key", p.Exporter)
		}
		detail := fmt.Sprintf("%d of %v", count, choice.Keys)
		c.trail.record(call.lasting(), auditEntry{Caller: call.caller.String(), Action: "dead_letters." + verb, Target: p.Exporter, Detail: detail}.ended(err))
		return &settled{count}, err
	}
}

type auditListing struct {
	listing
	// How the action begins, such as "rule." or "operation".
	Action string `json:"action,omitempty"`
}

func (c *console) listAudit(call *call, p auditListing) ([]auditEntry, error) {
	entries := page(call, p.listing, c.trail.newestFirst(p.Action), (*auditEntry).text)
	return each(entries, func(e *auditEntry) auditEntry {
		shown := *e
		if call.caller.Role != roleOperator && e.Action == operationAction {
			shown.Detail, shown.Error = "", "" // an argument may be a password, and an error may quote it
		}
		return shown
	}), nil
}
