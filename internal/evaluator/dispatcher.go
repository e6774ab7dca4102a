package evaluator

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/retries"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

const (
	// parcelBytes of events fill a parcel, and the rest go in another.
	parcelBytes = 1 << 20
	// Replaced rules run on until their partition's clock reaches the handover, which it trails by max_delay
	// at most. Records are bound for them that long and by this margin, for up to mostBindings at once.
	handoverMargin, mostBindings = 15 * time.Second, 4
)

// BatchKind says where a batch comes from.
type BatchKind uint8

// The kinds of batch.
const (
	Input   BatchKind = iota // a sender, who may retry
	Own                      // another of Reflex's components; it also goes on with the matches
	Reports                  // a partition, which has given it out with its matches already
	notes                    // no events, only what a batch showed of time
)

// Parcel is a partition's share of a batch, for Evaluator.AdmitParcel.
type Parcel struct {
	Partition int
	Data      []byte
	// Coarse says that its stamps cannot tell it from a new batch that is the same, which has the same Hash.
	Coarse bool
	Hash   uint64
}

// Dispatcher binds the batches that one member of a cluster takes, and cuts them into parcels.
// It is not for concurrent use. The zero value is ready for Add.
type Dispatcher struct {
	settings Settings
	bindings []*routedRules // the newest last
	time     timeNotes

	shares  []share // by partition
	touched []int   // the partitions of the record at hand
	routes  []int
	table   wire.Writer // the layouts that the batch's events have
	slots   int
}

// routedRules is rules that some partition may be running.
type routedRules struct {
	*Rules
	router  *epl.Router
	digest  uint64
	slotOf  map[int]int // each layout's place in the table
	retired time.Time   // when newer rules came
}

// share is what a partition gets of the batch at hand.
type share struct {
	full  []ordering.Batch
	batch ordering.Batch
	inUse bool // the record at hand has events here
}

// Add has batches bound for an edition from now on.
func (d *Dispatcher) Add(edition Edition, now time.Time) {
	digest := edition.Rules.digest()
	d.bindings = slices.DeleteFunc(d.bindings, func(b *routedRules) bool { return b.digest == digest })
	if n := len(d.bindings); n > 0 && d.bindings[n-1].retired.IsZero() {
		d.bindings[n-1].retired = now
	}
	d.bindings = append(d.bindings[max(0, len(d.bindings)+1-mostBindings):],
		&routedRules{Rules: edition.Rules, router: edition.Rules.Program.NewRouter(), digest: digest, slotOf: map[int]int{}})
	d.settings, d.shares = edition.Settings, make([]share, edition.Rules.Program.Partitions())
}

// Rules returns the newest rules, or nil.
func (d *Dispatcher) Rules() *Rules {
	if len(d.bindings) == 0 {
		return nil
	}
	return d.bindings[len(d.bindings)-1].Rules
}

// Split gives out a batch's parcels, each of whose data begins with prefix.
// The same batch is always cut the same way, so that each partition can tell a retry by itself.
func (d *Dispatcher) Split(wall time.Time, survey *Survey, kind BatchKind, prefix []byte, give func(Parcel)) {
	for len(d.bindings) > 1 && wall.Sub(d.bindings[0].retired) > d.settings.Time.MaxDelay+handoverMargin {
		d.bindings = d.bindings[1:]
	}
	var own []*match.Match
	if kind != Input {
		if events := survey.ownEvents(wall); kind == Own {
			own = events
		}
	}
	d.bind(wall, survey, kind)
	head := parcelHead{fingerprint: survey.Fingerprint, hasEvents: d.slots > 0}
	noted := d.time.due(wall, d.settings.Time.MinDelay, head.hasEvents)

	for partition := range d.shares {
		s := &d.shares[partition]
		if head.own = nil; partition == 0 {
			head.own = own
		}
		if head.kind = kind; len(s.full)+len(s.batch.Records)+len(head.own) == 0 {
			head.kind = notes
		}
		for _, run := range noted {
			for _, stamp := range [...]int64{run.first, run.oldest, run.newest} {
				s.batch.Add(&run.Run, stamp)
			}
		}
		if len(s.batch.Records) > 0 || len(head.own) > 0 {
			s.full = append(s.full, s.batch)
		}
		for part := range s.full {
			head.fingerprint.Hash = uint64(retries.Hash(survey.Fingerprint.Hash).Word(uint64(part)))
			give(Parcel{
				Partition: partition, Data: d.encode(prefix, head, &s.full[part]),
				Coarse: head.kind == Input && head.fingerprint.Precision != retries.Fine, Hash: head.fingerprint.Hash,
			})
			head.own = nil
		}
		clear(s.full)
		s.full = s.full[:0]
		s.batch.Reset()
	}
}

// bind fills the shares. Each record there has its uid, its trace and its events, each after its layout's slot.
func (d *Dispatcher) bind(wall time.Time, survey *Survey, kind BatchKind) {
	d.table, d.slots = d.table[:0], 0
	var record plog.LogRecord
	var found *surveyed
	rules, takers := make([]*Rules, len(d.bindings)), make([]func(*epl.Schema, []epl.Value), len(d.bindings))
	for i, b := range d.bindings {
		clear(b.slotOf)
		rules[i], takers[i] = b.Rules, func(schema *epl.Schema, values []epl.Value) {
			if index := b.layoutOf[schema.Index]; index >= 0 && (kind != Reports || schema.Name == record.EventName()) {
				spread := cmp.Or(uint64(found.uid), survey.Fingerprint.Hash) // so that it meets any earlier copy of itself
				d.routes = b.router.Route(schema, values, spread, d.routes[:0])
				d.addEvent(record, found, d.slot(i, index), &b.layouts[index], values)
			}
		}
	}
	d.time.runs = d.time.runs[:0]
	survey.each(wall.Add(-d.settings.Time.MaxDelay), rules, func(run *ordering.Run, next plog.LogRecord, surveyed *surveyed) {
		record, found, d.touched = next, surveyed, d.touched[:0]
		for i, r := range rules {
			r.Binder.BindLog(record, takers[i])
		}
		for _, partition := range d.touched {
			s := &d.shares[partition]
			if s.batch.Add(run, found.stamp); len(s.batch.Data) >= parcelBytes {
				s.full, s.batch = append(s.full, s.batch), ordering.Batch{}
			}
			s.inUse = false
		}
		d.time.see(run, found.stamp)
	})
}

func (d *Dispatcher) slot(binding, index int) int {
	b := d.bindings[binding]
	slot, listed := b.slotOf[index]
	if !listed {
		var encoded wire.Writer
		b.layouts[index].encode(&encoded)
		d.table.Uint(uint64(binding))
		d.table.Bytes(encoded)
		slot, b.slotOf[index] = d.slots, d.slots
		d.slots++
	}
	return slot
}

func (d *Dispatcher) addEvent(record plog.LogRecord, found *surveyed, slot int, l *layout, values []epl.Value) {
	for i, partition := range d.routes {
		s := &d.shares[partition]
		w := wire.Writer(s.batch.Data)
		if !s.inUse {
			s.inUse, d.touched = true, append(d.touched, partition)
			if w.Bool(found.uid != 0); found.uid != 0 {
				w.Fixed(uint64(found.uid))
			}
			w = appendTrace(w, record)
		}
		w.Uint(uint64(slot+1)<<1 | uint64(min(i, 1)))
		l.write(&w, values)
		s.batch.Data = w
	}
}

func (d *Dispatcher) encode(prefix []byte, head parcelHead, batch *ordering.Batch) []byte {
	w := append(make(wire.Writer, 0, 128+len(d.table)+len(batch.Data)+6*len(batch.Records)), prefix...)
	head.encode(&w)
	w.Len(len(d.bindings))
	for _, b := range d.bindings {
		w.Fixed(b.digest)
	}
	w.Bytes(d.table)
	batch.Encode(&w)
	return w
}
