package action

import (
	"bytes"
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// recorder is a target that keeps what it is sent, unless it fails.
type recorder struct {
	fail func(match.Delivery) error
	got  []match.Delivery
}

func (*recorder) Parameters(map[string]epl.Value, []string) ([]registry.Parameter, error) {
	return nil, nil
}
func (*recorder) Open(context.Context, component.Host, storage.Client) error { return nil }
func (*recorder) Close() error                                               { return nil }
func (*recorder) MaxBatch() int                                              { return 1 }
func (*recorder) Describe(d match.Delivery) (string, error)                  { return "record\n" + d.Key(), nil }

func (r *recorder) Send(_ context.Context, batch []match.Delivery) (int, error) {
	if r.fail != nil {
		return 1, r.fail(batch[0])
	}
	r.got = append(r.got, batch[0])
	return 1, nil
}

func (r *recorder) keys() (keys []string) {
	for _, d := range r.got {
		keys = append(keys, d.Key())
	}
	return keys
}

func (r *recorder) factory(adjust func(*exporter.Settings, *Exporter)) exporter.Factory {
	return exporter.NewFactory(component.MustNewType("test"), func() component.Config { return new(DefaultConfig()) },
		exporter.WithLogs(func(_ context.Context, settings exporter.Settings, config component.Config) (exporter.Logs, error) {
			e := NewExporter(settings, *config.(*Config), match.OnlyAddressed, r)
			if adjust != nil {
				adjust(&e.settings, e)
			}
			return e, nil
		}, component.StabilityLevelBeta))
}

func addressed(n int) *match.Match { return actiontest.To("test", actiontest.Match(n)) }

func TestOnlyAddressedMatchesAreActedOn(t *testing.T) {
	r := &recorder{}
	e := actiontest.Start(t, r.factory(nil), nil, nil)
	elsewhere, removed := actiontest.To("test/other", actiontest.Match(2)), addressed(4)
	removed.Removed = true
	untaken := e.Offer(addressed(1), elsewhere, actiontest.Match(3), removed, actiontest.To("test", addressed(5)))
	// The same records again, as a sender who copied them from the output would send them.
	require.NoError(t, e.ConsumeLogs(t.Context(), match.Logs([]*match.Match{addressed(1), addressed(6)})))
	e.Stop()

	assert.Equal(t, []string{"uid00000001-0", "uid00000005-0", "uid00000005-1"}, r.keys())
	assert.Equal(t, []*match.Match{elsewhere}, untaken)
}

func TestAllRecordsCannotPoseAsMatches(t *testing.T) {
	r := &recorder{}
	e := actiontest.Start(t, r.factory(nil), map[string]any{"all_records": true}, nil)
	forged, anonymous := actiontest.Match(1), actiontest.Match(2)
	forged.UID, anonymous.UID = "uid00000009-0", ""
	require.NoError(t, e.ConsumeLogs(t.Context(), match.Logs([]*match.Match{forged, forged, anonymous, anonymous})))
	e.Stop()

	keys := r.keys()
	require.Len(t, keys, 4)
	assert.Regexp(t, "^r[0-9a-f]{32}$", keys[0])
	assert.Equal(t, keys[0], keys[1], "one uid is one key")
	assert.NotEqual(t, keys[2], keys[3])
	uid, _ := r.got[0].Get(match.UIDKey)
	assert.Equal(t, "uid00000009-0", uid.Str())
}

func TestADryRunLeavesTheOutboxAlone(t *testing.T) {
	host := actiontest.HostWith(&journal.Memory{})
	r := &recorder{fail: func(match.Delivery) error { return errors.New("down") }}
	e := actiontest.Start(t, r.factory(nil), nil, host)
	e.Offer(addressed(1))
	e.Stop()

	var said bytes.Buffer
	r.fail = nil
	e = actiontest.Start(t, r.factory(func(_ *exporter.Settings, e *Exporter) {
		dry := e.target.(dryRun)
		dry.out = &said
		e.target = dry
	}), map[string]any{"dry_run": true}, host)
	assert.Empty(t, e.Offer(addressed(2)))
	e.Stop()
	assert.Equal(t, "dry run: test would record\\nuid00000002-0\n", said.String())
	assert.Empty(t, r.got)

	actiontest.Start(t, r.factory(nil), nil, host).Stop()
	assert.Equal(t, []string{"uid00000001-0"}, r.keys())
}

func TestAnOutboxInMemoryOutlivesASIGHUP(t *testing.T) {
	t.Cleanup(memoryOutboxes.Clear)
	r := &recorder{fail: func(match.Delivery) error { return errors.New("down") }}
	e := actiontest.Start(t, r.factory(nil), nil, actiontest.Host{})
	e.Offer(addressed(1))
	e.Stop()

	r.fail = nil
	actiontest.Start(t, r.factory(nil), map[string]any{"dry_run": true}, actiontest.Host{}).Stop()
	actiontest.Start(t, r.factory(nil), nil, actiontest.Host{}).Stop()
	assert.Equal(t, []string{"uid00000001-0"}, r.keys())
}

func TestTroubleShowsInMetricsAndEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events []string
		defer registry.Listen(component.MustNewID("cep"), func(_ context.Context, logs plog.Logs) error {
			record := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
			events = append(events, record.EventName()+" "+record.Body().Str())
			return nil
		})()
		telemetry := componenttest.NewTelemetry()
		r := &recorder{fail: func(d match.Delivery) error {
			return []error{nil, outbox.Refuse(errors.New("never")), outbox.Refuse(errors.New("never")), errors.New("down"), nil}[d.Sequence-1]
		}}
		e := actiontest.Start(t, r.factory(func(settings *exporter.Settings, _ *Exporter) {
			settings.TelemetrySettings = telemetry.NewTelemetrySettings()
		}), nil, nil)
		e.Offer(addressed(1), addressed(2), addressed(3), addressed(4), addressed(5))
		time.Sleep(30 * time.Second)
		synctest.Wait()

		got := map[string]float64{}
		for _, name := range []string{"sent", "failed", "waiting", "dead_letters", "oldest_age"} {
			metric, err := telemetry.GetMetric("otelcol_action_" + name)
			require.NoError(t, err)
			switch data := metric.Data.(type) {
			case metricdata.Sum[int64]:
				got[name] = float64(data.DataPoints[0].Value)
			case metricdata.Gauge[float64]:
				got[name] = data.DataPoints[0].Value
			}
		}
		assert.Equal(t, map[string]float64{"sent": 1, "failed": 2, "waiting": 2, "dead_letters": 2, "oldest_age": 30}, got)
		assert.Equal(t, []string{
			`reflex.warning test: a match of "rule" (uid00000002-0) is now a dead letter: never`,
			`reflex.warning test: delivery failed and will be tried again (2 waiting): down`,
		}, events)
	})
}

func TestShutdownWithdraws(t *testing.T) {
	e := actiontest.Start(t, (&recorder{}).factory(nil), nil, actiontest.Host{})
	assert.Len(t, registry.PublishedTargets(), 1)
	e.Stop()
	assert.Empty(t, registry.PublishedTargets())
	assert.Empty(t, registry.Outboxes())
}

func TestLimitsAreValidated(t *testing.T) {
	_, err := actiontest.Config((&recorder{}).factory(nil), map[string]any{
		"outbox": map[string]any{"max_waiting": 0}, "retry_on_failure": map[string]any{"initial_interval": "0s"},
	})
	assert.ErrorContains(t, err, "max_waiting")
	assert.ErrorContains(t, err, "initial_interval")
}
