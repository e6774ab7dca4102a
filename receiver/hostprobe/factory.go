//go:generate go tool mdatagen metadata.yaml

// Package hostprobe watches a machine and its processes.
package hostprobe

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/hostprobe/internal/metadata"
)

var checkInterval = probe.AtLeast(100 * time.Millisecond)

// Config holds the host probe's settings.
type Config struct {
	probe.Settings    `mapstructure:",squash"`
	Interval          time.Duration `mapstructure:"interval"`
	HeartbeatInterval time.Duration `mapstructure:"heartbeat_interval"`
	// Processes lists regular expressions for the whole names of the processes to report on. Empty means all.
	Processes []string `mapstructure:"processes"`
	// CommandLines and Environments let out what often holds secrets.
	CommandLines bool `mapstructure:"command_lines"`
	Environments bool `mapstructure:"environments"`
	// RootPath is where a container has the host's root file system.
	RootPath string `mapstructure:"root_path"`
}

// NewFactory returns the factory of the host probe.
func NewFactory() receiver.Factory {
	return probe.NewFactory(metadata.Type, metadata.LogsStability, func() *Config { return &Config{Interval: 10 * time.Second} }, newHost)
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	var errs []error
	note := func(key string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", key, err))
		}
	}
	note("interval", checkInterval(c.Interval))
	if c.HeartbeatInterval != 0 {
		note("heartbeat_interval", checkInterval(c.HeartbeatInterval))
	}
	note("processes", checkNames(c.Processes))
	if c.RootPath != "" {
		_, err := os.Stat(filepath.Join(c.RootPath, "proc"))
		note("root_path", err)
	}
	return errors.Join(errs...)
}

func checkNames(patterns []string) error {
	for _, pattern := range patterns {
		if _, err := regexp.Compile(pattern); err != nil {
			return err
		}
		if _, err := regexp.Compile(whole(pattern)); err != nil {
			return err
		}
	}
	return nil
}

func whole(pattern string) string { return "^(?:" + pattern + ")$" }
