package match

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl"
)

// The types of the events by which the processor reports on itself.
const (
	LimitEvent   = "reflex.limit"   // something reached its limit, and its oldest part was shed
	FailureEvent = "reflex.failure" // a rule failed, and the others go on
	WarningEvent = "reflex.warning" // something needs an operator: damaged state, a skewed source, an untaken action
)

// OwnSchemas declares those types, so that rules can watch Reflex.
const OwnSchemas = `create schema reflex.limit(rule string, kind string, message string);
create schema reflex.failure(rule string, kind string, message string);
create schema reflex.warning(rule string, kind string, message string);
`

// OwnEvent returns an event of one of those types. The rule is "" if it concerns none.
func OwnEvent(eventType string, at time.Time, rule, kind, message string) *Match {
	m := &Match{Name: eventType, Time: at, Severity: "warn", Message: message, Own: true, Columns: []Column{
		{Name: "rule", Type: epl.TypeString},
		{Name: "kind", Type: epl.TypeString, Value: epl.String(kind)},
		{Name: "message", Type: epl.TypeString, Value: epl.String(message)},
	}}
	if rule != "" {
		m.Columns[0].Value = epl.String(rule)
	}
	if eventType == FailureEvent {
		m.Severity = "error"
	}
	return m
}
