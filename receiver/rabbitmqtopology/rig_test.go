package rabbitmqtopology

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"

	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/probetest"
)

type values = map[string]any

const (
	alice = "token alice"
	bob   = "token bob"
)

// rig is a receiver with one cluster, prod, which it checks only when it starts and when the test says so.
type rig struct {
	t                 testing.TB
	database, cluster values

	instance *probe.Instance
	prod     *cluster
	sink     *probetest.Sink
	seen     map[any]bool // the uids of events, which the rules too would count once
}

func sqlite(t testing.TB) values {
	return values{"driver": "sqlite", "dsn": filepath.Join(t.TempDir(), "topology.db")}
}

func newRig(t testing.TB, database values, endpoint string, more values) *rig {
	r := &rig{t: t, database: database, sink: probetest.NewSink(t), seen: map[any]bool{}}
	r.cluster = values{"endpoint": endpoint, "username": "guest", "password": "guest"}
	maps.Copy(r.cluster, more)
	r.start()
	t.Cleanup(r.stop)
	return r
}

func (r *rig) start() {
	config := NewFactory().CreateDefaultConfig().(*Config)
	require.NoError(r.t, confmap.NewFromStringMap(values{"database": r.database, "interval": "1h", "clusters": values{"prod": r.cluster}}).Unmarshal(config))
	require.NoError(r.t, confmap.Validate(config))
	g, err := newGovernor(config)
	require.NoError(r.t, err)
	r.prod = g.clusters[0]
	r.instance, err = probe.New(component.NewID(NewFactory().Type()), g, config.Settings, componenttest.NewNopTelemetrySettings())
	require.NoError(r.t, err)
	r.instance.Publish(r.sink)
	require.NoError(r.t, r.instance.Start(r.t.Context(), componenttest.NewNopHost()))
	for checked := false; !checked; { // each job waits its turn, so this ends once the first patrol has had its own
		checked, err = do(r.t.Context(), r.prod, func(context.Context) (bool, error) { return !r.prod.last.Load().time.IsZero(), nil })
		require.NoError(r.t, err)
	}
}

func (r *rig) stop() { require.NoError(r.t, r.instance.Shutdown(context.Background())) }

func (r *rig) restart() {
	r.stop()
	r.start()
}

func (r *rig) patrol() {
	_, err := do(r.t.Context(), r.prod, func(ctx context.Context) (any, error) { r.prod.patrol(ctx); return nil, nil })
	require.NoError(r.t, err)
}

func (r *rig) try(caller, operation string, arguments values) probe.Result {
	return probe.ResultOf(r.instance.Call(probe.WithCaller(r.t.Context(), caller), operation, arguments))
}

func call[T any](r *rig, caller, operation string, arguments values) (value T) {
	r.t.Helper()
	result := r.try(caller, operation, arguments)
	require.Equal(r.t, probe.OK, result.Status, "%s: %s", operation, result.Error)
	require.NoError(r.t, json.Unmarshal(result.Value, &value))
	return value
}

func (r *rig) do(caller, operation string, arguments values) topology.Outcome {
	r.t.Helper()
	return call[topology.Outcome](r, caller, operation, arguments)
}

func (r *rig) fails(status probe.Status, message, caller, operation string, arguments values) {
	r.t.Helper()
	result := r.try(caller, operation, arguments)
	require.Equal(r.t, status, result.Status, result.Error)
	require.Contains(r.t, result.Error, message)
}

// request has alice file one, and returns its number.
func (r *rig) request(arguments values) int64 {
	r.t.Helper()
	arguments["reason"] = "we need it"
	return r.do(alice, "request", arguments).Request.ID
}

func (r *rig) state(id int64) topology.State {
	return r.do(alice, "review", values{"id": id}).Request.State
}

func (r *rig) diff() topology.Report {
	r.t.Helper()
	return call[[]topology.Report](r, alice, "diff", nil)[0]
}

func (r *rig) requireInSync() {
	r.t.Helper()
	report := r.diff()
	require.Equal(r.t, topology.InSync, report.Status, "%+v", report)
}

func (r *rig) export() string {
	return string(call[json.RawMessage](r, alice, "export", nil))
}

// events returns all that have been due since the last call, each as its type and the named properties that it has.
// It leaves out the depths of queues.
func (r *rig) events(properties ...string) (lines []string) {
	r.t.Helper()
	_ = r.prod.emptyOutbox(r.t.Context()) // some tests stop the database
	require.NoError(r.t, r.prod.Flush(r.t.Context()))
	for _, event := range r.sink.Drain() {
		if uid := event["log.record.uid"]; !r.seen[uid] && event["@event"] != "rabbitmq.queue" {
			line := fmt.Sprint(event["@event"])
			for _, name := range properties {
				if value := event[name]; value != nil && value != "" {
					line += fmt.Sprint(" ", value)
				}
			}
			lines, r.seen[uid] = append(lines, line), true
		}
	}
	return lines
}

// trail returns the audit trail, the oldest first.
func (r *rig) trail() (lines []string) {
	for _, entry := range slices.Backward(call[[]topology.AuditLine](r, alice, "audit", nil)) {
		lines = append(lines, fmt.Sprintf("%s | %s | %s | %s", entry.Actor, entry.Action, entry.Subject, entry.Reason))
	}
	return lines
}
