// Package signals turns metric data points and spans into log records that rules read as `metric` and
// `span` events. The events connector and `reflex replay` share it.
//
// A record has no body and no severity, so that rules about log lines do not see text or errors in it.
package signals

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// The event types, which internal/rulefiles/schemas/signals.epl declares.
const (
	MetricEvent = "metric"
	SpanEvent   = "span"
)

// shadowedPrefix renames an attribute that has the name of one of the event's own properties.
const shadowedPrefix = "attribute."

// newRecord starts an event with the attributes of what it is made from, and leaves the names in own free.
func newRecord(records plog.LogRecordSlice, event string, at pcommon.Timestamp, attributes pcommon.Map, own []string) plog.LogRecord {
	record := records.AppendEmpty()
	record.SetEventName(event)
	record.SetTimestamp(at)
	properties := record.Attributes()
	properties.EnsureCapacity(attributes.Len() + len(own))
	attributes.CopyTo(properties) // a Put for each would search all those before it
	for _, name := range own {
		if value, taken := attributes.Get(name); taken {
			properties.Remove(name)
			value.CopyTo(properties.PutEmpty(shadowedPrefix + name))
		}
	}
	return record
}

func putText(properties pcommon.Map, name, text string) {
	if text != "" {
		properties.PutStr(name, text)
	}
}
