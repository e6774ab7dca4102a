// Package action is what every action exporter shares. It picks out the matches addressed to the
// exporter, keeps them in an outbox, and reports on it. An exporter adds only a Target.
package action

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/undo"
)

// shutdownGrace is how long a stopping exporter goes on delivering. The rest waits for the next start.
const shutdownGrace = 3 * time.Second

// memoryOutboxes holds a *journal.Memory for each exporter id without storage. It outlives a SIGHUP,
// which makes every component anew.
var memoryOutboxes sync.Map

// Target is the part of an action exporter that knows its destination.
type Target interface {
	registry.Target
	outbox.Sender
	// Open prepares to send. A destination that is down is no error. The storage is for the target's own state.
	Open(ctx context.Context, host component.Host, state storage.Client) error
	// Close follows a successful Open.
	Close() error
	// Describe says what Send would do with d. It works without Open.
	Describe(d match.Delivery) (string, error)
}

// Exporter is an action exporter.
type Exporter struct {
	settings  exporter.Settings
	config    Config
	selection match.Selection
	target    Target

	life    string // differs between any two exporters, and any two runs
	records atomic.Uint64

	outbox  *outbox.Outbox   // nil in a cluster
	cluster registry.Cluster // nil unless it runs in one
	shared  shared
	undo    undo.List // what Shutdown does
}

// NewExporter returns an exporter that delivers the selection to target, and makes it known to the rules.
func NewExporter(settings exporter.Settings, config Config, selection match.Selection, target Target) *Exporter {
	e := &Exporter{settings: settings, config: config, selection: selection, target: target, life: rand.Text()}
	if config.AllRecords {
		e.selection = match.AllRecords
	}
	if config.DryRun {
		// In memory, so that a dry run does not use up what a real run left waiting.
		e.target, e.config.Storage = dryRun{Target: target, id: settings.ID, out: os.Stderr}, journal.InMemory
	}
	e.undo.AddFunc(registry.PublishTarget(settings.ID, target))
	if !config.DryRun {
		e.undo.AddFunc(registry.PublishSharedExporter(settings.ID, e))
	}
	return e
}

// Start implements component.Component.
func (e *Exporter) Start(ctx context.Context, host component.Host) error {
	if e.cluster = registry.TheCluster(); e.cluster != nil && !e.config.DryRun {
		e.share(host)
		return nil
	}
	e.cluster = nil
	client, durable, err := e.openStorage(ctx, host)
	if err != nil {
		return err
	}
	e.undo.Add(client.Close)
	e.outbox, err = e.open(ctx, host, client, &e.undo)
	if err == nil {
		e.undo.Add(func(ctx context.Context) error {
			e.closeOutbox(ctx, durable)
			return nil
		})
	}
	return err
}

// open opens the target and an outbox, and makes that known. The caller closes the outbox, and then runs opened.
func (e *Exporter) open(ctx context.Context, host component.Host, client storage.Client, opened *undo.List) (*outbox.Outbox, error) {
	if err := e.target.Open(ctx, host, client); err != nil {
		return nil, err
	}
	opened.Add(func(context.Context) error { return e.target.Close() })
	box, err := outbox.Open(ctx, outbox.Settings{
		Limits: e.config.Outbox, Retry: e.config.Retry, Storage: client, Sender: e.target,
		Report: newReporter(e.settings.ID, e.settings.Logger).report,
	})
	if err != nil {
		return nil, err
	}
	opened.AddFunc(registry.PublishOutbox(e.settings.ID, box))
	metrics, err := observe(e.settings, box)
	if err != nil {
		box.Close(ctx)
		return nil, err
	}
	opened.Add(func(context.Context) error { return metrics.Unregister() })
	return box, nil
}

func (e *Exporter) openStorage(ctx context.Context, host component.Host) (client storage.Client, durable bool, err error) {
	extension, err := journal.FindStorage(host, e.config.Storage)
	switch {
	case errors.Is(err, journal.ErrNoStorage):
		// The processor does not start like this unless the loss has been accepted with `storage: memory`.
		e.settings.Logger.Warn("There is no storage extension, so what is undelivered at a restart will be lost")
	case err != nil:
		return nil, false, err
	}
	if e.config.DryRun {
		return &journal.Memory{}, false, nil
	} else if extension == nil {
		memory, _ := memoryOutboxes.LoadOrStore(e.settings.ID, &journal.Memory{})
		return memory.(*journal.Memory), false, nil
	}
	client, err = extension.GetClient(ctx, component.KindExporter, e.settings.ID, "outbox")
	return client, true, err
}

func (e *Exporter) closeOutbox(ctx context.Context, durable bool) {
	ctx, cancel := context.WithTimeout(ctx, shutdownGrace)
	defer cancel()
	e.outbox.Close(ctx)
	switch waiting := e.outbox.Status().Waiting; {
	case waiting > 0 && durable:
		e.settings.Logger.Info("Undelivered matches wait for the next start", zap.Int64("waiting", waiting))
	case waiting > 0:
		e.settings.Logger.Error("Undelivered matches are lost if the process ends, since the outbox is in memory", zap.Int64("waiting", waiting))
	}
}

// Shutdown implements component.Component.
func (e *Exporter) Shutdown(ctx context.Context) error { return e.undo.Run(ctx) }

// Capabilities implements consumer.Logs.
func (*Exporter) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeLogs implements consumer.Logs. It waits for the disk, and never for the target.
func (e *Exporter) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	deliveries := match.Deliveries(ctx, logs, e.settings.ID.String(), e.selection)
	if len(deliveries) == 0 {
		return nil
	}
	for _, d := range deliveries {
		if d.Origin == "" {
			e.identify(d.Match)
			if d.Time.UnixNano() == 0 { // its sender gave it no time
				d.Time = time.Now()
			}
		}
	}
	if err := e.put(ctx, deliveries); err != nil {
		return fmt.Errorf("%s: %w", e.settings.ID, err)
	}
	for _, d := range deliveries {
		d.Take()
	}
	return nil
}

func (e *Exporter) put(ctx context.Context, deliveries []match.Delivery) error {
	if e.cluster != nil {
		return e.cluster.Post(ctx, e.settings.ID, deliveries)
	}
	return e.outbox.Put(ctx, deliveries)
}

// identify gives a uid to a record that is no match. One that its sender chose is hashed, and kept as a
// column: it still tells a repeat, but cannot pose as a match's key, or carry text into a header.
func (e *Exporter) identify(record *match.Match) {
	if record.UID == "" {
		record.UID = fmt.Sprintf("r%s%012x", e.life, e.records.Add(1)) // ascending keys are cheap to index
		return
	}
	record.Columns = append(record.Columns, match.Column{Name: match.UIDKey, Type: epl.TypeString, Value: epl.String(record.UID)})
	sum := sha256.Sum256([]byte(record.UID))
	record.UID = "r" + hex.EncodeToString(sum[:16])
}
