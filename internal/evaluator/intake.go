package evaluator

import (
	"fmt"
	"strings"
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
	batch ordering.Batch
	uids  []uint64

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
	for i := range survey.records {
		survey.records[i].kind = ordering.Unstamped // they say nothing of senders' clocks
	}
	var events []*match.Match
	for resource, record := range match.Records(survey.logs) {
		event := match.FromRecord(resource, record)
		if event.Own = true; event.Time.UnixNano() == 0 {
			event.Time = wall.UTC()
		}
		events = append(events, event)
	}
	e.bind(wall, survey)
	e.journal(ownBatchEntry, func(w *wire.Writer) {
		encodeMatches(w, events, func() {})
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
	e.showOwnEvents()
}

// bind fills the intake, and notes the records' uids as seen.
func (e *Evaluator) bind(wall time.Time, survey *Survey) {
	batch, found, uptime := &e.batch, survey.records, e.stage.Uptime()
	batch.Reset()
	e.uids = e.uids[:0]
	old := wall.Add(-e.settings.Time.MaxDelay).UnixNano()
	forRunning := func(schema *epl.Schema, values []epl.Value) {
		batch.Data = e.rules.appendEvent(batch.Data, e.edition, schema, values)
	}
	forSuccessor := func(schema *epl.Schema, values []epl.Value) {
		batch.Data = e.successor.appendEvent(batch.Data, e.edition+1, schema, values)
	}
	for _, resource := range survey.logs.ResourceLogs().All() {
		if e.rules.Binder.SetResource(resource.Resource()); e.successor != nil {
			e.successor.Binder.SetResource(resource.Resource())
		}
		for _, scope := range resource.ScopeLogs().All() {
			source, records := sourceOf(resource, scope), scope.LogRecords()
			var run *ordering.Run
			var file retries.Hash
			for i, record := range found[:records.Len()] {
				if record.uid != 0 && e.history.UIDs.Has(uint64(record.uid)) {
					e.Retried++
					continue
				}
				if run == nil || record.kind != run.Stamp || record.file != file {
					file = record.file
					batch.Runs = append(batch.Runs, ordering.Run{Source: uint64(source.Word(uint64(file))), Stamp: record.kind})
					if run = &batch.Runs[len(batch.Runs)-1]; record.kind != ordering.Unstamped && record.stamp < old {
						run.Name = describeSource(resource, scope, records.At(i))
					}
				}
				before := len(batch.Data)
				batch.Data = appendTrace(batch.Data, records.At(i))
				start := len(batch.Data)
				if e.rules.Binder.BindLog(records.At(i), forRunning); e.successor != nil {
					e.successor.Binder.BindLog(records.At(i), forSuccessor)
				}
				if len(batch.Data) == start { // no rule reads it
					batch.Data = batch.Data[:before]
				} else if record.uid != 0 {
					e.history.UIDs.Add(uptime, uint64(record.uid))
					e.uids = append(e.uids, uint64(record.uid))
				}
				run.Count++
				batch.Records = append(batch.Records, ordering.Record{Stamp: record.stamp, End: uint32(len(batch.Data))})
			}
			found = found[records.Len():]
		}
	}
}

// describeSource names a source by the attributes that people know it by.
func describeSource(resource plog.ResourceLogs, scope plog.ScopeLogs, record plog.LogRecord) string {
	var parts []string
	for _, key := range [...]string{"host.name", "service.name", "service.instance.id", filePathKey, fileNameKey} {
		value, found := resource.Resource().Attributes().Get(key)
		if !found {
			value, found = record.Attributes().Get(key)
		}
		if found {
			parts = append(parts, fmt.Sprintf("%s=%.100q", key, value.AsString()))
		}
	}
	if name := scope.Scope().Name(); name != "" {
		parts = append(parts, fmt.Sprintf("scope=%.100q", name))
	}
	if parts == nil {
		return "an unnamed source"
	}
	return strings.Join(parts, " ")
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
