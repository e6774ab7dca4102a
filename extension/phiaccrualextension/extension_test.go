package phiaccrualextension

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelcol-reflex/reflex/extension/phiaccrualextension/internal/metadatatest"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

func start(t *testing.T, name string, yaml map[string]any) (extension.Extension, *componenttest.Telemetry) {
	factory, telemetry := NewFactory(), componenttest.NewTelemetry()
	config, settings := factory.CreateDefaultConfig(), metadatatest.NewSettings(telemetry)
	settings.ID = component.NewIDWithName(factory.Type(), name)
	require.NoError(t, confmap.NewFromStringMap(yaml).Unmarshal(config))
	created, err := factory.Create(t.Context(), settings, config)
	require.NoError(t, err)
	require.NoError(t, created.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { assert.NoError(t, created.Shutdown(t.Context())) })
	return created, telemetry
}

// runDetector stands where a processor would.
func runDetector(t *testing.T) *detector.Detector {
	settings, err := registry.DetectorSettings()
	require.NoError(t, err)
	d := detector.New(settings, 0)
	t.Cleanup(registry.PublishDetector(component.MustNewID("cep"), d))
	return d
}

func TestItsSettingsReachTheDetectorWhosePeersItShows(t *testing.T) {
	created, _ := start(t, "", map[string]any{"model": "fixed", "levels": map[string]any{"late": 5}, "expect": []any{"b"}, "forget_after": "1h"})
	d := runDetector(t)
	assert.Equal(t, time.Hour, d.Settings().ForgetAfter)
	d.AdvanceTo(4000)
	d.Beat(detector.Beat{Source: "a", Period: 1500})
	d.AdvanceTo(6000)

	peers, err := probe.Published()["phi_accrual"].Read(t.Context(), "peers")
	require.NoError(t, err)
	text, err := json.Marshal(peers)
	require.NoError(t, err)
	assert.JSONEq(t, `[
		{"source": "a", "state": "alive", "phi": 2, "last_beat": "1970-01-01T00:00:04Z", "period_seconds": 1.5, "processor": "cep"},
		{"source": "b", "state": "suspected", "level": "late", "phi": 6, "processor": "cep"}]`, string(text))

	phi, known := created.(interface{ Phi(string) (float64, bool) }).Phi("a")
	assert.Equal(t, []any{2.0, true}, []any{phi, known})
}

func TestTheMetricsKeepTheMostSuspectSources(t *testing.T) {
	_, telemetry := start(t, "", map[string]any{"model": "fixed"})
	d := runDetector(t)
	for i := range maxSeries + 500 {
		d.Beat(detector.Beat{Source: fmt.Sprint(i)})
		d.AdvanceTo(int64(i) + 1)
	}
	phi, err := telemetry.GetMetric("otelcol_phi_accrual_phi")
	require.NoError(t, err)
	points := phi.Data.(metricdata.Gauge[float64]).DataPoints
	assert.Len(t, points, maxSeries)
	for _, point := range points {
		require.Greater(t, point.Value, 0.5)
	}
	sources, err := telemetry.GetMetric("otelcol_phi_accrual_sources")
	require.NoError(t, err)
	counts := map[string]int64{}
	for _, point := range sources.Data.(metricdata.Gauge[int64]).DataPoints {
		state, _ := point.Attributes.Value("state")
		counts[state.AsString()] = point.Value
	}
	assert.Equal(t, map[string]int64{"alive": maxSeries + 500, "suspected": 0, "left": 0, "awaited": 0}, counts)
}

func TestTwoExtensionsAreRefused(t *testing.T) {
	start(t, "a", nil)
	start(t, "b", nil)
	_, err := registry.DetectorSettings()
	assert.ErrorContains(t, err, "only one phi_accrual")
}
