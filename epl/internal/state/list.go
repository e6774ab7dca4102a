package state

// Links lets a slab's records stand in lists. A list is circular, and is held by the id of its first record.
type Links struct {
	slab       *Slab
	prev, next Ref
}

// Links declares the fields of a list.
func (s *Slab) Links(name string) Links {
	return Links{slab: s, prev: s.Ref(name + " previous"), next: s.Ref(name + " next")}
}

// Linked reports whether a record is in a list.
func (l *Links) Linked(rec Rec) bool { return l.next.Get(rec) != 0 }

// Append puts a record at the end of a list.
func (l *Links) Append(first *ID, id ID, rec Rec) {
	if *first == 0 {
		*first = id
		l.prev.Set(rec, id)
		l.next.Set(rec, id)
		return
	}
	head := l.slab.At(*first)
	last := l.prev.Get(head)
	l.prev.Set(rec, last)
	l.next.Set(rec, *first)
	l.next.Set(l.slab.At(last), id)
	l.prev.Set(head, id)
}

// Remove takes a record out of a list.
func (l *Links) Remove(first *ID, id ID, rec Rec) {
	prev, next := l.prev.Get(rec), l.next.Get(rec)
	l.next.Set(rec, 0)
	if next == id {
		*first = 0
		return
	}
	l.next.Set(l.slab.At(prev), next)
	l.prev.Set(l.slab.At(next), prev)
	if *first == id {
		*first = next
	}
}

// Next returns the record after rec, or 0 at the end.
func (l *Links) Next(first ID, rec Rec) ID {
	if next := l.next.Get(rec); next != first {
		return next
	}
	return 0
}

// Previous returns the record before another, or 0 at the start.
func (l *Links) Previous(first, id ID) ID {
	if id == first {
		return 0
	}
	return l.prev.Get(l.slab.At(id))
}

// Last returns the last record of a list, or 0.
func (l *Links) Last(first ID) ID {
	if first == 0 {
		return 0
	}
	return l.prev.Get(l.slab.At(first))
}

// Nth returns the record n places from the start or from the end, or 0.
func (l *Links) Nth(first ID, n int64, fromEnd bool) ID {
	if n < 0 {
		return 0
	}
	id := first
	if fromEnd {
		id = l.Last(first)
	}
	for ; n > 0 && id != 0; n-- {
		if fromEnd {
			id = l.Previous(first, id)
		} else {
			id = l.Next(first, l.slab.At(id))
		}
	}
	return id
}

// Collect appends a list's ids to ids.
func (l *Links) Collect(first ID, ids []ID) []ID {
	for id := first; id != 0; id = l.Next(first, l.slab.At(id)) {
		ids = append(ids, id)
	}
	return ids
}

// Drain empties a list from the start. Each record has left the list when visit sees it.
func (l *Links) Drain(first *ID, visit func(ID)) {
	for *first != 0 {
		id := *first
		l.Remove(first, id, l.slab.At(id))
		visit(id)
	}
}
