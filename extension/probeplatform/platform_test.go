package probeplatform

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/rulefiles"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/probetest"
)

type arguments = map[string]any

type valveConfig struct {
	probe.Settings `mapstructure:",squash"`
	Flow           int    `mapstructure:"flow"`
	Command        string `mapstructure:"command"`
}

type valve struct {
	Flow probe.Var[int] `attribute:"flow,writable"`
}

type turn struct{ probe.Changes }

var (
	turns      atomic.Int32
	duringTurn func()
	_          = probe.NewFactory(component.MustNewType("valve"), component.StabilityLevelAlpha, func() *valveConfig { return &valveConfig{} },
		func(c *valveConfig) (*valve, error) {
			v := &valve{}
			v.Flow.Set(c.Flow)
			return v, nil
		})
)

func (*valve) Turn(context.Context, turn) (int32, error) {
	if duringTurn != nil {
		duringTurn()
	}
	return turns.Add(1), nil
}

func conf(t *testing.T, text string) *confmap.Conf {
	var settings arguments
	require.NoError(t, yaml.Unmarshal([]byte(text), &settings))
	return confmap.NewFromStringMap(settings)
}

type node struct {
	*platform
	*probetest.Sink
	t    *testing.T
	stop func()
}

func startNode(t *testing.T, settings string, storage *journal.Memory) *node {
	factory := NewFactory()
	config := factory.CreateDefaultConfig()
	require.NoError(t, conf(t, settings).Unmarshal(config))
	require.NoError(t, confmap.Validate(config))
	set := extensiontest.NewNopSettings(factory.Type())
	created, err := factory.Create(t.Context(), set, config)
	require.NoError(t, err)
	n, host := &node{platform: created.(*platform), Sink: probetest.NewSink(t), t: t}, actiontest.HostWith(storage)
	host[set.ID] = created
	require.NoError(t, n.Start(t.Context(), host))
	stopLoaded, err := n.StartLoaded(t.Context(), n.Sink)
	require.NoError(t, err)
	n.stop = sync.OnceFunc(func() {
		stopLoaded(context.Background())
		require.NoError(t, n.Shutdown(context.Background()))
	})
	t.Cleanup(n.stop)
	turns.Store(0)
	return n
}

func (n *node) steer(operation string, given arguments) probe.Result {
	return n.Do(n.t.Context(), probe.Request{Probe: probe.PlatformID, Operation: operation, Arguments: given, Caller: "test"})
}

func (n *node) flow() string {
	result := n.steer("get", arguments{"probe": "valve", "attribute": "flow"})
	return string(result.Value) + result.Error
}

func (n *node) turn(key string) probe.Result {
	return n.Do(n.t.Context(), probe.Request{Probe: "valve", Operation: "turn", Key: key})
}

var theValve = arguments{"probe": "valve"}

func TestOnlyWhatIsAllowedChangesAnything(t *testing.T) {
	n := startNode(t, `allow: [probe_platform.load, valve.flow]`, &journal.Memory{})
	require.Equal(t, probe.OK, n.steer("load", theValve).Status)
	assert.Subset(t, n.Next("operation.audit"), arguments{"call": "probe_platform.load", "caller": "test", "status": "ok"})

	assert.Equal(t, probe.Refused, n.turn("").Status)
	assert.Subset(t, n.Next("operation.audit"), arguments{"call": "valve.turn", "status": "refused"})
	assert.Zero(t, turns.Load())
	assert.Equal(t, probe.Refused, n.steer("unload", theValve).Status)
	assert.Equal(t, probe.Refused, n.steer("set", arguments{"probe": "valve", "attribute": "subscribe", "value": "[]"}).Status)
	assert.Equal(t, probe.OK, n.steer("set", arguments{"probe": "valve", "attribute": "flow", "value": 3}).Status)
	assert.Equal(t, "3", n.flow())
}

func TestNoRequestWidensTheListOrNamesACommand(t *testing.T) {
	n := startNode(t, `allow: ["probe_platform.*"]`, &journal.Memory{})
	assert.Equal(t, probe.Refused, n.steer("set", arguments{"probe": "probe_platform", "attribute": "allow", "value": "*.*"}).Status)
	assert.Contains(t, n.steer("load", arguments{"probe": "valve", "settings": arguments{"command": "rm"}}).Error, `no attribute "command"`)
	assert.Contains(t, n.steer("load", arguments{"probe": "file_log"}).Error, `no probe of type "file_log"`)
}

func TestWhatWasLoadedAndTunedOutlivesARestartUntilTheConfigChanges(t *testing.T) {
	storage := &journal.Memory{}
	restart := func(n *node, flow string) *node {
		if n != nil {
			n.stop()
		}
		return startNode(t, `{allow: ["probe_platform.*"], catalog: {valve: {flow: `+flow+`}}}`, storage)
	}
	n := restart(nil, "1")
	n.steer("load", arguments{"probe": "valve", "settings": arguments{"flow": 2}})
	n.steer("reconfigure", arguments{"probe": "valve", "settings": arguments{"flow": 3}})
	assert.Equal(t, probe.Invalid, n.steer("reconfigure", arguments{"probe": "valve", "settings": arguments{"flow": 4, "subscribe": "nothing"}}).Status)
	assert.Equal(t, "3", n.flow())

	n = restart(n, "1")
	assert.Equal(t, "3", n.flow())
	n = restart(n, "7")
	assert.Equal(t, "7", n.flow())
	assert.Equal(t, probe.OK, n.steer("unload", theValve).Status)
	assert.Contains(t, restart(n, "7").flow(), `has no probe "valve"`)
}

func TestAnOperationRunsOnceEvenAcrossACrash(t *testing.T) {
	const settings = `allow: ["*.*"]`
	storage := &journal.Memory{}
	n := startNode(t, settings, storage)
	n.steer("load", theValve)
	var racing sync.WaitGroup
	for range 8 {
		racing.Go(func() { assert.Equal(t, "1", string(n.turn("a").Value)) })
	}
	racing.Wait()

	var crashed *journal.Memory
	duringTurn = func() { crashed = storage.Clone() }
	n.turn("b")
	duringTurn = nil
	n.stop()
	n = startNode(t, settings, crashed)
	assert.Equal(t, "1", string(n.turn("a").Value))
	assert.Equal(t, probe.Unknown, n.turn("b").Status)
	assert.Zero(t, turns.Load())
}

func TestRateLimitAndExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNode(t, `{allow: ["*.*"], rate_limit: 2}`, &journal.Memory{})
		n.steer("load", theValve)
		assert.Equal(t, []probe.Status{probe.OK, probe.OK, probe.Limited}, []probe.Status{n.turn("").Status, n.turn("").Status, n.turn("").Status})
		time.Sleep(31 * time.Second)
		assert.Equal(t, probe.Expired, n.Do(t.Context(), probe.Request{Probe: "valve", Operation: "turn", Expires: time.Now().Add(-time.Second)}).Status)
		assert.Equal(t, probe.OK, n.turn("").Status)
	})
}

func TestAnOpenListenerMustBeTrusted(t *testing.T) {
	const open, acts = `{protocols: {http: {endpoint: "localhost:4318"}}}`, `allow: [a.b]`
	for _, test := range []struct {
		platform, receiver string
		refused            bool
	}{
		{acts, open, true},
		{acts, `{udp: {listen_address: "localhost:514"}}`, true},
		{acts, `{protocols: {http: {endpoint: "a:1", auth: {authenticator: x}}, grpc: {endpoint: "a:2"}}}`, true},
		{`listen: {token: t}`, open, true},
		{acts, `{protocols: {http: {endpoint: "a:1", auth: {authenticator: x}}, grpc: null}}`, false},
		{acts, `{tcp: {listen_address: "a:1", tls: {client_ca_file: ca.pem}}}`, false},
		{acts, `{include: [a.log]}`, false},
		{`{allow: [a.b], trust_senders: true}`, open, false},
		{`{}`, open, false},
	} {
		n := startNode(t, test.platform, &journal.Memory{})
		whole := conf(t, `{receivers: {r: `+test.receiver+`, unused: `+open+`}, service: {pipelines: {logs: {receivers: [r], exporters: [operation]}}}}`)
		err := n.NotifyConfigSnapshot(t.Context(), extensioncapabilities.NewConfigSnapshot(whole, nil))
		assert.Equal(t, test.refused, err != nil, "%v: %v", test, err)
		n.stop()
	}
}

func TestTheBundledSchemasDeclareItsEvents(t *testing.T) {
	program, err := rulefiles.Compile(nil, time.UTC)
	require.NoError(t, err)
	id := component.MustNewID("any")
	for _, p := range []any{newControl(&platform{config: &Config{}}), newQueueProbe(id, nil), newRulesProbe(id, nil)} {
		instance, err := probe.New(id, p, probe.Settings{}, componenttest.NewNopTelemetrySettings())
		require.NoError(t, err)
		for _, event := range instance.Description().Events {
			bundled := program.Schema(event.Name).Properties
			require.Len(t, bundled, len(event.Properties)+1, event.Name)
			for i, property := range event.Properties {
				assert.Equal(t, property.Name, bundled[i].Name)
				assert.Equal(t, property.Type.EPL().Kind, bundled[i].Type.Kind, property.Name)
			}
		}
	}
}
