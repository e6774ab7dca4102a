package evidence

import (
	"bytes"
	"slices"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// sighting is a match on a tape. A rule may give several rows at one instant that look the same, though they
// are of different keys; only their order tells such twins apart.
type sighting struct {
	tape           *tape
	match          *match.Match
	instant        int64
	earlier, later int  // twins
	earlierLost    bool // so there may have been more
}

// find returns the match with a uid, or nil.
func (t *tape) find(uid string) *sighting {
	wanted := []byte(uid)
	for _, l := range t.copyLanes(&t.matches, func(string) bool { return uid != "" }) {
		for _, entry := range l.entries() {
			if !bytes.Contains(entry, wanted) {
				continue
			}
			r := wire.NewReader(entry)
			if s := (sighting{tape: t, instant: r.Int(), match: match.Decode(r)}); s.match.UID == uid {
				s.countTwins(l)
				return &s
			}
		}
	}
	return nil
}

func (s *sighting) countTwins(l *lane) {
	s.earlierLost = l.lost >= s.instant
	count := &s.earlier
	for _, entry := range l.entries() {
		if r := wire.NewReader(entry); r.Int() != s.instant {
			continue
		} else if other := match.Decode(r); other.UID == s.match.UID {
			count = &s.later
		} else if alike(s.match, other) {
			*count++
		}
	}
}

// accountsFor reports whether the match and its twins can be the rows that a replay gave which look like it.
func (s *sighting) accountsFor(rows int) bool {
	known := s.earlier + 1 + s.later
	return rows == known || rows > known && s.earlierLost
}

func alike(a, b *match.Match) bool {
	return a.Removed == b.Removed && a.State == b.State &&
		slices.EqualFunc(a.Columns, b.Columns, func(x, y match.Column) bool { return same(x.Value, y.Value) })
}

// same is true of two nulls, and of two NaNs.
func same(a, b epl.Value) bool {
	var x, y [32]byte
	return bytes.Equal(epl.AppendValue(x[:0], a), epl.AppendValue(y[:0], b))
}
