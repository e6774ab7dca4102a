package cepprocessor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/processor/cepprocessor/internal/metadata"
)

// rig runs the processor on synctest's clock, where time.Sleep advances time at once.
type rig struct {
	t         *testing.T
	began     time.Time
	config    *Config
	id        component.ID
	rulesFile string
	disk      *disk
	host      host
	pipeline  *pipeline
	processor processor.Logs
	telemetry *componenttest.Telemetry
	logs      *observer.ObservedLogs
}

var rigs atomic.Int64

// simulate gives test a rig whose processor is yet to be started.
func simulate(t *testing.T, rules string, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{
			t: t, began: time.Now(), config: createDefaultConfig().(*Config), rulesFile: filepath.Join(t.TempDir(), "rules.epl"),
			id: component.NewIDWithName(metadata.Type, fmt.Sprint(rigs.Add(1))), pipeline: &pipeline{},
		}
		r.config.Rules = []string{r.rulesFile}
		r.mount(&disk{clients: map[string]*journal.Memory{journal.LogStorage: {}, journal.SnapshotStorage: {}, consoleStorage: {}}})
		r.writeRules(rules)
		defer r.stop()
		test(r)
	})
}

// running is simulate with the processor started.
func running(t *testing.T, rules string, test func(*rig)) {
	simulate(t, rules, func(r *rig) {
		r.start()
		test(r)
	})
}

func (r *rig) mount(d *disk) {
	r.disk, r.host = d, host{component.MustNewID("file_storage"): d}
}

func (r *rig) writeRules(rules string) {
	require.NoError(r.t, os.WriteFile(r.rulesFile, []byte(rules), 0o600))
}

func (r *rig) create(next consumer.Logs) processor.Logs {
	core, logs := observer.New(zap.InfoLevel)
	r.logs, r.telemetry = logs, componenttest.NewTelemetry()
	settings := processor.Settings{ID: r.id, TelemetrySettings: r.telemetry.NewTelemetrySettings()}
	settings.Logger = zap.New(core)
	created, err := NewFactory().CreateLogs(r.t.Context(), settings, r.config, next)
	require.NoError(r.t, err)
	return created
}

func (r *rig) tryStart() error {
	r.processor = r.create(r.pipeline)
	return r.processor.Start(r.t.Context(), r.host)
}

func (r *rig) start() { require.NoError(r.t, r.tryStart()) }

func (r *rig) stop() {
	if r.processor != nil {
		require.NoError(r.t, r.processor.Shutdown(r.t.Context()))
	}
}

// kill is SIGKILL: the next start sees only what was on disk at this moment.
func (r *rig) kill() {
	synctest.Wait()
	image := r.disk.clone()
	r.pipeline.cut.Store(true)
	_ = r.processor.Shutdown(r.t.Context())
	r.pipeline.cut.Store(false)
	r.mount(image)
}

// bothWaysOfStopping runs a test once with a clean stop and once with a kill.
func bothWaysOfStopping(t *testing.T, rules string, test func(r *rig, stop func())) {
	t.Run("stopped", func(t *testing.T) { running(t, rules, func(r *rig) { test(r, r.stop) }) })
	t.Run("killed", func(t *testing.T) { running(t, rules, func(r *rig) { test(r, r.kill) }) })
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// event makes a batch of one record, from attribute names and values in turn.
func event(name string, at time.Time, attributes ...any) plog.Logs {
	logs := plog.NewLogs()
	addEvent(logs, name, at, attributes...)
	return logs
}

func addEvent(logs plog.Logs, name string, at time.Time, attributes ...any) plog.LogRecord {
	if logs.ResourceLogs().Len() == 0 {
		logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty()
	}
	record := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().AppendEmpty()
	record.SetEventName(name)
	if !at.IsZero() {
		record.SetTimestamp(pcommon.NewTimestampFromTime(at))
	}
	for pair := range slices.Chunk(attributes, 2) {
		if err := record.Attributes().PutEmpty(pair[0].(string)).FromRaw(pair[1]); err != nil {
			panic(err)
		}
	}
	return record
}

func (r *rig) try(logs plog.Logs) error {
	logs.MarkReadOnly()
	return r.processor.ConsumeLogs(r.t.Context(), logs)
}

func (r *rig) send(logs plog.Logs) { require.NoError(r.t, r.try(logs)) }

func (r *rig) sendNow(name string, attributes ...any) { r.send(event(name, time.Now(), attributes...)) }

// rows describes the matches so far, each uid once, as "rule column=value... @time since the rig began".
func (r *rig) rows() []string {
	var rows []string
	seen := map[string]string{}
	for _, m := range r.pipeline.all() {
		if m.Own {
			continue
		}
		row := m.Name
		for _, column := range m.Columns {
			row += fmt.Sprintf(" %s=%s", column.Name, column.Value)
		}
		row = strings.TrimSpace(row+" "+m.State+" "+m.Reason) + " @" + m.Time.Sub(r.began).String()
		if earlier, repeated := seen[m.UID]; repeated {
			require.Equal(r.t, earlier, row, "one uid for two matches")
		} else {
			seen[m.UID], rows = row, append(rows, row)
		}
	}
	return rows
}

func (r *rig) expect(rows ...string) {
	r.t.Helper()
	require.Equal(r.t, rows, r.rows())
}

// reports describes Reflex's own events so far, each once, as "type kind rule".
func (r *rig) reports() []string {
	reports := map[string]bool{}
	for _, m := range r.pipeline.all() {
		if m.Own {
			kind, _ := m.Get("kind")
			rule, _ := m.Get("rule")
			reports[strings.TrimSpace(m.Name+" "+kind.Str()+" "+rule.Str())] = true
		}
	}
	return slices.Sorted(maps.Keys(reports))
}

func (r *rig) logged(text string) []observer.LoggedEntry {
	return r.logs.FilterMessageSnippet(text).All()
}

// metric returns a figure of the processor, or of a rule if one is named.
func (r *rig) metric(name, rule string) int64 {
	found, err := r.telemetry.GetMetric("otelcol_cep_" + name)
	require.NoError(r.t, err)
	sum, _ := found.Data.(metricdata.Sum[int64])
	gauge, _ := found.Data.(metricdata.Gauge[int64])
	for _, point := range append(sum.DataPoints, gauge.DataPoints...) {
		if label, _ := point.Attributes.Value("rule"); label.AsString() == rule {
			return point.Value
		}
	}
	require.FailNow(r.t, "no such point", "%s of %q", name, rule)
	return 0
}

// pipeline stands for what follows the processor: an exporter "act", and a backend that takes everything.
type pipeline struct {
	cut atomic.Bool

	mu          sync.Mutex
	passed      int
	matches     []*match.Match
	acted       []string
	loseContext bool                     // as a batch processor does
	reply       func(matches bool) error // called without mu
}

func (p *pipeline) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (p *pipeline) set(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *pipeline) replyWith(reply func(matches bool) error) { p.set(func() { p.reply = reply }) }

func (p *pipeline) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	if p.cut.Load() {
		return nil
	}
	all := match.Deliveries(ctx, logs, "", match.AllRecords)
	matches := len(all) > 0 && all[0].Origin != ""
	var reply func(bool) error
	if p.set(func() { reply = p.reply }); reply != nil {
		if err := reply(matches); err != nil {
			return err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !matches {
		p.passed += len(all)
		return nil
	}
	for _, d := range all {
		p.matches = append(p.matches, d.Match)
	}
	if !p.loseContext {
		for _, d := range match.Deliveries(ctx, logs, "act", match.OnlyAddressed) {
			d.Take()
			p.acted = append(p.acted, d.Key())
		}
	}
	return nil
}

func (p *pipeline) all() (matches []*match.Match) {
	p.set(func() { matches = slices.Clone(p.matches) })
	return matches
}

type host map[component.ID]component.Component

func (h host) GetExtensions() map[component.ID]component.Component { return h }

// disk is a storage extension that can be filled, and copied as a crash would leave it.
type disk struct {
	component.StartFunc
	component.ShutdownFunc
	clients map[string]*journal.Memory
	full    atomic.Bool
}

type diskClient struct {
	*journal.Memory
	disk *disk
}

func (d *disk) GetClient(_ context.Context, _ component.Kind, _ component.ID, name string) (storage.Client, error) {
	return diskClient{Memory: d.clients[name], disk: d}, nil
}

func (d *disk) clone() *disk {
	image := &disk{clients: map[string]*journal.Memory{}}
	for name, client := range d.clients {
		image.clients[name] = client.Clone()
	}
	return image
}

func (c diskClient) Batch(ctx context.Context, ops ...*storage.Operation) error {
	if c.disk.full.Load() {
		return storage.ErrStorageFull
	}
	return c.Memory.Batch(ctx, ops...)
}
