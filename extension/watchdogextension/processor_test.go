package watchdogextension

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/processor/cepprocessor"
)

// If the processor showed no progress at all, the watchdog would take the collector for an agent, and always feed.
func TestTheProcessorShowsProgressWithoutInput(t *testing.T) {
	rules := filepath.Join(t.TempDir(), "rules.epl")
	require.NoError(t, os.WriteFile(rules, []byte("select body from Log"), 0o600))
	synctest.Test(t, func(t *testing.T) {
		factory := cepprocessor.NewFactory()
		settings, config := processortest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig().(*cepprocessor.Config)
		config.Rules, config.Storage = []string{rules}, "memory"
		cep, err := factory.CreateLogs(t.Context(), settings, config, consumertest.NewNop())
		require.NoError(t, err)
		require.NoError(t, cep.Start(t.Context(), componenttest.NewNopHost()))

		before := registry.Progress()[settings.ID]
		time.Sleep(time.Second)
		assert.Greater(t, registry.Progress()[settings.ID], before)
		require.NoError(t, cep.Shutdown(t.Context()))
		assert.NotContains(t, registry.Progress(), settings.ID)
	})
}
