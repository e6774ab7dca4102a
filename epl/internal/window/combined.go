package window

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

func (s *Stack) addToAll(id state.ID, rec state.Rec) bool {
	for _, p := range s.parts {
		if !p.admits() {
			return false
		}
	}
	if s.batch == nil {
		s.New = append(s.New, id)
	}
	// Each window sees the row before any lets go of what another has dropped, as in Esper.
	from := len(s.Old)
	for _, p := range s.parts {
		if p != s.batch {
			p.add(id, rec)
		}
	}
	refused := slices.Contains(s.Old[from:], id)
	if s.agree(from); s.batch != nil && !refused {
		s.batch.add(id, rec)
	}
	return true
}

// agree takes the rows that any window has dropped, from Old[from:], out of the others.
func (s *Stack) agree(from int) {
	dropped := unique(s.Old[from:])
	s.Old = s.Old[:from+len(dropped)]
	for _, id := range dropped {
		s.release(id, nil)
		s.rows.Free(id)
	}
	if s.batch != nil {
		for i := 0; s.OnUnseen != nil && i < len(dropped); i++ {
			s.OnUnseen(dropped[i])
		}
		s.Old = s.Old[:from] // nobody has seen them
	}
}

func unique(ids []state.ID) []state.ID {
	if len(ids) < 2 {
		return ids
	}
	seen := make(map[state.ID]bool, len(ids))
	kept := ids[:0]
	for _, id := range ids {
		if !seen[id] {
			seen[id], kept = true, append(kept, id)
		}
	}
	return kept
}

func (s *Stack) release(id state.ID, except part) {
	for _, p := range s.parts {
		if p != except {
			p.remove(id, s.rows.At(id))
		}
	}
}

func (s *Stack) addToAny(id state.ID, rec state.Rec) bool {
	s.holders.Set(rec, 1) // our own hold, so that the first window cannot drop it for all
	taken := false
	for _, p := range s.parts {
		if p.admits() {
			*s.holders.At(rec)++
			p.add(id, rec)
			taken = true
		}
	}
	if !taken {
		return false
	}
	s.New = append(s.New, id)
	s.drop(id)
	return true
}
