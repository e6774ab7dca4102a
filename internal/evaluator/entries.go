package evaluator

import (
	"errors"
	"fmt"
	"time"

	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/retries"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// entryKind begins each journal entry. The numbers are stored: a changed entry needs a new one.
type entryKind uint8

const (
	tickEntry entryKind = iota + 1
	batchEntry
	answerEntry
	ownBatchEntry
	takenEntry
	retryEntry
	rulesEntry
	settingsEntry
	reportEntry
	detectorEntry
)

var errOtherRules = errors.New("it was written under other rules, and the entry that brought them is lost")

func (e *Evaluator) journal(kind entryKind, encode func(*wire.Writer)) {
	if e.Hooks.Journal != nil {
		e.entry = append(e.entry[:0], byte(kind))
		encode(&e.entry)
		e.Hooks.Journal(e.entry)
	}
}

// Replay repeats the change that a journal entry describes. A malformed entry changes nothing.
func (e *Evaluator) Replay(entry []byte) error {
	hooks := e.Hooks
	e.Hooks = Hooks{}
	defer func() { e.Hooks = hooks }()

	r := wire.NewReader(entry)
	apply, err := e.decodeEntry(entryKind(r.Uint()), r)
	if err == nil {
		err = r.Err()
	}
	if err == nil {
		apply()
	}
	return err
}

func (e *Evaluator) decodeEntry(kind entryKind, r *wire.Reader) (apply func(), err error) {
	switch kind {
	case tickEntry:
		wall := time.Unix(0, r.Int())
		return func() { e.Tick(wall) }, nil
	case batchEntry:
		fingerprint := retries.Fingerprint{Hash: r.Fixed(), Precision: retries.Precision(r.Uint())}
		wall, err := e.decodeIntake(r)
		return func() {
			e.history.Take(e.stage.Uptime(), fingerprint)
			e.admit(wall)
		}, err
	case answerEntry:
		hash := r.Fixed()
		return func() { e.history.Answered(hash) }, nil
	case ownBatchEntry:
		events := match.DecodeAll(r)
		wall, err := e.decodeIntake(r)
		return func() { e.admitOwn(wall, events) }, err
	case takenEntry:
		upTo, untaken := r.Uint(), match.DecodeAll(r)
		return func() { e.Taken(upTo, untaken) }, nil
	case retryEntry:
		return e.RetryKept, nil
	case rulesEntry:
		rules, err := decodeRules(r)
		return func() { e.Reload(rules) }, err
	case settingsEntry:
		settings := decodeSettings(r)
		return func() { e.Configure(settings) }, nil
	case detectorEntry:
		settings := detector.DecodeSettings(r)
		return func() { e.ConfigureDetector(settings) }, nil
	case reportEntry:
		eventType, rule, kind, message := r.Text(), r.Text(), r.Text(), r.Text()
		return func() { e.Report(eventType, rule, kind, message) }, nil
	}
	if kind == 0 {
		return nil, wire.ErrMalformed
	}
	return nil, fmt.Errorf("%w (a journal entry of kind %d)", journal.ErrNewerFormat, kind)
}
