package fleet

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/open-telemetry/opamp-go/protobufs"
	opamp "github.com/open-telemetry/opamp-go/server"
	"github.com/open-telemetry/opamp-go/server/types"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/probe"
)

// Server holds the connections of agents.
type Server struct {
	config *ListenConfig
	logger *zap.Logger
	events consumer.ConsumeLogsFunc
	http   *http.Server
	socket net.Listener
	tasks  sync.WaitGroup

	mu       sync.Mutex
	links    map[string][]*link // by node; more than one is a clash of names
	closed   bool
	lastCall uint64
}

// link is one agent's connection.
type link struct {
	node       probe.Node
	connection types.Connection
	instance   []byte                       // guarded by the server's mu, as is waiting
	waiting    map[uint64]chan probe.Result // by call
	lost       chan struct{}
}

// Listen starts a server. The events that agents send it go to a consumer.
func Listen(ctx context.Context, config *ListenConfig, events consumer.ConsumeLogsFunc, logger *zap.Logger) (*Server, error) {
	s := &Server{config: config, logger: logger, events: events, links: map[string][]*link{}}
	handler, connContext, err := opamp.New(nil).Attach(opamp.Settings{
		Callbacks: types.Callbacks{OnConnecting: s.admit}, CustomCapabilities: []string{capability}, MaxMessageSize: maxMessage,
	})
	if err != nil {
		return nil, err
	}
	var secure *tls.Config
	if config.TLS.HasValue() {
		if secure, err = config.TLS.Get().LoadTLSConfig(ctx); err != nil {
			return nil, err
		}
	}
	if s.socket, err = net.Listen("tcp", config.Endpoint); err != nil {
		return nil, err
	}
	if secure != nil {
		s.socket = tls.NewListener(s.socket, secure)
	}
	routes := http.NewServeMux()
	routes.Handle("GET "+opampPath, http.HandlerFunc(handler))
	s.http = &http.Server{Handler: routes, ConnContext: connContext, ReadHeaderTimeout: silenceLimit, IdleTimeout: silenceLimit, ErrorLog: zap.NewStdLog(logger)}
	s.tasks.Go(func() { _ = s.http.Serve(s.socket) }) // it ends with Close
	return s, nil
}

// Address returns the host and port that the server listens on.
func (s *Server) Address() string { return s.socket.Addr().String() }

// Close hangs up on every agent.
func (s *Server) Close() error {
	err := s.http.Close()
	s.mu.Lock()
	s.closed = true
	var open []*link
	for _, links := range s.links {
		open = append(open, links...)
	}
	s.mu.Unlock()
	for _, l := range open {
		_ = l.connection.Disconnect() // it may be gone already
	}
	s.tasks.Wait()
	return err
}

func (s *Server) admit(request *http.Request) types.ConnectionResponse {
	if subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+s.config.Token)) != 1 {
		s.logger.Warn("An agent has the wrong token", zap.String("address", request.RemoteAddr))
		return types.ConnectionResponse{HTTPStatusCode: http.StatusUnauthorized}
	}
	name, err := url.QueryUnescape(request.Header.Get(nodeHeader))
	if err != nil || name == "" || request.Header.Get("Content-Type") != "" { // that would be OpAMP by polling
		return types.ConnectionResponse{HTTPStatusCode: http.StatusBadRequest}
	}
	l := &link{
		node:    probe.Node{Name: name, Address: request.RemoteAddr, Since: time.Now()},
		waiting: map[uint64]chan probe.Result{}, lost: make(chan struct{}),
	}
	return types.ConnectionResponse{Accept: true, ConnectionCallbacks: types.ConnectionCallbacks{
		OnConnected: func(_ context.Context, connection types.Connection) { s.add(l, connection) },
		OnMessage: func(ctx context.Context, _ types.Connection, m *protobufs.AgentToServer) *protobufs.ServerToAgent {
			s.receive(ctx, l, m)
			return &protobufs.ServerToAgent{} // the answer shows the agent that the server is alive
		},
		OnConnectionClose: func(types.Connection) { s.remove(l) },
	}}
}

func (s *Server) add(l *link, connection types.Connection) {
	l.connection = connection
	l.expect()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.links[l.node.Name] = append(s.links[l.node.Name], l); s.closed {
		_ = connection.Disconnect()
	}
}

func (s *Server) remove(l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := l.node.Name
	if s.links[name] = slices.DeleteFunc(s.links[name], func(other *link) bool { return other == l }); len(s.links[name]) == 0 {
		delete(s.links, name)
	}
	close(l.lost)
}

func (l *link) expect() {
	_ = l.connection.Connection().SetReadDeadline(time.Now().Add(silenceLimit)) // fails only once it is closed
}

func (s *Server) receive(ctx context.Context, l *link, m *protobufs.AgentToServer) {
	defer l.expect()
	custom := m.GetCustomMessage()
	if custom.GetCapability() == capability && custom.Type == eventsType {
		logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(custom.Data)
		if err == nil {
			err = s.events(ctx, logs)
		}
		if err != nil {
			s.logger.Debug("An agent's events were not taken", zap.String("node", l.node.Name), zap.Error(err))
		}
	}

	var r reply
	isReply := custom.GetCapability() == capability && custom.Type == replyType && json.Unmarshal(custom.Data, &r) == nil
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.instance == nil {
		l.instance = m.InstanceUid
		for _, other := range s.links[l.node.Name] {
			if other != l && slices.Equal(other.instance, l.instance) { // the same agent has given that one up
				_ = other.connection.Connection().SetDeadline(time.Now())
			}
		}
	}
	if waiter := l.waiting[r.ID]; isReply && waiter != nil {
		delete(l.waiting, r.ID)
		waiter <- r.Result
	}
}

// Nodes lists the connected agents, by name.
func (s *Server) Nodes() (nodes []probe.Node) {
	s.mu.Lock()
	for _, links := range s.links {
		for _, l := range links {
			nodes = append(nodes, l.node)
		}
	}
	s.mu.Unlock()
	slices.SortFunc(nodes, func(a, b probe.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes
}

// Call has an agent carry out a request. Offline means that it was not sent, and Unknown that no answer came.
func (s *Server) Call(ctx context.Context, request probe.Request) probe.Result {
	s.mu.Lock()
	links := s.links[request.Node]
	if len(links) != 1 {
		defer s.mu.Unlock()
		if len(links) == 0 {
			return probe.Failure(probe.Offline, "no node called %q is connected", request.Node)
		}
		return probe.Failure(probe.Offline, "%d agents call themselves %q; give each its own probe_platform::node", len(links), request.Node)
	}
	s.lastCall++
	l, id, answer := links[0], s.lastCall, make(chan probe.Result, 1)
	l.waiting[id] = answer
	instance := l.instance
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(l.waiting, id)
	}()

	custom, err := message(callType, call{id, request})
	if err != nil {
		return probe.Failure(probe.Invalid, "%v", err)
	}
	go func() { // a write to a frozen agent can block until its silence ends the connection
		if l.connection.Send(ctx, &protobufs.ServerToAgent{InstanceUid: instance, CustomMessage: custom}) != nil {
			_ = l.connection.Disconnect()
		}
	}()
	select {
	case result := <-answer:
		return result
	case <-l.lost:
		if len(answer) > 0 {
			return <-answer
		}
		return probe.Result{Status: probe.Unknown, Unanswered: true, Error: "the connection to " + request.Node + " was lost before it answered"}
	case <-ctx.Done():
		return probe.Result{Status: probe.Unknown, Unanswered: true, Error: request.Node + " did not answer in time"}
	}
}
