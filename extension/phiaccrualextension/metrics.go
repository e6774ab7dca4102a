package phiaccrualextension

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// maxSeries keeps a large fleet from flooding the backend with a series for each source.
const maxSeries = 1000

func observePhi(_ context.Context, o metric.Float64Observer) error {
	for id, reader := range registry.Detectors() {
		peers := reader.Peers()
		slices.SortFunc(peers, func(a, b detector.Peer) int { return cmp.Compare(b.Phi, a.Phi) })
		for _, p := range peers[:min(len(peers), maxSeries)] {
			source := strings.ToValidUTF8(p.Source, "\uFFFD") // one stray byte would fail the whole export
			o.Observe(p.Phi, metric.WithAttributes(attribute.String("processor", id.String()), attribute.String("source", source)))
		}
	}
	return nil
}

func observeSources(_ context.Context, o metric.Int64Observer) error {
	for id, reader := range registry.Detectors() {
		counts := map[string]int64{detector.StateAlive: 0, detector.StateSuspected: 0, detector.StateLeft: 0, detector.StateAwaited: 0}
		for _, p := range reader.Peers() {
			counts[p.State]++
		}
		for state, count := range counts {
			o.Observe(count, metric.WithAttributes(attribute.String("processor", id.String()), attribute.String("state", state)))
		}
	}
	return nil
}
