package evidence

import (
	"bytes"
	"slices"

	"github.com/otelcol-reflex/reflex/epl"
)

const (
	// maxClues bounds the values that are tried as a key, since each costs a pass over the events.
	maxClues = 16
	// Every length of tail up to this is tried, since a batch of n needs an exact multiple of n. Longer ones grow by half.
	shortTail = 64
)

// reduction finds, among events that give a row, some that still give it and none of which can be left out.
//
// The quick steps are guesses, which are kept only if the row still comes, so a wrong one costs time alone.
type reduction struct {
	events []*event
	gives  func([]*event) bool
}

func (r *reduction) try(fewer []*event) bool {
	if len(fewer) == len(r.events) || !r.gives(fewer) {
		return false
	}
	r.events = fewer
	return true
}

// byClues guesses that each value in turn is a key, which all the events that matter hold somewhere.
func (r *reduction) byClues(clues []epl.Value) {
	var tried [][]byte
	for _, clue := range clues {
		encoded := epl.AppendValue(nil, clue)
		if clue.IsNull() || len(tried) == maxClues || slices.ContainsFunc(tried, func(other []byte) bool { return bytes.Equal(other, encoded) }) {
			continue
		}
		tried = append(tried, encoded)
		var holders []*event
		for _, e := range r.events {
			if bytes.Contains(e.data, encoded) {
				holders = append(holders, e)
			}
		}
		r.try(holders)
	}
}

// byTail guesses that only the latest events matter: first count of them, then ever more.
func (r *reduction) byTail(count int) {
	tail := func(n int) []*event { return r.events[len(r.events)-n:] }
	if count > 0 && count < len(r.events) && r.try(tail(count)) {
		return
	}
	for n := 0; n < len(r.events) && !r.try(tail(n)); n++ {
		if n > shortTail {
			n += n / 2
		}
	}
}

// byParts leaves out runs of ever fewer events, the oldest first, until no single one can go.
func (r *reduction) byParts(d *deadline) {
	for size := len(r.events); len(r.events) > 0; {
		size = (size + 1) / 2
		before := len(r.events)
		for from := 0; from < len(r.events); {
			if d.passed.Load() {
				return
			} else if !r.try(slices.Concat(r.events[:from], r.events[min(from+size, len(r.events)):])) {
				from += size
			}
		}
		if size == 1 && len(r.events) == before {
			return
		}
	}
}
