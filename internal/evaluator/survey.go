package evaluator

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/retries"
)

// The attributes in which file_log names a record's file.
const (
	fileNameKey = "log.file.name"
	filePathKey = "log.file.path"
)

// Survey is what can be learnt of a batch without the rules. Taking one needs no Evaluator,
// so callers take theirs side by side. It may be reused.
type Survey struct {
	Fingerprint retries.Fingerprint

	logs    plog.Logs
	records []surveyed
}

type surveyed struct {
	stamp     int64
	uid, file retries.Hash // 0 if it has none
	kind      ordering.StampKind
}

// Take surveys a batch, which must stay unchanged until it is admitted.
func (s *Survey) Take(logs plog.Logs) {
	s.logs, s.records, s.Fingerprint = logs, s.records[:0], retries.Fingerprint{}
	var h retries.Hash
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			h = h.Word(uint64(sourceOf(resource, scope)))
			for _, record := range scope.LogRecords().All() {
				h = h.Word(uint64(s.takeRecord(record)))
			}
		}
	}
	s.Fingerprint.Hash = uint64(h)
}

// Release lets go of the batch.
func (s *Survey) Release() { s.logs = plog.Logs{} }

func sourceOf(resource plog.ResourceLogs, scope plog.ScopeLogs) retries.Hash {
	return retries.Hash(0).Map(resource.Resource().Attributes()).
		Text(scope.Scope().Name()).Text(scope.Scope().Version()).Map(scope.Scope().Attributes())
}

// takeRecord returns a hash of all of the record.
func (s *Survey) takeRecord(record plog.LogRecord) retries.Hash {
	var found surveyed
	stamp, observed := record.Timestamp(), record.ObservedTimestamp()
	if stamp != 0 {
		found.kind, found.stamp = ordering.Stamped, int64(min(stamp, math.MaxInt64))
	} else if observed != 0 {
		found.kind, found.stamp = ordering.Observed, int64(min(observed, math.MaxInt64))
	}
	if s.Fingerprint.Precision != retries.Fine && found.kind != ordering.Unstamped {
		s.Fingerprint.Precision = retries.WholeSeconds
		if second := pcommon.Timestamp(time.Second); stamp%second != 0 || observed%second != 0 {
			s.Fingerprint.Precision = retries.Fine
		}
	}

	trace, span := record.TraceID(), record.SpanID()
	h := retries.Hash(0).Word(uint64(stamp)).Word(uint64(observed)).Word(uint64(record.SeverityNumber())<<32 | uint64(record.Flags()))
	h = h.Word(binary.LittleEndian.Uint64(trace[:8])).Word(binary.LittleEndian.Uint64(trace[8:])).Word(binary.LittleEndian.Uint64(span[:]))
	h = h.Text(record.EventName()).Text(record.SeverityText()).Value(record.Body())
	for key, value := range record.Attributes().All() {
		h = h.Text(key).Value(value)
		switch key {
		case match.UIDKey:
			if uid := value.AsString(); uid != "" {
				found.uid = found.uid.Text(uid)
			}
		case fileNameKey, filePathKey:
			found.file = found.file.Value(value)
		}
	}
	s.records = append(s.records, found)
	return h
}

// each visits the records in order, each with its run, once the rules' binders have its resource.
// A run is named only if it begins before old.
func (s *Survey) each(old time.Time, rules []*Rules, visit func(*ordering.Run, plog.LogRecord, *surveyed)) {
	rest := s.records
	var run ordering.Run
	for _, resource := range s.logs.ResourceLogs().All() {
		for _, r := range rules {
			r.Binder.SetResource(resource.Resource())
		}
		for _, scope := range resource.ScopeLogs().All() {
			source, records := sourceOf(resource, scope), scope.LogRecords()
			for i := range records.Len() {
				found := &rest[i]
				if i == 0 || found.kind != run.Stamp || found.file != rest[i-1].file {
					run = ordering.Run{Source: uint64(source.Word(uint64(found.file))), Stamp: found.kind}
					if found.kind != ordering.Unstamped && found.stamp < old.UnixNano() {
						run.Name = describeSource(resource, scope, records.At(i))
					}
				}
				visit(&run, records.At(i), found)
			}
			rest = rest[records.Len():]
		}
	}
}

// ownEvents takes the records as events of Reflex's own, whose stamps say nothing of senders' clocks.
func (s *Survey) ownEvents(wall time.Time) (events []*match.Match) {
	for i := range s.records {
		s.records[i].kind = ordering.Unstamped
	}
	for resource, record := range match.Records(s.logs) {
		event := match.FromRecord(resource, record)
		if event.Own = true; event.Time.UnixNano() == 0 {
			event.Time = wall.UTC()
		}
		events = append(events, event)
	}
	return events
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
