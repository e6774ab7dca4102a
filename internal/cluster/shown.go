package cluster

import (
	"context"
	"maps"
	"slices"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Every console shows the whole cluster's matches, as many as a person can follow: each pulse carries the latest.
const shownPerPulse, shownBytes = 32, 64 << 10

const firingService = "firing"

func (m *Member) show(matches []*match.Match) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.toShow = append(m.toShow, matches[max(0, len(matches)-shownPerPulse):]...)
	m.toShow = m.toShow[max(0, len(m.toShow)-shownPerPulse):]
}

func (m *Member) takeShown() (encoded wire.Writer) {
	m.mu.Lock()
	matches := m.toShow
	m.toShow = nil
	m.mu.Unlock()
	matches = slices.DeleteFunc(matches, func(m *match.Match) bool { return m.Size() > shownBytes })
	if len(matches) > 0 {
		match.EncodeAll(&encoded, match.First(matches, shownPerPulse, shownBytes), func() {})
	}
	return encoded
}

// Firing returns the matches that raised the cluster's unresolved alerts, oldest first.
func (m *Member) Firing() (firing []*match.Match) {
	for _, encoded := range registry.AskAll[[]byte](context.Background(), m, firingService, nil) {
		firing = append(firing, match.DecodeAll(wire.NewReader(encoded))...)
	}
	slices.SortFunc(firing, func(a, b *match.Match) int { return a.Time.Compare(b.Time) })
	return firing
}

func (m *Member) ownFiring() (encoded wire.Writer) {
	var firing []*match.Match
	for _, p := range m.owned() {
		p.mu.Lock()
		firing = slices.AppendSeq(firing, maps.Values(p.replica.firing))
		p.mu.Unlock()
	}
	match.EncodeAll(&encoded, match.First(firing, len(firing), 16*recordBytes), func() {})
	return encoded
}
