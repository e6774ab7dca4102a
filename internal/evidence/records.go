package evidence

import (
	"encoding/binary"
	"math"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Senders choose the types' names, so the lanes are bounded. Types beyond these share a lane with records of no type.
const (
	maxRecordLanes = 1024
	maxLaneName    = 128
	sharedLane     = ""
)

// A type that comes at under this share of the throttle's rate is rare, and is copied even during a flood.
const rareShare = 64

// maxRecordBytes, with the resource, is far above a stack trace. It bounds the time that one record takes to read back.
const maxRecordBytes = 128 << 10

// recordStore keeps records as they arrived, in a lane for each type.
//
// An entry's header is its resource's attributes. The entry is its serial, its time in Unix nanoseconds,
// its severity, its own name if that is not its lane's, its body, and its attributes' keys and values in turn.
type recordStore struct {
	mu sync.Mutex
	store
	throttle throttle
	serial   uint64
	resource header
	entry    wire.Writer
}

// Arrived keeps a copy of a batch that a processor has admitted.
func (k *Keeper) Arrived(wall time.Time, logs plog.Logs) {
	s := &k.records
	s.mu.Lock()
	defer s.mu.Unlock()
	s.throttle.update(wall.UnixNano(), s.budget)
	var l *lane
	now := pcommon.NewTimestampFromTime(wall)
	for _, resource := range logs.ResourceLogs().All() {
		s.resource = header{id: s.resource.id + 1, data: appendAttributes(s.resource.data[:0], resource.Resource().Attributes())}
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if name := binding.TypeName(record); l == nil || l.name != name {
					l = s.laneFor(name)
					l.rate.update(int64(now), s.budget/rareShare)
				}
				s.keep(l, record, now)
			}
		}
	}
	if cap(s.entry)+cap(s.resource.data) > maxRecordBytes {
		s.entry, s.resource.data = nil, nil
	}
}

func (s *recordStore) laneFor(typeName string) *lane {
	if l := s.lanes[typeName]; l != nil {
		return l
	} else if len(s.lanes) >= maxRecordLanes || len(typeName) > maxLaneName {
		return s.lane(sharedLane)
	}
	return s.lane(strings.Clone(typeName))
}

func (s *recordStore) keep(l *lane, record plog.LogRecord, now pcommon.Timestamp) {
	at := record.Timestamp()
	if at == 0 {
		at = record.ObservedTimestamp()
	}
	if at == 0 || at > now {
		at = now
	}
	millis := int64(at) / int64(time.Millisecond)
	if s.throttle.paused && (l.missed != never || l.rate.paused) {
		l.missed = max(l.missed, millis)
		return
	}
	l.lost, l.missed = max(l.lost, l.missed), never
	s.serial++
	w := s.entry[:0]
	w.Uint(s.serial)
	w.Fixed(uint64(at))
	w.Int(int64(record.SeverityNumber()))
	if l.name == sharedLane {
		w.Text(record.EventName())
	}
	w.Value(binding.ValueOf(record.Body()))
	if s.entry = appendAttributes(w, record.Attributes()); len(s.entry)+len(s.resource.data) > maxRecordBytes {
		l.tooLarge++
		return
	}
	s.add(l, millis, &s.resource, s.entry)
	s.throttle.spent, l.rate.spent = s.throttle.spent+len(s.entry), l.rate.spent+len(s.entry)
}

func appendAttributes(data []byte, attributes pcommon.Map) []byte {
	for key, value := range attributes.All() {
		data = epl.AppendValue(append(binary.AppendUvarint(data, uint64(len(key))), key...), binding.ValueOf(value))
	}
	return data
}

func (s *recordStore) copyLanes(wanted func(name string) bool) []*lane {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.copyLanes(wanted)
}

// record is a kept record, read only as far as its time.
type record struct {
	serial         uint64
	at             int64 // Unix nanoseconds
	lane           *lane
	resource, rest []byte
}

func (r *record) millis() int64 { return r.at / int64(time.Millisecond) }

// eachRecord yields the records of a lane.
func (l *lane) eachRecord(yield func(record) bool) {
	for resource, entry := range l.entries() {
		r := wire.NewReader(entry)
		if !yield(record{serial: r.Uint(), at: int64(min(r.Fixed(), math.MaxInt64)), lane: l, resource: resource, rest: r.Rest()}) {
			return
		}
	}
}

// content reads the rest of a record. The attributes are keys and values in turn.
func (r *record) content() (severity int64, name string, body epl.Value, attributes []epl.Value) {
	in := wire.NewReader(r.rest)
	if severity, name = in.Int(), r.lane.name; name == sharedLane {
		name = in.Text()
	}
	body = in.Value()
	return severity, name, body, readAttributes(in.Rest())
}

func readAttributes(data []byte) (pairs []epl.Value) {
	for in := wire.NewReader(data); len(in.Rest()) > 0; {
		pairs = append(pairs, epl.Bytes(in.Bytes()), in.Value())
	}
	return pairs
}

// rebinder binds kept records as the processor binds those that arrive.
type rebinder struct {
	*binding.Binder
	resource *byte // the first of the header that the binder has
	log      plog.LogRecord
}

func newRebinder(program *epl.Program) *rebinder {
	b := &rebinder{Binder: binding.New(program), log: plog.NewLogRecord()}
	b.SetResource(pcommon.NewResource())
	return b
}

// load makes a record the one that bind takes, and returns its log.record.uid, or "".
func (b *rebinder) load(r *record) (uid string) {
	if first := firstOf(r.resource); first != b.resource {
		resource := pcommon.NewResource()
		putAll(resource.Attributes(), readAttributes(r.resource))
		b.SetResource(resource)
		b.resource = first
	}
	severity, name, body, attributes := r.content()
	b.log = plog.NewLogRecord()
	b.log.SetEventName(name)
	b.log.SetSeverityNumber(plog.SeverityNumber(severity))
	match.SetValue(b.log.Body(), body)
	putAll(b.log.Attributes(), attributes)
	if value, found := b.log.Attributes().Get(match.UIDKey); found {
		return value.AsString()
	}
	return ""
}

func (b *rebinder) bind(send binding.Sink) { b.BindLog(b.log, send) }

// firstOf identifies a header, which lies in a chunk that does not change.
func firstOf(header []byte) *byte {
	if len(header) == 0 {
		return nil
	}
	return &header[0]
}

func putAll(to pcommon.Map, pairs []epl.Value) {
	to.EnsureCapacity(len(pairs) / 2)
	for i := 0; i+1 < len(pairs); i += 2 {
		match.SetValue(to.PutEmpty(pairs[i].Str()), pairs[i+1])
	}
}
