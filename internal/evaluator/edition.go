package evaluator

import (
	"bytes"
	"time"

	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Edition is all that the members of a cluster must agree on, beside the events.
type Edition struct {
	Settings Settings
	Detector detector.Settings
	Rules    *Rules
}

// Encode returns the edition as it is stored.
func (e Edition) Encode() []byte {
	var w wire.Writer
	e.Settings.encode(&w)
	e.Detector.Encode(&w)
	e.Rules.encode(&w)
	return w
}

// DecodeEdition reads what Encode wrote, and compiles its rules.
func DecodeEdition(encoded []byte) (Edition, error) { return decodeEdition(encoded, nil) }

// decodeEdition spares itself the compiling if the rules are some that it is given.
func decodeEdition(encoded []byte, known *Rules) (e Edition, err error) {
	r := wire.NewReader(encoded)
	e = Edition{Settings: decodeSettings(r), Detector: detector.DecodeSettings(r), Rules: known}
	if known == nil || !bytes.Equal(r.Rest(), known.encoded()) {
		e.Rules, err = decodeRules(r)
	}
	return e, err
}

// UnnoticedSilence is the longest that a cluster's clock goes on after a member has fallen silent.
const UnnoticedSilence = 1500 * time.Millisecond

func (e *Evaluator) setStage(stage *ordering.Stage) {
	if e.stage = stage; e.clustered {
		stage.Unnoticed = UnnoticedSilence
	}
}

// NewPartition returns an evaluator with no state, for one partition of a cluster.
// It takes parcels rather than batches, and its owner keeps the journal.
func NewPartition(edition []byte, origin string, partition int, wall time.Time) (*Evaluator, error) {
	first, err := DecodeEdition(edition)
	if err != nil {
		return nil, err
	}
	e := (&Evaluator{settings: first.Settings, origin: origin, rules: first.Rules, clustered: true, partition: partition}).begin(wall)
	e.ConfigureDetector(first.Detector)
	return e, nil
}

// Adopt is Configure and Reload for a partition, whose earlier reload must have taken effect.
// The new rules take the events after a wall time, which is the same for every partition unless they come later than that.
func (e *Evaluator) Adopt(edition []byte, from time.Time) error {
	next, err := decodeEdition(edition, e.rules)
	if err != nil {
		return err
	}
	e.Configure(next.Settings)
	e.ConfigureDetector(next.Detector)
	switch {
	case next.Rules == e.rules:
	case e.stage.Replaying(): // the clock may be years short of that time
		e.Reload(next.Rules)
	default:
		e.successor, e.handover = next.Rules, from.Add(e.stage.Ahead())
		if latest, _ := e.stage.Latest(); latest.After(e.handover) { // records were taken without them
			e.handover = latest
		}
	}
	e.RetryKept()
	return nil
}
