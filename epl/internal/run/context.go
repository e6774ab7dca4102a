package run

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// role is what a reader of a context's conditions is for.
type role uint8

const (
	ofStatement role = iota
	conditionSubquery
	keying
	starting
	ending
)

// level is one level of a context. Its partitions are the records of a scope, listed in their parent's.
// Each unit has its own copy of its context, so that it can be saved and reloaded by itself.
type level struct {
	*state.Scope
	spec     *ir.Level
	unit     *unit
	depth    int
	next     *level
	facts    *eval.Rows
	links    state.Links
	first    state.Ref
	count    state.Count
	serial   state.Int // tells a partition from a later one in the same record
	opened   state.Int // in the root: how many partitions this level has had
	tags     map[*ir.Source]*eval.Rows
	strategy strategy
}

// strategy is how a level makes partitions and picks those for an event.
type strategy interface {
	// activate follows the opening of a partition above, and deactivate its end.
	activate()
	deactivate()
	// route takes the level's own inputs, and passes the rest to each partition that gets the event.
	route(ev *event, own, rest []*input)
	// release is called as a partition is freed.
	release()
}

// partition names a partition of the last level.
type partition struct {
	id     state.ID
	serial int64
}

// declareLevels declares the scopes, and binds the context's properties to them.
func (u *unit) declareLevels() {
	for depth, spec := range u.spec.Context.Levels {
		scope := u.scope.NewScope("partitions")
		l := &level{
			Scope: scope, spec: spec, unit: u, depth: depth, links: scope.Links("age"), serial: scope.Int("serial"),
			first: u.scope.Ref("partitions"), count: u.scope.Count("partitions size"), opened: u.root.Int("partitions opened"),
			tags: map[*ir.Source]*eval.Rows{},
		}
		l.facts = l.bind(spec.Facts)
		for _, p := range []*ir.Pattern{spec.Start, spec.End} {
			if p != nil {
				l.bind(p.Source)
			}
		}
		for _, key := range spec.Keys {
			if key.Tagged != nil {
				l.bind(key.Tagged.Source)
			}
		}
		if depth > 0 {
			u.levels[depth-1].next = l
		}
		u.levels, u.scope = append(u.levels, l), scope
	}
	u.conditions = u.newStatement(u.spec.Context.Parts, u.root)
}

func (l *level) bind(source *ir.Source) *eval.Rows {
	l.tags[source] = eval.NewRows(l.Slab, source)
	l.unit.builder = l.unit.builder.With(source, eval.ScopeRows{Rows: l.tags[source], Scope: l.Scope})
	return l.tags[source]
}

func (u *unit) buildContext() {
	for _, l := range u.levels {
		switch l.spec.Kind {
		case ir.Keyed:
			l.strategy = newKeyed(l)
		case ir.Category:
			l.strategy = newCategories(l)
		default:
			l.strategy = newTimed(l)
		}
	}
}

func (l *level) newReader(as role) *reader {
	return &reader{unit: l.unit, level: l, role: as, order: [3]int{l.depth, int(as), 0}}
}

func (u *unit) route(ev *event, inputs []*input) {
	if ev.partition.id != 0 {
		if last := u.levels[len(u.levels)-1]; last.reenter(ev.partition) {
			feed(ev, slices.DeleteFunc(slices.Clone(inputs), func(in *input) bool { return in.reader.role != ofStatement }))
		}
		return
	}
	n := 0
	for n < len(inputs) && inputs[n].reader.role == conditionSubquery {
		n++
	}
	feed(ev, inputs[:n])
	u.levels[0].route(ev, inputs[n:])
}

func (l *level) route(ev *event, inputs []*input) {
	n := 0
	for n < len(inputs) && inputs[n].reader.level == l {
		n++
	}
	l.strategy.route(ev, inputs[:n], inputs[n:])
}

// descend passes an event into the current partition.
func (l *level) descend(ev *event, inputs []*input) {
	if l.next == nil {
		feed(ev, inputs)
	} else if len(inputs) > 0 {
		l.next.route(ev, inputs)
	}
}

func (l *level) activate() { l.strategy.activate() }

func (l *level) alive(rec state.Rec) bool { return l.links.Linked(rec) }

func (l *level) partitions(ids []state.ID) []state.ID {
	return l.links.Collect(l.first.Get(l.Parent.Rec), ids)
}

func (l *level) reenter(p partition) bool {
	if !l.Holds(p.id) || l.serial.Get(l.At(p.id)) != p.serial {
		return false
	}
	l.Enter(p.id)
	return true
}

func (u *unit) currentPartition() partition {
	if u.levels == nil {
		return partition{}
	}
	last := u.levels[len(u.levels)-1]
	return partition{last.ID, last.serial.Get(last.Rec)}
}

func (l *level) setFact(column int, v value.Value) {
	if field := l.facts.Declared(column); field != nil {
		field.Set(l.Rec, v)
	}
}

// admit makes the current record, whose tags and keys are set, a running partition.
func (l *level) admit() {
	number := l.opened.At(l.unit.root.Rec)
	l.serial.Set(l.Rec, *number+1)
	l.setFact(ir.FactID, value.Int(*number))
	l.setFact(ir.FactStartTime, value.Int(l.unit.engine.Clock.Now))
	*number++
	*l.count.At(l.Parent.Rec)++
	if l.links.Append(l.first.At(l.Parent.Rec), l.ID, l.Rec); l.next != nil {
		l.next.activate()
	} else {
		l.unit.openPartition()
	}
}

// end ends the current partition and all below it.
func (l *level) end(reason string) {
	if below := l.next; below != nil {
		below.strategy.deactivate()
		for below.first.Get(l.Rec) != 0 {
			below.Enter(below.first.Get(l.Rec))
			below.end(reason)
		}
	} else {
		l.unit.endPartition(reason)
	}
	l.strategy.release()
	l.links.Remove(l.first.At(l.Parent.Rec), l.ID, l.Rec)
	*l.count.At(l.Parent.Rec)--
	l.serial.Set(l.Rec, 0)
	l.Free(l.ID)
}

// shedOldest ends the oldest partition, if the level makes any number of them and has more than one.
func (l *level) shedOldest() bool {
	if l.spec.Kind != ir.Keyed && l.spec.Kind != ir.Overlap || l.count.Get(l.Parent.Rec) < 2 {
		return false
	}
	l.Enter(l.first.Get(l.Parent.Rec))
	l.end(result.ReasonShed)
	return true
}

// enterNextToShed enters the partition to shed from. Sizes are not kept apart, so each takes its turn.
func (l *level) enterNextToShed() bool {
	ids := l.partitions(nil)
	if len(ids) > 0 {
		l.unit.ShedTurn++
		l.Enter(ids[l.unit.ShedTurn%len(ids)])
	}
	return len(ids) > 0
}

func (u *unit) eachPartition(visit func()) {
	var walk func(l *level)
	walk = func(l *level) {
		if l == nil {
			visit()
			return
		}
		for _, id := range l.partitions(nil) {
			l.Enter(id)
			walk(l.next)
		}
	}
	if u.levels == nil {
		visit()
	} else {
		walk(u.levels[0])
	}
}

// partitionKey tells the current partition from the others that are running.
func (u *unit) partitionKey() (key []value.Value) {
	for _, l := range u.levels {
		if l.spec.Kind != ir.Keyed {
			key = append(key, value.Int(l.serial.Get(l.Rec)))
		}
		for column := ir.FactKeys; column < len(l.spec.Facts.Columns); column++ {
			key = append(key, l.facts.Declared(column).Get(l.Rec))
		}
	}
	return key
}
