package evaluator

import (
	"errors"
	"fmt"
	"time"

	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// ConfigureDetector changes the failure detector's settings, which must be valid.
func (e *Evaluator) ConfigureDetector(settings detector.Settings) {
	e.journal(detectorEntry, settings.Encode)
	e.engine.Detector().Configure(settings)
	e.settle()
}

// Phi implements detector.Reader.
func (e *Evaluator) Phi(source string) (float64, bool) { return e.engine.Detector().Phi(source) }

// Peers implements detector.Reader.
func (e *Evaluator) Peers() []detector.Peer {
	peers := e.engine.Detector().Peers()
	for i := range peers {
		if last := &peers[i].LastBeat; !last.IsZero() {
			*last = e.wallTime(*last)
		}
	}
	return peers
}

func (d *driven) Excuse(span time.Duration) { d.engine.Excuse(span) }

func (e *Evaluator) onRefusedSource(message string) {
	e.reportSeldom(match.LimitEvent, "", "sources", message)
}

func restoreDetector(stored []byte) (*detector.Detector, error) {
	restored, err := detector.Restore(stored)
	if errors.Is(err, detector.ErrNewerFormat) {
		err = fmt.Errorf("%w: %w", journal.ErrNewerFormat, err)
	}
	return restored, err
}
