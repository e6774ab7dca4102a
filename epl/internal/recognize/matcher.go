// Package recognize runs match_recognize.
//
// A run is a partial match: a record with the position of the row pattern that it has reached and the
// columns that are read of its variables. It holds consecutive rows of its partition, from first to the
// newest, so two runs overlap exactly when their spans of row numbers do.
package recognize

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Matcher finds one row pattern, in each partition of a scope.
type Matcher struct {
	spec      *ir.Recognize
	clock     *eval.Clock
	variables []*variable // by position
	onMatches func(rows [][]value.Value)

	outer      *state.Scope
	rowNumbers state.Int
	partitions *state.Scope
	index      *state.Index
	keys       []*state.Field
	key        eval.Tuple
	ages       state.Links
	oldest     state.Ref
	// forgetful is set if a partition with no run has nothing to remember.
	forgetful bool
	history   *eval.Extras

	runs          *eval.Rows
	links         state.Links
	active, ended state.Ref // ended runs wait for their interval
	position      state.Count
	first         state.Int
	began, last   state.Int // with an interval: the time of the first row, and the number of the last
	partition     state.Ref
	timer         *state.TimerKind
	interval      eval.After

	row, run eval.Cursor
	measures eval.Tuple
	number   int64
	ids      []state.ID
	next     []int
	finished []state.ID // by this row; 0 where one has gone on to wait
	chosen   []state.ID // of those, the ones to report
	broken   []int64    // for `or terminated`: the first rows of the runs that this row did not suit
	arena    value.Arena
	matches  [][]value.Value
}

// variable is how a row is tested for, and added to, a variable of the pattern.
type variable struct {
	*ir.RowVariable
	test        eval.Test
	columns     []ir.TagColumn
	fields      []*state.Field
	list, count *state.Field
	item        []value.Value
	taken       state.Count // for choosing between matches, if it is greedy or reluctant
}

// New builds a matcher. The rows that onMatches is given are valid during the call.
func New(spec *ir.Recognize, scope *state.Scope, b *eval.Builder, onMatches func(rows [][]value.Value)) *Matcher {
	m := &Matcher{spec: spec, clock: b.Clock, onMatches: onMatches, outer: scope, rowNumbers: scope.Int("row numbers"), oldest: scope.Ref("row partitions")}
	m.partitions = scope.NewScope("row partitions")
	m.runs = eval.NewRows(scope.Store().NewSlab("partial matches"), spec.Source)
	m.run.Rows = m.runs
	b = b.With(spec.Current, &m.row).With(spec.Source, &m.run)

	m.keys = make([]*state.Field, len(spec.PartitionBy))
	for i, key := range spec.PartitionBy {
		m.keys[i] = m.partitions.Field("key", key.Type)
	}
	m.key, m.index, m.ages = b.Tuple(spec.PartitionBy), m.partitions.NewIndex("key", m.partitions.Owner, m.keys...), m.partitions.Links("age")
	m.history = eval.NewExtras(spec.Current, m.partitions, b)
	m.row.Extras, m.forgetful = m.history.Values, forgetful(spec)
	m.links, m.active, m.position, m.first = m.runs.Links("age"), m.partitions.Ref("runs"), m.runs.Count("position"), m.runs.Int("first row")
	if m.interval = b.After(spec.Interval); m.interval != nil {
		m.ended, m.began, m.partition = m.partitions.Ref("ended runs"), m.runs.Int("began"), m.runs.Ref("partition")
		m.last, m.timer = m.runs.Int("last row"), m.runs.NewTimer("interval", m.intervalOver)
	}
	built := map[*ir.RowVariable]*variable{}
	for _, position := range spec.Positions {
		if built[position.Variable] == nil {
			built[position.Variable] = m.newVariable(position.Variable, b)
		}
		m.variables = append(m.variables, built[position.Variable])
	}
	m.measures = b.Tuple(spec.Measures)
	return m
}

// forgetful reports whether every prev stays within the rows of the run that asks.
func forgetful(spec *ir.Recognize) bool {
	seen, reached := map[int]bool{}, spec.First
	for before := 0; len(reached) > 0; before++ {
		var further []int
		for _, p := range reached {
			if seen[p] {
				continue
			}
			seen[p], further = true, append(further, spec.Positions[p].Next...)
			if spec.Positions[p].Variable.Condition.Has(func(e *ir.Expr) bool {
				return e.Op == ir.OpColumn && e.Source == spec.Current && e.Index < 0 && max(1, spec.Current.Extras[-1-e.Index].Lag) > before
			}) {
				return false
			}
		}
		reached = further
	}
	return true
}

func (m *Matcher) newVariable(spec *ir.RowVariable, b *eval.Builder) *variable {
	v := &variable{RowVariable: spec, test: b.Test(spec.Condition)}
	for _, c := range spec.Tag.Columns {
		switch field := m.runs.Column(c.At); c.From {
		case ir.TagList:
			v.list, v.item = field, make([]value.Value, slices.Max(append(spec.Tag.ItemColumns, -1))+1)
		case ir.TagCount:
			v.count = field
		default:
			v.columns, v.fields = append(v.columns, c), append(v.fields, field)
		}
	}
	if spec.Greed != 0 {
		v.taken = m.runs.Count("rows taken")
	}
	return v
}

// Add takes a row, and returns its number.
func (m *Matcher) Add(row []value.Value) int64 {
	*m.rowNumbers.At(m.outer.Rec)++
	m.number, m.row.Live = m.rowNumbers.Get(m.outer.Rec), row
	p, key := m.partitions, m.key.Values()
	if p.ID = m.index.Find(m.outer.ID, key); p.ID != 0 {
		p.Rec = p.At(p.ID)
	} else if m.forgetful && !m.mayStart() {
		return m.number
	} else {
		p.ID, p.Rec, _ = m.index.FindOrAdd(m.outer.ID, key)
		m.ages.Append(m.oldest.At(m.outer.Rec), p.ID, p.Rec)
	}
	m.history.Arrive()
	m.finished, m.broken = m.finished[:0], m.broken[:0]
	m.ids = m.links.Collect(m.active.Get(p.Rec), m.ids[:0])
	for _, id := range m.ids {
		m.advance(id)
	}
	m.advance(0)
	m.history.Remember(nil)
	if len(m.finished) > 0 || m.spec.OrTerminated {
		m.conclude()
	}
	m.tidy()
	return m.number
}

// mayStart reports whether the row begins a run, which a forgetful matcher can tell without a partition.
func (m *Matcher) mayStart() bool {
	m.run.Point(nil)
	for _, p := range m.spec.First {
		if eval.Holds(m.variables[p].test) {
			return true
		}
	}
	return false
}

// advance moves a run, or with 0 a new one, to each position that the row suits.
func (m *Matcher) advance(id state.ID) {
	options := m.spec.First
	if m.run.Seek(id); id != 0 {
		options = m.spec.Positions[m.position.Get(m.run.Rec)].Next
	}
	m.next = m.next[:0]
	for _, p := range options {
		if eval.Holds(m.variables[p].test) {
			m.next = append(m.next, p)
		}
	}
	if id != 0 {
		m.links.Remove(m.active.At(m.partitions.Rec), id, m.run.Rec)
	}
	for i, p := range m.next {
		runID, rec := id, m.run.Rec
		if id == 0 {
			runID, rec = m.runs.Alloc()
			if m.first.Set(rec, m.number); m.interval != nil {
				m.began.Set(rec, m.clock.Now)
				m.partition.Set(rec, m.partitions.ID)
			}
		} else if i < len(m.next)-1 {
			runID, rec = m.runs.Clone(rec)
		}
		m.take(runID, rec, p)
	}
	if id != 0 && len(m.next) == 0 {
		if m.spec.OrTerminated {
			m.broken = append(m.broken, m.first.Get(m.run.Rec))
		}
		m.runs.Free(id)
	}
}

// take adds the row to a run that is in no list.
func (m *Matcher) take(id state.ID, rec state.Rec, p int) {
	v, row := m.variables[p], m.row.Live
	for i, c := range v.columns {
		if c.From == ir.TagTime {
			v.fields[i].Set(rec, value.Int(m.clock.Own))
		} else {
			v.fields[i].Set(rec, row[c.From])
		}
	}
	if v.list != nil {
		for _, column := range v.Tag.ItemColumns {
			v.item[column] = row[column]
		}
		v.list.Append(rec, value.List(v.item))
	}
	if v.count != nil {
		v.count.Set(rec, value.Int(v.count.Get(rec).Int()+1))
	}
	if v.Greed != 0 {
		*v.taken.At(rec)++
	}
	position := m.spec.Positions[p]
	if m.position.Set(rec, uint32(p)); position.Final {
		finished := id
		if len(position.Next) > 0 {
			finished, _ = m.runs.Clone(rec)
		}
		m.finished = append(m.finished, finished)
	}
	if len(position.Next) > 0 {
		m.links.Append(m.active.At(m.partitions.Rec), id, rec)
	}
}

func (m *Matcher) idle() bool {
	return m.active.Get(m.partitions.Rec) == 0 && (m.interval == nil || m.ended.Get(m.partitions.Rec) == 0)
}

func (m *Matcher) tidy() {
	if m.forgetful && m.idle() {
		m.forget()
	}
}

func (m *Matcher) forget() {
	p := m.partitions
	if !m.idle() {
		m.drop(func(state.Rec) bool { return true })
	}
	m.history.Clear()
	m.ages.Remove(m.oldest.At(m.outer.Rec), p.ID, p.Rec)
	m.index.Remove(p.ID, p.Rec)
	p.Free(p.ID)
}

// Remove ends the runs that hold a row which has left the window.
func (m *Matcher) Remove(row []value.Value, number int64) {
	m.row.Live = row
	if id := m.index.Find(m.outer.ID, m.key.Values()); id != 0 {
		m.partitions.Enter(id)
		m.dropFrom(m.active, func(rec state.Rec) bool { return m.first.Get(rec) <= number })
		m.tidy()
	}
}

// Bytes is the size of what the matcher could shed.
func (m *Matcher) Bytes() int64 { return m.runs.Bytes() + m.partitions.Bytes() }

// Shed forgets the oldest run of the oldest partition, or that partition. It reports whether there was one.
func (m *Matcher) Shed() bool {
	id := m.oldest.Get(m.outer.Rec)
	if id == 0 {
		return false
	}
	m.partitions.Enter(id)
	if run := m.active.Get(m.partitions.Rec); run != 0 {
		m.links.Remove(m.active.At(m.partitions.Rec), run, m.runs.At(run))
		m.runs.Free(run)
	} else {
		m.forget()
	}
	return true
}
