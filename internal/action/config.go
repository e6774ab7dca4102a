package action

import (
	"errors"

	"go.opentelemetry.io/collector/config/configretry"

	"github.com/otelcol-reflex/reflex/internal/duration"
	"github.com/otelcol-reflex/reflex/internal/outbox"
)

// Config holds the settings that every action exporter has.
type Config struct {
	// AllRecords has the exporter take every record, not only the matches addressed to it.
	AllRecords bool `mapstructure:"all_records"`
	// DryRun writes to standard error what would be done, and does nothing.
	DryRun bool `mapstructure:"dry_run"`
	// Storage names the storage extension that holds the outbox, or is "memory". Empty means the only one.
	Storage string                    `mapstructure:"storage"`
	Outbox  outbox.Limits             `mapstructure:"outbox"`
	Retry   configretry.BackOffConfig `mapstructure:"retry_on_failure"`
}

// DefaultConfig returns the defaults.
func DefaultConfig() Config {
	return Config{Outbox: outbox.DefaultLimits(), Retry: outbox.DefaultRetry()}
}

// Validate implements confmap's Validator.
func (c Config) Validate() error {
	if c.Retry.Enabled && (c.Retry.InitialInterval <= 0 || c.Retry.MaxInterval <= 0 || c.Retry.Multiplier < 1) {
		return errors.New("retry_on_failure: initial_interval and max_interval must be above 0, and multiplier at least 1")
	}
	return errors.Join(
		duration.CheckUnit("retry_on_failure::initial_interval", c.Retry.InitialInterval),
		duration.CheckUnit("retry_on_failure::max_interval", c.Retry.MaxInterval),
		duration.CheckUnit("retry_on_failure::max_elapsed_time", c.Retry.MaxElapsedTime),
	)
}
