package phiaccrualextension

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

// members are what the extension has as a probe.
type members struct {
	Peers probe.Getter[[]peer] `attribute:"peers" doc:"Each source of heartbeats, with its state and phi"`
}

type peer struct {
	Source        string    `json:"source"`
	State         string    `json:"state"`
	Level         string    `json:"level,omitempty"`
	Phi           float64   `json:"phi"`
	LastBeat      time.Time `json:"last_beat,omitzero"`
	PeriodSeconds float64   `json:"period_seconds,omitempty"`
	Processor     string    `json:"processor"`
}

func newMembers() *members { return &members{Peers: listPeers} }

func listPeers(context.Context) ([]peer, error) {
	peers := []peer{}
	for id, reader := range registry.Detectors() {
		processor := id.String()
		for _, p := range reader.Peers() {
			peers = append(peers, peer{p.Source, p.State, p.Level, p.Phi, p.LastBeat, p.Period.Seconds(), processor})
		}
	}
	slices.SortFunc(peers, func(a, b peer) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Processor, b.Processor))
	})
	return peers, nil
}
