package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/jonboulle/clockwork"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensionauth"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/undo"
	"github.com/otelcol-reflex/reflex/probe"
)

var _ extensioncapabilities.PipelineWatcher = (*console)(nil)

type console struct {
	id        component.ID
	config    *Config
	telemetry component.TelemetrySettings
	clock     clockwork.Clock
	terminal  io.Writer // a secret that is made here stays out of the collector's log, which may be shipped

	tokens        []Token
	authenticator extensionauth.Server // nil if there are tokens
	sessions      sessions
	platform      probe.Platform // nil if the collector has none

	figures   thrifty[figuresByRule]
	peers     thrifty[[]peer]
	traffic   traffic
	suspicion suspicion
	trail     trail
	taps      taps
	streams   streams
	plans     atomic.Pointer[plans]

	server   *http.Server
	listener net.Listener
	work     sync.WaitGroup
	undo     undo.List // what Shutdown does
}

func newConsole(settings extension.Settings, config *Config, clock clockwork.Clock, terminal io.Writer) *console {
	c := &console{
		id: settings.ID, config: config, telemetry: settings.TelemetrySettings, clock: clock, terminal: terminal, tokens: config.allTokens(),
		sessions: sessions{clock: clock, byID: map[string]*session{}},
		figures:  thrifty[figuresByRule]{clock: clock, read: readFigures},
		peers:    thrifty[[]peer]{clock: clock, read: readPeers},
		traffic:  traffic{counts: map[subject][]count{}},
		trail:    trail{clock: clock, logger: settings.Logger},
		taps:     taps{id: settings.ID, open: map[origin]map[*tap]bool{}},
		streams:  streams{open: map[string]int{}},
	}
	c.undo.AddFunc(registry.WantEvidence(c.id))
	return c
}

// Dependencies implements extensioncapabilities.Dependent, so that no request comes before its checker runs.
func (c *console) Dependencies() []component.ID {
	if !c.config.Server.Auth.HasValue() {
		return nil
	}
	return []component.ID{c.config.Server.Auth.Get().Config.AuthenticatorID}
}

// Start implements component.Component. Requests wait at the socket until Ready.
func (c *console) Start(ctx context.Context, host component.Host) error {
	c.platform = probe.FindPlatform(host)
	client, err := journal.OpenClient(ctx, host, c.config.Storage, component.KindExtension, c.id, c.telemetry.Logger)
	if err != nil {
		return err
	}
	c.undo.Add(client.Close)
	if err := c.trail.open(ctx, client); err != nil {
		return err
	}
	c.undo.AddFunc(registry.PublishAuditor(c.id, c.trail.recordOperation))
	for _, serve := range []func(*console){queuesQuestion.serve, lettersQuestion.serve, settleQuestion.serve, auditQuestion.serve} {
		serve(c)
	}

	settings := c.config.Server
	if settings.Auth.HasValue() {
		if c.authenticator, err = settings.Auth.Get().Config.GetServerAuthenticator(ctx, host.GetExtensions()); err != nil {
			return err
		}
		settings.Auth = configoptional.None[confighttp.AuthConfig]()
	}
	if c.server, err = settings.ToServer(ctx, host.GetExtensions(), c.telemetry, c.handler()); err != nil {
		return err
	}
	if c.listener, err = settings.ToListener(ctx); err != nil {
		return err
	}
	c.undo.AddFunc(func() {
		_ = c.listener.Close() // in case it was never served
		c.work.Wait()
	})
	return nil
}

// Ready implements extensioncapabilities.PipelineWatcher. Before it, the rules and exporters would seem to be missing.
func (c *console) Ready() error {
	c.welcome()
	sampling, stop := context.WithCancel(context.Background())
	c.undo.AddFunc(stop)
	c.work.Go(func() { c.keepSampling(sampling) })
	c.undo.Add(func(context.Context) error { return c.server.Close() })
	c.work.Go(func() {
		if err := c.server.Serve(c.listener); !errors.Is(err, http.ErrServerClosed) {
			c.telemetry.Logger.Error("The console has stopped", zap.Error(err))
		}
	})
	return nil
}

// NotReady implements extensioncapabilities.PipelineWatcher.
func (*console) NotReady() error { return nil }

// welcome makes a token if there is no other way in, and prints the login link.
func (c *console) welcome() {
	_, port, _ := net.SplitHostPort(c.listener.Addr().String()) // a Unix socket has none
	c.sessions.cookie = "reflex_session_" + port
	host, scheme := hostName(c.config.Server.NetAddr.Endpoint), "http"
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	if c.config.Server.TLS.HasValue() {
		scheme = "https"
	}
	tokenless := len(c.tokens) == 0 && c.authenticator == nil
	if tokenless || c.config.LoginLink {
		_, _ = fmt.Fprintf(c.terminal, "Open the console with this link, which logs you in once:\n  %s://%s/#login=%s\n", scheme, net.JoinHostPort(host, port), c.sessions.newCode())
	}
	if tokenless {
		made := rand.Text()
		c.tokens = []Token{{Name: roleOperator, Token: configopaque.String(made), Role: roleOperator}}
		_, _ = fmt.Fprintf(c.terminal, "It has no token set, so this one holds until it stops:\n  export REFLEX_TOKEN=%s\n", made)
	}
}

// Shutdown implements component.Component.
func (c *console) Shutdown(ctx context.Context) error { return c.undo.Run(ctx) }
