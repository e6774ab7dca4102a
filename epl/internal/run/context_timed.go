package run

import (
	"cmp"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/lookup"
	"github.com/otelcol-reflex/reflex/epl/internal/pattern"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// timed is a level whose partitions start and end by conditions, which are patterns. The start runs in the
// parent's record, and the end in each partition's own.
type timed struct {
	*level
	start, end    *pattern.Machine
	starts, ends  [][]value.Value // matches not yet acted on
	match         eval.Cursor
	replay        *replay
	distinct      eval.Tuple
	distinctKeys  []*state.Field
	distinctIndex *state.Index
	endsAt        func(now int64) (int64, bool)
	startsAt      func(now int64) (int64, bool)

	event   eval.Cursor
	finders map[*ir.Filter]*lookup.Finder
	indexes []*lookup.Index
	ids     []state.ID
}

func newTimed(l *level) *timed {
	t := &timed{level: l, finders: map[*ir.Filter]*lookup.Finder{}}
	s, arena := l.unit.conditions, &l.unit.engine.arena
	if spec := l.spec.Start; spec != nil {
		t.start = s.buildPattern(spec, l.Parent, s.builder, l.newReader(starting), func(row []value.Value) { t.starts = append(t.starts, arena.KeepAll(row)) })
		t.start.AfterTimer, t.startsAt = func() { t.openStarted(nil, nil) }, dueTime(spec.Root, s.builder)
		t.replay = newReplay(l)
		t.indexPartitions()
	}
	if spec := l.spec.End; spec != nil {
		t.end = s.buildPattern(spec, l.Scope, s.builder, l.newReader(ending), func(row []value.Value) { t.ends = append(t.ends, arena.KeepAll(row)) })
		t.end.AfterTimer, t.endsAt = func() { t.closeIfEnded(true) }, dueTime(spec.Root, s.builder)
	}
	if l.spec.Distinct != nil {
		t.distinct = s.builder.With(l.spec.Start.Source, &t.match).Tuple(l.spec.Distinct)
		for _, key := range l.spec.Distinct {
			t.distinctKeys = append(t.distinctKeys, l.Field("distinct", key.Type))
		}
		t.distinctIndex = l.NewIndex("distinct", l.Owner, t.distinctKeys...)
	}
	return t
}

// dueTime compiles when a condition that is just a timer will hold. It returns nil for any other.
func dueTime(n *ir.Node, b *eval.Builder) func(now int64) (int64, bool) {
	switch n.Kind {
	case ir.NodeInterval:
		return b.After(n.Span)
	case ir.NodeAt:
		return b.Cron(n.Calendar).Next
	default:
		return nil
	}
}

// indexPartitions lets an event that must equal something of a partition's start skip all the others.
func (t *timed) indexPartitions() {
	u, source := t.unit, t.spec.Start.Source
	site := lookup.Site{Rows: t.tags[source], Scope: t.Parent, Owner: t.Owner, Source: source, Builder: u.builder}
	var known []*ir.Lookup
	for _, s := range append([]*statement{u.conditions}, u.statements...) {
		for _, f := range s.spec.Filters {
			if f.Partitions == nil || !f.Partitions.Keys[0].Reads(source) {
				continue
			}
			l := &ir.Lookup{Keys: f.Partitions.Keys, Probes: f.Partitions.Probes}
			i := slices.IndexFunc(known, func(other *ir.Lookup) bool { return sameKeys(l, other) })
			if i < 0 {
				i, known, t.indexes = len(known), append(known, l), append(t.indexes, lookup.New("start", site, l))
			}
			t.finders[f] = t.indexes[i].Finder(l, u.builder.With(f.Source, &t.event), nil)
		}
	}
}

func (t *timed) activate() {
	if t.spec.Now || t.underWay() {
		if t.open(nil) && t.spec.Kind == ir.Spanning {
			return
		}
	}
	t.await()
}

// underWay reports whether now lies between a start and an end by the calendar.
func (t *timed) underWay() bool {
	if t.spec.Kind != ir.Spanning || t.start == nil || t.end == nil || t.spec.Start.Root.Kind != ir.NodeAt || t.spec.End.Root.Kind != ir.NodeAt {
		return false
	}
	now := t.unit.engine.Clock.Now
	start, starts := t.startsAt(now)
	end, ends := t.endsAt(now)
	return ends && (!starts || end <= start)
}

// await starts the start condition, unless it is running.
func (t *timed) await() {
	if t.start != nil && !t.start.Running() {
		t.start.Start()
		if len(t.starts) > 0 { // it holds at once, and would again
			rows := t.starts
			t.starts = nil
			t.open(rows[0])
		}
	}
}

func (t *timed) deactivate() {
	if t.starts = nil; t.start != nil {
		t.start.Stop()
	}
}

func (t *timed) release() {
	if t.end != nil {
		t.end.Stop()
	}
	if t.distinctIndex != nil {
		t.distinctIndex.Remove(t.ID, t.Rec)
	}
	for _, index := range t.indexes {
		index.Remove(t.ID, t.Rec)
	}
}

// open starts a partition with the tags of its start, and reports whether it is running.
func (t *timed) open(tags []value.Value) bool {
	if t.match.Live = tags; t.distinctIndex == nil {
		t.Open()
	} else if id, rec, added := t.distinctIndex.FindOrAdd(t.Parent.ID, t.distinct.Values()); added {
		t.ID, t.Rec = id, rec
	} else {
		return false
	}
	if tags != nil {
		t.tags[t.spec.Start.Source].Save(t.Rec, tags, nil)
	}
	for _, index := range t.indexes {
		index.Add(t.ID, t.Rec)
	}
	if t.endsAt != nil && t.facts.Declared(ir.FactEndTime) != nil {
		if due, ok := t.endsAt(t.unit.engine.Clock.Now); ok {
			t.setFact(ir.FactEndTime, value.Int(due))
		}
	}
	if t.end != nil {
		t.end.Start() // before the statements, so that its timer beats theirs in a tie
	}
	t.admit()
	return !t.closeIfEnded(false)
}

// openStarted acts on the start condition's matches. If an event made them, it may be given to the new partitions.
func (t *timed) openStarted(ev *event, rest []*input) {
	rows := t.starts
	if t.starts = nil; len(rows) > 0 && t.spec.Kind == ir.Spanning {
		rows = rows[:1]
		t.start.Stop()
	}
	for _, tags := range rows {
		switch {
		case !t.open(tags):
		case t.replay != nil:
			t.replay.run(tags)
		case ev != nil && t.spec.Inclusive:
			t.descend(ev, rest)
		}
	}
	if t.spec.Kind == ir.Overlap && !t.spec.Patterned || t.spec.Kind == ir.Spanning && t.first.Get(t.Parent.Rec) == 0 {
		t.await()
	}
}

// closeIfEnded ends the current partition if its end condition has matched, and then, if asked, lets the next begin.
func (t *timed) closeIfEnded(again bool) bool {
	if len(t.ends) == 0 {
		return false
	}
	t.tags[t.spec.End.Source].Save(t.Rec, t.ends[0], nil)
	t.ends = t.ends[:0]
	t.setFact(ir.FactEndTime, value.Int(t.unit.engine.Clock.Now))
	t.level.end(result.ReasonEnded)
	switch above := t.unit.levels[max(0, t.depth-1)]; {
	case !again || t.spec.Kind == ir.Overlap:
	case above != t.level && above.spec.Transient:
		above.dropIfIdle()
	case t.start == nil:
		t.open(nil)
	default:
		t.await()
	}
	return true
}

func (t *timed) route(ev *event, own, rest []*input) {
	n := 0
	for n < len(own) && own[n].reader.role == starting {
		n++
	}
	starts, ends := own[:n], own[n:]
	if n > 0 && (t.spec.Patterned || t.depth > 0) && !t.start.Running() {
		starts = nil // these do not see the event that lets them begin
	}
	if len(ends)+len(rest) > 0 {
		for _, id := range t.candidates(ev, ends, rest) {
			t.Enter(id)
			if feed(ev, ends); len(t.ends) == 0 {
				t.descend(ev, rest)
			} else {
				t.endWith(ev, rest)
			}
		}
	}
	if len(starts) > 0 && (t.depth == 0 || t.unit.levels[t.depth-1].alive(t.Parent.Rec)) {
		feed(ev, starts) // last, since the event that ends one partition may start the next
		t.openStarted(ev, rest)
	}
}

// endWith ends the current partition for an event. As in Esper, the event is the partition's last under a key,
// though `partition by … terminated by` keeps it from filters with no condition. It is the first of a partition
// that starts at once. Otherwise it belongs to none.
func (t *timed) endWith(ev *event, rest []*input) {
	above := t.unit.levels[max(0, t.depth-1)].spec
	if above.Kind == ir.Keyed {
		t.descend(ev, slices.DeleteFunc(slices.Clone(rest), func(in *input) bool { return above.Transient && in.filter.Rank == ir.Unconditional }))
	}
	if t.closeIfEnded(true); above.Kind != ir.Keyed && t.start == nil && t.first.Get(t.Parent.Rec) != 0 {
		t.descend(ev, rest)
	}
}

// candidates returns, oldest first, the partitions that some input may accept an event in.
func (t *timed) candidates(ev *event, lists ...[]*input) []state.ID {
	t.event.Live, t.ids = ev.values, t.ids[:0]
	lookups := 0
	for _, inputs := range lists {
		for _, in := range inputs {
			finder := t.finders[in.filter]
			if finder == nil {
				t.ids = t.partitions(t.ids[:0])
				return t.ids
			}
			t.ids, lookups = finder.Find(t.ids, lookup.All), lookups+1
		}
	}
	if lookups > 1 {
		slices.SortFunc(t.ids, func(a, b state.ID) int { return cmp.Compare(t.serial.Get(t.At(a)), t.serial.Get(t.At(b))) })
		t.ids = slices.Compact(t.ids)
	}
	return t.ids
}
