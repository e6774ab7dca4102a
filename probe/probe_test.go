package probe_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/probetest"
)

type oven struct {
	probe.Env
	Target probe.Var[float64]   `attribute:"target,writable" doc:"Degrees"`
	Door   probe.Getter[string] `attribute:"door"`
	Baked  probe.Event[dish]    `event:"oven.baked"`
}

type dish struct {
	Name  string `json:"name"`
	Grams *int   `json:"grams"`
}

type bake struct {
	probe.Changes `doc:"Bakes"`
	Name          string        `json:"name" required:"true"`
	Time          time.Duration `json:"time"`
	Trays         int32         `json:"trays"`
}

func (o *oven) BakeNow(_ context.Context, b bake) (bake, error) { return b, nil }

// NotAnOperation lacks a marker.
func (o *oven) NotAnOperation(context.Context, dish) (any, error) { return nil, errors.ErrUnsupported }

func build(p any, settings probe.Settings) (*probe.Instance, error) {
	return probe.New(component.MustNewID("oven"), p, settings, componenttest.NewNopTelemetrySettings())
}

func newOven() *oven {
	return &oven{Door: func(context.Context) (string, error) { return "shut", nil }}
}

func start(t *testing.T, o *oven, settings probe.Settings, next consumer.Logs) *probe.Instance {
	in, err := build(o, settings)
	require.NoError(t, err)
	in.Publish(next)
	require.NoError(t, in.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { require.NoError(t, in.Shutdown(context.Background())) })
	return in
}

func TestTheDescriptionComesFromTheStruct(t *testing.T) {
	in, err := build(newOven(), probe.Settings{})
	require.NoError(t, err)
	d := in.Description()
	assert.JSONEq(t, `[{"name": "target", "type": "double", "doc": "Degrees", "writable": true}, {"name": "door", "type": "string"}]`, probe.Text(d.Attributes[:2]))
	assert.JSONEq(t, `[{"name": "bake_now", "doc": "Bakes", "changes": true, "parameters": [
		{"name": "name", "type": "string", "required": true}, {"name": "time", "type": "duration"}, {"name": "trays", "type": "int"}]}]`, probe.Text(d.Operations))
	assert.Equal(t, "create schema oven.baked(`name` string, `grams` long, host.name string);\n", d.Events[0].Schema())
}

func TestAFaultyProbeIsRefused(t *testing.T) {
	for want, p := range map[string]any{
		"pointer to a struct": 7,
		"getter door":         &oven{},
		"exported Var": &struct {
			N int `attribute:"n"`
		}{},
		`"subscribe" is taken`: &struct {
			N probe.Var[int] `attribute:"subscribe"`
		}{},
	} {
		_, err := build(p, probe.Settings{})
		assert.ErrorContains(t, err, want)
	}
}

func TestArgumentsAreConvertedOnlyWhereNothingIsLost(t *testing.T) {
	in := start(t, newOven(), probe.Settings{}, probetest.NewSink(t))
	got, err := in.Call(t.Context(), "bake_now", map[string]any{"name": 12, "time": "1m30s", "trays": "2"})
	require.NoError(t, err)
	assert.Equal(t, bake{Name: "12", Time: 90 * time.Second, Trays: 2}, got)

	for want, arguments := range map[string]map[string]any{
		"needs the parameter name": {"name": nil},
		`no parameter "tray"`:      {"name": "pie", "tray": 1},
		`"1.5" is not of type int`: {"name": "pie", "trays": 1.5},
		"not of type int":          {"name": "pie", "trays": 1 << 40},
		"not of type duration":     {"name": "pie", "time": 90},
	} {
		result := probe.ResultOf(in.Call(t.Context(), "bake_now", arguments))
		assert.Equal(t, probe.Invalid, result.Status)
		assert.Contains(t, result.Error, want)
	}
	assert.ErrorContains(t, in.Write(t.Context(), "door", "open"), "read-only")
}

func TestSubscriptionsChooseEventsAndCanBeChanged(t *testing.T) {
	o, sink := newOven(), probetest.NewSink(t)
	in := start(t, o, probe.Settings{Subscribe: []string{"oven.baked(name = 'pie #1')", "oven.baked(grams > 500)"}}, sink)
	sent := func() (names []any) {
		for _, d := range []dish{{"pie #1", nil}, {"bun", new(50)}, {"loaf", new(900)}} {
			o.Baked.Emit(d)
		}
		require.NoError(t, o.Flush(t.Context()))
		for _, event := range sink.Drain() {
			names = append(names, event["name"])
		}
		return names
	}
	assert.Equal(t, []any{"pie #1", "loaf"}, sent())
	for _, bad := range []string{"oven.burnt", "oven.baked(weight > 1)", "oven.baked#length(5)", "oven.baked(); select * from oven.baked()", "oven.baked()#length(5)"} {
		require.Error(t, in.Write(t.Context(), "subscribe", bad), bad)
	}
	assert.Equal(t, []any{"pie #1", "loaf"}, sent())
	require.NoError(t, in.Write(t.Context(), "subscribe", "[]"))
	assert.Len(t, sent(), 3)
}

func TestAnAnnouncedAttributeReportsItsChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, sink := newOven(), probetest.NewSink(t)
		in := start(t, o, probe.Settings{Announce: []string{"target", "door"}}, sink)
		synctest.Wait()
		require.NoError(t, in.Write(t.Context(), "target", "180"))
		time.Sleep(time.Minute)
		events := sink.Drain()
		require.Len(t, events, 1)
		assert.Subset(t, events[0], map[string]any{"@event": "probe.change", "attribute": "target", "old_value": "0", "value": "180", "number": 180.0})
	})
}

func TestEventsWaitInOrderWhileThePipelineRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, sink, back := newOven(), probetest.NewSink(t), time.Now().Add(time.Minute)
		next, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
			if time.Now().Before(back) {
				return errors.New("full")
			}
			return sink.ConsumeLogs(ctx, logs)
		})
		require.NoError(t, err)
		start(t, o, probe.Settings{}, next)
		for i := range 2500 {
			o.Baked.Emit(dish{"\xff", &i})
		}
		require.NoError(t, o.Flush(t.Context()))
		uids := map[any]bool{}
		for i, event := range sink.Drain() {
			require.EqualValues(t, i, event["grams"])
			require.Equal(t, "\uFFFD", event["name"])
			uids[event["log.record.uid"]] = true
		}
		assert.Len(t, uids, 2500)
	})
}
