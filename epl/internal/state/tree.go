package state

import "github.com/otelcol-reflex/reflex/epl/internal/value"

// Tree keeps a slab's records in the order of some fields, with access by rank. It is weight-balanced.
// A tree is held by the id of its root. Equal keys are allowed, and keep the order they came in.
type Tree struct {
	slab  *Slab
	child [2]Ref
	size  Count
	keys  []SortKey
}

// SortKey is a field to order by.
type SortKey struct {
	*Field
	Descending bool
}

// NewTree declares the fields of a tree.
func (s *Slab) NewTree(name string, keys ...SortKey) *Tree {
	return &Tree{slab: s, keys: keys, child: [2]Ref{s.Ref(name + " left"), s.Ref(name + " right")}, size: s.Count(name + " size")}
}

// Len is the number of records in a tree.
func (t *Tree) Len(root ID) int {
	if root == 0 {
		return 0
	}
	return int(t.size.Get(t.slab.At(root)))
}

// Holds reports whether a record is in a tree.
func (t *Tree) Holds(rec Rec) bool { return t.size.Get(rec) != 0 }

// compare orders a key, which may be a prefix, against a record.
func (t *Tree) compare(key []value.Value, rec Rec) int {
	for i, part := range key {
		if order := value.Compare(part, t.keys[i].Get(rec)); order != 0 {
			if t.keys[i].Descending {
				return -order
			}
			return order
		}
	}
	return 0
}

// Key appends a record's key to key.
func (t *Tree) Key(rec Rec, key []value.Value) []value.Value {
	for _, field := range t.keys {
		key = append(key, field.Get(rec))
	}
	return key
}

// Insert adds a record whose key is set.
func (t *Tree) Insert(root *ID, id ID, rec Rec) {
	t.child[0].Set(rec, 0)
	t.child[1].Set(rec, 0)
	t.size.Set(rec, 1)
	var room [4]value.Value
	t.insert(root, id, t.Key(rec, room[:0]))
}

func (t *Tree) insert(at *ID, id ID, key []value.Value) {
	if *at == 0 {
		*at = id
		return
	}
	rec, side := t.slab.At(*at), 1
	if t.compare(key, rec) < 0 {
		side = 0
	}
	t.insert(t.child[side].At(rec), id, key)
	t.balance(at)
}

// Remove takes out a record with the key and returns it, or 0.
func (t *Tree) Remove(at *ID, key []value.Value) ID {
	id := *at
	if id == 0 {
		return 0
	}
	rec := t.slab.At(id)
	left, right := t.child[0].At(rec), t.child[1].At(rec)
	switch order := t.compare(key, rec); {
	case order < 0:
		id = t.Remove(left, key)
	case order > 0:
		id = t.Remove(right, key)
	case *left == 0 || *right == 0:
		*at = *left | *right
		t.size.Set(rec, 0)
		return id
	default:
		*at = t.removeFirst(right)
		heir := t.slab.At(*at)
		t.child[0].Set(heir, *left)
		t.child[1].Set(heir, *right)
		t.size.Set(rec, 0)
	}
	t.balance(at)
	return id
}

func (t *Tree) removeFirst(at *ID) ID {
	id := *at
	rec := t.slab.At(id)
	if t.child[0].Get(rec) == 0 {
		*at = t.child[1].Get(rec)
		return id
	}
	id = t.removeFirst(t.child[0].At(rec))
	t.balance(at)
	return id
}

// balance restores the weights at one node, with the parameters (3, 2) proved by Hirai and Yamamoto.
func (t *Tree) balance(at *ID) {
	rec := t.slab.At(*at)
	weights := [2]int{t.weight(rec, 0), t.weight(rec, 1)}
	t.size.Set(rec, uint32(weights[0]+weights[1]-1))
	for heavy := range 2 {
		if weights[heavy] > 3*weights[1-heavy] {
			child := t.child[heavy].At(rec)
			if inner := t.slab.At(*child); t.weight(inner, 1-heavy) >= 2*t.weight(inner, heavy) {
				t.rotate(child, 1-heavy)
			}
			t.rotate(at, heavy)
		}
	}
}

func (t *Tree) weight(rec Rec, side int) int { return t.Len(t.child[side].Get(rec)) + 1 }

// rotate lifts the child on one side into its parent's place.
func (t *Tree) rotate(at *ID, side int) {
	lowered := t.slab.At(*at)
	liftedID := t.child[side].Get(lowered)
	lifted := t.slab.At(liftedID)
	t.child[side].Set(lowered, t.child[1-side].Get(lifted))
	t.child[1-side].Set(lifted, *at)
	t.size.Set(lifted, t.size.Get(lowered))
	t.size.Set(lowered, uint32(t.weight(lowered, 0)+t.weight(lowered, 1)-1))
	*at = liftedID
}

// Nth returns the record of rank n, or 0.
func (t *Tree) Nth(root ID, n int) ID {
	for root != 0 {
		rec := t.slab.At(root)
		before := t.weight(rec, 0) - 1
		switch {
		case n == before:
			return root
		case n < before:
			root = t.child[0].Get(rec)
		default:
			root, n = t.child[1].Get(rec), n-before-1
		}
	}
	return 0
}

// AfterAll reports whether a record, whose key is set, would come last in a tree.
func (t *Tree) AfterAll(root ID, rec Rec) bool {
	if root == 0 {
		return true
	}
	last := t.slab.At(root)
	for t.child[1].Get(last) != 0 {
		last = t.slab.At(t.child[1].Get(last))
	}
	var room [4]value.Value
	return t.compare(t.Key(rec, room[:0]), last) >= 0
}

// Rank counts the records before a key, or with orEqual those not after it.
func (t *Tree) Rank(root ID, key []value.Value, orEqual bool) int {
	rank := 0
	for root != 0 {
		rec := t.slab.At(root)
		if order := t.compare(key, rec); order > 0 || order == 0 && orEqual {
			root, rank = t.child[1].Get(rec), rank+t.weight(rec, 0)
		} else {
			root = t.child[0].Get(rec)
		}
	}
	return rank
}

// Collect appends a tree's ids to ids, in order.
func (t *Tree) Collect(root ID, ids []ID) []ID { return t.Between(root, 0, t.Len(root), ids) }

// Between appends the ids of the ranks from first up to end, in order.
func (t *Tree) Between(root ID, first, end int, ids []ID) []ID {
	if root == 0 || first >= end {
		return ids
	}
	rec := t.slab.At(root)
	before := t.weight(rec, 0) - 1
	ids = t.Between(t.child[0].Get(rec), first, min(end, before), ids)
	if first <= before && before < end {
		ids = append(ids, root)
	}
	return t.Between(t.child[1].Get(rec), max(0, first-before-1), end-before-1, ids)
}

// FreeAll frees a tree's records and empties it.
func (t *Tree) FreeAll(root *ID) {
	for _, id := range t.Collect(*root, nil) {
		t.slab.Free(id)
	}
	*root = 0
}
