package outbox

import (
	"slices"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

const (
	// generationSize is the least number of recent deliveries that are remembered one by one.
	// Origins share it, but each has enough for one call of a processor.
	generationSize, leastGeneration = 1 << 15, 1 << 13
	// maxOrigins is above the processors of one collector, and the partitions of a cluster. Old ones
	// pile up only when a processor that keeps no state restarts, and those never come back.
	maxOrigins = 2048
)

// seen knows which deliveries were taken before. An origin offers its matches in order, so one number
// would do for each, and only that is stored. But connectors may split a call in two and so reorder it;
// therefore the recent deliveries are known exactly, and the number only stands for the older ones.
type seen struct {
	origins []*origin // the most recently heard is last
}

type origin struct {
	name          string
	floor         uint64 // every Sequence up to this one counts as taken
	top, olderTop uint64 // the greatest Sequence of all, and of those not in recent
	recent, older map[identity]struct{}
}

type identity struct {
	sequence uint64
	action   int
}

// add records d, and reports whether it is new. A record that is no match is always new.
func (s *seen) add(d match.Delivery) bool {
	if d.Origin == "" {
		return true
	}
	o, id := s.origin(d.Origin), identity{d.Sequence, d.Action.Index}
	if d.Sequence <= o.top {
		_, recent := o.recent[id]
		_, older := o.older[id]
		if recent || older || d.Sequence <= o.floor {
			return false
		}
	}
	if len(o.recent) >= max(generationSize/len(s.origins), leastGeneration) {
		o.floor, o.olderTop = max(o.floor, o.olderTop), o.top
		o.older, o.recent = o.recent, make(map[identity]struct{}, len(o.recent))
	}
	o.recent[id] = struct{}{}
	o.top = max(o.top, d.Sequence)
	return true
}

// restore counts everything up to sequence as taken.
func (s *seen) restore(name string, sequence uint64) {
	if name != "" {
		o := s.origin(name)
		o.floor = max(o.floor, sequence)
		o.top = o.floor
	}
}

func (s *seen) origin(name string) *origin {
	last := len(s.origins) - 1
	if last >= 0 && s.origins[last].name == name {
		return s.origins[last]
	}
	var found *origin
	if at := slices.IndexFunc(s.origins, func(o *origin) bool { return o.name == name }); at >= 0 {
		found = s.origins[at]
		s.origins = slices.Delete(s.origins, at, at+1)
	} else {
		found = &origin{name: name, recent: map[identity]struct{}{}}
	}
	s.origins = append(s.origins[max(0, len(s.origins)+1-maxOrigins):], found)
	return found
}

func (s *seen) encode(w *wire.Writer) {
	w.Len(len(s.origins))
	for _, o := range s.origins {
		w.Text(o.name)
		w.Uint(o.top)
	}
}

func (s *seen) decode(r *wire.Reader) {
	for range r.Len() {
		s.restore(r.Text(), r.Uint())
	}
}
