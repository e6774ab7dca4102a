package topology

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Edit is a change to the record. Without Before it adds an object, and without After it removes one.
type Edit struct {
	Before *Object `json:"before,omitempty"`
	After  *Object `json:"after,omitempty"`
}

// Key returns the identity of the edited object.
func (e Edit) Key() Key { return cmp.Or(e.After, e.Before).Key() }

// Action is create, change or delete.
func (e Edit) Action() Action {
	switch {
	case e.Before == nil:
		return Create
	case e.After == nil:
		return Delete
	default:
		return Change
	}
}

// summary says what the edit is of, or what it changes.
func (e Edit) summary(withDescription bool) string {
	if e.Action() != Change {
		return cmp.Or(e.After, e.Before).Summary()
	}
	fields := Fields(e.Before, e.After)
	if withDescription && e.Before.Description != e.After.Description {
		fields = append(fields, Field{"description", e.Before.Description, e.After.Description})
	}
	return Describe(fields)
}

// Same reports whether two objects, which may be nil, need no edit between them.
func Same(a, b *Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	return Fields(a, b) == nil && a.Description == b.Description
}

// EditTo returns the edit that makes the record's entry for key the wanted one, which may be nil.
// An object without a description keeps the one that it has.
func (s Set) EditTo(key Key, wanted *Object) Edit {
	before := s[key]
	if wanted != nil {
		if wanted = wanted.Only(wanted.Kind); before != nil && wanted.Description == "" {
			wanted.Description = before.Description
		}
	}
	return Edit{before, wanted}
}

// EditsTo returns the edits that put the wanted objects in the record. In the vhosts named by prune, they
// remove all others.
func (s Set) EditsTo(wanted Set, prune []string) (edits []Edit) {
	all := s.In(prune...)
	maps.Copy(all, wanted)
	for _, key := range all.Keys() {
		if edit := s.EditTo(key, wanted[key]); !Same(edit.Before, edit.After) {
			edits = append(edits, edit)
		}
	}
	return edits
}

// Edited returns the record as the edits leave it, and the edits with those that follow from them: the
// bindings of a removed object go with it. It refuses edits that were made of another state of the record,
// and a binding with a loose end.
func (s Set) Edited(edits []Edit) (Set, []Edit, error) {
	after := make(Set, len(s)+len(edits))
	maps.Copy(after, s)
	for _, edit := range edits {
		key := edit.Key()
		if !Same(s[key], edit.Before) {
			return nil, nil, fmt.Errorf("the record of %s has changed meanwhile", key)
		}
		if after[key] = edit.After; edit.After == nil {
			delete(after, key)
		}
	}
	var following []Edit
	for key, o := range after {
		if key.Kind != Binding {
			continue
		}
		for _, end := range key.Ends() {
			if after[end] != nil || end.permanent() {
				continue
			} else if s[key] == nil {
				return nil, nil, fmt.Errorf("%s needs %s, which would not be in the record", key, end)
			} else if s[end] != nil {
				following = append(following, Edit{Before: o})
				delete(after, key)
				break
			}
		}
	}
	slices.SortFunc(following, func(a, b Edit) int { return a.Key().Compare(b.Key()) })
	return after, slices.Concat(edits, following), nil
}

// Undo returns the edits that take back those which the record still shows.
func (s Set) Undo(edits []Edit) (undo []Edit) {
	for _, edit := range edits {
		if Same(s[edit.Key()], edit.After) {
			undo = append(undo, Edit{edit.After, edit.Before})
		}
	}
	return undo
}
