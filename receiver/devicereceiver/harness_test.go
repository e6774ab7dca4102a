package devicereceiver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/probetest"
)

const (
	heading = "$IIHDT,12.5,T*14\r\n"
	depth   = "$SDDPT,0.5,0.5,*7B\r\n"
)

func parse(t testing.TB, config string, values ...any) (settings map[string]any) {
	NewFactory()
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, config, values...), &settings))
	return settings
}

func build(settings map[string]any) (*probe.Instance, error) {
	return probe.Build(component.MustNewID("device"), settings, componenttest.NewNopTelemetrySettings())
}

// running is a receiver whose pipeline can be made to refuse.
type running struct {
	*probetest.Probe
	t       testing.TB
	refusal atomic.Pointer[error]
	refused chan struct{} // has a token after a refusal
}

var errFull = errors.New("the pipeline is full")

func start(t testing.TB, config string, values ...any) *running {
	t.Helper()
	return startOn(t, componenttest.NewNopHost(), config, values...)
}

func startOn(t testing.TB, host component.Host, config string, values ...any) *running {
	t.Helper()
	instance, err := build(parse(t, config, values...))
	require.NoError(t, err)
	r := &running{Probe: &probetest.Probe{Instance: instance, Sink: probetest.NewSink(t)}, t: t, refused: make(chan struct{}, 1)}
	next, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		if refusal := r.refusal.Load(); refusal != nil {
			select {
			case r.refused <- struct{}{}:
			default:
			}
			return *refusal
		}
		return r.ConsumeLogs(ctx, logs)
	})
	require.NoError(t, err)
	instance.Publish(next)
	t.Cleanup(r.Stop)
	require.NoError(t, instance.Start(t.Context(), host))
	return r
}

func frontEnds(t testing.TB, instance *probe.Instance) []frontEndStatus {
	list, err := instance.Read(t.Context(), "front_ends")
	require.NoError(t, err)
	return list.([]frontEndStatus)
}

func (r *running) frontEnd(i int) frontEndStatus { return frontEnds(r.t, r.Instance)[i] }

func (r *running) devices() []deviceStatus {
	list, err := r.Read(r.t.Context(), "devices")
	require.NoError(r.t, err)
	return list.([]deviceStatus)
}

// connect calls a front end, and sends some text.
func (r *running) connect(i int, text string) net.Conn {
	f := r.frontEnd(i)
	conn, err := net.Dial(f.Transport, f.Address)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	write(r.t, conn, text)
	return conn
}

func write(t testing.TB, conn net.Conn, text string) {
	if text != "" {
		_, err := conn.Write([]byte(text))
		require.NoError(t, err)
	}
}

// listen stands for a device that is called.
func listen(t testing.TB, address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func accept(t testing.TB, listener net.Listener) net.Conn {
	conn, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}
