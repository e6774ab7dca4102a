package actiontest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/extensiontest"

	"github.com/otelcol-reflex/reflex/internal/match"
)

// HostWithDisk returns a collector with file_storage, with fsync on, as shipped configs have it.
func HostWithDisk(t testing.TB) Host {
	factory := filestorage.NewFactory()
	config := factory.CreateDefaultConfig().(*filestorage.Config)
	config.Directory, config.FSync = t.TempDir(), true
	extension, err := factory.Create(t.Context(), extensiontest.NewNopSettings(factory.Type()), config)
	require.NoError(t, err)
	require.NoError(t, extension.Start(t.Context(), Host{}))
	t.Cleanup(func() { require.NoError(t, extension.Shutdown(context.Background())) })
	return Host{component.NewID(factory.Type()): extension}
}

// Throughput offers count matches, a thousand at a call, and reports how many reach the target in a second.
// The time runs from making the first to the arrival of the last.
func (e *Exporter) Throughput(b *testing.B, count int, nth func(n int) *match.Match) {
	const perCall = 1000
	start := time.Now()
	for first := 1; first <= count; first += perCall {
		matches := make([]*match.Match, min(perCall, count-first+1))
		for i := range matches {
			matches[i] = nth(first + i)
			matches[i].UID = fmt.Sprintf("%032x", first+i) // as long as the processor's, and ascending like them
		}
		e.Offer(matches...)
	}
	require.EqualValues(b, count, e.Deliver().Sent)
	b.ReportMetric(float64(count)/time.Since(start).Seconds(), "matches/s")
	b.ReportMetric(0, "ns/op")
}
