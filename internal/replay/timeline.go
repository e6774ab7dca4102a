// Package replay puts recorded events in time order and runs rules over them.
package replay

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/otelcol-reflex/reflex/epl"
)

const (
	// chunkBytes is how much a Timeline holds in memory.
	chunkBytes = 16 << 20
	// largeInput is the count of events at which a whole chunk is taken at once; growing to it in
	// steps touches five times the memory.
	largeInput = 4096
)

// Timeline takes events in any order and gives them back in time order, ties as they came.
//
// Nothing can run before all input has been seen, since the last line of a file may be its
// earliest. So it is an external merge sort: events are kept encoded, with only the properties
// that rules use, and each full chunk is sorted and spilled to a temporary file. Reading each file
// twice, to learn first whether it is in order, would cost more and could not serve a pipe.
type Timeline struct {
	schemas []*epl.Schema
	used    [][]int // for each schema, the properties that are kept
	limit   int

	data    []byte
	entries []entry
	spill   spill
	err     error

	now, first, last int64
	events           int64
}

// entry is an event in the chunk.
type entry struct {
	millis     int64
	start, end uint32
}

const entryBytes = 16

// NewTimeline returns an empty Timeline for program's events. Close it after use.
func NewTimeline(program *epl.Program) *Timeline {
	t := &Timeline{schemas: program.Schemas(), limit: chunkBytes, first: math.MaxInt64, last: math.MinInt64}
	t.used = make([][]int, len(t.schemas))
	for i, schema := range t.schemas {
		for place, p := range schema.Properties {
			if p.Used {
				t.used[i] = append(t.used[i], place)
			}
		}
	}
	return t
}

// At sets the time of the events that follow. It widens Span even if none does.
func (t *Timeline) At(millis int64) {
	t.now, t.first, t.last = millis, min(t.first, millis), max(t.last, millis)
}

// Event adds a copy of an event. A failure to keep it is reported by Each.
func (t *Timeline) Event(schema *epl.Schema, values []epl.Value) {
	start := len(t.data)
	t.data = binary.AppendUvarint(t.data, uint64(schema.Index))
	for _, place := range t.used[schema.Index] {
		t.data = epl.AppendValue(t.data, values[place])
	}
	t.entries = append(t.entries, entry{t.now, uint32(start), uint32(len(t.data))})
	t.events++
	if len(t.data)+entryBytes*len(t.entries) >= t.limit {
		t.spillChunk()
	} else if t.events == largeInput {
		// slices.Grow would clear, and so touch, all of it.
		t.data, t.entries = append(make([]byte, 0, t.limit), t.data...), append(make([]entry, 0, t.limit/entryBytes), t.entries...)
	}
}

func (t *Timeline) sortChunk() {
	slices.SortFunc(t.entries, func(a, b entry) int {
		if a.millis != b.millis {
			return cmp.Compare(a.millis, b.millis)
		}
		return cmp.Compare(a.start, b.start)
	})
}

func (t *Timeline) spillChunk() {
	if t.err == nil && len(t.entries) > 0 {
		t.sortChunk()
		if err := t.spill.write(t.entries, t.data); err != nil {
			t.err = fmt.Errorf("keeping events in a temporary file (TMPDIR says where): %w", err)
		}
	}
	t.data, t.entries = t.data[:0], t.entries[:0]
}

// Span returns the earliest and latest time given to At, if there was any.
func (t *Timeline) Span() (first, last int64, ok bool) { return t.first, t.last, t.first <= t.last }

// Len returns how many events there are.
func (t *Timeline) Len() int64 { return t.events }

// Each visits the events in order, until visit returns false. Values are valid during the call.
func (t *Timeline) Each(visit func(millis int64, schema *epl.Schema, values []epl.Value) bool) error {
	rows := make([][]epl.Value, len(t.schemas))
	for i, schema := range t.schemas {
		rows[i] = make([]epl.Value, len(schema.Properties))
	}
	decode := func(millis int64, event []byte) bool {
		index, size := binary.Uvarint(event)
		event = event[size:]
		row := rows[index]
		for _, place := range t.used[index] {
			if row[place], event, t.err = epl.DecodeValue(event); t.err != nil {
				return false
			}
		}
		return visit(millis, t.schemas[index], row)
	}
	if t.spill.file == nil && t.err == nil {
		t.sortChunk()
		for _, e := range t.entries {
			if !decode(e.millis, t.data[e.start:e.end]) {
				break
			}
		}
		return t.err
	}
	if t.spillChunk(); t.err != nil {
		return t.err
	}
	err := t.spill.merge(decode)
	return cmp.Or(err, t.err)
}

// Close removes the temporary file, if there is one.
func (t *Timeline) Close() { t.spill.close() }
