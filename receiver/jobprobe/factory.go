//go:generate go tool mdatagen metadata.yaml

// Package jobprobe watches, starts and cancels jobs.
package jobprobe

import (
	"errors"
	"fmt"
	"net"
	"time"

	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/internal/job"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/jobprobe/internal/metadata"
)

// Config holds the job probe's settings.
type Config struct {
	probe.Settings `mapstructure:",squash"`
	Endpoint       string `mapstructure:"endpoint"`
	// PingKey turns HTTP pings on, and is a part of their URLs.
	PingKey configopaque.String `mapstructure:"ping_key"`
	// Jobs are those that submit can start, up to MaxActive at a time.
	Jobs      map[string]Declared `mapstructure:"jobs"`
	MaxActive int                 `mapstructure:"max_active"`
	// Wrapper is the reflex tool, which runs submitted jobs. Empty means the one beside the collector, else on the PATH.
	Wrapper string `mapstructure:"wrapper"`
	// Grace is how long a cancelled job has to end by itself.
	Grace   time.Duration `mapstructure:"grace"`
	Storage string        `mapstructure:"storage"`
}

// Declared is a job that submit can start.
type Declared struct {
	Command   []string      `mapstructure:"command"`
	Directory string        `mapstructure:"directory"`
	Estimate  time.Duration `mapstructure:"estimate"`
}

// NewFactory returns the factory of the job probe.
func NewFactory() receiver.Factory {
	defaults := func() *Config { return &Config{Endpoint: job.DefaultEndpoint, MaxActive: 4, Grace: 10 * time.Second} }
	return probe.NewFactory(metadata.Type, metadata.LogsStability, defaults, newJobs)
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	var errs []error
	if _, _, err := net.SplitHostPort(c.Endpoint); err != nil {
		errs = append(errs, fmt.Errorf("endpoint: %w", err))
	}
	if c.MaxActive < 0 || c.Grace < 0 {
		errs = append(errs, errors.New("max_active and grace must not be negative"))
	}
	for name, declared := range c.Jobs {
		if len(declared.Command) == 0 || declared.Estimate < 0 {
			errs = append(errs, fmt.Errorf("jobs::%s needs a command, as a list, and its estimate must not be negative", name))
		}
	}
	return errors.Join(errs...)
}
