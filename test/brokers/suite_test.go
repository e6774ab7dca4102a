//go:build integration && unix

package brokers

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/test/identity"
)

// common runs what must hold on every broker. The last two restart it.
func (r *rig) common(t *testing.T) {
	t.Run("matches arrive in order", r.matchesArriveInOrder)
	t.Run("OTLP arrives unchanged", r.otlpArrivesUnchanged)
	t.Run("only what the pipeline took is acknowledged", r.onlyWhatWasTakenIsAcknowledged)
	t.Run("poison is set aside once", r.poisonIsSetAsideOnce)
	t.Run("a stray byte stops nothing", r.strayByteStopsNothing)
	t.Run("TLS", r.speaksTLS)
	t.Run("a connection that goes silent is replaced", r.silenceIsNoticed)
	t.Run("a restart at full speed loses nothing", r.restartAtFullSpeedLosesNothing)
	t.Run("kills and restarts lose nothing", r.killsLoseNothing)
}

func (r *rig) matchesArriveInOrder(t *testing.T) {
	const count = 1200 // over two batches, and twice the prefetch
	in := r.receive(t, r.from("order"), readsOTLP)
	matches := make([]*match.Match, count)
	for i := range matches {
		matches[i] = r.addressed(i+1, "n", i)
	}
	assert.EqualValues(t, count, r.export(t, r.to("order"), sendsOTLP).Deliver(matches...).Sent)
	assert.Equal(t, numbers(0, count), in.values(count, "n"))
}

func (r *rig) otlpArrivesUnchanged(t *testing.T) {
	sent := ticks(0, 1)
	resource := sent.ResourceLogs().At(0)
	resource.Resource().Attributes().PutStr("host.name", "db1")
	resource.ScopeLogs().At(0).Scope().SetName("files")
	record := resource.ScopeLogs().At(0).LogRecords().At(0)
	record.SetTraceID([16]byte{1})
	record.SetObservedTimestamp(7)
	record.Attributes().PutStr(match.UIDKey, "its-own")
	record.Body().SetEmptyMap().PutStr("large", strings.Repeat("many frames ", 50_000))
	for _, encoding := range []string{"otlp_proto", "otlp_json"} {
		in := r.receive(t, r.from(encoding), settings{"decoder": encoding})
		out := r.export(t, r.to(encoding), sendsAll, settings{"format": encoding})
		require.NoError(t, out.ConsumeLogs(t.Context(), sent))
		in.records(1)
		var marshaler plog.ProtoMarshaler
		want, _ := marshaler.MarshalLogs(sent)
		got, _ := marshaler.MarshalLogs(in.batches[0])
		assert.True(t, string(want) == string(got), encoding)
		out.Stop()
	}
}

func (r *rig) onlyWhatWasTakenIsAcknowledged(t *testing.T) {
	var offers atomic.Int64
	refusing := r.start(t, func(context.Context, plog.Logs) error {
		offers.Add(1)
		return errors.New("not now")
	}, r.from("acks"), readsOTLP).says("Subscribed")
	out := r.export(t, r.to("acks"), sendsOTLP)
	out.Deliver(r.addressed(1, "n", 0), r.addressed(2, "n", 1))
	await(t, "a second offer", func() bool { return offers.Load() > 1 })
	refusing.stop()

	taking := r.receive(t, r.from("acks"), readsOTLP)
	assert.Equal(t, numbers(0, 2), taking.values(2, "n"))
	taking.stop()

	later := r.receive(t, r.from("acks"), readsOTLP)
	out.Deliver(r.addressed(3, "n", 2))
	assert.Equal(t, numbers(2, 1), later.values(1, "n"))
}

func (r *rig) poisonIsSetAsideOnce(t *testing.T) {
	in := r.receive(t, r.from("poison"), readsOTLP)
	wrong := r.export(t, r.to("poison"))
	wrong.Deliver(r.addressed(1, "n", 0))
	wrong.Stop()
	letter := in.deadLetters(1)[0]
	assert.Contains(t, letter.Error, "not OTLP")
	assert.JSONEq(t, `{"rule": "rule", "time": "2026-03-04T05:06:07.890Z", "uid": "uid00000001", "row": {"n": 0}}`, string(letter.Body))
	assert.Equal(t, "device.error", in.records(1)[0].EventName())
	in.stop()

	later := r.receive(t, r.from("poison"), readsOTLP)
	r.export(t, r.to("poison"), sendsOTLP).Deliver(r.addressed(2, "n", 1))
	assert.Equal(t, numbers(1, 1), later.values(1, "n"))
}

func (r *rig) restartAtFullSpeedLosesNothing(t *testing.T) {
	const count = 3000
	var arrived sync.Map
	var distinct atomic.Int64
	underway, crashed := make(chan struct{}), make(chan struct{})
	r.start(t, func(_ context.Context, logs plog.Logs) error {
		for _, record := range match.Records(logs) {
			if _, repeat := arrived.LoadOrStore(record.Attributes().AsRaw()["n"], true); !repeat && distinct.Add(1) == count/3 {
				close(underway)
				<-crashed
			}
		}
		return nil
	}, r.from("speed"), readsOTLP).says("Subscribed")
	out := r.export(t, r.to("speed"), sendsOTLP)
	matches := make([]*match.Match, count)
	for i := range matches {
		matches[i] = r.addressed(i+1, "n", i)
	}
	out.Offer(matches...)
	select {
	case <-underway:
	case <-time.After(patience):
	}
	r.crash()
	close(crashed)
	r.server.Start()
	await(t, "every match", func() bool { return distinct.Load() == count })
	assert.Zero(t, out.Deliver().Failed)
}

func (r *rig) strayByteStopsNothing(t *testing.T) {
	in := r.receive(t, r.from("stray"), settings{"decoder": "otlp_json"})
	logs := ticks(0, 1)
	logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Body().SetStr("caf\xe9")
	require.NoError(t, r.export(t, r.to("stray"), sendsAll, settings{"format": "otlp_json"}).ConsumeLogs(t.Context(), logs))
	assert.Equal(t, "caf\uFFFD", in.records(1)[0].Body().Str())
}

func (r *rig) silenceIsNoticed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	var deaf atomic.Bool
	go relay(listener, r.address, &deaf)
	endpoint := strings.Replace(r.login["endpoint"].(string), r.address, listener.Addr().String(), 1)

	in := r.receive(t, r.from("silence"), readsOTLP)
	out := r.export(t, r.to("silence"), sendsOTLP, settings{"endpoint": endpoint, "timeout": "2s"})
	out.Deliver(r.addressed(1, "n", 0))
	deaf.Store(true)
	out.Offer(r.addressed(2, "n", 1))
	assert.Contains(t, out.Await(func(s outbox.Status) bool { return s.LastError != "" }).LastError, "did not answer within 2s")
	deaf.Store(false)
	await(t, "the second match", func() bool { return in.has(1) })
}

// speaksTLS reaches the broker through a proxy that demands a client certificate.
func (r *rig) speaksTLS(t *testing.T) {
	file, secure := identity.New(t, "proxy")
	secure.ClientCAs, secure.ClientAuth = secure.RootCAs, tls.RequireAndVerifyClientCert
	listener, err := tls.Listen("tcp", "127.0.0.1:0", secure)
	require.NoError(t, err)
	defer listener.Close()
	go relay(listener, r.address, new(atomic.Bool))

	endpoint, err := url.Parse(r.login["endpoint"].(string))
	require.NoError(t, err)
	endpoint.Scheme, endpoint.Host = endpoint.Scheme+"s", listener.Addr().String()
	trusting := settings{"endpoint": endpoint.String(), "tls": settings{"ca_file": file, "cert_file": file, "key_file": file}}
	in := r.receive(t, r.from("tls"), readsOTLP, trusting)

	wary := r.export(t, r.to("tls"), settings{"endpoint": endpoint.String()})
	wary.Offer(r.addressed(1))
	assert.Contains(t, wary.Await(func(s outbox.Status) bool { return s.LastError != "" }).LastError, "unknown authority")
	wary.Stop()

	r.export(t, r.to("tls"), sendsOTLP, trusting).Deliver(r.addressed(1, "n", 0))
	assert.Equal(t, numbers(0, 1), in.values(1, "n"))
}

// relay passes connections on to an address. While it is deaf, it drops what they carry.
func relay(listener net.Listener, address string, deaf *atomic.Bool) {
	pour := func(to, from net.Conn) {
		defer to.Close()
		buffer := make([]byte, 32<<10)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			if !deaf.Load() {
				_, _ = to.Write(buffer[:n])
			}
		}
	}
	for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
		if server, err := net.Dial("tcp", address); err == nil {
			go pour(client, server)
			go pour(server, client)
		}
	}
}

// refusesLogin demands that both ends say why, and give away no password.
func (r *rig) refusesLogin(t *testing.T, login settings, reason string) {
	in := r.start(t, nil, r.from("login"), login).says(reason)
	assert.Zero(t, in.log.FilterMessageSnippet("WRONG").Len())
	out := r.export(t, r.to("login"), login)
	out.Offer(r.addressed(1))
	status := out.Await(func(s outbox.Status) bool { return s.LastError != "" })
	assert.Contains(t, status.LastError, reason)
	assert.NotContains(t, status.LastError, "WRONG")
	assert.EqualValues(t, 1, status.Waiting)
}

// waitsForItsDestination demands that a match is kept until subscribe has given it somewhere to go.
func (r *rig) waitsForItsDestination(t *testing.T) {
	out := r.export(t, r.to("late"), sendsOTLP)
	out.Offer(r.addressed(1, "n", 0), r.addressed(2, "n", 1))
	status := out.Await(func(s outbox.Status) bool { return s.Retries > 0 })
	assert.Contains(t, status.LastError, `"late" is unroutable`)
	assert.Zero(t, status.Sent+status.Failed)
	assert.ElementsMatch(t, numbers(0, 2), r.receive(t, r.from("late"), readsOTLP).values(2, "n"))
}

// refusesOnlyTheOversized sends a message of size bytes between two small ones.
func (r *rig) refusesOnlyTheOversized(t *testing.T, size int) {
	in := r.receive(t, r.from("size"), readsOTLP)
	out := r.export(t, r.to("size"), sendsOTLP)
	out.Deliver(r.addressed(1, "n", 0), r.addressed(2, "text", strings.Repeat("x", size)), r.addressed(3, "n", 1))
	require.Len(t, out.Causes(), 1)
	assert.Contains(t, out.Causes()["uid00000002"], "the broker refuses the message")
	await(t, "the last", func() bool { return in.has(1) })
}
