package logexporter

import (
	"errors"
	"fmt"

	"github.com/otelcol-reflex/reflex/internal/action"
)

const (
	formatText = "text"
	formatJSON = "json"
)

// Config holds the log exporter's settings.
type Config struct {
	Action action.Config `mapstructure:",squash"`
	// Path is the file to append to. Empty means standard output.
	Path string `mapstructure:"path"`
	// Format is text or json.
	Format   string   `mapstructure:"format"`
	Rotation Rotation `mapstructure:"rotation"`
}

// Rotation has the keys of the stock file exporter's.
type Rotation struct {
	MaxMegabytes int `mapstructure:"max_megabytes"`
	// MaxBackups and MaxDays bound the rotated files that are kept. 0 means no bound.
	MaxBackups int `mapstructure:"max_backups"`
	MaxDays    int `mapstructure:"max_days"`
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	var errs []error
	if c.Format != formatText && c.Format != formatJSON {
		errs = append(errs, fmt.Errorf("format must be %s or %s, not %q", formatText, formatJSON, c.Format))
	}
	if c.Rotation.MaxMegabytes < 1 {
		errs = append(errs, errors.New("rotation::max_megabytes must be at least 1"))
	}
	if c.Rotation.MaxBackups < 0 || c.Rotation.MaxDays < 0 {
		errs = append(errs, errors.New("rotation::max_backups and rotation::max_days must not be negative"))
	}
	return errors.Join(errs...)
}
