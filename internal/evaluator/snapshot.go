package evaluator

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/retries"
	"github.com/otelcol-reflex/reflex/internal/threads"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

const (
	snapshotVersion = 1
	spillBytes      = 256 << 10
)

// Snapshot is all of an evaluator's state at one moment. It may be written while the evaluator goes on.
type Snapshot struct {
	fields        wire.Writer
	stage         *ordering.Snapshot
	history       *retries.Snapshot
	pending, kept []*match.Match
	engine        *threads.Snapshot
	detector      []byte
}

// Snapshot copies the state, as little as it can: the encoding is left to WriteTo.
func (e *Evaluator) Snapshot() *Snapshot {
	var w wire.Writer
	w.Uint(snapshotVersion)
	e.settings.encode(&w)
	w.Text(e.origin)
	for _, n := range []uint64{e.life, e.edition, e.sequence, uint64(e.partition)} {
		w.Uint(n)
	}
	w.Bool(e.clustered)
	w.Len(len(e.reported))
	for key, last := range e.reported {
		w.Text(key)
		w.Int(last)
	}
	e.rules.encode(&w)
	if w.Bool(e.successor != nil); e.successor != nil {
		w.Int(e.handover.UnixNano())
		e.successor.encode(&w)
	}
	return &Snapshot{
		fields: w, stage: e.stage.Snapshot(), history: e.history.Snapshot(), engine: e.engine.Snapshot(),
		pending: slices.Clone(e.pending.matches), kept: slices.Clone(e.kept.matches), detector: e.engine.Detector().Save(),
	}
}

// WriteTo implements io.WriterTo.
func (s *Snapshot) WriteTo(out io.Writer) (written int64, err error) {
	w := slices.Clone(s.fields)
	flush := func() {
		if err == nil {
			var n int
			n, err = out.Write(w)
			written += int64(n)
		}
		w = w[:0]
	}
	spill := func() {
		if len(w) >= spillBytes {
			flush()
		}
	}
	s.stage.Encode(&w, spill)
	s.history.Encode(&w, spill)
	match.EncodeAll(&w, s.pending, spill)
	match.EncodeAll(&w, s.kept, spill)
	w.Bytes(s.detector)
	if flush(); err != nil {
		return written, err
	}
	n, err := s.engine.WriteTo(out)
	return written + n, err
}

// Restore replaces all state, and the hooks, with what Snapshot.WriteTo wrote.
func (e *Evaluator) Restore(snapshot []byte) (err error) {
	r := wire.NewReader(snapshot)
	if version := r.Uint(); version > snapshotVersion {
		return fmt.Errorf("%w (snapshot format %d, not %d)", journal.ErrNewerFormat, version, snapshotVersion)
	}
	*e = Evaluator{settings: decodeSettings(r), origin: r.Text(), life: r.Uint(), edition: r.Uint()}
	e.sequence, e.partition, e.clustered, e.reported = r.Uint(), int(r.Uint()), r.Bool(), map[string]int64{}
	for range r.Len() {
		key := r.Text()
		e.reported[key] = r.Int()
	}
	if e.rules, err = decodeRules(r); err != nil {
		return err
	}
	if r.Bool() {
		e.handover = time.Unix(0, r.Int())
		if e.successor, err = decodeRules(r); err != nil {
			return err
		}
	}
	e.setStage(ordering.Restore(r, (*driven)(e)))
	e.history = retries.Restore(r)
	for _, queue := range []*matchQueue{&e.pending, &e.kept} {
		for _, m := range match.DecodeAll(r) {
			queue.push(m)
		}
	}
	savedPeers := r.Bytes()
	if r.Err() != nil {
		return r.Err()
	}
	peers, err := restoreDetector(savedPeers)
	if err != nil {
		return err
	}
	return e.restoreEngine(r.Rest(), peers)
}

func (e *Evaluator) restoreEngine(stored []byte, peers *detector.Detector) error {
	saved, err := threads.ReadSnapshot(stored)
	if errors.Is(err, epl.ErrNewerFormat) {
		return fmt.Errorf("%w: %w", journal.ErrNewerFormat, err)
	} else if err != nil {
		return err
	}
	engine, changes, err := threads.Restore(e.rules.Program, saved, peers, e.held())
	if err != nil {
		return err
	}
	e.adopt(engine)
	for _, rule := range slices.Concat(changes.Added, changes.Edited) {
		e.report(match.WarningEvent, rule, "state_lost", "this release cannot use the rule's saved state, so it starts empty")
	}
	return nil
}

// SavedRules describes the state of each rule, as a snapshot would hold it.
func (e *Evaluator) SavedRules() []epl.SavedRule { return e.engine.Snapshot().Rules() }
