package recognize

import (
	"cmp"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// conclude reports the runs that the row has finished, or sets them to wait for their interval.
func (m *Matcher) conclude() {
	m.byFirstRow(m.finished)
	if m.interval == nil {
		m.report(m.finished, func(state.Rec) int64 { return m.number })
		return
	}
	for _, id := range m.finished {
		m.await(id)
	}
	if m.spec.OrTerminated {
		m.release(m.cannotGrow)
	}
}

func (m *Matcher) byFirstRow(runs []state.ID) {
	slices.SortStableFunc(runs, func(a, b state.ID) int { return cmp.Compare(m.first.Get(m.runs.At(a)), m.first.Get(m.runs.At(b))) })
}

// await keeps a finished run until its interval is over. Of those with one first row, only the best is kept.
func (m *Matcher) await(id state.ID) {
	rec := m.runs.At(id)
	m.last.Set(rec, m.number)
	beaten := false
	if !m.spec.AllMatches {
		m.dropFrom(m.ended, func(other state.Rec) bool {
			rival := m.first.Get(other) == m.first.Get(rec)
			beaten = beaten || rival && !m.better(rec, other)
			return rival && !beaten
		})
	}
	if beaten {
		m.runs.Free(id)
		return
	}
	m.links.Append(m.ended.At(m.partitions.Rec), id, rec)
	due, _ := m.interval(m.began.Get(rec))
	m.timer.Set(id, rec, m.clock.Now, due)
}

// cannotGrow reports whether no run with the same first row is still under way.
func (m *Matcher) cannotGrow(ended state.Rec) bool {
	first := m.active.Get(m.partitions.Rec)
	for id := first; id != 0; id = m.links.Next(first, m.runs.At(id)) {
		if m.first.Get(m.runs.At(id)) == m.first.Get(ended) {
			return false
		}
	}
	return true
}

func (m *Matcher) intervalOver(id state.ID) {
	began := m.began.Get(m.runs.At(id))
	m.partitions.Enter(m.partition.Get(m.runs.At(id)))
	m.release(func(rec state.Rec) bool { return m.began.Get(rec) <= began })
	m.tidy()
}

// release reports the waiting matches that pass a test.
func (m *Matcher) release(test func(state.Rec) bool) {
	ready := m.takeFrom(m.ended, test)
	m.byFirstRow(ready)
	m.report(ready, m.last.Get)
}

// better reports whether one match is preferred to another that starts on the same row.
func (m *Matcher) better(a, b state.Rec) bool {
	for _, v := range m.variables {
		if v.Greed != 0 && v.taken.Get(a) != v.taken.Get(b) {
			return v.taken.Get(a) > v.taken.Get(b) == (v.Greed > 0)
		}
	}
	return false
}

// best keeps, of runs in the order of their first rows, the best for each first row.
func (m *Matcher) best(runs []state.ID) []state.ID {
	var kept []state.ID
	for _, id := range runs {
		if n := len(kept) - 1; n < 0 || m.first.Get(m.runs.At(kept[n])) != m.first.Get(m.runs.At(id)) {
			kept = append(kept, id)
		} else if m.better(m.runs.At(id), m.runs.At(kept[n])) {
			kept[n] = id
		}
	}
	return kept
}

// report gives the measures of finished runs that are in no list, applies the skip rule, and frees them.
func (m *Matcher) report(runs []state.ID, lastRow func(state.Rec) int64) {
	m.arena.Reset()
	m.matches = m.matches[:0]
	chosen, skipped := runs, int64(0)
	if !m.spec.AllMatches && len(runs) > 1 {
		chosen = m.best(runs)
	}
	for _, id := range chosen {
		rec := m.runs.At(id)
		if m.first.Get(rec) <= skipped && !m.spec.AllMatches {
			continue
		}
		m.run.Rec = rec
		m.matches = append(m.matches, m.arena.KeepAll(m.measures.Values()))
		switch m.spec.Skip {
		case "past last row":
			skipped = max(skipped, lastRow(rec))
		case "to next row":
			skipped = max(skipped, m.first.Get(rec))
		}
	}
	for _, id := range runs {
		m.runs.Free(id)
	}
	if m.drop(func(rec state.Rec) bool { return m.first.Get(rec) <= skipped }); len(m.matches) > 0 {
		m.onMatches(m.matches)
	}
}

// drop frees the partition's runs that pass a test.
func (m *Matcher) drop(test func(state.Rec) bool) {
	if m.dropFrom(m.active, test); m.interval != nil {
		m.dropFrom(m.ended, test)
	}
}

func (m *Matcher) dropFrom(list state.Ref, test func(state.Rec) bool) {
	for _, id := range m.takeFrom(list, test) {
		m.runs.Free(id)
	}
}

func (m *Matcher) takeFrom(list state.Ref, test func(state.Rec) bool) (taken []state.ID) {
	first := list.At(m.partitions.Rec)
	m.ids = m.links.Collect(*first, m.ids[:0])
	for _, id := range m.ids {
		if rec := m.runs.At(id); test(rec) {
			if m.links.Remove(first, id, rec); m.timer != nil {
				m.timer.Cancel(rec)
			}
			taken = append(taken, id)
		}
	}
	return taken
}
