package match

import "github.com/otelcol-reflex/reflex/epl"

// FromRow copies what an engine says of a match. Its time is the engine's, and it has no uid or actions yet.
func FromRow(row *epl.Match) *Match {
	rule := row.Rule
	m := &Match{
		Name: rule.Name, Time: row.Time, Severity: rule.Severity, Message: row.Message(),
		Removed: row.Removed, State: row.State, Reason: row.Reason, Columns: make([]Column, len(rule.Columns)),
	}
	for i, column := range rule.Columns {
		m.Columns[i] = Column{Name: column.Name, Type: column.Type.Kind, Value: row.Values[i].Clone()}
	}
	return m
}
