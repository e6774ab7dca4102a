//go:generate go tool mdatagen metadata.yaml

// Package console serves the pages and the API by which people and programs see and steer Reflex.
package console

import (
	"context"
	"os"

	"github.com/jonboulle/clockwork"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/extension"

	"github.com/otelcol-reflex/reflex/extension/console/internal/metadata"
)

// maxOperationBody holds a large broker's definitions, and is the most that can be sent to an agent.
const maxOperationBody = 16 << 20

// NewFactory returns the factory of the console extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, createDefaultConfig, create, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint, server.MaxRequestBodySize = "localhost:8420", maxOperationBody
	server.WriteTimeout = 0 // a stream or an operation takes longer than the stock 30 s
	return &Config{Server: server}
}

func create(_ context.Context, settings extension.Settings, config component.Config) (extension.Extension, error) {
	return newConsole(settings, config.(*Config), clockwork.NewRealClock(), os.Stderr), nil
}
