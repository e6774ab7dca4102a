package cepprocessor

import (
	"context"
	"slices"

	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

const peersService = "peers"

// detectorReader is the service as other components read its failure detector. In a cluster, one partition has that.
type detectorReader struct{ *service }

func (r detectorReader) Phi(source string) (phi float64, known bool) {
	if r.cluster != nil {
		peers := r.askForPeers(source)
		if len(peers) > 0 {
			return peers[0].Phi, true
		}
		return 0, false
	}
	r.eachState(func(state *evaluator.Evaluator) { phi, known = state.Phi(source) })
	return phi, known
}

func (r detectorReader) Peers() []detector.Peer {
	if r.cluster != nil {
		return r.askForPeers("")
	}
	return r.ownPeers("")
}

func (s *service) askForPeers(source string) []detector.Peer {
	for _, peers := range registry.AskAll[[]detector.Peer](context.Background(), s.cluster.member, peersService, source) {
		if len(peers) > 0 {
			return peers
		}
	}
	return nil
}

// ownPeers returns one source, or with "" all.
func (s *service) ownPeers(source string) (peers []detector.Peer) {
	s.eachState(func(state *evaluator.Evaluator) { peers = append(peers, state.Peers()...) })
	return slices.DeleteFunc(peers, func(p detector.Peer) bool { return source != "" && p.Source != source })
}
