package window

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// EnterGroupOf makes the #groupwin group of a row the current one.
func (s *Stack) EnterGroupOf(rec state.Rec) {
	if s.groups != nil {
		s.scope.Enter(s.groups.ofRow.Get(rec))
	}
}

func (s *Stack) eachGroup(visit func()) {
	if s.groups == nil {
		visit()
		return
	}
	for _, id := range s.groups.all() {
		s.scope.Enter(id)
		visit()
	}
}

func (s *Stack) main() part {
	if s.batch != nil {
		return s.batch
	}
	return s.parts[0]
}

// Collect appends the rows held. Those of a batch window are the ones that it has yet to release.
func (s *Stack) Collect(ids []state.ID) []state.ID {
	s.eachGroup(func() { ids = s.CollectGroup(ids) })
	return ids
}

// CollectGroup is Collect for the current #groupwin group.
func (s *Stack) CollectGroup(ids []state.ID) []state.ID {
	if !s.union {
		return s.main().collect(ids)
	}
	from := len(ids)
	for _, p := range s.parts {
		ids = p.collect(ids)
	}
	return ids[:from+len(unique(ids[from:]))]
}

// Shown appends the rows that have been reported as new and not yet as old.
func (s *Stack) Shown(ids []state.ID) []state.ID {
	b, batched := s.batch.(*batch)
	if s.batch == nil {
		return s.Collect(ids)
	} else if batched {
		s.eachGroup(func() { ids = b.released.collect(ids) })
	}
	return ids
}

// Holds reports whether a row, which has not been swept, is still in the windows.
func (s *Stack) Holds(rec state.Rec) bool {
	return slices.ContainsFunc(s.parts, func(p part) bool { return p.holds(rec) })
}

// Nth returns the current group's row n places back from the newest, or on from the oldest; or 0.
func (s *Stack) Nth(n int64, fromOldest bool) state.ID { return s.parts[0].nth(n, fromOldest) }

// Before returns what prev reads: the row n places before a row of a batch, or else before the newest row.
func (s *Stack) Before(id state.ID, n int64) state.ID {
	b, batched := s.batch.(*batch)
	if !batched {
		return s.Nth(n, false)
	} else if n < 0 || b.pending(s.rows.At(id)) {
		return 0
	}
	for ; n > 0 && id != 0; n-- {
		id = b.links.Previous(b.released.oldest(), id)
	}
	return id
}

// Len is the number of rows that prev can read in the current group.
func (s *Stack) Len() int {
	if b, batched := s.batch.(*batch); batched {
		return b.released.size()
	}
	return s.parts[0].size()
}

// Newest appends the rows that prev can read in the current group, from the newest back.
func (s *Stack) Newest(ids []state.ID) []state.ID {
	from := len(ids)
	if b, batched := s.batch.(*batch); batched {
		ids = b.released.collect(ids)
	} else {
		ids = s.parts[0].collect(ids)
	}
	if _, inOrder := s.parts[0].(*sorted); !inOrder {
		slices.Reverse(ids[from:])
	}
	return ids
}

// Bound compiles window_start() or window_end().
func (s *Stack) Bound(end bool) eval.Eval {
	if s.bounds[0] == nil {
		s.bounds = [2]*state.Field{s.partition.Field("batch start", types.Long), s.partition.Field("batch end", types.Long)}
	}
	field := s.bounds[0]
	if end {
		field = s.bounds[1]
	}
	return func() value.Value { return field.Get(s.partition.Rec) }
}

func (s *Stack) setBounds(start, end int64) {
	if s.bounds[0] != nil {
		s.bounds[0].Set(s.partition.Rec, value.Int(start))
		s.bounds[1].Set(s.partition.Rec, value.Int(end))
	}
}
