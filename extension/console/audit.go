package console

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	// trailLength is years of people's changes. Rules have as many of their own, so a busy one erases no person's.
	trailLength = 10_000
	// maxAudited bounds each text of an entry.
	maxAudited      = 1024
	operationAction = "operation"
)

type auditEntry struct {
	Time time.Time `json:"time"`
	// "token NAME" or "rule NAME".
	Caller string `json:"caller"`
	// One of rule.put, rule.delete, rule.pause, rule.resume, schema.put, schema.delete, operation, dead_letters.resend and dead_letters.discard.
	Action string `json:"action"`
	// The rule, the schema, the exporter, or the probe and its operation.
	Target string `json:"target"`
	Node   string `json:"node,omitempty"`
	// The start of the text, or of the arguments. Viewers are shown neither an operation's arguments nor its error.
	Detail string       `json:"detail,omitempty"`
	Status probe.Status `json:"status"`
	Error  string       `json:"error,omitempty"`
}

func (e auditEntry) ended(err error) auditEntry {
	failed := failure(err)
	e.Status, e.Error = failed.Status, failed.Error
	return e
}

// text is what a search looks in. It leaves out what a viewer may not see, which could else be guessed at.
func (e *auditEntry) text() string {
	return strings.Join([]string{e.Caller, e.Action, e.Target, e.Node, string(e.Status)}, "\n")
}

// trail is the audit trail. All of it is in memory, and each entry is in storage before its request is answered.
type trail struct {
	clock  clockwork.Clock
	logger *zap.Logger

	mu            sync.Mutex
	people, rules trailPart
}

type trailPart struct {
	log     *journal.Log
	entries []*auditEntry
}

func (t *trail) open(ctx context.Context, client storage.Client) (err error) {
	for name, part := range map[string]*trailPart{"audit-1-people": &t.people, "audit-1-rules": &t.rules} { // 1 is the format's version
		part.log, err = journal.Open(ctx, client, name, func(d journal.Damage) { t.logger.Error("The audit trail is damaged", zap.Error(d)) })
		if err != nil {
			return err
		}
		var malformed error
		err = part.log.Read(ctx, 0, func(_ uint64, stored []byte) bool {
			entry := new(auditEntry)
			malformed, part.entries = json.Unmarshal(stored, entry), push(part.entries, entry, trailLength)
			return malformed == nil
		})
		if malformed != nil {
			return fmt.Errorf("reading the audit trail: %w", malformed)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t *trail) record(ctx context.Context, e auditEntry) {
	for _, text := range []*string{&e.Target, &e.Node, &e.Detail, &e.Error} {
		*text = strings.Clone(matchtext.Truncate(*text, maxAudited))
	}
	part := &t.people
	if strings.HasPrefix(e.Caller, "rule ") {
		part = &t.rules
	}
	t.mu.Lock()
	e.Time = t.clock.Now().UTC()
	stored, _ := json.Marshal(e) // it has only texts and a time
	part.entries = push(part.entries, &e, trailLength)
	if number := part.log.Append(stored); number >= trailLength {
		part.log.Truncate(number + 1 - trailLength)
	}
	t.mu.Unlock()
	if err := part.log.Commit(ctx); err != nil {
		t.logger.Error("The audit trail cannot be written, and will be tried with its next entry", zap.ByteString("entry", stored), zap.Error(err))
	}
}

// recordOperation is a registry.Auditor.
func (t *trail) recordOperation(ctx context.Context, request probe.Request, result probe.Result) {
	t.record(context.WithoutCancel(ctx), auditEntry{
		Caller: request.Caller, Action: operationAction, Target: request.Probe + "." + request.Operation, Node: request.Node,
		Detail: result.Audited, Status: result.Status, Error: result.Error,
	})
}

// entries returns the newest first.
func (t *trail) entries(actionPrefix string) []*auditEntry {
	t.mu.Lock()
	all := slices.Concat(t.people.entries, t.rules.entries)
	t.mu.Unlock()
	all = slices.DeleteFunc(all, func(e *auditEntry) bool { return !strings.HasPrefix(e.Action, actionPrefix) })
	slices.Reverse(all)
	return newestFirst(all)
}

func newestFirst(entries []*auditEntry) []*auditEntry {
	slices.SortStableFunc(entries, func(a, b *auditEntry) int { return b.Time.Compare(a.Time) })
	return entries
}
