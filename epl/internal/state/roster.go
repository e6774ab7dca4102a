package state

// Roster knows the records that a slab has for each partition of a scope, and roughly which is oldest.
//
// With several partitions it is a list. With one it is a mark in each record, an eighth of the room, and a hand that
// goes round the ids. While nothing else is removed, each new record takes the id that the hand has just freed,
// so the hand meets them exactly in their order of age.
type Roster struct {
	slab  *Slab
	scope *Scope
	first Ref // or the hand
	links Links
	mark  Byte
}

// NewRoster declares a roster.
func (s *Slab) NewRoster(name string, scope *Scope) *Roster {
	r := &Roster{slab: s, scope: scope, first: scope.Ref(name)}
	if !scope.single {
		r.links = s.Links("age")
		return r
	}
	if s.size < 4 {
		s.Ref("padding") // a free record starts with a link, which must not pass for a mark
	}
	r.mark = s.Byte("listed")
	return r
}

// Add enrols a record in the current partition.
func (r *Roster) Add(id ID, rec Rec) {
	if r.scope.single {
		r.mark.Set(rec, 1)
	} else {
		r.links.Append(r.first.At(r.scope.Rec), id, rec)
	}
}

// Remove strikes a record off, and reports whether it was enrolled.
func (r *Roster) Remove(id ID, rec Rec) bool {
	switch {
	case r.scope.single && r.mark.Get(rec) != 0:
		r.mark.Set(rec, 0)
	case !r.scope.single && r.links.Linked(rec):
		r.links.Remove(r.first.At(r.scope.Rec), id, rec)
	default:
		return false
	}
	return true
}

// All lists the records of the current partition.
func (r *Roster) All() (ids []ID) {
	if !r.scope.single {
		return r.links.Collect(r.first.Get(r.scope.Rec), nil)
	}
	for id := ID(1); id <= r.slab.used; id++ {
		if r.mark.Get(r.slab.At(id)) != 0 {
			ids = append(ids, id)
		}
	}
	return ids
}

// Oldest returns the record to remove next, or 0.
func (r *Roster) Oldest() ID {
	hand := r.first.At(r.scope.Rec)
	if !r.scope.single {
		return *hand
	}
	for range r.slab.used {
		if *hand = *hand%r.slab.used + 1; r.mark.Get(r.slab.At(*hand)) != 0 {
			return *hand
		}
	}
	return 0
}
