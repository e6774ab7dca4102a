package broker

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"go.opentelemetry.io/collector/pdata/plog"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	_ "github.com/otelcol-reflex/reflex/internal/decoders" // the bundled ones
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// maxStreams bounds the destinations whose decoders are kept. At the limit they all start anew.
const maxStreams = 10_000

var errNoRecord = errors.New("it holds no record")

// reader turns messages into log records.
type reader struct {
	name     string
	protocol *decoder.Protocol // nil for OTLP
	otlp     func([]byte) (plog.Logs, error)
	maxMiB   int
	streams  map[string]decoder.Decoder // by destination; nil if each message is decoded by itself

	events  decoder.Batch           // of the batch in hand
	senders []*Incoming             // of each event
	size    int                     // how many messages it has
	shares  map[*Incoming]plog.Logs // each one's records, once they are offered one by one

	life     string // differs between any two readers, and any two runs
	admitted uint64
}

func newReader(config ReceiverConfig, node, receiver string) (r *reader, err error) {
	r = &reader{name: config.Decoder.Type, maxMiB: config.MaxMessageMiB, events: decoder.Batch{Node: node, Scope: receiver}, life: rand.Text()[:16]}
	switch r.name {
	case otlpProto:
		r.otlp = new(plog.ProtoUnmarshaler).UnmarshalLogs
	case otlpJSON:
		r.otlp = readOTLPJSON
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
	if r.senders, r.size, r.shares = nil, len(batch), nil; r.otlp != nil {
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
		m.label(r.events.Len() - len(r.senders))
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
	if len(messages) == r.size {
		return r.whole()
	} else if r.shares == nil {
		r.shares = r.divide(r.whole())
	}
	logs := plog.NewLogs()
	if share, found := r.shares[messages[0]]; found {
		share.CopyTo(logs)
	}
	return logs
}

func (r *reader) whole() plog.Logs {
	logs, senders := r.events.Logs(), r.senders
	for _, record := range match.Records(logs) {
		senders[0].describe(record)
		senders = senders[1:]
	}
	return logs
}

// divide moves the batch's records apart, by their messages.
func (r *reader) divide(whole plog.Logs) map[*Incoming]plog.Logs {
	shares, senders := map[*Incoming]plog.Logs{}, r.senders
	for _, resource := range whole.ResourceLogs().All() {
		records := plog.NewLogRecordSlice()
		resource.ScopeLogs().At(0).LogRecords().MoveAndAppendTo(records) // which leaves their heading
		var sender *Incoming
		var heading plog.ResourceLogs
		for _, record := range records.All() {
			if sender != senders[0] {
				sender = senders[0]
				if _, found := shares[sender]; !found {
					shares[sender] = plog.NewLogs()
				}
				heading = shares[sender].ResourceLogs().AppendEmpty()
				resource.CopyTo(heading)
			}
			record.MoveTo(heading.ScopeLogs().At(0).LogRecords().AppendEmpty())
			senders = senders[1:]
		}
	}
	return shares
}

// failure returns a device.error for a message that has a Fault.
func (r *reader) failure(m *Incoming) plog.Logs {
	events, origin := decoder.Batch{Node: r.events.Node, Scope: r.events.Scope}, r.origin(m)
	origin.UID += "!" // the rules may have seen its records, if the pipeline refused those afterwards
	events.Reject(origin, m.Body, len(m.Body), m.Fault)
	logs := events.Logs()
	m.label(1)
	for _, record := range match.Records(logs) {
		m.describe(record)
	}
	return logs
}

// readOTLP adds a message's records to logs. Those without a uid get one, since the rules cannot know
// a repeated message by its batch, which may be another the second time.
func (r *reader) readOTLP(m *Incoming, logs plog.Logs) error {
	read, err := r.otlp(m.Body)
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
		return fmt.Errorf("it is not OTLP logs as %s: %w", r.name, cmp.Or(err, errNoRecord))
	}
	read.ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
	return nil
}

// readOTLPJSON reads one request or several, as the file exporter writes them. The unmarshaler by itself
// would drop all but the first, and follow nesting to any depth.
func readOTLPJSON(body []byte) (plog.Logs, error) {
	all, values := plog.NewLogs(), json.NewDecoder(transform.NewReader(bytes.NewReader(body), unicode.BOMOverride(transform.Nop)))
	for {
		var value json.RawMessage
		if err := values.Decode(&value); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(value)
		if err != nil {
			return all, err
		} else if logs.LogRecordCount() == 0 {
			return all, errNoRecord
		}
		logs.ResourceLogs().MoveAndAppendTo(all.ResourceLogs())
	}
}
