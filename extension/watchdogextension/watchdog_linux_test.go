package watchdogextension

import (
	"os"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/test/servers"
)

func TestItFeedsOnlyWhileEveryEngineSteps(t *testing.T) {
	systemd := servers.NotifySocket(t)
	t.Setenv("NOTIFY_SOCKET", systemd.Path)
	w := &watchdog{logger: zap.NewNop()}
	feeds := func() bool {
		w.check()
		require.NoError(t, w.Ready()) // marks the end of what check sent
		return len(systemd.Until("READY=1")) > 0
	}
	assert.True(t, feeds(), "an agent has no engine")

	var first, second atomic.Uint64
	defer registry.PublishProgress(component.MustNewIDWithName("cep", "first"), &first)()
	withdraw := registry.PublishProgress(component.MustNewIDWithName("cep", "second"), &second)
	defer withdraw()
	assert.True(t, feeds(), "they have just started")
	assert.False(t, feeds())
	first.Add(1)
	assert.False(t, feeds(), "one hangs")
	second.Add(1)
	assert.True(t, feeds())
	first.Add(1)
	withdraw()
	assert.True(t, feeds(), "one has stopped")
}

func TestItFollowsTheUnitsTimeout(t *testing.T) {
	systemd := servers.NotifySocket(t)
	t.Setenv("NOTIFY_SOCKET", systemd.Path)
	t.Setenv("WATCHDOG_PID", strconv.Itoa(os.Getpid()))
	w := &watchdog{logger: zap.NewNop()}

	t.Setenv("WATCHDOG_USEC", "soon")
	require.ErrorContains(t, w.Start(t.Context(), componenttest.NewNopHost()), "WATCHDOG_USEC")

	t.Setenv("WATCHDOG_USEC", "50000")
	require.NoError(t, w.Start(t.Context(), componenttest.NewNopHost()))
	for range 3 {
		assert.Empty(t, systemd.Until("WATCHDOG=1"))
	}
	systemd.Close()
	require.NoError(t, w.Shutdown(t.Context()))
}
