package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/open-telemetry/opamp-go/client"
	"github.com/open-telemetry/opamp-go/client/types"
	"github.com/open-telemetry/opamp-go/protobufs"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/probe"
)

// maxCalls bounds the requests that an agent works on at once.
const maxCalls = 64

var errNotConnected = errors.New("the server is not connected")

// Handler carries out a request from the server.
type Handler func(context.Context, probe.Request) probe.Result

// Agent keeps a connection to a server, and answers its calls.
type Agent struct {
	client    client.OpAMPClient
	handler   Handler
	logger    *zap.Logger
	connected atomic.Bool
	warned    atomic.Bool // of this outage

	life  context.Context
	end   context.CancelFunc
	slots chan struct{}
	calls sync.WaitGroup
}

// Dial starts an agent, which connects, and reconnects, by itself.
func Dial(ctx context.Context, config *UpstreamConfig, node string, handler Handler, logger *zap.Logger) (*Agent, error) {
	a := &Agent{client: client.NewWebSocket(nil), handler: handler, logger: logger.With(zap.String("server", config.Endpoint)), slots: make(chan struct{}, maxCalls)}
	settings := types.StartSettings{
		OpAMPServerURL: strings.TrimSuffix(strings.TrimSuffix(config.Endpoint, "/"), opampPath) + opampPath,
		Header:         http.Header{"Authorization": {"Bearer " + string(config.Token)}, nodeHeader: {url.QueryEscape(node)}},
		MaxMessageSize: maxMessage, HeartbeatInterval: new(heartbeatInterval), DialContext: dialWatched,
		BackoffPolicy: func() types.BackoffPolicy {
			return &backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, MaxInterval: 10 * time.Second, Multiplier: 1.5, RandomizationFactor: 0.5}
		},
		Callbacks: types.Callbacks{
			OnConnect: a.onConnect, OnConnectFailed: a.onFailure, OnMessage: a.onMessage,
			CheckRedirect: func(*http.Request, []*http.Request, []*http.Response) error {
				return errors.New("a redirect is not followed, since the token would go with it")
			},
		},
	}
	_, _ = rand.Read(settings.InstanceUid[:]) // it never fails
	var err error
	if strings.HasPrefix(config.Endpoint, "wss:") {
		settings.TLSConfig, err = config.TLS.LoadTLSConfig(ctx)
	}
	text := func(key, value string) []*protobufs.KeyValue {
		return []*protobufs.KeyValue{{Key: key, Value: &protobufs.AnyValue{Value: &protobufs.AnyValue_StringValue{StringValue: value}}}}
	}
	err = errors.Join(err,
		a.client.SetAgentDescription(&protobufs.AgentDescription{
			IdentifyingAttributes: text("service.name", "otelcol-reflex"), NonIdentifyingAttributes: text(probe.NodeKey, node),
		}),
		a.client.SetCapabilities(new(protobufs.AgentCapabilities_AgentCapabilities_ReportsStatus|protobufs.AgentCapabilities_AgentCapabilities_ReportsHeartbeat)),
		a.client.SetCustomCapabilities(&protobufs.CustomCapabilities{Capabilities: []string{capability}}),
	)
	if err != nil {
		return nil, err
	}
	a.life, a.end = context.WithCancel(context.Background())
	if err := a.client.Start(ctx, settings); err != nil {
		a.end()
		return nil, err
	}
	return a, nil
}

// Close hangs up, and ends the calls in progress.
func (a *Agent) Close(ctx context.Context) error {
	err := a.client.Stop(ctx)
	a.end()
	a.calls.Wait()
	return err
}

func (a *Agent) onConnect(context.Context) {
	a.connected.Store(true)
	a.warned.Store(false)
	a.logger.Info("Connected to the server")
}

func (a *Agent) onFailure(_ context.Context, err error) {
	if a.connected.Store(false); !a.warned.Swap(true) {
		a.logger.Warn("Cannot connect to the server, and will keep trying; a bad handshake usually means a wrong token", zap.Error(err))
	}
}

func (a *Agent) onMessage(_ context.Context, data *types.MessageData) {
	var c call
	if data.CustomMessage.GetType() != callType || json.Unmarshal(data.CustomMessage.Data, &c) != nil {
		return
	}
	a.calls.Go(func() {
		result := probe.Failure(probe.Limited, "the node is working on %d requests already", maxCalls)
		select {
		case a.slots <- struct{}{}:
			result = a.handler(a.life, c.Request)
			<-a.slots
		default:
		}
		answer, err := message(replyType, reply{c.ID, result})
		if err != nil {
			answer, _ = message(replyType, reply{c.ID, probe.ResultOf(nil, err)})
		}
		_ = a.send(a.life, answer) // a server that hears nothing asks again
	})
}

// SendEvents passes events to the server's rules. Nothing confirms that they arrive.
func (a *Agent) SendEvents(ctx context.Context, logs plog.Logs) error {
	if !a.connected.Load() {
		return errNotConnected
	}
	data, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
	if err != nil {
		return err
	}
	return a.send(ctx, &protobufs.CustomMessage{Capability: capability, Type: eventsType, Data: data})
}

// send waits its turn: the client holds one custom message at a time.
func (a *Agent) send(ctx context.Context, custom *protobufs.CustomMessage) error {
	for {
		sent, err := a.client.SendCustomMessage(custom)
		if !errors.Is(err, types.ErrCustomMessagePending) {
			return err
		}
		select {
		case <-sent:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// watched is a connection whose reads fail once the server has been silent too long.
type watched struct{ net.Conn }

func dialWatched(ctx context.Context, network, address string) (net.Conn, error) {
	connection, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watched{connection}, nil
}

func (w watched) Read(buffer []byte) (int, error) {
	if err := w.SetReadDeadline(time.Now().Add(silenceLimit)); err != nil {
		return 0, err
	}
	return w.Conn.Read(buffer)
}
