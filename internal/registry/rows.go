package registry

import (
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// RowOf returns a match as the console shows it.
func RowOf(m *match.Match) Row {
	return Row{
		Rule: m.Name, Time: m.Time, UID: m.UID, Severity: m.Severity, State: m.State, Reason: m.Reason, Message: m.Message, Removed: m.Removed,
		TraceID: m.Trace.ID.String(), SpanID: m.Trace.Span.String(), Row: matchtext.AppendRowJSON(nil, m.Columns),
	}
}
