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
			if !slices.Contains(probe.Kinds(), id.Type().String()) && listensOpenly(config.Receivers[id]) {
				open = append(open, id.String())
			}
		}
		for _, id := range pipeline.Exporters {
			acts = acts || id.Type().String() == "operation" && p.config.Listen.HasValue()
		}
	}
	if slices.Sort(open); acts && open != nil {
		return fmt.Errorf("%s: whoever can reach %s could make rules run operations: give it `auth`, or TLS with a client_ca_file, or say trust_senders: true",
			p.settings.ID, strings.Join(slices.Compact(open), " and "))
	}
	return nil
}

// listensOpenly reports whether a receiver's settings hold an address to listen on, with no authentication beside it.
func listensOpenly(settings map[string]any) bool {
	set := func(from map[string]any, key string) bool { return from[key] != nil && from[key] != "" }
	if set(settings, "collection_interval") || set(settings, "brokers") { // its endpoints are those that it dials
		return false
	}
	if set(settings, "endpoint") || set(settings, "listen_address") {
		auth, _ := settings["auth"].(map[string]any)
		tls, _ := settings["tls"].(map[string]any)
		return !set(auth, "authenticator") && !set(tls, "client_ca_file")
	}
	for _, value := range settings {
		if section, ok := value.(map[string]any); ok && listensOpenly(section) {
			return true
		}
	}
	return false
}
