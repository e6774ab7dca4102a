package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configtls"

	"github.com/otelcol-reflex/reflex/internal/duration"
)

// farewellTime is how long a broker has to answer a polite close.
const farewellTime = time.Second

// Protocol describes a protocol's endpoints.
type Protocol struct {
	// Scheme is that without TLS. With TLS it ends in an s.
	Scheme        string
	Port, TLSPort string
	// HasPath says that the URL's path means something.
	HasPath bool
}

// Connection holds the settings by which every receiver and exporter reaches its broker.
type Connection struct {
	// Endpoint is a URL. It may hold a password, so no error quotes it.
	Endpoint configopaque.String    `mapstructure:"endpoint"`
	Username string                 `mapstructure:"username"`
	Password configopaque.String    `mapstructure:"password"`
	TLS      configtls.ClientConfig `mapstructure:"tls"`
	// Timeout bounds connecting, and each wait for confirmations.
	Timeout time.Duration `mapstructure:"timeout"`

	protocol Protocol
}

func defaultConnection(protocol Protocol) Connection {
	return Connection{TLS: configtls.NewDefaultClientConfig(), Timeout: 30 * time.Second, protocol: protocol}
}

// Validate implements confmap's Validator.
func (c Connection) Validate() error {
	endpoint, err := c.url()
	if err != nil {
		return err
	}
	plain := c.protocol.Scheme
	switch secure := endpoint.Scheme != plain; {
	case secure && c.TLS.Insecure:
		return fmt.Errorf("tls::insecure turns TLS off, but the endpoint starts with %ss://", plain)
	case !secure && (c.hasCertificate() || c.TLS.CAFile != "" || c.TLS.CAPem != "" || c.TLS.ServerName != "" || c.TLS.InsecureSkipVerify):
		return fmt.Errorf("tls would go unused: the endpoint must start with %ss:// for it", plain)
	case endpoint.User != nil && (c.Username != "" || c.Password != ""):
		return errors.New("give the login either in the endpoint or as username and password, not both")
	case c.Password != "" && c.Username == "":
		return errors.New("password needs a username")
	case c.Timeout <= 0:
		return errors.New("timeout must be above 0, or a silent broker would be waited for for ever")
	}
	return duration.CheckUnit("timeout", c.Timeout)
}

func (c Connection) hasCertificate() bool { return c.TLS.CertFile != "" || c.TLS.CertPem != "" }

func (c Connection) url() (*url.URL, error) {
	plain := c.protocol.Scheme
	endpoint, err := url.Parse(strings.TrimSpace(string(c.Endpoint)))
	switch {
	case err != nil || endpoint.Hostname() == "" || endpoint.Scheme != plain && endpoint.Scheme != plain+"s":
		return nil, fmt.Errorf("endpoint must be a URL such as %s://localhost:%s, or %ss://… for TLS", plain, c.protocol.Port, plain)
	case endpoint.RawQuery != "" || endpoint.Fragment != "":
		return nil, errors.New("endpoint takes nothing after a ? or #; if the password has one, give it as `password`")
	case !c.protocol.HasPath && len(endpoint.Path) > 1:
		return nil, errors.New("endpoint takes no path")
	}
	return endpoint, nil
}

// check finds at the start what no later attempt to connect could mend by itself.
func (c Connection) check(ctx context.Context) error {
	_, err := c.TLS.LoadTLSConfig(ctx)
	return err
}

// Socket is a connection to a broker on which nothing has been said yet.
type Socket struct {
	net.Conn
	Host string
	// Path is the endpoint's, without its first slash.
	Path               string
	Username, Password string
	// Certified says that a client certificate was offered, which can stand for a login.
	Certified bool
}

func (c Connection) dial(ctx context.Context, endpoint *url.URL, address string) (*Socket, error) {
	socket := &Socket{
		Host: endpoint.Hostname(), Path: strings.TrimPrefix(endpoint.Path, "/"),
		Username: c.Username, Password: string(c.Password), Certified: c.hasCertificate(),
	}
	if endpoint.User != nil {
		socket.Username = endpoint.User.Username()
		socket.Password, _ = endpoint.User.Password()
	}
	dial := new(net.Dialer).DialContext
	if endpoint.Scheme != c.protocol.Scheme {
		config, err := c.TLS.LoadTLSConfig(ctx) // each time, so that renewed certificates are used
		if err != nil {
			return nil, err
		}
		dial = (&tls.Dialer{Config: config}).DialContext
	}
	conn, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	socket.Conn = newBufferedConn(conn)
	return socket, nil
}

// link is a protocol's session on a socket.
type link[S io.Closer] struct {
	session S
	socket  *Socket
	timeout time.Duration
}

// open connects, and has greet log in.
func open[S io.Closer](ctx context.Context, c Connection, greet func(context.Context, *Socket) (S, error)) (*link[S], error) {
	endpoint, err := c.url()
	if err != nil {
		return nil, err
	}
	port := c.protocol.Port
	if endpoint.Scheme != c.protocol.Scheme {
		port = c.protocol.TLSPort
	}
	address := net.JoinHostPort(endpoint.Hostname(), cmp.Or(endpoint.Port(), port))

	dialing, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	l := &link[S]{timeout: c.Timeout}
	if l.socket, err = c.dial(dialing, endpoint, address); err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", address, err)
	}
	late := l.bounded(ctx, func(ctx context.Context) { l.session, err = greet(ctx, l.socket) })
	if err != nil {
		_ = l.socket.Close()
		return nil, fmt.Errorf("%s: %w", address, cmp.Or(late, err))
	}
	return l, nil
}

// bounded runs a call of the session, and says if its time ran out. It then cuts the socket,
// since a client library that is stuck in a write heeds no context.
func (l *link[S]) bounded(ctx context.Context, call func(context.Context)) (late error) {
	ctx, cancel := context.WithTimeoutCause(ctx, l.timeout, fmt.Errorf("the broker did not answer within %v", l.timeout))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = l.socket.Close() })
	defer stop()
	call(ctx)
	return context.Cause(ctx)
}

// close says goodbye, so that the last acknowledgements arrive.
func (l *link[S]) close() {
	l.timeout = farewellTime
	_ = l.bounded(context.Background(), func(context.Context) { _ = l.session.Close() })
	_ = l.socket.Close()
}
