package probeplatform

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	ledgerKey = "ledger"
	// remembered is how long after its expiry a request's outcome can still be asked for.
	remembered = 10 * time.Minute
	// trailLength is how many operations are kept however old they are.
	trailLength = 200
	// maxKeptValue bounds the value that a repeated request is given.
	maxKeptValue = 2048
)

type audit struct {
	Call      string `json:"call" doc:"The probe and its operation"`
	Arguments string `json:"arguments" doc:"As JSON"`
	Caller    string `json:"caller" doc:"The rule or the token that asked"`
	Status    string `json:"status"`
	Error     string `json:"error"`
	Key       string `json:"action_id" doc:"The match's uid and the action's index, if a rule asked"`
}

type entry struct {
	audit
	Time    time.Time `json:"time"`
	Expires time.Time `json:"expires"`
	Value   []byte    `json:"value,omitempty"`

	running chan struct{} // nil once it has been read from storage
}

// ledger records each changing operation before it runs, with the status unknown, and again afterwards.
// A request whose key is there is never run again.
type ledger struct {
	client  storage.Client
	durable bool

	mu      sync.Mutex
	entries []*entry
}

func (l *ledger) open(ctx context.Context, client storage.Client) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, inMemory := client.(*journal.Memory)
	l.client, l.durable = client, !inMemory
	return journal.LoadDocument(ctx, client, ledgerKey, &l.entries)
}

func (l *ledger) lookUp(key string) *entry {
	if i := slices.IndexFunc(l.entries, func(e *entry) bool { return e.Key == key }); key != "" && i >= 0 {
		return l.entries[i]
	}
	return nil
}

// recall returns the outcome of an earlier request with this key, and waits for one that is still running.
func (l *ledger) recall(ctx context.Context, key string) (result probe.Result, known bool) {
	l.mu.Lock()
	e := l.lookUp(key)
	l.mu.Unlock()
	if e == nil {
		return result, false
	}
	if e.running != nil {
		select {
		case <-e.running:
		case <-ctx.Done():
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return probe.Result{Status: probe.Status(e.Status), Error: e.Error, Value: e.Value, Audited: e.Arguments}, true
}

// once makes the call unless its key is known, and says whether this was the first request with that key.
func (l *ledger) once(ctx context.Context, record audit, expires time.Time, call func() probe.Result) (result probe.Result, first bool) {
	record.Status, record.Error = string(probe.Unknown), "the node stopped while the operation ran, and will not run it again"
	e := &entry{audit: record, Time: time.Now(), Expires: expires, running: make(chan struct{})}
	defer close(e.running)

	l.mu.Lock()
	if l.lookUp(record.Key) != nil {
		l.mu.Unlock()
		result, _ = l.recall(ctx, record.Key)
		return result, false
	}
	spare := len(l.entries) - trailLength
	l.entries = append(slices.DeleteFunc(l.entries, func(old *entry) bool {
		spare--
		return spare >= 0 && time.Since(old.Expires) > remembered
	}), e)
	err := journal.SaveDocument(ctx, l.client, ledgerKey, l.entries)
	l.mu.Unlock()
	if err == nil {
		result = call()
	} else {
		result = probe.Failure(probe.Refused, "it was not run, since that could not be recorded: %v", err)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Status, e.Error = string(result.Status), result.Error; len(result.Value) <= maxKeptValue {
		e.Value = result.Value
	}
	_ = journal.SaveDocument(context.WithoutCancel(ctx), l.client, ledgerKey, l.entries) // else it stays unknown, which is safe
	return result, true
}

type trailRow struct {
	Time time.Time `json:"time"`
	audit
}

// trail returns the latest operations, the newest first.
func (l *ledger) trail(context.Context) ([]trailRow, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	rows := []trailRow{}
	for _, e := range slices.Backward(l.entries[max(0, len(l.entries)-trailLength):]) {
		rows = append(rows, trailRow{e.Time, e.audit})
	}
	return rows, nil
}
