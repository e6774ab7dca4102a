package match

import "github.com/otelcol-reflex/reflex/internal/wire"

// First returns the first of the matches, up to a count and about a size.
func First(matches []*Match, count int, bytes int64) []*Match {
	n := 0
	for ; n < min(count, len(matches)) && bytes > 0; n++ {
		bytes -= matches[n].Size()
	}
	return matches[:n]
}

// EncodeAll appends a list of matches. It calls spill after each, which may write out and empty w.
func EncodeAll(w *wire.Writer, matches []*Match, spill func()) {
	w.Len(len(matches))
	for _, m := range matches {
		m.Encode(w)
		spill()
	}
}

// DecodeAll reads what EncodeAll wrote. The matches own their memory. Check r.Err afterwards.
func DecodeAll(r *wire.Reader) []*Match {
	var matches []*Match
	for range r.Len() {
		if m := Decode(r); r.Err() == nil {
			m.Detach()
			matches = append(matches, m)
		}
	}
	return matches
}
