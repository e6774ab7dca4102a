package recognize

import (
	"cmp"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// conclude reports the runs that the row has finished, or sets them to wait for their interval.
func (m *Matcher) conclude() {
	m.byFirstRow(m.finished)
	m.chosen = m.choose(append(m.chosen[:0], m.finished...))
	if m.interval == nil {
		m.skipOverlaps()
	} else {
		m.chosen = slices.DeleteFunc(m.chosen, m.await)
	}
	if m.spec.OrTerminated {
		m.chosen = append(m.chosen, m.takeEnded(m.cannotGrow)...)
	}
	m.report()
}

// choose keeps, of runs that finish together, those to report.
func (m *Matcher) choose(runs []state.ID) []state.ID {
	if m.spec.AllMatches || len(runs) < 2 {
		return runs
	} else if runs = m.best(runs); m.spec.Skip == "past last row" {
		return runs[:1]
	}
	return runs
}

// skipOverlaps ends the runs that `after match skip` rules out.
func (m *Matcher) skipOverlaps() {
	skipped := m.number
	switch m.spec.Skip {
	case "to current row":
		return
	case "to next row":
		skipped = m.first.Get(m.runs.At(m.chosen[len(m.chosen)-1]))
	}
	m.dropFrom(m.active, func(rec state.Rec) bool { return m.first.Get(rec) <= skipped })
}

func (m *Matcher) byFirstRow(runs []state.ID) {
	slices.SortStableFunc(runs, func(a, b state.ID) int { return cmp.Compare(m.first.Get(m.runs.At(a)), m.first.Get(m.runs.At(b))) })
}

// await keeps a finished run until its interval is over, and reports whether it has. As in Esper, a run that has
// used half of its interval does not wait, unless one that began with it does; and an interval turns skipping off.
func (m *Matcher) await(id state.ID) bool {
	rec, now := m.runs.At(id), m.clock.Now
	due, _ := m.interval(m.began.Get(rec))
	if m.last.Set(rec, m.number); m.spec.OrTerminated && len(m.spec.Positions[m.position.Get(rec)].Next) == 0 {
		return false
	} else if now-m.began.Get(rec) >= due-now && !m.holds(m.ended, m.began, m.began.Get(rec)) {
		return false
	}
	m.finished[slices.Index(m.finished, id)] = 0
	m.links.Append(m.ended.At(m.partitions.Rec), id, rec)
	m.timer.Set(id, rec, now, due)
	return true
}

// holds reports whether a list has a run with a value in a field.
func (m *Matcher) holds(list state.Ref, field state.Int, value int64) bool {
	first := list.Get(m.partitions.Rec)
	for id := first; id != 0; id = m.links.Next(first, m.runs.At(id)) {
		if field.Get(m.runs.At(id)) == value {
			return true
		}
	}
	return false
}

// cannotGrow reports whether the row has broken off the last run that has the same first row.
func (m *Matcher) cannotGrow(ended state.Rec) bool {
	return slices.Contains(m.broken, m.first.Get(ended)) && !m.holds(m.active, m.first, m.first.Get(ended))
}

func (m *Matcher) intervalOver(id state.ID) {
	began := m.began.Get(m.runs.At(id))
	m.partitions.Enter(m.partition.Get(m.runs.At(id)))
	m.finished = m.finished[:0]
	m.chosen = m.takeEnded(func(rec state.Rec) bool { return m.began.Get(rec) <= began })
	m.report()
	m.tidy()
}

// takeEnded finishes the waiting runs that pass a test, and returns those to report.
func (m *Matcher) takeEnded(test func(state.Rec) bool) []state.ID {
	ready := m.takeFrom(m.ended, test)
	m.byFirstRow(ready)
	m.finished = append(m.finished, ready...)
	return m.choose(ready)
}

// better reports whether one match is preferred to another that starts on the same row.
func (m *Matcher) better(a, b state.Rec) bool {
	if m.interval != nil && m.last.Get(a) != m.last.Get(b) {
		return m.last.Get(a) > m.last.Get(b)
	}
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

// report gives the measures of the chosen runs, and frees the finished ones.
func (m *Matcher) report() {
	m.arena.Reset()
	m.matches = m.matches[:0]
	for _, id := range m.chosen {
		m.run.Rec = m.runs.At(id)
		m.matches = append(m.matches, m.arena.KeepAll(m.measures.Values()))
	}
	for _, id := range m.finished {
		if id != 0 {
			m.runs.Free(id)
		}
	}
	if len(m.matches) > 0 {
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
