// Package fleet carries operations from a server to its agents, as custom messages of OpAMP over WebSocket.
package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/open-telemetry/opamp-go/protobufs"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configtls"

	"github.com/otelcol-reflex/reflex/probe"
)

const (
	capability = "io.github.otelcol-reflex.probes.v1"
	opampPath  = "/v1/opamp"
	// nodeHeader names the agent on each connection; OpAMP's description comes only on its first.
	nodeHeader = "Reflex-Node"

	callType   = "call"   // a call, to the agent
	replyType  = "reply"  // a reply, to the server
	eventsType = "events" // OTLP logs, to the server

	heartbeatInterval = 10 * time.Second
	// silenceLimit is how long either side bears silence before it hangs up.
	silenceLimit = 35 * time.Second
	// maxMessage holds the process table of a very large machine.
	maxMessage = 16 << 20
)

type call struct {
	ID      uint64        `json:"id"`
	Request probe.Request `json:"request"`
}

type reply struct {
	ID     uint64       `json:"id"`
	Result probe.Result `json:"result"`
}

func message(messageType string, content any) (*protobufs.CustomMessage, error) {
	data, err := json.Marshal(content)
	if len(data) > maxMessage-1024 {
		err = fmt.Errorf("the message is over %d MiB", maxMessage>>20)
	}
	return &protobufs.CustomMessage{Capability: capability, Type: messageType, Data: data}, err
}

var errNoToken = errors.New("token is missing: a server and its agents must share one")

// ListenConfig makes a collector a server.
type ListenConfig struct {
	Endpoint string                                          `mapstructure:"endpoint"`
	Token    configopaque.String                             `mapstructure:"token"`
	TLS      configoptional.Optional[configtls.ServerConfig] `mapstructure:"tls"`
	// Insecure lets it listen beyond loopback without TLS, as behind a proxy that has it.
	Insecure bool `mapstructure:"insecure"`
}

// Validate implements confmap's Validator.
func (c *ListenConfig) Validate() error {
	host, _, err := net.SplitHostPort(c.Endpoint)
	switch {
	case err != nil:
		return fmt.Errorf("endpoint: %w", err)
	case c.Token == "":
		return errNoToken
	case !IsLoopback(host) && !c.TLS.HasValue() && !c.Insecure:
		return errors.New("beyond loopback the token would travel in the clear: add tls, or say insecure: true")
	}
	return nil
}

// UpstreamConfig makes a collector an agent.
type UpstreamConfig struct {
	Endpoint string                 `mapstructure:"endpoint"`
	Token    configopaque.String    `mapstructure:"token"`
	TLS      configtls.ClientConfig `mapstructure:"tls"`
}

// Validate implements confmap's Validator.
func (c *UpstreamConfig) Validate() error {
	address, err := url.Parse(c.Endpoint)
	switch {
	case err != nil || address.Scheme != "ws" && address.Scheme != "wss" || address.Host == "":
		return fmt.Errorf("endpoint must be like wss://reflex.example.com:4320, not %q", c.Endpoint)
	case c.Token == "":
		return errNoToken
	case address.Scheme == "ws" && !IsLoopback(address.Hostname()) && !c.TLS.Insecure:
		return errors.New("beyond loopback the token would travel in the clear: use wss://, or say tls: {insecure: true}")
	}
	return nil
}

// IsLoopback reports whether a host's name or address can only mean this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
