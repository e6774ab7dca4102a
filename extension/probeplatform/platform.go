package probeplatform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/pdata/plog"
	"golang.org/x/time/rate"

	"github.com/otelcol-reflex/reflex/internal/fleet"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/undo"
	"github.com/otelcol-reflex/reflex/probe"
)

var (
	_ probe.Platform                              = (*platform)(nil)
	_ extensioncapabilities.PipelineWatcher       = (*platform)(nil)
	_ extensioncapabilities.ConfigSnapshotWatcher = (*platform)(nil)
)

type platform struct {
	settings extension.Settings
	config   *Config
	node     string
	host     component.Host
	started  time.Time

	control  *control
	instance *probe.Instance // of control
	ledger   ledger
	saved    saved
	server   atomic.Pointer[fleet.Server]
	agent    atomic.Pointer[fleet.Agent]
	pipeline atomic.Pointer[consumer.Logs] // the dynamic_probe receiver's

	limiting sync.Mutex
	limiters map[string]*rate.Limiter

	steering sync.Mutex // held to load, unload and write
	loaded   map[string]*probe.Instance

	undo undo.List // what Shutdown does
}

// publish tells the rules of the platform's own probe, and of the catalog.
func (p *platform) publish() (err error) {
	for id, settings := range p.config.Catalog {
		described, err := probe.Build(id, settings, p.settings.TelemetrySettings)
		if err != nil {
			return fmt.Errorf("catalog: %w", err)
		}
		p.undo.AddFunc(registry.PublishDescription(id, described.Description()))
	}
	p.control = newControl(p)
	if p.instance, err = probe.New(component.MustNewID(probe.PlatformID), p.control, probe.Settings{}, p.settings.TelemetrySettings); err != nil {
		return err
	}
	p.undo.Add(p.instance.Shutdown)
	return p.publishOwn(p.instance)
}

// publishOwn sends a probe's events to the nearest rules.
func (p *platform) publishOwn(instance *probe.Instance) error {
	next, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		if err := registry.Emit(ctx, logs); !errors.Is(err, registry.ErrNoListener) {
			return err
		}
		if pipeline := p.pipeline.Load(); pipeline != nil {
			return (*pipeline).ConsumeLogs(ctx, logs)
		}
		if agent := p.agent.Load(); agent != nil {
			return agent.SendEvents(ctx, logs)
		}
		return nil // there are no rules to tell
	})
	instance.Publish(next)
	return err
}

// Start implements component.Component.
func (p *platform) Start(ctx context.Context, host component.Host) error {
	for id, extension := range host.GetExtensions() {
		if _, isPlatform := extension.(probe.Platform); isPlatform && id != p.settings.ID {
			return fmt.Errorf("a collector can have one probe_platform, and this one also has %s", id)
		}
	}
	p.host = host
	client, err := journal.OpenClient(ctx, host, p.config.Storage, component.KindExtension, p.settings.ID, p.settings.Logger)
	if err != nil {
		return err
	}
	p.undo = slices.Insert(p.undo, 0, client.Close)
	if err := errors.Join(p.ledger.open(ctx, client), p.saved.open(ctx, client)); err != nil {
		return err
	}
	return p.instance.Start(ctx, host)
}

// Ready implements extensioncapabilities.PipelineWatcher. No other node is heard until the probes run.
func (p *platform) Ready() error {
	ctx := context.Background()
	if err := p.watchComponents(ctx); err != nil {
		return err
	}
	p.serveCluster()
	if p.config.Listen.HasValue() {
		server, err := fleet.Listen(ctx, p.config.Listen.Get(), registry.Emit, p.settings.Logger)
		if err != nil {
			return fmt.Errorf("listen: %w", err)
		}
		p.server.Store(server)
		p.undo.Add(func(context.Context) error { return server.Close() })
	}
	if p.config.Upstream.HasValue() {
		agent, err := fleet.Dial(ctx, p.config.Upstream.Get(), p.node, p.fromUpstream, p.settings.Logger)
		if err != nil {
			return fmt.Errorf("upstream: %w", err)
		}
		p.agent.Store(agent)
		p.undo.Add(agent.Close)
	}
	return nil
}

// NotReady implements extensioncapabilities.PipelineWatcher.
func (*platform) NotReady() error { return nil }

// Shutdown implements component.Component.
func (p *platform) Shutdown(ctx context.Context) error { return p.undo.Run(ctx) }

// Node implements probe.Platform.
func (p *platform) Node() string { return p.node }

// ownNodes lists this node, then the agents that are connected to it.
func (p *platform) ownNodes() []probe.Node {
	nodes := []probe.Node{{Name: p.node, Local: true, Since: p.started}}
	if server := p.server.Load(); server != nil {
		nodes = append(nodes, server.Nodes()...)
	}
	return nodes
}
