//go:generate go tool mdatagen metadata.yaml

// Package console serves the API by which people and programs see and steer Reflex.
package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/extension"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/extension/console/internal/metadata"
	"github.com/otelcol-reflex/reflex/probe"
)

// NewFactory returns the factory of the console extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, createDefaultConfig, create, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint, server.MaxRequestBodySize = "localhost:8420", 1<<20
	server.WriteTimeout = 0 // an operation may take longer than the stock 30 s
	return &Config{Server: server}
}

func create(_ context.Context, settings extension.Settings, config component.Config) (extension.Extension, error) {
	return &console{config: config.(*Config), telemetry: settings.TelemetrySettings, terminal: os.Stderr}, nil
}

type console struct {
	config    *Config
	telemetry component.TelemetrySettings
	terminal  io.Writer // a token that is made here stays out of the collector's log, which may be shipped

	tokens   []Token
	platform probe.Platform // nil if the collector has none
	server   *http.Server
	address  string
	serving  sync.WaitGroup
}

// Dependencies implements extensioncapabilities.Dependent, so that no request comes before its checker runs.
func (c *console) Dependencies() []component.ID {
	if !c.config.Server.Auth.HasValue() {
		return nil
	}
	return []component.ID{c.config.Server.Auth.Get().Config.AuthenticatorID}
}

// Start implements component.Component.
func (c *console) Start(ctx context.Context, host component.Host) (err error) {
	c.platform, c.tokens = probe.FindPlatform(host), c.config.allTokens()
	if c.server, err = c.config.Server.ToServer(ctx, host.GetExtensions(), c.telemetry, c.handler()); err != nil {
		return err
	}
	listener, err := c.config.Server.ToListener(ctx)
	if err != nil {
		return err
	}
	c.address = listener.Addr().String()
	if len(c.tokens) == 0 && !c.config.Server.Auth.HasValue() {
		made := rand.Text()
		c.tokens = []Token{{Name: roleOperator, Token: configopaque.String(made), Role: roleOperator}}
		_, _ = fmt.Fprintf(c.terminal, "The console at %s has no token set, so this one holds until it stops:\n  export REFLEX_TOKEN=%s\n", c.address, made)
	}
	c.serving.Go(func() {
		if err := c.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			c.telemetry.Logger.Error("The console has stopped", zap.Error(err))
		}
	})
	return nil
}

// Shutdown implements component.Component.
func (c *console) Shutdown(context.Context) error {
	if c.server == nil {
		return nil
	}
	defer c.serving.Wait()
	return c.server.Close()
}
