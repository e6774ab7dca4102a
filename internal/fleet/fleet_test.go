package fleet

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configtls"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/probe"
)

// certificate returns httptest's, which is for 127.0.0.1.
func certificate(t testing.TB) (server configtls.ServerConfig, client configtls.ClientConfig) {
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	encode := func(kind string, der []byte) configopaque.String {
		return configopaque.String(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	server.CertPem, server.KeyPem = encode("CERTIFICATE", source.Certificate().Raw), encode("PRIVATE KEY", key)
	client.CAPem = server.CertPem
	return server, client
}

func listen(t testing.TB, endpoint string) (*Server, UpstreamConfig) {
	serverTLS, clientTLS := certificate(t)
	s, err := Listen(t.Context(), &ListenConfig{Endpoint: endpoint, Token: "token", TLS: configoptional.Some(serverTLS)}, nil, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s, UpstreamConfig{Endpoint: "wss://" + s.Address(), Token: "token", TLS: clientTLS}
}

// dial starts an agent that answers with its name and the operation's.
func dial(t testing.TB, config UpstreamConfig, node string) *Agent {
	a, err := Dial(t.Context(), &config, node, func(ctx context.Context, r probe.Request) probe.Result {
		if r.Operation == "hang" {
			<-ctx.Done()
		}
		return probe.ResultOf(node+" "+r.Operation, nil)
	}, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(func() { _ = a.Close(context.Background()) })
	return a
}

func await(t testing.TB, s *Server, agents int) {
	require.Eventually(t, func() bool { return len(s.Nodes()) == agents }, 2*time.Minute, 10*time.Millisecond)
}

func TestCallsReachTheRightAgentAlsoAfterTheServerRestarts(t *testing.T) {
	s, upstream := listen(t, "127.0.0.1:0")
	nodes := []string{"db-1", "größe 2"}
	for _, node := range nodes {
		dial(t, upstream, node)
	}
	for range 2 {
		await(t, s, 2)
		var calls sync.WaitGroup
		for i := range 40 {
			calls.Go(func() {
				result := s.Call(t.Context(), probe.Request{Node: nodes[i%2], Operation: fmt.Sprint(i)})
				assert.Equal(t, fmt.Sprint(nodes[i%2], " ", i), probe.Text(result.Value), result.Error)
			})
		}
		calls.Wait()
		require.NoError(t, s.Close())
		s, _ = listen(t, s.Address())
	}
}

func TestAWrongTokenOrCertificateKeepsAnAgentOut(t *testing.T) {
	s, upstream := listen(t, "127.0.0.1:0")
	for _, config := range []UpstreamConfig{{Endpoint: upstream.Endpoint, Token: "wrong", TLS: upstream.TLS}, {Endpoint: upstream.Endpoint, Token: "token"}} {
		require.Eventually(t, dial(t, config, "db-1").warned.Load, time.Minute, 10*time.Millisecond)
	}
	assert.Equal(t, probe.Offline, s.Call(t.Context(), probe.Request{Node: "db-1"}).Status)
}

func TestNoAnswerAndAClashOfNames(t *testing.T) {
	s, upstream := listen(t, "127.0.0.1:0")
	dial(t, upstream, "db-1")
	await(t, s, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assert.True(t, s.Call(ctx, probe.Request{Node: "db-1", Operation: "hang"}).Unanswered)

	dial(t, upstream, "db-1")
	await(t, s, 2)
	assert.Contains(t, s.Call(t.Context(), probe.Request{Node: "db-1"}).Error, "2 agents call themselves")
}

func TestTheTokenNeverTravelsInTheClearUnasked(t *testing.T) {
	require.ErrorContains(t, (&ListenConfig{Endpoint: ":4320", Token: "t"}).Validate(), "in the clear")
	require.ErrorContains(t, (&UpstreamConfig{Endpoint: "ws://example.com:4320", Token: "t"}).Validate(), "in the clear")
	require.ErrorIs(t, (&ListenConfig{Endpoint: "localhost:4320"}).Validate(), errNoToken)
	require.NoError(t, (&UpstreamConfig{Endpoint: "ws://[::1]:4320", Token: "t"}).Validate())
}

// The agents are real clients, over TLS, in this process. The memory is that of both ends.
func BenchmarkAServerWith2000Agents(b *testing.B) {
	const agents = 2000
	s, upstream := listen(b, "127.0.0.1:0")
	began := time.Now()
	for i := range agents {
		dial(b, upstream, fmt.Sprint("node-", i))
	}
	await(b, s, agents)
	connecting := time.Since(began)
	time.Sleep(silenceLimit + heartbeatInterval)
	for _, node := range s.Nodes() {
		require.Less(b, node.Since.Sub(began), connecting, "an agent had to reconnect")
	}
	for b.Loop() {
		for i := range agents {
			require.Equal(b, probe.OK, s.Call(b.Context(), probe.Request{Node: fmt.Sprint("node-", i)}).Status)
		}
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(connecting.Seconds(), "s-to-connect")
	b.ReportMetric(float64(memory.HeapInuse+memory.StackInuse)/1e6, "MB")
}
