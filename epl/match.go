package epl

import (
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// The states of an alert.
const (
	Firing   = result.Firing
	Resolved = result.Resolved
)

// Match is a row that a rule emits. It is valid only during the listener's call; Clone, Get and Row make copies.
type Match struct {
	Rule    *Rule
	Time    time.Time // the engine's clock
	Values  []Value   // one for each of Rule.Columns; nested events are maps
	Removed bool      // it is a row of the remove stream

	State  string  // Firing or Resolved, for a rule with @Alert
	Reason string  // why an alert was resolved although its condition may hold: edited, removed, shed or ended
	Group  []Value // an alert's key, which is the same when it fires and when it resolves

	// Serial counts the rule's matches before this one, and Epoch tells one life of its state from another.
	// Both are saved with the state, so together they name a match for good.
	Serial, Epoch uint64
}

// Get returns a column as nil, bool, int64, float64, string, []any or map[string]any.
func (m *Match) Get(column string) any {
	if i := slices.IndexFunc(m.Rule.Columns, func(c Column) bool { return c.Name == column }); i >= 0 {
		return m.Values[i].Any()
	}
	return nil
}

// Row returns all the columns, as Get does.
func (m *Match) Row() map[string]any {
	row := make(map[string]any, len(m.Values))
	for i, column := range m.Rule.Columns {
		row[column.Name] = m.Values[i].Any()
	}
	return row
}

// Message returns the rule's @Message with its columns filled in, or "" if it has none.
func (m *Match) Message() string {
	if m.Rule.planned == nil {
		return ""
	}
	var text []byte
	for _, part := range m.Rule.planned.Message {
		if text = append(text, part.Text...); part.Column >= 0 {
			text = m.Values[part.Column].AppendText(text)
		}
	}
	return string(text)
}

// Clone returns a copy that can be kept.
func (m *Match) Clone() *Match {
	clone := *m
	if clone.Values = value.List(m.Values).Clone().Items(); m.Group != nil {
		clone.Group = value.List(m.Group).Clone().Items()
	}
	return &clone
}
