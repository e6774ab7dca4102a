package ordering

import (
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Batch is the records of one call, in order of arrival. The stage does not look into their events.
type Batch struct {
	Runs    []Run
	Records []Record
	Data    []byte // the records' events, end to end
	// Shared says that other partitions got events of the same call. It is not encoded.
	Shared bool
}

// Run describes consecutive records that have one source and one kind of stamp.
type Run struct {
	Source uint64 // a hash of the resource, scope and file
	Name   string // the source, for people; needed only if its stamps are old
	Stamp  StampKind
	Count  int
}

// StampKind says where records' stamps came from.
type StampKind uint8

// The kinds of stamp.
const (
	Unstamped StampKind = iota
	Observed
	Stamped
)

// Record is a stamp and some events. One with no events still tells the stage about time.
type Record struct {
	Stamp int64  // Unix nanoseconds
	End   uint32 // where its events end in Batch.Data
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.Runs, b.Records, b.Data = b.Runs[:0], b.Records[:0], b.Data[:0] }

// Add appends a record of a run, whose events are what has been added to Data since the record before.
func (b *Batch) Add(run *Run, stamp int64) {
	last := len(b.Runs) - 1
	if last < 0 || b.Runs[last].Source != run.Source || b.Runs[last].Stamp != run.Stamp {
		b.Runs, last = append(b.Runs, Run{Source: run.Source, Name: run.Name, Stamp: run.Stamp}), last+1
	}
	b.Runs[last].Count++
	b.Records = append(b.Records, Record{Stamp: stamp, End: uint32(len(b.Data))})
}

// All yields each run with its records.
func (b *Batch) All(yield func(*Run, []Record) bool) {
	rest := b.Records
	for i := range b.Runs {
		run := &b.Runs[i]
		if !yield(run, rest[:run.Count]) {
			return
		}
		rest = rest[run.Count:]
	}
}

// Encode appends the batch.
func (b *Batch) Encode(w *wire.Writer) {
	w.Len(len(b.Runs))
	var previous Record
	for run, records := range b.All {
		w.Fixed(run.Source)
		w.Text(run.Name)
		w.Uint(uint64(run.Stamp))
		w.Len(run.Count)
		for _, record := range records {
			w.Int(record.Stamp - previous.Stamp)
			w.Uint(uint64(record.End - previous.End))
			previous = record
		}
	}
	w.Bytes(b.Data)
}

// Decode replaces the batch with one that Encode wrote. Check r.Err afterwards.
func (b *Batch) Decode(r *wire.Reader) {
	b.Reset()
	var stamp int64
	var end uint64
	for range r.Len() {
		run := Run{Source: r.Fixed(), Name: r.Text(), Stamp: StampKind(r.Uint()), Count: r.Len()}
		b.Runs = append(b.Runs, run)
		for range run.Count {
			stamp += r.Int()
			end += uint64(uint32(r.Uint()))
			b.Records = append(b.Records, Record{Stamp: stamp, End: uint32(end)})
		}
	}
	if b.Data = append(b.Data, r.Bytes()...); uint64(len(b.Data)) != end {
		r.Fail()
	}
}
