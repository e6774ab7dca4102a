package run

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// keyed is `partition by`. An event of a listed type goes to the partition of its key; any other, to all.
type keyed struct {
	*level
	index *state.Index
	types []*keyedType
	event eval.Cursor
	ids   []state.ID
}

type keyedType struct {
	*ir.LevelKey
	rest eval.Test
	key  eval.Tuple
	tags []value.Value
}

func newKeyed(l *level) *keyed {
	k, r := &keyed{level: l}, l.newReader(keying)
	var fields []*state.Field
	for column := ir.FactKeys; column < len(l.spec.Facts.Columns); column++ {
		fields = append(fields, l.facts.Column(column))
	}
	k.index = l.NewIndex("key", l.Owner, fields...)
	for _, spec := range l.spec.Keys {
		b := l.unit.conditions.builder.With(spec.Filter.Source, &k.event)
		k.types = append(k.types, &keyedType{LevelKey: spec, rest: b.Test(spec.Filter.Correlation.Rest), key: b.Tuple(spec.Keys)})
		r.listen(spec.Filter, nil).arrivals = false
	}
	return k
}

func (k *keyed) activate()   {}
func (k *keyed) deactivate() {}
func (k *keyed) release()    { k.index.Remove(k.ID, k.Rec) }

func (k *keyed) route(ev *event, own, rest []*input) {
	var t *keyedType
	for _, candidate := range k.types {
		if ev.schema.Is(candidate.Filter.Schema) {
			t = candidate
		}
	}
	if t == nil {
		k.ids = k.partitions(k.ids[:0])
		for _, id := range k.ids {
			k.Enter(id)
			k.pass(ev, rest)
		}
		return
	} else if k.event.Live = ev.values; len(own) == 0 || !eval.Holds(t.rest) {
		return
	}
	if key := t.key.Values(); k.mayOpen(ev, rest) {
		var added bool
		if k.ID, k.Rec, added = k.index.FindOrAdd(k.Parent.ID, key); added {
			k.saveTags(t, ev.values)
			if k.admit(); k.spec.Transient { // the event that begins a partition does not end it
				rest = slices.DeleteFunc(slices.Clone(rest), k.isEnding)
			}
		}
	} else if id := k.index.Find(k.Parent.ID, key); id != 0 {
		k.Enter(id)
	} else {
		return
	}
	k.pass(ev, rest)
}

// mayOpen reports whether an event can begin a partition for its key.
func (k *keyed) mayOpen(ev *event, rest []*input) bool {
	if !k.spec.Transient || ev.removed {
		return !ev.removed
	}
	if k.next.spec.Start != nil {
		return slices.ContainsFunc(rest, func(in *input) bool { return in.reader.role == starting })
	}
	return true
}

func (k *keyed) isEnding(in *input) bool {
	return in.reader.role == ending && in.reader.level == k.next
}

func (k *keyed) pass(ev *event, rest []*input) {
	if k.descend(ev, rest); k.spec.Transient {
		k.dropIfIdle()
	}
}

// dropIfIdle forgets a key whose partition below has ended, or never began.
func (l *level) dropIfIdle() {
	if l.alive(l.Rec) && l.next.first.Get(l.Rec) == 0 {
		l.end(result.ReasonEnded)
	}
}

func (k *keyed) saveTags(t *keyedType, event []value.Value) {
	if t.Tagged == nil {
		return
	}
	t.tags = slices.Grow(t.tags[:0], len(t.Tagged.Source.Columns))[:len(t.Tagged.Source.Columns)]
	for _, c := range t.Tagged.Tags[0].Columns {
		if t.tags[c.At] = value.Int(k.unit.engine.Clock.Own); c.From != ir.TagTime {
			t.tags[c.At] = event[c.From]
		}
	}
	k.tags[t.Tagged.Source].Save(k.Rec, t.tags, nil)
}

// categories is `group by … as label`. An event of its type goes to each category that it fits; any other, to all.
type categories struct {
	*level
	event eval.Cursor
	rest  eval.Test
	fits  []eval.Test
	ids   []state.ID
}

func newCategories(l *level) *categories {
	c := &categories{level: l}
	b := l.unit.conditions.builder.With(l.spec.From.Source, &c.event)
	c.rest = b.Test(l.spec.From.Correlation.Rest)
	for _, condition := range l.spec.Categories {
		c.fits = append(c.fits, b.Test(condition))
	}
	l.newReader(keying).listen(l.spec.From, nil).arrivals = false
	return c
}

func (c *categories) activate() {
	for _, label := range c.spec.Labels {
		c.Open()
		c.setFact(ir.FactLabel, value.String(label))
		c.admit()
	}
}

func (c *categories) deactivate() {}
func (c *categories) release()    {}

func (c *categories) route(ev *event, own, rest []*input) {
	sorted := ev.schema.Is(c.spec.From.Schema)
	if c.event.Live = ev.values; len(rest) == 0 || sorted && (len(own) == 0 || !eval.Holds(c.rest)) {
		return
	}
	c.ids = c.partitions(c.ids[:0])
	for i, id := range c.ids {
		if !sorted || c.fits[i]() {
			c.Enter(id)
			c.descend(ev, rest)
		}
	}
}
