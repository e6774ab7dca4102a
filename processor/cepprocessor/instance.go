package cepprocessor

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

// instance is the processor in one pipeline. The collector makes one for each pipeline that names
// an id, and they share a service.
//
// A pipeline's exporters are sure to run only while its instance does. So matches flow from the last
// Start to the first Shutdown, while input is taken from the first Start to the last Shutdown.
type instance struct {
	group             *group
	next              consumer.Logs
	started, shutDown bool
}

// group is the instances of one id.
type group struct {
	key     groupKey
	service *service

	mu                sync.Mutex
	pipelines         []consumer.Logs
	started, shutDown int
}

// groupKey has the config in it because each load of the collector's configuration makes a new one.
type groupKey struct {
	id     component.ID
	config *Config
}

var (
	groupsMu sync.Mutex
	groups   = map[groupKey]*group{} // until the first of their instances starts or shuts down
)

func join(settings processor.Settings, config *Config, next consumer.Logs) *instance {
	groupsMu.Lock()
	defer groupsMu.Unlock()
	key := groupKey{id: settings.ID, config: config}
	g := groups[key]
	if g == nil {
		g = &group{key: key, service: newService(settings, config)}
		groups[key] = g
	}
	g.pipelines = append(g.pipelines, next)
	return &instance{group: g, next: next}
}

func (g *group) seal() {
	groupsMu.Lock()
	defer groupsMu.Unlock()
	if groups[g.key] == g {
		delete(groups, g.key)
	}
}

func (i *instance) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (i *instance) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	registry.Arrived(logs)
	return i.group.service.consume(ctx, logs, i.next)
}

func (i *instance) Start(ctx context.Context, host component.Host) error {
	g := i.group
	g.seal()
	g.mu.Lock()
	defer g.mu.Unlock()
	if i.started || g.shutDown > 0 {
		return nil
	}
	if g.started == 0 {
		if err := g.service.open(ctx, host); err != nil {
			return err
		}
	}
	i.started = true
	if g.started++; g.started == len(g.pipelines) {
		g.service.run(g.pipelines)
	}
	return nil
}

func (i *instance) Shutdown(ctx context.Context) error {
	g := i.group
	g.seal()
	g.mu.Lock()
	defer g.mu.Unlock()
	if i.shutDown {
		return nil
	}
	i.shutDown = true
	if g.shutDown++; g.shutDown == 1 && g.started == len(g.pipelines) {
		g.service.stop(ctx)
	}
	if g.shutDown < len(g.pipelines) {
		return nil
	}
	if cluster := g.service.cluster; cluster != nil {
		defer cluster.withdraw()
	}
	if g.started == 0 {
		return nil
	}
	return g.service.close(ctx)
}
