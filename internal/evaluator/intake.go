package evaluator

import (
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/retries"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// intake is the batch being admitted: what the rules need of it, and no more.
type intake struct {
	batch  ordering.Batch
	uids   []uint64
	parcel ordering.Batch // as it came, in a cluster

	// Retried counts the records that were skipped because they had been seen.
	Retried uint64
}

// Admit gives a batch to the rules, unless it is a retry, which it reports. Answer must follow.
func (e *Evaluator) Admit(wall time.Time, survey *Survey) (retry bool) {
	if retry = e.history.IsRetry(survey.Fingerprint); retry {
		e.Retried += uint64(len(survey.records))
	} else {
		e.bind(wall, survey)
		e.journal(batchEntry, func(w *wire.Writer) {
			w.Fixed(survey.Fingerprint.Hash)
			w.Uint(uint64(survey.Fingerprint.Precision))
			e.encodeIntake(w, wall)
		})
		e.history.Take(e.stage.Uptime(), survey.Fingerprint)
		e.admit(wall)
	}
	e.history.BeginCall(survey.Fingerprint)
	return retry
}

// Answer notes what the sender of an admitted batch is told. After a failure, the same batch is a retry.
func (e *Evaluator) Answer(batch retries.Fingerprint, success bool) {
	if batch.Precision == retries.Fine {
		return
	}
	e.history.EndCall(batch)
	if success {
		e.journal(answerEntry, func(w *wire.Writer) { w.Fixed(batch.Hash) })
		e.history.Answered(batch.Hash)
	}
}

// AdmitOwn gives the rules events from Reflex's other components, and passes them on with the matches.
func (e *Evaluator) AdmitOwn(wall time.Time, survey *Survey) {
	events := survey.ownEvents(wall)
	e.bind(wall, survey)
	e.journal(ownBatchEntry, func(w *wire.Writer) {
		match.EncodeAll(w, events, func() {})
		e.encodeIntake(w, wall)
	})
	e.admitOwn(wall, events)
}

func (e *Evaluator) admitOwn(wall time.Time, events []*match.Match) {
	for _, event := range events {
		e.enqueue(event)
	}
	e.admit(wall)
}

func (e *Evaluator) admit(wall time.Time) {
	e.stage.Admit(wall, &e.batch)
	e.settle()
}

// bind fills the intake, and notes the records' uids as seen.
func (e *Evaluator) bind(wall time.Time, survey *Survey) {
	batch, uptime := &e.batch, e.stage.Uptime()
	batch.Reset()
	e.uids = e.uids[:0]
	forRunning := func(schema *epl.Schema, values []epl.Value) {
		batch.Data = e.rules.appendEvent(batch.Data, e.edition, false, schema, values)
	}
	forSuccessor := func(schema *epl.Schema, values []epl.Value) {
		batch.Data = e.successor.appendEvent(batch.Data, e.edition+1, false, schema, values)
	}
	survey.each(wall.Add(-e.settings.Time.MaxDelay), e.boundRules(), func(run *ordering.Run, record plog.LogRecord, found *surveyed) {
		if found.uid != 0 && e.history.UIDs.Has(uint64(found.uid)) {
			e.Retried++
			return
		}
		before := len(batch.Data)
		batch.Data = appendTrace(batch.Data, record)
		start := len(batch.Data)
		if e.rules.Binder.BindLog(record, forRunning); e.successor != nil {
			e.successor.Binder.BindLog(record, forSuccessor)
		}
		if len(batch.Data) == start { // no rule reads it
			batch.Data = batch.Data[:before]
		} else if found.uid != 0 {
			e.history.UIDs.Add(uptime, uint64(found.uid))
			e.uids = append(e.uids, uint64(found.uid))
		}
		batch.Add(run, found.stamp)
	})
}

// boundRules returns the rules that records are bound for, the running ones first.
func (e *Evaluator) boundRules() []*Rules {
	if e.successor != nil {
		return []*Rules{e.rules, e.successor}
	}
	return []*Rules{e.rules}
}

// editions identifies the rules that a batch is bound for.
func (e *Evaluator) editions() uint64 {
	if e.successor != nil {
		return 2*e.edition + 1
	}
	return 2 * e.edition
}

func (e *Evaluator) encodeIntake(w *wire.Writer, wall time.Time) {
	w.Int(wall.UnixNano())
	w.Uint(e.editions())
	w.Len(len(e.uids))
	for _, uid := range e.uids {
		w.Fixed(uid)
	}
	e.batch.Encode(w)
}

// decodeIntake is bind for a journaled batch. It returns the batch's wall time.
func (e *Evaluator) decodeIntake(r *wire.Reader) (time.Time, error) {
	wall, editions := time.Unix(0, r.Int()), r.Uint()
	e.uids = e.uids[:0]
	for range r.Len() {
		e.uids = append(e.uids, r.Fixed())
	}
	if e.batch.Decode(r); r.Err() != nil {
		return wall, r.Err()
	}
	if editions != e.editions() {
		return wall, errOtherRules
	}
	for _, uid := range e.uids {
		e.history.UIDs.Add(e.stage.Uptime(), uid)
	}
	return wall, nil
}
