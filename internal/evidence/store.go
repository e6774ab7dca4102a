package evidence

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

const (
	// A lane's chunks grow with it between these sizes, so that a rare type takes little room and a common one few allocations.
	smallestChunk, largestChunk = 256, 64 << 10
	chunkOverhead               = 64
	// trimShare is the part of its budget that a full store frees at a time.
	trimShare = 32
	// never is a time before all others.
	never = math.MinInt64
)

// store keeps the latest entries of several lanes, within a budget. It always makes room in the largest lane,
// so a flood in one costs another nothing until that has its equal share. It is not for concurrent use.
//
// Chunks hold no pointers, so the garbage collector skips them. They are only appended to and never reused,
// so a reader needs the owner's lock just to copy their slices.
type store struct {
	budget, bytes int
	lanes         map[string]*lane
}

// lane is the entries of one type of event or one rule, oldest first.
type lane struct {
	name   string
	chunks []chunk
	bytes  int
	header uint64 // the id of the last header in the last chunk
	lost   int64  // the latest time of an entry that was dropped, or never

	// For lanes of records:
	rate     throttle
	missed   int64 // the latest time of those that are being skipped for now, or never
	tooLarge int
}

// chunk is frames, each a length and a flag and then either an entry or a header for the entries after it.
type chunk struct {
	data   []byte
	latest int64
}

// header is what many entries share. Its id is not 0, and changes whenever its data does.
type header struct {
	id   uint64
	data []byte
}

func (s *store) lane(name string) *lane {
	l := s.lanes[name]
	if l == nil {
		if s.lanes == nil {
			s.lanes = map[string]*lane{}
		}
		l = &lane{name: name, lost: never, missed: never}
		s.lanes[name] = l
	}
	return l
}

// add keeps a copy of an entry, whose time is in Unix milliseconds.
func (s *store) add(l *lane, at int64, h *header, entry []byte) {
	last, size := len(l.chunks)-1, len(entry)+binary.MaxVarintLen32
	if l.header != h.id {
		size += len(h.data) + binary.MaxVarintLen32
	}
	if last < 0 || cap(l.chunks[last].data)-len(l.chunks[last].data) < size {
		if !s.extend(l, len(entry)+2*len(h.data)+2*binary.MaxVarintLen32) { // so that a long header is not copied for each entry
			l.lost = max(l.lost, at)
			return
		}
		last = len(l.chunks) - 1
	}
	c := &l.chunks[last]
	if l.header != h.id {
		c.data, l.header = append(binary.AppendUvarint(c.data, uint64(len(h.data))<<1|1), h.data...), h.id
	}
	c.data, c.latest = append(binary.AppendUvarint(c.data, uint64(len(entry))<<1), entry...), max(c.latest, at)
}

// extend gives a lane a new chunk, unless that would take over a quarter of the budget.
func (s *store) extend(l *lane, least int) bool {
	if least > s.budget/4 {
		return false
	}
	data := slices.Grow([]byte(nil), max(least, min(max(l.bytes/4, smallestChunk), largestChunk)))
	size := cap(data) + chunkOverhead
	s.trim(s.budget - size)
	l.chunks, l.header = append(l.chunks, chunk{data: data, latest: never}), 0
	l.bytes, s.bytes = l.bytes+size, s.bytes+size
	return true
}

// trim drops chunks until no more than limit bytes are kept, from the lanes above a level that sinks.
// It frees a little more, since finding the largest lanes takes a look at each.
func (s *store) trim(limit int) {
	if s.bytes <= limit {
		return
	}
	limit = max(0, limit-s.budget/trimShare)
	level := 0
	for _, l := range s.lanes {
		level = max(level, l.bytes)
	}
	for s.bytes > limit {
		level -= level/trimShare + 1
		for _, l := range s.lanes {
			for l.bytes > max(level, 0) && s.bytes > limit {
				size := cap(l.chunks[0].data) + chunkOverhead
				l.lost, l.chunks[0] = max(l.lost, l.chunks[0].latest), chunk{}
				l.chunks, l.bytes, s.bytes = l.chunks[1:], l.bytes-size, s.bytes-size
			}
		}
	}
}

// copyLanes returns the lanes that pass a test, as they are now. They may be read while the store goes on.
func (s *store) copyLanes(wanted func(name string) bool) (lanes []*lane) {
	for name, l := range s.lanes {
		if wanted(name) {
			copied := *l
			copied.chunks = slices.Clone(l.chunks)
			lanes = append(lanes, &copied)
		}
	}
	return lanes
}

// latest returns the latest time of an entry that the lane has had.
func (l *lane) latest() int64 {
	latest := l.lost
	for _, c := range l.chunks {
		latest = max(latest, c.latest)
	}
	return latest
}

// entries yields each entry with its header.
func (l *lane) entries() iter.Seq2[[]byte, []byte] {
	return func(yield func(header, entry []byte) bool) {
		for _, c := range l.chunks {
			var header []byte
			for rest := c.data; len(rest) > 0; {
				mark, n := binary.Uvarint(rest)
				frame := rest[n:][:mark>>1]
				if rest = rest[n+len(frame):]; mark&1 == 1 {
					header = frame
				} else if !yield(header, frame) {
					return
				}
			}
		}
	}
}

// dropLanes forgets the lanes that pass a test.
func (s *store) dropLanes(unwanted func(name string) bool) {
	for name, l := range s.lanes {
		if unwanted(name) {
			s.bytes -= l.bytes
			delete(s.lanes, name)
		}
	}
}
