package cepprocessor

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // timezone must work where the system has no zone files

	"go.opentelemetry.io/collector/config/configoptional"

	"github.com/otelcol-reflex/reflex/internal/cluster"
	"github.com/otelcol-reflex/reflex/internal/duration"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/threads"
)

// Config is the processor's configuration. README.md describes each setting.
type Config struct {
	// Rules are files, directories and globs.
	Rules []string `mapstructure:"rules"`
	// Storage is a storage extension's id, "memory", or empty for the only storage extension.
	Storage string `mapstructure:"storage"`
	// Passthrough sends input records on unchanged, beside the matches.
	Passthrough bool `mapstructure:"passthrough"`
	// MinDelay is how long events wait to be put in time order.
	MinDelay time.Duration `mapstructure:"min_delay"`
	// MaxDelay is the longest that they wait while senders lag.
	MaxDelay time.Duration `mapstructure:"max_delay"`
	// Timezone is the IANA name of the zone that calendar rules follow.
	Timezone string `mapstructure:"timezone"`
	// Threads is how many threads run the rules, each for its own keys.
	Threads int    `mapstructure:"threads"`
	Limits  Limits `mapstructure:"limits"`
	// Cluster makes the processor a member of a cluster, whose state is in Kafka.
	Cluster configoptional.Optional[cluster.Config] `mapstructure:"cluster"`
}

// Limits bound the processor's memory, in MiB.
type Limits struct {
	RuleState          int64 `mapstructure:"rule_state_mib"`
	WaitingEvents      int64 `mapstructure:"waiting_events_mib"`
	UndeliveredMatches int64 `mapstructure:"undelivered_matches_mib"`
}

// These are far above real use, and keep sums of sizes and of times from overflowing.
const (
	greatestLimit = 1 << 30
	greatestDelay = 365 * 24 * time.Hour
)

// Validate checks all that can be checked without reading the rules.
func (c *Config) Validate() error {
	var errs []error
	if len(c.Rules) == 0 {
		errs = append(errs, errors.New("rules must name at least one file, directory or glob, as in `rules: [rules/*.epl]`"))
	}
	if c.MinDelay < 0 {
		errs = append(errs, errors.New("min_delay must not be negative"))
	}
	if c.MaxDelay < c.MinDelay || c.MaxDelay > greatestDelay {
		errs = append(errs, fmt.Errorf("max_delay (%v) must be between min_delay (%v) and a year", c.MaxDelay, c.MinDelay))
	}
	errs = append(errs, duration.CheckUnit("min_delay", c.MinDelay), duration.CheckUnit("max_delay", c.MaxDelay))
	if c.Threads < 1 || c.Threads > threads.Most {
		errs = append(errs, fmt.Errorf("threads must be between 1 and %d", threads.Most))
	} else if c.Threads > 1 && c.Cluster.HasValue() {
		errs = append(errs, errors.New("threads cannot be set beside cluster, which divides the rules by cluster::partitions"))
	}
	if _, err := time.LoadLocation(c.Timezone); err != nil {
		errs = append(errs, fmt.Errorf("timezone must be an IANA name such as Europe/Paris, or Local: %w", err))
	}
	for _, limit := range []struct {
		key string
		mib int64
	}{
		{"rule_state_mib", c.Limits.RuleState},
		{"waiting_events_mib", c.Limits.WaitingEvents},
		{"undelivered_matches_mib", c.Limits.UndeliveredMatches},
	} {
		if limit.mib < 1 || limit.mib > greatestLimit {
			errs = append(errs, fmt.Errorf("limits::%s must be between 1 and %d", limit.key, greatestLimit))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) settings() evaluator.Settings {
	const mib = 1 << 20
	return evaluator.Settings{
		Time:            ordering.Settings{MinDelay: c.MinDelay, MaxDelay: c.MaxDelay, MaxWaitingBytes: c.Limits.WaitingEvents * mib},
		MaxRuleBytes:    c.Limits.RuleState * mib,
		MaxPendingBytes: c.Limits.UndeliveredMatches * mib,
	}
}
