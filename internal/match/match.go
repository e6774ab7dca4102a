// Package match carries what rules find from the cep processor to the exporters: as log records,
// which anyone can read, and as addresses in the call's context, which no sender can forge.
package match

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl"
)

// Match is one row of a rule, or one of Reflex's own events. It owns its memory.
type Match struct {
	Name     string // the rule's, or the own event's type
	UID      string // the same on every redelivery, and different between any two matches
	Time     time.Time
	Severity string // trace, debug, info, warn, error, fatal, or ""
	Message  string
	Columns  []Column
	Own      bool   // one of Reflex's own events, which no rule made
	Removed  bool   // of the remove stream, which triggers no action
	State    string // "", or "firing" or "resolved" for an alert
	Reason   string // why an alert was resolved although its condition may hold
	Group    string // the same in an alert's firing and resolved rows, and different between its groups
	// Refilling says that the rule had shed state, so the match may rest on a part of its window.
	Refilling bool
	Actions   []Action
	Trace     Trace // of the record that completed the match; zero if that had none, or if time did

	// Origin names the processor's state. Its matches are first offered in the order of Sequence,
	// which starts at 1, so an exporter knows a redelivery by the greatest Sequence that it has taken.
	Origin   string
	Sequence uint64
}

// Column is a named value of a row. Type is the declared type, which a null value does not show.
type Column struct {
	Name  string
	Type  epl.TypeKind
	Value epl.Value
}

// Action is one @Action of a rule.
type Action struct {
	Index  int    // its place among the rule's actions
	To     string // an exporter's id
	Params []Param
}

// Param is an argument of an @Action, other than `to`.
type Param struct {
	Name  string
	Value epl.Value
}

// Get returns the value of a column, and whether the match has that column.
func (m *Match) Get(column string) (epl.Value, bool) {
	for _, c := range m.Columns {
		if c.Name == column {
			return c.Value, true
		}
	}
	return epl.Value{}, false
}

// Size estimates the memory that the match holds. It is the same after Encode and Decode.
func (m *Match) Size() int64 {
	const fixed, perColumn = 320, 48
	size := fixed + len(m.Message) + perColumn*len(m.Columns)
	for _, column := range m.Columns {
		size += valueSize(column.Value)
	}
	return int64(size)
}

func valueSize(v epl.Value) int {
	const perItem = 16
	size := len(v.Str())
	for _, item := range v.Items() {
		size += perItem + valueSize(item)
	}
	return size
}

// Detach copies what a decoded match shares with the bytes that it was read from, so that those can be freed.
func (m *Match) Detach() {
	for i := range m.Columns {
		m.Columns[i].Value = m.Columns[i].Value.Clone()
	}
	for _, action := range m.Actions {
		for i := range action.Params {
			action.Params[i].Value = action.Params[i].Value.Clone()
		}
	}
}
