package state

// turns is the bookkeeping of a slab whose records are freed in the order that they were made. They fill one
// chunk after another, so that they form a queue without links, and are read at the speed of an array.
// Its fields are part of the stored format.
type turns struct {
	Newest    ID
	Following []uint32 // for each chunk in use, the next
	Spare     []uint32
	Shift     uint32
}

// InTurn promises that the slab's records will be freed in the order that they were made.
func (s *Slab) InTurn() { s.turns = &turns{} }

func (s *Slab) nextInTurn() ID {
	t := s.turns
	if t.Newest&s.mask != 0 {
		t.Newest++
		return t.Newest
	}
	var chunk uint32
	if n := len(t.Spare) - 1; n >= 0 {
		chunk, t.Spare = t.Spare[n], t.Spare[:n]
	} else {
		chunk = (s.extend() - 1) >> s.shift
		s.used, t.Following, t.Shift = s.used+s.mask, append(t.Following, 0), s.shift
	}
	if t.Newest != 0 {
		t.Following[(t.Newest-1)>>s.shift] = chunk
	}
	t.Newest = chunk<<s.shift + 1
	return t.Newest
}

// reclaimInTurn reclaims the retired records, of which id is the oldest, and returns how many they were.
func (s *Slab) reclaimInTurn(id ID) uint32 {
	n := s.retired
	for ; s.retired > 0; s.retired, id = s.retired-1, s.After(id) {
		if len(s.cells) > 0 {
			s.releaseCells(s.At(id))
		}
		if id&s.mask == 0 {
			s.turns.Spare = append(s.turns.Spare, (id-1)>>s.shift)
		}
	}
	return n
}

// After returns the record that was made after another, in a slab that is used in turn; or 0.
func (s *Slab) After(id ID) ID {
	switch {
	case id == s.turns.Newest:
		return 0
	case id&s.mask != 0:
		return id + 1
	}
	return s.turns.Following[(id-1)>>s.shift]<<s.shift + 1
}
