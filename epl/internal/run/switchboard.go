package run

import (
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/filter"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// switchboard serves many patterns that wait for the same events by the same key, as in `not Reply(id = a.id)`.
// It knows which of them wait for each hash, so that an event need not ask them all. It is not saved:
// restoring their indexes fills it again.
type switchboard struct {
	event  eval.Cursor
	probes eval.Tuple
	hasher *state.Multi

	store *state.Store
	lines *state.Slab
	index *state.Multi // of lines, by hash
	pairs *state.Index // by hash and input
	hash  *state.Field
	input *state.Field
	keys  state.Count // of the input that have the hash: one, but for a collision
	key   [2]value.Value
}

// fewPatterns are quicker to ask one by one.
const fewPatterns = 7

// connectSwitchboards leaves in the index one filter for each large set of inputs that a switchboard can serve.
func (t *eventType) connectSwitchboards(e *Engine, filters []filter.Filter) {
	if !e.program.IndexFilters || len(t.schema.Supers) > 0 {
		return
	}
	alike := map[string][]int32{}
	for i, in := range t.inputs {
		if in.waiting != nil {
			var signature strings.Builder
			signature.WriteString(strconv.Itoa(len(in.filter.Static)) + ":")
			for _, part := range slices.Concat(in.filter.Static, in.filter.Correlation.Probes) {
				signature.WriteString(part.Key() + "\n")
			}
			alike[signature.String()] = append(alike[signature.String()], int32(i))
		}
	}
	for _, places := range alike {
		if len(places) <= fewPatterns {
			continue
		} else if t.boards == nil {
			t.boards = make([]*switchboard, len(t.inputs))
		}
		board := newSwitchboard(t.inputs[places[0]], e.builder)
		t.boards[places[0]] = board
		for _, place := range places {
			t.inputs[place].waiting.Watch(func(hash uint64, added bool) { board.note(place, hash, added) })
			filters[place].Never = place != places[0]
		}
	}
}

func newSwitchboard(first *input, b *eval.Builder) *switchboard {
	s := &switchboard{hasher: first.waiting, store: state.NewStore()}
	s.probes, s.lines = b.With(first.filter.Source, &s.event).Tuple(first.filter.Correlation.Probes), s.store.NewSlab("lines")
	s.hash, s.input, s.keys = s.lines.Field("hash", types.Long), s.lines.Field("input", types.Int), s.lines.Count("keys")
	s.index, s.pairs = s.lines.NewMulti("hash", state.Owner{}, s.hash), s.lines.NewIndex("pair", state.Owner{}, s.hash, s.input)
	return s
}

func (s *switchboard) note(place int32, hash uint64, added bool) {
	s.key = [2]value.Value{value.Int(int64(hash)), value.Int(int64(place))}
	id, rec, isNew := s.pairs.FindOrAdd(0, s.key[:])
	if isNew {
		s.index.Add(id, rec)
	}
	if keys := s.keys.At(rec); added {
		*keys++
	} else if *keys--; *keys == 0 {
		s.index.Remove(id, rec)
		s.pairs.Remove(id, rec)
		s.lines.Free(id)
		s.store.Sweep()
	}
}

// throughSwitchboards replaces each filter that stands for a switchboard with the inputs that wait for the event.
func (t *eventType) throughSwitchboards(event []value.Value, passed []int32) []int32 {
	t.passed = t.passed[:0]
	for _, place := range passed {
		s := t.boards[place]
		if s == nil {
			t.passed = append(t.passed, place)
			continue
		}
		s.event.Live = event
		s.key[0] = value.Int(int64(s.hasher.Hash(s.probes.Values())))
		first := s.index.Find(0, s.key[:1])
		for id := first; id != 0; id = s.index.Next(first, s.lines.At(id)) {
			t.passed = append(t.passed, int32(s.input.Get(s.lines.At(id)).Int()))
		}
	}
	slices.Sort(t.passed)
	return t.passed
}
