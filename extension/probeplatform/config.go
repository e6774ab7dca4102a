package probeplatform

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configoptional"

	"github.com/otelcol-reflex/reflex/internal/fleet"
	"github.com/otelcol-reflex/reflex/probe"
)

// Config holds the platform's settings.
type Config struct {
	// Node is this node's name, and the host.name of its probes' events.
	Node string `mapstructure:"node"`
	// Allow lists, as probe.name, the changing operations that may run here and the attributes that may be written.
	Allow []string `mapstructure:"allow"`
	// RateLimit is how many times a minute each of those may run.
	RateLimit int `mapstructure:"rate_limit"`
	// TrustSenders accepts that whoever reaches a listener without authentication can cause operations.
	TrustSenders bool `mapstructure:"trust_senders"`
	// Catalog holds the settings of probes that may be loaded here, or that rules here name on other nodes.
	Catalog  map[component.ID]map[string]any               `mapstructure:"catalog"`
	Storage  string                                        `mapstructure:"storage"`
	Listen   configoptional.Optional[fleet.ListenConfig]   `mapstructure:"listen"`
	Upstream configoptional.Optional[fleet.UpstreamConfig] `mapstructure:"upstream"`
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	var errs []error
	for _, pattern := range c.Allow {
		if _, err := path.Match(pattern, ""); err != nil || !strings.Contains(pattern, ".") {
			errs = append(errs, fmt.Errorf("allow: %q must be like job_probe.cancel or host_probe/*.kill", pattern))
		}
	}
	if c.RateLimit < 1 {
		errs = append(errs, errors.New("rate_limit must be at least 1"))
	}
	if c.Node == probe.LocalNode {
		errs = append(errs, fmt.Errorf("node cannot be %q, which means whichever node is asked", c.Node))
	}
	return errors.Join(errs...)
}

func (c *Config) allows(name string) bool {
	return slices.ContainsFunc(c.Allow, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // Validate has passed it
		return matched
	})
}
