package match

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
)

// The attributes that a match's record has beside its columns.
const (
	RuleKey    = "reflex.rule"
	StateKey   = "reflex.state"
	ReasonKey  = "reflex.reason"
	RemovedKey = "reflex.removed"
	UIDKey     = "log.record.uid"
)

// ScopeName is the instrumentation scope of match records.
const ScopeName = "github.com/otelcol-reflex/reflex"

// severities names OpenTelemetry's ranges of four severity numbers, from 1.
var severities = [...]string{"trace", "debug", "info", "warn", "error", "fatal"}

// Logs returns the matches as log records, in order.
func Logs(matches []*Match) plog.Logs {
	logs := plog.NewLogs()
	scope := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty()
	scope.Scope().SetName(ScopeName)
	scope.LogRecords().EnsureCapacity(len(matches))
	for _, m := range matches {
		m.CopyTo(scope.LogRecords().AppendEmpty())
	}
	return logs
}

// CopyTo writes the match into an empty record.
func (m *Match) CopyTo(record plog.LogRecord) {
	record.SetEventName(m.Name)
	record.SetTimestamp(pcommon.NewTimestampFromTime(m.Time))
	record.SetTraceID(m.Trace.ID)
	record.SetSpanID(m.Trace.Span)
	for i, name := range severities {
		if name == m.Severity {
			record.SetSeverityNumber(plog.SeverityNumber(4*i + 1))
			record.SetSeverityText(strings.ToUpper(name))
		}
	}
	if m.Message != "" {
		record.Body().SetStr(validText(m.Message))
	}
	attributes := record.Attributes()
	attributes.EnsureCapacity(len(m.Columns) + 2)
	for _, column := range m.Columns {
		if !Reserved(column.Name) {
			SetValue(attributes.PutEmpty(column.Name), column.Value)
		}
	}
	if !m.Own {
		attributes.PutStr(RuleKey, m.Name)
	}
	if m.State != "" {
		attributes.PutStr(StateKey, m.State)
	}
	if m.Reason != "" {
		attributes.PutStr(ReasonKey, m.Reason)
	}
	if m.Removed {
		attributes.PutBool(RemovedKey, true)
	}
	attributes.PutStr(UIDKey, m.UID)
}

// FromRecord reads any record as a match that has no actions. The resource's attributes follow the
// record's own, which win.
func FromRecord(resource pcommon.Resource, record plog.LogRecord) *Match {
	m := &Match{Name: record.EventName(), UID: uidOf(record), Time: record.Timestamp().AsTime()}
	if record.Timestamp() == 0 {
		m.Time = record.ObservedTimestamp().AsTime()
	}
	if name, ok := record.Attributes().Get("event.name"); ok && m.Name == "" {
		m.Name = name.AsString()
	}
	m.readContent(record)
	for name, attribute := range resource.Attributes().All() {
		if _, shadowed := record.Attributes().Get(name); !shadowed && !Reserved(name) {
			m.Columns = append(m.Columns, Column{Name: name, Type: epl.TypeAny, Value: binding.ValueOf(attribute)})
		}
	}
	return m
}

// readContent takes the parts of a record that a processor on the way may have edited, to redact them for one.
func (m *Match) readContent(record plog.LogRecord) {
	m.Message, m.Severity, m.Trace = record.Body().AsString(), "", TraceOf(record)
	if n := int(record.SeverityNumber()); n >= 1 && n <= 4*len(severities) {
		m.Severity = severities[(n-1)/4]
	}
	declared := m.Columns
	m.Columns = make([]Column, 0, record.Attributes().Len())
	for name, attribute := range record.Attributes().All() {
		if Reserved(name) {
			continue
		}
		column := Column{Name: name, Type: epl.TypeAny, Value: binding.ValueOf(attribute)}
		for _, d := range declared {
			if d.Name == name && d.Value.Kind() == column.Value.Kind() {
				column.Type = d.Type
				break
			}
		}
		m.Columns = append(m.Columns, column)
	}
}

// Reserved reports whether name is one of the attributes that a record has beside its columns.
func Reserved(name string) bool {
	return name == RuleKey || name == StateKey || name == ReasonKey || name == RemovedKey || name == UIDKey
}

func uidOf(record plog.LogRecord) string {
	if uid, ok := record.Attributes().Get(UIDKey); ok {
		return uid.AsString()
	}
	return ""
}

// validText keeps one stray byte in a log line from making a backend refuse a whole batch of matches.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// SetValue writes v into a value of a record.
func SetValue(to pcommon.Value, v epl.Value) {
	items := v.Items()
	switch v.Kind() {
	case epl.KindNull:
	case epl.KindBool:
		to.SetBool(v.Bool())
	case epl.KindInt:
		to.SetInt(v.Int())
	case epl.KindFloat:
		to.SetDouble(v.Float())
	case epl.KindString:
		to.SetStr(validText(v.Str()))
	case epl.KindList:
		list := to.SetEmptySlice()
		for _, item := range items {
			SetValue(list.AppendEmpty(), item)
		}
	case epl.KindMap:
		entries := to.SetEmptyMap()
		for i := 0; i+1 < len(items); i += 2 {
			SetValue(entries.PutEmpty(validText(items[i].String())), items[i+1])
		}
	}
}
