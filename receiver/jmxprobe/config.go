//go:generate go tool mdatagen metadata.yaml

// Package jmxprobe makes a probe of a JVM's MBeans, through Jolokia.
package jmxprobe

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/jmxprobe/internal/metadata"
)

var checkInterval = probe.AtLeast(100 * time.Millisecond)

// Config holds the JMX probe's settings.
type Config struct {
	probe.Settings `mapstructure:",squash"`
	Client         confighttp.ClientConfig `mapstructure:",squash"`
	Username       string                  `mapstructure:"username"`
	Password       configopaque.String     `mapstructure:"password"`
	Interval       time.Duration           `mapstructure:"interval"`
	Attributes     map[string]Attribute    `mapstructure:"attributes"`
	Operations     map[string]Operation    `mapstructure:"operations"`
	Events         map[string]Event        `mapstructure:"events"`
}

// Attribute is an MBean's attribute, or a part of one.
type Attribute struct {
	MBean     string     `mapstructure:"mbean"`
	Attribute string     `mapstructure:"attribute"`
	Path      string     `mapstructure:"path"`
	Type      probe.Type `mapstructure:"type"`
	Writable  bool       `mapstructure:"writable"`
	Doc       string     `mapstructure:"doc"`
}

// Operation is an MBean's operation. All of its parameters are required, and are in Java's order.
type Operation struct {
	MBean      string        `mapstructure:"mbean"`
	Operation  string        `mapstructure:"operation"`
	Parameters []probe.Field `mapstructure:"parameters"`
	ReadOnly   bool          `mapstructure:"read_only"`
	Doc        string        `mapstructure:"doc"`
}

// Event is either a sample of some of the probe's attributes, at each interval, or the notifications of an MBean.
type Event struct {
	Attributes    []string `mapstructure:"attributes"`
	Notifications string   `mapstructure:"notifications"`
	Doc           string   `mapstructure:"doc"`
}

// NewFactory returns the factory of the JMX probe.
func NewFactory() receiver.Factory {
	defaults := func() *Config {
		client := confighttp.NewDefaultClientConfig()
		client.Endpoint, client.Timeout = "http://localhost:8778/jolokia/", 10*time.Second
		return &Config{Client: client, Interval: 10 * time.Second}
	}
	return probe.NewFactory(metadata.Type, metadata.LogsStability, defaults, newJVM)
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	var errs []error
	require := func(holds bool, format string, args ...any) {
		if !holds {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	address, err := url.Parse(c.Client.Endpoint)
	require(err == nil && (address.Scheme == "http" || address.Scheme == "https"), "endpoint must be like http://localhost:8778/jolokia/")
	require(len(c.Attributes)+len(c.Operations)+len(c.Events) > 0, "declare at least one of attributes, operations and events")
	if err := checkInterval(c.Interval); err != nil {
		errs = append(errs, fmt.Errorf("interval: %w", err))
	}
	for name, a := range c.Attributes {
		require(a.MBean != "" && a.Attribute != "" && a.Type != "", "attributes::%s needs mbean, attribute and type", name)
	}
	for name, o := range c.Operations {
		require(o.MBean != "" && o.Operation != "", "operations::%s needs mbean and operation", name)
	}
	for name, e := range c.Events {
		require((len(e.Attributes) > 0) != (e.Notifications != ""), "events::%s needs either attributes or notifications", name)
		for _, attribute := range e.Attributes {
			_, declared := c.Attributes[attribute]
			require(declared, "events::%s: %q is not among the probe's attributes", name, attribute)
		}
	}
	return errors.Join(errs...)
}
