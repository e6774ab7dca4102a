package rabbitmqtopology

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/management"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/record"
)

// governor is the probe.
type governor struct {
	probe.Env
	Interval probe.Var[time.Duration]          `attribute:"interval,writable" doc:"The time between checks"`
	Clusters probe.Getter[[]topology.Overview] `attribute:"clusters" doc:"What the last check of each cluster found"`

	Drift     probe.Event[driftEvent]   `event:"rabbitmq.drift" doc:"A broker has begun, or has ceased, to differ from the record"`
	Requested probe.Event[requestEvent] `event:"rabbitmq.request" doc:"A request has been filed, or has moved on"`
	Bypass    probe.Event[bypassEvent]  `event:"rabbitmq.bypass" doc:"An application's account may configure recorded objects, without approval"`
	Notice    probe.Event[noticeEvent]  `event:"rabbitmq.notice" doc:"A cluster has no record yet"`
	Failed    probe.Event[errorEvent]   `event:"rabbitmq.error" doc:"A broker or the record cannot be read, or a change cannot be made"`
	Queue     probe.Event[queueEvent]   `event:"rabbitmq.queue" doc:"A queue's depth and consumers, at each check"`

	config   *Config
	store    *record.Store
	clusters []*cluster // by name
}

// cluster is one that is governed. Whatever edits its record, or reads or changes its broker, is a job, and
// its jobs run one at a time. So a check never takes half of an approved change for drift.
type cluster struct {
	*governor
	name     string
	settings Cluster
	ignore   topology.Ignore
	api      management.Client

	jobs      chan func(context.Context)
	announced chan struct{} // the outbox has something
	sighted   chan *sight   // the latest with loads, until its queues have been sent
	last      atomic.Pointer[sight]

	recordTrouble error // what has been said of the database
}

func newGovernor(config *Config) (*governor, error) {
	g := &governor{config: config}
	g.Interval.Check = checkInterval
	g.Interval.Set(config.Interval)
	for _, name := range slices.Sorted(maps.Keys(config.Clusters)) {
		settings := config.Clusters[name]
		ignore, err := settings.ignored()
		if err != nil {
			return nil, err
		}
		c := &cluster{
			governor: g, name: name, settings: settings, ignore: ignore,
			api:  management.Client{Endpoint: settings.Client.Endpoint, Username: settings.Username, Password: string(settings.Password)},
			jobs: make(chan func(context.Context)), announced: make(chan struct{}, 1), sighted: make(chan *sight, 1),
		}
		c.last.Store(&sight{})
		g.clusters = append(g.clusters, c)
	}
	g.Clusters = func(context.Context) (all []topology.Overview, _ error) {
		for _, c := range g.clusters {
			all = append(all, c.last.Load().overview(c.name))
		}
		return all, nil
	}
	return g, nil
}

// Start implements probe.Starter. A broker or a database server that is down is no error.
func (g *governor) Start(ctx context.Context, host component.Host) (err error) {
	for _, c := range g.clusters {
		if c.api.HTTP, err = c.settings.Client.ToClient(ctx, host.GetExtensions(), g.Telemetry); err != nil {
			return fmt.Errorf("clusters::%s: %w", c.name, err)
		}
	}
	if g.store, err = g.config.Database.open(); err != nil || !g.store.Embedded() {
		return err
	}
	if err := g.store.Migrate(ctx); err != nil {
		_ = g.store.Close() // the first error is the one to tell
		return fmt.Errorf("database: %w", err)
	}
	return nil
}

// Run implements probe.Runner.
func (g *governor) Run(ctx context.Context) {
	var work sync.WaitGroup
	for _, c := range g.clusters {
		work.Go(func() { c.work(ctx) })
		work.Go(func() { c.send(ctx) })
		work.Go(func() {
			g.Every(ctx, &g.Interval, func() {
				_, _ = do(ctx, c, func(ctx context.Context) (any, error) { c.patrol(ctx); return nil, nil }) // it reports by events
			})
		})
	}
	<-ctx.Done()
	work.Wait()
	_ = g.store.Close() // nothing is left unwritten
}

func (c *cluster) work(ctx context.Context) {
	defer c.api.HTTP.CloseIdleConnections()
	for {
		select {
		case <-ctx.Done():
			return
		case job := <-c.jobs:
			job(ctx)
		}
	}
}

// do runs a job in its turn. Once begun, the job goes on although its caller stops waiting.
func do[T any](ctx context.Context, c *cluster, job func(context.Context) (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	select {
	case c.jobs <- func(ctx context.Context) {
		var err error
		value, err = job(ctx)
		done <- err
	}:
	case <-ctx.Done():
		return none, probe.Errorf(probe.Offline, "nothing was done, since %s is still busy with a check or a change", c.name)
	}
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, probe.Errorf(probe.Unknown, "it is taking long, and goes on; the audit trail and the next check of %s will show the outcome", c.name)
	}
}

// cluster returns the one of that name. The name may be left out if there is just one.
func (g *governor) cluster(name string) (*cluster, error) {
	names := make([]string, len(g.clusters))
	for i, c := range g.clusters {
		if names[i] = c.name; c.name == name || name == "" && len(g.clusters) == 1 {
			return c, nil
		}
	}
	if name == "" {
		return nil, probe.Errorf(probe.Invalid, "name the cluster: %s", strings.Join(names, ", "))
	}
	return nil, probe.Errorf(probe.NotFound, "there is no cluster %q; the config has %s", name, strings.Join(names, ", "))
}

// oneOrAll returns the cluster of that name, or all for none.
func (g *governor) oneOrAll(name string) ([]*cluster, error) {
	if name == "" {
		return g.clusters, nil
	}
	c, err := g.cluster(name)
	return []*cluster{c}, err
}

// update runs a transaction, and has the events that it announced sent.
func (c *cluster) update(ctx context.Context, work func(*record.Tx) error) error {
	err := c.store.Update(ctx, c.name, work)
	select {
	case c.announced <- struct{}{}:
	default:
	}
	return err
}

func (c *cluster) readRecord(ctx context.Context) (topology.Set, error) {
	return record.Read(ctx, c.store, c.name, (*record.Tx).Objects)
}

// deed is who does something, and why.
type deed struct {
	actor, reason string
	request       int64
}

// audit writes an entry for each subject.
func (c *cluster) audit(tx *record.Tx, d deed, action string, subjects ...string) error {
	return tx.Audit(topology.AuditLine{Time: c.Clock.Now(), Actor: d.actor, Action: action, Request: d.request, Reason: d.reason}, subjects...)
}

// edit changes the record, and audits each edit.
func (c *cluster) edit(tx *record.Tx, d deed, action string, edits []topology.Edit) error {
	if err := tx.Edit(edits); err != nil {
		return err
	}
	return c.audit(tx, d, action, subjects("record", topology.Lines(edits))...)
}

func subjects(place string, lines []topology.Line) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = place + ": " + line.String()
	}
	return texts
}
