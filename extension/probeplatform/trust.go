package probeplatform

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"

	"github.com/otelcol-reflex/reflex/probe"
)

type collectorConfig struct {
	Receivers map[component.ID]map[string]any `mapstructure:"receivers"`
	Service   struct {
		Pipelines map[string]struct {
			Receivers []component.ID `mapstructure:"receivers"`
			Exporters []component.ID `mapstructure:"exporters"`
		} `mapstructure:"pipelines"`
	} `mapstructure:"service"`
}

// NotifyConfigSnapshot implements extensioncapabilities.ConfigSnapshotWatcher. Whoever can send events can make
// rules fire, so a collector that can change anything, here or on its agents, must know who its senders are.
func (p *platform) NotifyConfigSnapshot(_ context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	whole := snapshot.Effective()
	if p.config.TrustSenders || whole == nil {
		return nil
	}
	var config collectorConfig
	if err := whole.Unmarshal(&config, confmap.WithIgnoreUnused()); err != nil {
		return err
	}
	var open []string
	acts := len(p.config.Allow) > 0
	for _, pipeline := range config.Service.Pipelines {
		for _, id := range pipeline.Receivers {
			open = append(open, openings(id, config.Receivers[id])...)
			if id.Type().String() == "dynamic_probe" {
				for id, settings := range p.config.Catalog {
					open = append(open, openings(id, settings)...)
				}
			}
		}
		for _, id := range pipeline.Exporters {
			acts = acts || id.Type().String() == "operation" && p.config.Listen.HasValue()
		}
	}
	if slices.Sort(open); acts && open != nil {
		return fmt.Errorf("%s: whoever can reach %s could make rules run operations: give a listener `auth`, or TLS with a client_ca_file; "+
			"give a broker's receiver `username`, or a TLS certificate; or say trust_senders: true",
			p.settings.ID, strings.Join(slices.Compact(open), " and "))
	}
	return nil
}

// openings names the ways into a receiver that ask nobody who they are.
func openings(id component.ID, settings map[string]any) (open []string) {
	switch kind := id.Type().String(); {
	case kind == "device": // the devices that it dials or polls are its own config's choice
		listeners, _ := settings["listen"].([]any)
		for i, listener := range listeners {
			if listener, _ := listener.(map[string]any); !authenticates(listener) {
				open = append(open, fmt.Sprintf("%s::listen::%d", id, i))
			}
		}
	case kind == "amqp" || kind == "amqp1" || kind == "mqtt":
		// A broker that lets us in without a login lets anyone in. One in the endpoint cannot be seen here: that is redacted.
		if tls, _ := settings["tls"].(map[string]any); !set(settings, "username") && !set(tls, "cert_file") && !set(tls, "cert_pem") {
			open = append(open, id.String())
		}
	case !slices.Contains(probe.Kinds(), kind) && listensOpenly(settings):
		open = append(open, id.String())
	}
	return open
}

func set(settings map[string]any, key string) bool {
	return settings[key] != nil && settings[key] != ""
}

func authenticates(listener map[string]any) bool {
	auth, _ := listener["auth"].(map[string]any)
	tls, _ := listener["tls"].(map[string]any)
	return set(auth, "authenticator") || set(tls, "client_ca_file")
}

// listensOpenly reports whether a receiver's settings hold an address to listen on, with no authentication beside it.
func listensOpenly(settings map[string]any) bool {
	if set(settings, "collection_interval") || set(settings, "brokers") { // its endpoints are those that it dials
		return false
	}
	if set(settings, "endpoint") || set(settings, "listen_address") {
		return !authenticates(settings)
	}
	for _, value := range settings {
		if section, ok := value.(map[string]any); ok && listensOpenly(section) {
			return true
		}
	}
	return false
}
