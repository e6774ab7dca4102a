//go:generate go tool mdatagen metadata.yaml

// Package watchdogextension tells systemd that the collector is ready, and that its rules are still running.
package watchdogextension

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/extension/watchdogextension/internal/metadata"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// checksPerTimeout lets an engine be busy for most of the timeout, as in a large reload, and still be found alive.
const checksPerTimeout = 10

// Config is empty: the unit's WatchdogSec is the only setting.
type Config struct{}

// NewFactory returns the factory of the watchdog extension.
func NewFactory() extension.Factory {
	create := func(_ context.Context, settings extension.Settings, _ component.Config) (extension.Extension, error) {
		return &watchdog{logger: settings.Logger, stop: func() {}}, nil
	}
	return extension.NewFactory(metadata.Type, func() component.Config { return new(Config) }, create, metadata.ExtensionStability)
}

type watchdog struct {
	logger  *zap.Logger
	stop    context.CancelFunc
	feeding sync.WaitGroup

	steps   map[component.ID]uint64 // of each engine, when systemd was last fed
	starved int                     // checks since then
}

var _ extensioncapabilities.PipelineWatcher = (*watchdog)(nil)

func (w *watchdog) Start(context.Context, component.Host) error {
	timeout, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		return fmt.Errorf("reading systemd's watchdog settings: %w", err)
	} else if timeout == 0 {
		return nil
	}
	ctx, stop := context.WithCancel(context.Background())
	w.stop = stop
	w.feeding.Go(func() {
		ticker := time.NewTicker(timeout / checksPerTimeout)
		defer ticker.Stop()
		for {
			w.check()
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
		}
	})
	return nil
}

// check feeds systemd if every engine has taken a step since it was last fed.
func (w *watchdog) check() {
	steps := registry.Progress()
	for id, count := range steps {
		if before, known := w.steps[id]; known && count == before {
			if w.starved++; w.starved == checksPerTimeout/2 {
				w.logger.Warn("The rules are making no progress; if that lasts, systemd will restart the collector", zap.Stringer("processor", id))
			}
			return
		}
	}
	w.steps, w.starved = steps, 0
	if _, err := daemon.SdNotify(false, daemon.SdNotifyWatchdog); err != nil {
		w.logger.Warn("Could not feed systemd's watchdog", zap.Error(err))
	}
}

// Ready comes once the state is recovered and the receivers listen.
func (*watchdog) Ready() error {
	if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
		return fmt.Errorf("telling systemd that the collector is ready: %w", err)
	}
	return nil
}

// NotReady says nothing, since it also comes on a SIGHUP, and systemd would take STOPPING=1 as final.
func (*watchdog) NotReady() error { return nil }

func (w *watchdog) Shutdown(context.Context) error {
	w.stop()
	w.feeding.Wait()
	return nil
}
