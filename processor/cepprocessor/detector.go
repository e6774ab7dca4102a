package cepprocessor

import "github.com/otelcol-reflex/reflex/internal/detector"

// detectorReader is the service as other components read its failure detector. It takes mu.
type detectorReader struct{ *service }

func (r detectorReader) Phi(source string) (float64, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state == nil {
		return 0, false
	}
	return r.state.Phi(source)
}

func (r detectorReader) Peers() []detector.Peer {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state == nil {
		return nil
	}
	return r.state.Peers()
}
