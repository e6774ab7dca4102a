package decoder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/probe"
)

// ErrPanic is the error of a decoder that panicked.
var ErrPanic = errors.New("the decoder panicked")

// maxKept is how many properties a batch keeps room for between uses: 16 MB.
const maxKept = 1 << 18

// Origin says where and when a frame came.
type Origin struct {
	Device   string
	Protocol string
	Time     time.Time
	// UID, if set, is the same whenever this frame is delivered again, so that rules count its events once.
	UID string
	// Proven says that the sender has proved to be Device, so that no record may name another.
	Proven bool
}

// Batch gathers the events of many frames, for a receiver. It is not for concurrent use.
type Batch struct {
	// Node is the records' host.name, and Scope is the receiver's id.
	Node, Scope string

	out    Output
	life   string
	serial uint64 // of the first event
}

// Decode adds a frame's events. If the decoder fails or panics it adds none, and the caller may Reject the frame.
func (b *Batch) Decode(decoder Decoder, origin Origin, frame []byte) (err error) {
	events, properties := len(b.out.events), len(b.out.properties)
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case limitError:
			err = cause
		default:
			err = fmt.Errorf("%w: %v", ErrPanic, cause)
		}
		if err != nil {
			b.out.truncate(events, properties)
		}
	}()
	return decoder.Decode(frame, b.From(origin))
}

// From returns the output for events that the receiver makes itself.
func (b *Batch) From(origin Origin) *Output {
	b.out.origin, b.out.given, b.out.rejected = origin, 0, nil
	return &b.out
}

// Reject adds a device.error. The frame was size bytes long, and begins with head.
func (b *Batch) Reject(origin Origin, head []byte, size int, err error) {
	b.From(origin).reject(head, size, err)
}

// Rejected returns the cause of the last device.error that the latest frame gave, or nil.
func (b *Batch) Rejected() error { return b.out.rejected }

// Len counts the events.
func (b *Batch) Len() int { return len(b.out.events) }

// At returns an event's type and device.id.
func (b *Batch) At(i int) (name, device string) {
	return b.out.events[i].name, b.out.events[i].origin.Device
}

// Reset empties the batch for its next use.
func (b *Batch) Reset() {
	b.serial += uint64(b.Len())
	b.out.truncate(0, 0)
	if cap(b.out.properties) > maxKept { // one huge message must not be paid for ever
		b.out = Output{}
	}
}

// Logs returns the events as log records. Each call makes them anew and the same, since a pipeline owns
// what it was given even if it refuses it.
func (b *Batch) Logs() plog.Logs {
	logs, uids := plog.NewLogs(), b.uids()
	var records plog.LogRecordSlice
	var clock string
	for i := range b.out.events {
		e := &b.out.events[i]
		// Skew is judged for each resource, so a device that tells the time gets its own.
		stamp, owner := e.origin.Time, ""
		if !e.time.IsZero() {
			stamp, owner = e.time, e.origin.Device
		}
		if i == 0 || owner != clock {
			records, clock = b.addResource(logs, owner), owner
		}
		record := records.AppendEmpty()
		record.SetEventName(valid(e.name))
		record.SetTimestamp(pcommon.NewTimestampFromTime(stamp))
		record.SetObservedTimestamp(pcommon.NewTimestampFromTime(e.origin.Time))
		attributes := record.Attributes()
		attributes.EnsureCapacity(e.to - e.from + 3)
		attributes.PutStr(probe.UIDKey, uids[i]) // first, so that a sender's own replaces it
		for j := e.from; j < e.to; j++ {
			b.out.properties[j].put(attributes)
		}
		attributes.PutStr(DeviceKey, valid(e.origin.Device))
		attributes.PutStr(ProtocolKey, e.origin.Protocol)
	}
	return logs
}

func (b *Batch) addResource(logs plog.Logs, device string) plog.LogRecordSlice {
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr(probe.NodeKey, b.Node)
	scope := resource.ScopeLogs().AppendEmpty()
	scope.Scope().SetName(b.Scope)
	if device != "" {
		resource.Resource().Attributes().PutStr(DeviceKey, valid(device))
	}
	return scope.LogRecords()
}

// uids cuts all the events' ids from one string.
func (b *Batch) uids() []string {
	if b.life == "" {
		b.life = rand.Text()[:16]
	}
	var text strings.Builder
	var digits [20]byte
	text.Grow(b.Len() * (len(b.life) + 8))
	uids := make([]string, b.Len())
	for i := range uids {
		e, start := &b.out.events[i], text.Len()
		prefix, number := b.life, b.serial+uint64(i)
		if e.origin.UID != "" {
			prefix, number = valid(e.origin.UID), uint64(e.index)
		}
		text.WriteString(prefix)
		text.WriteByte('/')
		text.Write(strconv.AppendUint(digits[:0], number, 16))
		uids[i] = text.String()[start:]
	}
	return uids
}

func (p *property) put(attributes pcommon.Map) {
	switch name := valid(p.name); p.kind {
	case kindString:
		attributes.PutStr(name, valid(p.text))
	case kindInt:
		attributes.PutInt(name, int64(p.bits))
	case kindFloat:
		attributes.PutDouble(name, math.Float64frombits(p.bits))
	case kindBool:
		attributes.PutBool(name, p.bits == 1)
	case kindNested:
		_ = attributes.PutEmpty(name).FromRaw(validNested(p.nested)) // what Value does not take stays null
	}
}

// valid mends text, since one stray byte would have a backend refuse the whole batch.
func valid(text string) string {
	if utf8.ValidString(text) { // which is several times faster
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func validNested(value any) any {
	switch value := value.(type) {
	case string:
		return valid(value)
	case []any:
		mended := make([]any, len(value))
		for i, item := range value {
			mended[i] = validNested(item)
		}
		return mended
	case map[string]any:
		mended := make(map[string]any, len(value))
		for key, item := range value {
			mended[valid(key)] = validNested(item)
		}
		return mended
	}
	return value
}
