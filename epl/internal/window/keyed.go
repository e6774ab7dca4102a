package window

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// uniqueKey finds the row that holds a key.
type uniqueKey struct {
	scope *state.Scope
	key   eval.Tuple
	fill  func(state.Rec, []value.Value)
	owner state.Owner
	index *state.Index
}

func newUniqueKey(s *Stack, keys []*ir.Expr) *uniqueKey {
	fields, fill := s.keyFields(keys)
	owner := s.scope.Owning(s.rows.Slab)
	return &uniqueKey{s.scope, s.builder.Tuple(keys), fill, owner, s.rows.NewIndex("unique key", owner, fields...)}
}

func (u *uniqueKey) holder() state.ID { return u.index.Find(u.scope.ID, u.key.Values()) }

// put gives the arriving row its key, and returns the row that held it, or 0.
func (u *uniqueKey) put(id state.ID, rec state.Rec) state.ID {
	u.fill(rec, u.key.Values())
	u.owner.Set(rec, u.scope.ID)
	return u.index.Put(id, rec)
}

// uniqueRows is #unique, or #firstunique.
type uniqueRows struct {
	queue
	key       *uniqueKey
	keepFirst bool
}

func newUnique(s *Stack, w *ir.Window) part {
	return &uniqueRows{newQueue(s, w.Name), newUniqueKey(s, w.Keys), w.Name == "firstunique"}
}

func (u *uniqueRows) admits() bool { return !u.keepFirst || u.key.holder() == 0 }

func (u *uniqueRows) add(id state.ID, rec state.Rec) {
	u.queue.add(id, rec)
	if replaced := u.key.put(id, rec); replaced != 0 {
		u.evict(replaced)
	}
}

func (u *uniqueRows) remove(id state.ID, rec state.Rec) {
	if u.links.Linked(rec) {
		u.key.index.Remove(id, rec)
		u.queue.remove(id, rec)
	}
}

// sorted is #sort and #rank, which keep the first rows in an order, and #time_order and #timetolive,
// which keep each row until a time that it carries.
type sorted struct {
	*Stack
	tree     *state.Tree
	root     state.Ref
	arrivals state.Int
	key      eval.Tuple
	keys     []state.SortKey
	scratch  []value.Value

	limit  eval.Eval
	unique *uniqueKey
	after  eval.After
	timer  timer
}

func newSorted(s *Stack, w *ir.Window) part {
	t := &sorted{Stack: s, root: s.scope.Ref(w.Name), arrivals: s.scope.Int("arrivals"), limit: s.builder.Value(w.Size), after: s.builder.After(w.Span)}
	exprs := make([]*ir.Expr, len(w.Order))
	for i, order := range w.Order {
		exprs[i] = order.X
		t.keys = append(t.keys, state.SortKey{Field: s.rows.Field("sort key", order.X.Type), Descending: order.Descending})
	}
	// Of rows that tie for last, #sort drops the newest and #rank the oldest.
	t.keys = append(t.keys, state.SortKey{Field: s.rows.Field("arrival", types.Long), Descending: w.Name == "rank"})
	t.key, t.tree, t.timer = s.builder.Tuple(exprs), s.rows.NewTree(w.Name, t.keys...), s.newTimer("expiry", t.expire)
	if w.Name == "rank" {
		t.unique = newUniqueKey(s, w.Keys)
	}
	return t
}

func (t *sorted) admits() bool { return true }
func (t *sorted) size() int    { return t.tree.Len(t.root.Get(t.scope.Rec)) }
func (t *sorted) idle() bool   { return t.size() == 0 }
func (t *sorted) stop()        { t.timer.cancel() }

func (t *sorted) holds(rec state.Rec) bool { return t.tree.Holds(rec) }

func (t *sorted) add(id state.ID, rec state.Rec) {
	for i, v := range t.key.Values() {
		t.keys[i].Set(rec, v)
	}
	*t.arrivals.At(t.scope.Rec)++
	t.keys[len(t.keys)-1].Set(rec, value.Int(t.arrivals.Get(t.scope.Rec)))
	if t.show(id); t.unique == nil && t.limit != nil && int64(t.size()) >= t.limit().Int() && t.tree.AfterAll(t.root.Get(t.scope.Rec), rec) {
		t.drop(id)
		return
	}
	t.tree.Insert(t.root.At(t.scope.Rec), id, rec)
	if t.unique != nil {
		if replaced := t.unique.put(id, rec); replaced != 0 {
			t.evict(replaced)
		}
	}
	if t.limit == nil {
		t.expire()
	} else if int64(t.size()) > t.limit().Int() {
		t.evict(t.nth(0, true))
	}
}

func (t *sorted) expire() {
	for t.size() > 0 {
		first := t.nth(0, false)
		expiry := t.keys[0].Get(t.rows.At(first)).Int()
		if t.after != nil {
			expiry, _ = t.after(expiry)
		}
		if expiry > t.clock.Now {
			t.timer.set(expiry)
			return
		}
		t.evict(first)
	}
}

func (t *sorted) evict(id state.ID) {
	t.remove(id, t.rows.At(id))
	t.drop(id)
}

func (t *sorted) remove(id state.ID, rec state.Rec) {
	if !t.tree.Holds(rec) {
		return
	}
	t.scratch = t.tree.Key(rec, t.scratch[:0])
	if t.tree.Remove(t.root.At(t.scope.Rec), t.scratch); t.unique != nil {
		t.unique.index.Remove(id, rec)
	}
}

func (t *sorted) collect(ids []state.ID) []state.ID {
	return t.tree.Collect(t.root.Get(t.scope.Rec), ids)
}

// nth counts from the first in the order, which is what prev gives.
func (t *sorted) nth(n int64, fromLast bool) state.ID {
	if fromLast {
		n = int64(t.size()) - 1 - n
	}
	return t.tree.Nth(t.root.Get(t.scope.Rec), int(n))
}

func (t *sorted) oldest() state.ID { return t.nth(0, t.limit != nil) }
