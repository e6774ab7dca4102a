package window

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// queue holds rows in the order that they came. Most windows are built on it.
type queue struct {
	*Stack
	links state.Links
	first state.Ref
	count state.Count
}

func newQueue(s *Stack, name string) queue {
	q := queue{Stack: s, first: s.scope.Ref(name), count: s.scope.Count(name + " size")}
	if !s.options.InTurn {
		q.links = s.rows.Links(name)
	}
	return q
}

func (q *queue) admits() bool     { return true }
func (q *queue) size() int        { return int(q.count.Get(q.scope.Rec)) }
func (q *queue) oldest() state.ID { return q.first.Get(q.scope.Rec) }
func (q *queue) idle() bool       { return q.size() == 0 }
func (q *queue) stop()            {}

func (q *queue) holds(rec state.Rec) bool { return q.links.Linked(rec) }

func (q *queue) push(id state.ID, rec state.Rec) {
	if first := q.first.At(q.scope.Rec); !q.options.InTurn {
		q.links.Append(first, id, rec)
	} else if *first == 0 {
		*first = id
	}
	*q.count.At(q.scope.Rec)++
}

func (q *queue) add(id state.ID, rec state.Rec) {
	q.push(id, rec)
	q.show(id)
}

func (q *queue) remove(id state.ID, rec state.Rec) {
	if first := q.first.At(q.scope.Rec); q.options.InTurn {
		*first = q.rows.After(id)
	} else if q.links.Linked(rec) {
		q.links.Remove(first, id, rec)
	} else {
		return
	}
	*q.count.At(q.scope.Rec)--
}

func (q *queue) evict(id state.ID) {
	if !q.options.InTurn {
		q.remove(id, q.rows.At(id))
		q.drop(id)
		return
	}
	q.first.Set(q.scope.Rec, q.rows.After(id))
	*q.count.At(q.scope.Rec)--
	q.Old = append(q.Old, id)
	q.rows.Free(id)
}

func (q *queue) collect(ids []state.ID) []state.ID {
	if !q.options.InTurn {
		return q.links.Collect(q.oldest(), ids)
	}
	for id := q.oldest(); id != 0; id = q.rows.After(id) {
		ids = append(ids, id)
	}
	return ids
}

func (q *queue) nth(n int64, fromOldest bool) state.ID {
	if size := int64(q.size()); n > size/2 {
		n, fromOldest = size-1-n, !fromOldest
	}
	return q.links.Nth(q.oldest(), n, !fromOldest)
}

// Passing names the window that shows each row once and does not keep it.
const Passing = "passing"

type passing struct{ queue }

func (p *passing) add(id state.ID, _ state.Rec) {
	p.show(id)
	p.rows.Free(id)
}

// counted is #keepall, #length and #firstlength, which #lastevent and #firstevent are cases of.
type counted struct {
	queue
	limit     eval.Eval
	keepFirst bool
}

func newCounted(s *Stack, w *ir.Window) part {
	return &counted{newQueue(s, w.Name), s.builder.Value(w.Size), w.Name == "firstlength"}
}

func (c *counted) admits() bool { return !c.keepFirst || int64(c.size()) < c.limit().Int() }

func (c *counted) add(id state.ID, rec state.Rec) {
	c.queue.add(id, rec)
	for c.limit != nil && int64(c.size()) > max(0, c.limit().Int()) {
		c.evict(c.oldest())
	}
}

// Condition is the condition of an expression window, with the aggregates that it uses.
type Condition interface {
	Enter(id state.ID)
	Leave(id state.ID)
	Holds(facts Facts) bool
	Clear()
}

// Facts are what the condition of an expression window can ask about.
type Facts struct {
	Count, Expired         int
	Oldest, Newest         state.ID
	OldestTime, NewestTime int64
}

// tested is what both expression windows keep.
type tested struct {
	condition Condition
	arrival   state.Int
}

func newTested(s *Stack, w *ir.Window) *tested {
	return &tested{s.options.Condition(w, s.scope), s.rows.Int("arrival")}
}

func (t *tested) enter(q *queue, id state.ID) {
	t.arrival.Set(q.rows.At(id), q.clock.Now)
	t.condition.Enter(id)
}

func (t *tested) passes(q *queue, expired int) bool {
	oldest, newest := q.oldest(), q.links.Last(q.oldest())
	return t.condition.Holds(Facts{q.size(), expired, oldest, newest, t.arrival.Get(q.rows.At(oldest)), t.arrival.Get(q.rows.At(newest))})
}

// conditional is #expr: it drops its oldest rows until a condition holds.
type conditional struct {
	queue
	*tested
}

func newConditional(s *Stack, w *ir.Window) part {
	return &conditional{newQueue(s, w.Name), newTested(s, w)}
}

func (c *conditional) add(id state.ID, rec state.Rec) {
	c.queue.add(id, rec)
	c.enter(&c.queue, id)
	for expired := 0; c.size() > 0 && !c.passes(&c.queue, expired); expired++ {
		c.condition.Leave(c.oldest())
		c.evict(c.oldest())
	}
}

func (c *conditional) remove(id state.ID, rec state.Rec) {
	if c.links.Linked(rec) {
		c.condition.Leave(id)
		c.queue.remove(id, rec)
	}
}

func (c *conditional) stop() { c.condition.Clear() }
