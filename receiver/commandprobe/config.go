//go:generate go tool mdatagen metadata.yaml

// Package commandprobe makes a probe of existing scripts.
package commandprobe

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/commandprobe/internal/metadata"
)

// The formats of an event's command.
const (
	formatJSON   = "json"
	formatLines  = "lines"
	formatNagios = "nagios"
)

var checkInterval = probe.AtLeast(100 * time.Millisecond)

// Config holds the command probe's settings.
type Config struct {
	probe.Settings `mapstructure:",squash"`
	// Interval is the time between runs of each event's command.
	Interval   time.Duration        `mapstructure:"interval"`
	Timeout    time.Duration        `mapstructure:"timeout"`
	Directory  string               `mapstructure:"directory"`
	Attributes map[string]Attribute `mapstructure:"attributes"`
	Operations map[string]Operation `mapstructure:"operations"`
	Events     map[string]Event     `mapstructure:"events"`
}

// Attribute is what a command prints.
type Attribute struct {
	Command Command    `mapstructure:"command"`
	Type    probe.Type `mapstructure:"type"`
	Doc     string     `mapstructure:"doc"`
	// Write, with {value} in it, makes the attribute writable.
	Write Command `mapstructure:"write"`
}

// Operation is a command that is run on request.
type Operation struct {
	Command    Command              `mapstructure:"command"`
	Doc        string               `mapstructure:"doc"`
	Parameters map[string]Parameter `mapstructure:"parameters"`
	// ReadOnly says that it changes nothing, and so need not be allowed.
	ReadOnly bool `mapstructure:"read_only"`
}

// Parameter fills {its name} in an operation's command. Without a default it is required.
type Parameter struct {
	Type    probe.Type `mapstructure:"type"`
	Doc     string     `mapstructure:"doc"`
	Default any        `mapstructure:"default"`
	// Pattern is a regular expression that the whole value must match.
	Pattern string `mapstructure:"pattern"`
}

// Event is a command whose output becomes events.
type Event struct {
	Command    Command               `mapstructure:"command"`
	Doc        string                `mapstructure:"doc"`
	Format     string                `mapstructure:"format"`
	Properties map[string]probe.Type `mapstructure:"properties"`
	// Pattern, for the lines format, picks lines and names their parts.
	Pattern string `mapstructure:"pattern"`
}

// NewFactory returns the factory of the command probe.
func NewFactory() receiver.Factory {
	defaults := func() *Config { return &Config{Interval: time.Minute, Timeout: 10 * time.Second} }
	return probe.NewFactory(metadata.Type, metadata.LogsStability, defaults, newScripts)
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	var errs []error
	note := func(key string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", key, err))
		}
	}
	if len(c.Attributes)+len(c.Operations)+len(c.Events) == 0 {
		errs = append(errs, errors.New("declare at least one of attributes, operations and events"))
	}
	note("interval", checkInterval(c.Interval))
	note("timeout", probe.AtLeast(time.Millisecond)(c.Timeout))
	for name, a := range c.Attributes {
		if note("attributes::"+name, a.Command.check(nil)); a.Write != nil {
			note("attributes::"+name+"::write", a.Write.check(map[string]Parameter{"value": {}}))
		}
	}
	for name, o := range c.Operations {
		note("operations::"+name, o.Command.check(o.Parameters))
	}
	for name, e := range c.Events {
		note("events::"+name, errors.Join(e.Command.check(nil), e.check()))
	}
	return errors.Join(errs...)
}

func (e Event) check() error {
	if !slices.Contains([]string{formatJSON, formatLines, formatNagios}, e.Format) {
		return fmt.Errorf("format must be json, lines or nagios, not %q", e.Format)
	}
	if e.Pattern != "" && e.Format != formatLines {
		return errors.New("pattern needs format: lines")
	}
	_, err := regexp.Compile(e.Pattern)
	return err
}
