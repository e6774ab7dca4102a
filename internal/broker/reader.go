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

const (
	// maxHeaders bounds those that are copied to each of a message's records.
	maxHeaders = 64
	// maxStreams bounds the destinations whose decoders are kept. At the limit they all start anew.
	maxStreams = 10_000
)

// reader turns messages into log records.
type reader struct {
	name     string
	protocol *decoder.Protocol // nil for OTLP
	otlp     plog.Unmarshaler
	maxMiB   int
	streams  map[string]decoder.Decoder // by destination; nil if each message is decoded by itself

	events  decoder.Batch // of the batch in hand
	senders []*Incoming   // of each event

	life     string // differs between any two readers, and any two runs
	admitted uint64
}

func newReader(config ReceiverConfig, node, receiver string) (r *reader, err error) {
	r = &reader{name: config.Decoder.Type, maxMiB: config.MaxMessageMiB, events: decoder.Batch{Node: node, Scope: receiver}, life: rand.Text()[:16]}
	switch r.name {
	case otlpProto:
		r.otlp = new(plog.ProtoUnmarshaler)
	case otlpJSON:
		r.otlp = new(plog.JSONUnmarshaler)
	default:
		if r.protocol, err = config.Decoder.Build(); err != nil && strings.HasPrefix(r.name, "otlp") {
			err = fmt.Errorf("the decoders of OTLP are otlp_proto and otlp_json, not %q", r.name)
		}
	}
	// A message that is decoded by itself gives the same records after a restart, whatever came before it.
	// But gateways publish NMEA a sentence at a time, and an AIS message may take several.
	if r.name == "nmea" {
		r.streams = map[string]decoder.Decoder{}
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

// admit stamps a message that has just arrived. It may run beside the other methods.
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

func (r *reader) origin(m *Incoming) decoder.Origin {
	return decoder.Origin{Device: m.Destination, Protocol: r.name, Time: m.arrived, UID: m.uid}
}

// load makes a batch the one in hand. A message that cannot be decoded gets a Fault, and gives a device.error.
func (r *reader) load(batch []*Incoming) {
	r.events.Reset()
	if r.senders = nil; r.otlp != nil {
		return
	}
	for _, m := range batch {
		if m.Fault == nil {
			m.Fault = r.events.Decode(r.decoder(m.Destination), r.origin(m), m.Body)
			m.blemish = r.events.Rejected()
		}
		if m.Fault != nil {
			r.events.Reject(r.origin(m), m.Body, len(m.Body), m.Fault)
		}
		for len(r.senders) < r.events.Len() {
			r.senders = append(r.senders, m)
		}
	}
}

func (r *reader) decoder(destination string) decoder.Decoder {
	if r.streams == nil {
		return r.protocol.New()
	}
	if r.streams[destination] == nil {
		if len(r.streams) == maxStreams {
			clear(r.streams)
		}
		r.streams[destination] = r.protocol.New()
	}
	return r.streams[destination]
}

// records returns those of the batch in hand, or of one of its messages. Each call makes them anew and the same,
// since a pipeline owns what it was given even if it refuses it.
func (r *reader) records(messages []*Incoming) plog.Logs {
	if r.otlp == nil {
		return r.decoded(messages)
	}
	logs := plog.NewLogs()
	for _, m := range messages {
		if m.Fault == nil {
			m.Fault = r.readOTLP(m, logs)
		}
		if m.Fault != nil {
			r.failure(m).ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
		}
	}
	return logs
}

func (r *reader) decoded(messages []*Incoming) plog.Logs {
	logs, senders := r.events.Logs(), r.senders
	logs.ResourceLogs().RemoveIf(func(resource plog.ResourceLogs) bool {
		records := resource.ScopeLogs().At(0).LogRecords()
		records.RemoveIf(func(record plog.LogRecord) bool {
			sender := senders[0]
			if senders = senders[1:]; len(messages) == 1 && sender != messages[0] {
				return true
			}
			describe(record, sender)
			return false
		})
		return records.Len() == 0
	})
	return logs
}

// failure returns a device.error for a message that has a Fault.
func (r *reader) failure(m *Incoming) plog.Logs {
	events, origin := decoder.Batch{Node: r.events.Node, Scope: r.events.Scope}, r.origin(m)
	origin.UID += "!" // the rules may have seen its records, if the pipeline refused those afterwards
	events.Reject(origin, m.Body, len(m.Body), m.Fault)
	logs := events.Logs()
	for _, record := range match.Records(logs) {
		describe(record, m)
	}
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
