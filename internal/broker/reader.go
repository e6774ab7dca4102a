package broker

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	_ "github.com/otelcol-reflex/reflex/internal/decoders" // the bundled ones
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// The attributes that say where a decoded record came from.
const (
	destinationKey = "messaging.destination.name"
	idKey          = "messaging.message.id"
	headerPrefix   = "messaging.header."
)

// maxHeaders bounds those that are copied to each of a message's records.
const maxHeaders = 64

// reader turns messages into log records. Each message is decoded by itself, so one that is read again,
// now or after a restart, gives the same records.
type reader struct {
	name     string
	protocol *decoder.Protocol // nil for OTLP
	otlp     plog.Unmarshaler
	maxMiB   int
	events   decoder.Batch

	life     string // differs between any two readers, and any two runs
	admitted uint64
}

func newReader(config ReceiverConfig, node, receiver string) (r *reader, err error) {
	r = &reader{name: config.Decoder.Type, maxMiB: config.MaxMessageMiB, events: decoder.Batch{Node: node, Scope: receiver}, life: rand.Text()[:16]}
	switch r.name {
	case otlpProto:
		r.otlp = new(plog.ProtoUnmarshaler)
	case otlpJSON:
		r.otlp = &plog.JSONUnmarshaler{}
	default:
		if r.protocol, err = config.Decoder.Build(); err != nil && strings.HasPrefix(r.name, "otlp") {
			err = fmt.Errorf("the decoders of OTLP are otlp_proto and otlp_json, not %q", r.name)
		}
	}
	if r.otlp != nil && len(config.Decoder.Settings) > 0 {
		err = fmt.Errorf("decoder %s has no settings", r.name)
	}
	return r, err
}

func (r *reader) schemas() string {
	if r.protocol == nil {
		return ""
	}
	return r.protocol.Schemas()
}

// admit stamps a message that has just arrived. It may run beside read.
func (r *reader) admit(m *Incoming, now time.Time) {
	m.arrived = now
	if len(m.Body) > r.maxMiB*mebibyte {
		m.Fault = fmt.Errorf("the message has %d bytes, and max_message_mib is %d", len(m.Body), r.maxMiB)
	}
	if r.admitted++; m.ID == "" {
		m.uid = r.life + strconv.FormatUint(r.admitted, 16)
		return
	}
	// The body counts too, since some senders use an id twice.
	seed := xxh3.HashString(r.events.Scope + "\x00" + m.Destination + "\x00" + m.ID)
	sum := xxh3.Hash128Seed(m.Body, seed).Bytes()
	m.uid = hex.EncodeToString(sum[:])
}

// read returns the messages' records. A message that cannot be decoded gets a Fault, and gives a device.error.
func (r *reader) read(batch []*Incoming) plog.Logs {
	defer r.events.Reset()
	logs := plog.NewLogs()
	var senders []*Incoming // of each event
	for _, m := range batch {
		origin := decoder.Origin{Device: m.Destination, Protocol: r.name, Time: m.arrived, UID: m.uid}
		switch {
		case m.Fault != nil:
		case r.otlp != nil:
			m.Fault = r.readOTLP(m, logs)
		default:
			m.Fault = r.events.Decode(r.protocol.New(), origin, m.Body)
			m.blemish = r.events.Rejected()
		}
		if m.Fault != nil {
			origin.UID += "!" // the rules may have seen its records, if the pipeline refused those afterwards
			r.events.Reject(origin, m.Body, len(m.Body), m.Fault)
		}
		for len(senders) < r.events.Len() {
			senders = append(senders, m)
		}
	}
	events, i := r.events.Logs(), 0
	for _, record := range match.Records(events) {
		describe(record, senders[i])
		i++
	}
	events.ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
	return logs
}

// readOTLP adds a message's records to logs. Those without a uid get one, since the rules cannot know
// a repeated message by its batch, which may be another the second time.
func (r *reader) readOTLP(m *Incoming, logs plog.Logs) error {
	read, err := r.otlp.UnmarshalLogs(m.Body)
	n := 0
	if err == nil {
		for _, record := range match.Records(read) {
			if uid, found := record.Attributes().GetOrPutEmpty(match.UIDKey); !found {
				uid.SetStr(m.uid + "/" + strconv.FormatInt(int64(n), 16))
			}
			n++
		}
	}
	if n == 0 { // both encodings skip unknown fields, so much that is no OTLP reads as empty
		return fmt.Errorf("it is not OTLP logs as %s: %w", r.name, cmp.Or(err, errors.New("it holds no record")))
	}
	read.ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
	return nil
}

// describe adds to a record what its message says beside its body.
func describe(record plog.LogRecord, m *Incoming) {
	// Without the sender's stamp, a backlog would look like a burst.
	if record.Timestamp() == record.ObservedTimestamp() && m.Time.Unix() > 0 && m.Time.Before(m.arrived) {
		record.SetTimestamp(pcommon.NewTimestampFromTime(m.Time))
	}
	attributes := record.Attributes()
	attributes.PutStr(destinationKey, validText(m.Destination))
	if m.ID != "" {
		attributes.PutStr(idKey, validText(m.ID))
	}
	if len(m.Headers) == 0 {
		return
	}
	names := slices.Sorted(maps.Keys(m.Headers))
	for _, name := range names[:min(len(names), maxHeaders)] {
		if value := Plain(m.Headers[name]); value != nil {
			_ = attributes.PutEmpty(headerPrefix + validText(name)).FromRaw(value) // it takes all that Plain gives
		}
	}
}
