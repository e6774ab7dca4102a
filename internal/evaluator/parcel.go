package evaluator

import (
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/retries"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// A parcel holds its head, the digests of the rules that it was bound for, a table of layouts, and a batch.
// The layouts let a partition use it even if it runs none of those rules: a rule that has not changed
// reads the same properties, by the same key.

type parcelHead struct {
	kind        BatchKind
	fingerprint retries.Fingerprint
	hasEvents   bool // the batch, for any partition
	own         []*match.Match
}

func (h parcelHead) encode(w *wire.Writer) {
	w.Uint(uint64(h.kind))
	w.Fixed(h.fingerprint.Hash)
	w.Uint(uint64(h.fingerprint.Precision))
	w.Bool(h.hasEvents)
	match.EncodeAll(w, h.own, func() {})
}

func decodeParcelHead(r *wire.Reader) parcelHead {
	return parcelHead{
		kind: BatchKind(r.Uint()), fingerprint: retries.Fingerprint{Hash: r.Fixed(), Precision: retries.Precision(r.Uint())},
		hasEvents: r.Bool(), own: match.DecodeAll(r),
	}
}

// parcelSlot says how to read one layout's events, for the running rules and for their successor.
type parcelSlot struct {
	values int
	as     [2]*layout // nil for rules that take their events from another binding
}

// AdmitParcel is Admit for a partition. A parcel whose head or table is malformed changes nothing.
// Whether a Coarse one is a retry is for the caller to say.
func (e *Evaluator) AdmitParcel(wall time.Time, parcel []byte, isRetry func(hash uint64) bool) error {
	r := wire.NewReader(parcel)
	head, rules := decodeParcelHead(r), e.boundRules()
	slots := readSlots(r, rules)
	if e.parcel.Decode(r); r.Err() != nil {
		return r.Err()
	}
	if head.kind == Input {
		fine := head.fingerprint.Precision == retries.Fine
		if fine && e.history.IsRetry(head.fingerprint) || !fine && isRetry(head.fingerprint.Hash) {
			e.Retried += uint64(len(e.parcel.Records))
			return nil
		} else if fine {
			e.history.Take(e.stage.Uptime(), head.fingerprint)
		}
	}
	e.batch.Reset()
	e.batch.Shared = head.hasEvents
	var start uint32
	for run, records := range e.parcel.All {
		for _, record := range records {
			e.unpack(run, record.Stamp, e.parcel.Data[start:record.End], slots, rules)
			start = record.End
		}
	}
	e.admitOwn(wall, head.own)
	return nil
}

func readSlots(r *wire.Reader, rules []*Rules) (slots []parcelSlot) {
	digests := make([]uint64, r.Len())
	for i := range digests {
		digests[i] = r.Fixed()
	}
	table := wire.NewReader(r.Bytes())
	for len(table.Rest()) > 0 {
		binding, encoded := int(table.Uint()), table.Bytes()
		var slot parcelSlot
		for i, own := range rules {
			l := own.foreignLayout(encoded)
			slot.values = len(l.places)
			if best := slices.Index(digests, own.digest()); l.schema != nil && (binding == best || best < 0 && binding == len(digests)-1) {
				slot.as[i] = l
			}
		}
		slots = append(slots, slot)
	}
	if table.Err() != nil {
		r.Fail()
	}
	return slots
}

func (r *Rules) foreignLayout(encoded []byte) *layout {
	l := r.foreign[string(encoded)]
	if l == nil {
		l = new(decodeLayout(wire.NewReader(encoded)))
		r.place(l)
		r.foreign[string(encoded)] = l
	}
	return l
}

// unpack adds a parcel's record to the intake, unless its uid has been seen.
func (e *Evaluator) unpack(run *ordering.Run, stamp int64, data []byte, slots []parcelSlot, rules []*Rules) {
	batch, r := &e.batch, wire.NewReader(data)
	if len(data) > 0 && r.Bool() {
		uid := r.Fixed()
		if e.history.UIDs.Has(uid) {
			e.Retried++
			return
		}
		e.history.UIDs.Add(e.stage.Uptime(), uid)
	}
	traced := r.Rest()
	readTrace(r)
	batch.Data = append(batch.Data, traced[:len(traced)-len(r.Rest())]...)
	for len(r.Rest()) > 0 {
		tag := r.Uint()
		if tag>>1-1 >= uint64(len(slots)) {
			break
		}
		slot, event, read := &slots[tag>>1-1], *r, false
		for i, l := range slot.as {
			if l != nil {
				*r, read = event, true
				batch.Data = rules[i].appendEvent(batch.Data, e.edition+uint64(i), tag&1 == 1, l.schema, l.read(r))
			}
		}
		for n := 0; !read && n < slot.values; n++ {
			r.Value()
		}
	}
	batch.Add(run, stamp)
}
