package broker

import (
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// The attributes that say where a decoded record came from.
const (
	destinationKey = "messaging.destination.name"
	idKey          = "messaging.message.id"
	headerPrefix   = "messaging.header."
)

// Headers are copied to each of a message's records, so without bounds a small message could fill the memory.
// The copies may take the greater of the two sizes.
const (
	maxHeaders            = 64
	headerBytesPerMessage = mebibyte
	headerBytesPerRecord  = 2 << 10
)

// labels are what a message says beside its body, made fit for its records.
type labels struct {
	destination, id string
	headers         []header
}

type header struct {
	key   string
	value any
}

// label prepares the labels for that many records.
func (m *Incoming) label(records int) {
	m.labels = labels{destination: validText(m.Destination), id: validText(m.ID)}
	if len(m.Headers) == 0 || records == 0 {
		return
	}
	names, room := slices.Sorted(maps.Keys(m.Headers)), max(headerBytesPerMessage/records, headerBytesPerRecord)
	for _, name := range names[:min(len(names), maxHeaders)] {
		value := Plain(m.Headers[name])
		if size := len(name) + sizeOf(value); value != nil && size <= room {
			m.labels.headers, room = append(m.labels.headers, header{headerPrefix + validText(name), value}), room-size
		}
	}
}

// sizeOf is about how many bytes a value that Plain gave takes.
func sizeOf(value any) int {
	size := 16
	switch value := value.(type) {
	case string:
		size += len(value)
	case []byte:
		size += len(value)
	case []any:
		for _, item := range value {
			size += sizeOf(item)
		}
	case map[string]any:
		for key, item := range value {
			size += len(key) + sizeOf(item)
		}
	}
	return size
}

// describe gives a record its message's labels and time.
func (m *Incoming) describe(record plog.LogRecord) {
	// Without the sender's stamp, a backlog would look like a burst.
	if record.Timestamp() == record.ObservedTimestamp() && m.Time.Unix() > 0 && m.Time.Before(m.arrived) {
		record.SetTimestamp(pcommon.NewTimestampFromTime(m.Time))
	}
	attributes := record.Attributes()
	attributes.PutStr(destinationKey, m.labels.destination)
	if m.labels.id != "" {
		attributes.PutStr(idKey, m.labels.id)
	}
	for _, h := range m.labels.headers {
		_ = attributes.PutEmpty(h.key).FromRaw(h.value) // it takes all that Plain gives
	}
}
