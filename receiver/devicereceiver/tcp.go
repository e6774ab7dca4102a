package devicereceiver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"
)

// acceptPause is the wait after a failure to accept or receive, such as for want of file descriptors.
const acceptPause = 100 * time.Millisecond

// gate is a listener that turns away the connections past a front end's limit.
type gate struct {
	net.Listener
	frontEnd *frontEnd
	limit    int64
}

// admitted counts as one of its front end's connections until it is closed.
type admitted struct {
	net.Conn
	frontEnd *frontEnd
	once     sync.Once
}

// listen binds a stream listener's address. With TLS, the connections that it gives are *tls.Conn.
func (f *frontEnd) listen(ctx context.Context, config *Listener) (net.Listener, error) {
	var secure *tls.Config
	var err error
	if config.TLS.HasValue() {
		if secure, err = config.TLS.Get().LoadTLSConfig(ctx); err != nil {
			return nil, err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.address)
	if err != nil {
		return nil, err
	}
	f.bound, listener = listener.Addr().String(), &gate{listener, f, int64(cmp.Or(config.MaxConnections, defaultMaxConnections))}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	return listener, nil
}

func (g *gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		} else if g.frontEnd.connections.Load() < g.limit {
			g.frontEnd.connections.Add(1)
			return &admitted{Conn: conn, frontEnd: g.frontEnd}, nil
		}
		if g.frontEnd.refused.Add(1) == 1 {
			g.frontEnd.receiver.Logger.Warn("Connections past max_connections are refused, and from now on only counted", zap.String("front_end", g.frontEnd.label()))
		}
		_ = conn.Close()
	}
}

func (a *admitted) Close() error {
	a.once.Do(func() { a.frontEnd.connections.Add(-1) })
	return a.Conn.Close()
}

type tcpListener struct {
	*frontEnd
	config   *Listener
	listener net.Listener
}

func (t *tcpListener) open(ctx context.Context, _ component.Host) (err error) {
	t.listener, err = t.listen(ctx, t.config)
	return err
}

func (t *tcpListener) close() {
	if t.listener != nil {
		_ = t.listener.Close()
	}
}

func (t *tcpListener) serve(ctx context.Context) {
	var connections sync.WaitGroup
	defer connections.Wait()
	context.AfterFunc(ctx, t.close)
	for ctx.Err() == nil {
		conn, err := t.listener.Accept()
		if err == nil {
			connections.Go(func() { t.answer(ctx, conn) })
		} else if t.receiver.pause(ctx, acceptPause) {
			t.receiver.Logger.Warn("A connection cannot be accepted", zap.String("front_end", t.label()), zap.Error(err))
		}
	}
}

func (t *tcpListener) answer(ctx context.Context, conn net.Conn) {
	secured, err := shakeHands(ctx, conn)
	s := t.called(knownAs(t.config.Identify, conn.RemoteAddr().(*net.TCPAddr).AddrPort(), secured))
	if err == nil {
		_ = s.hold(ctx, conn, func() error { return s.read(ctx, conn) }) // device.disconnect tells
		return
	}
	_ = conn.Close()
	// A stranger who fails to prove who it is must not be able to make rules fire, so this is no event.
	if ctx.Err() == nil && !errors.Is(err, io.EOF) {
		t.refused.Add(1)
		t.receiver.Logger.Warn("A TLS handshake has failed", zap.String("front_end", t.label()), zap.Stringer("peer", conn.RemoteAddr()), zap.Error(err))
	}
}

// shakeHands returns nil for a connection without TLS.
func shakeHands(ctx context.Context, conn net.Conn) (*tls.ConnectionState, error) {
	secure, ok := conn.(*tls.Conn)
	if !ok {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	// The handshake's deep stack goes with this goroutine, and does not stay with the connection's.
	done := make(chan error)
	go func() { done <- secure.HandshakeContext(ctx) }()
	err := <-done
	state := secure.ConnectionState()
	return &state, err
}
