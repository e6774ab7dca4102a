//go:generate go tool mdatagen metadata.yaml

// Package rabbitmqtopology governs RabbitMQ's queues, exchanges and bindings: it keeps a record of what should
// exist, changes that on approved requests, and reports and repairs what differs.
package rabbitmqtopology

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/internal/duration"
	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/metadata"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/record"
)

var (
	checkInterval = probe.AtLeast(100 * time.Millisecond)
	clusterName   = regexp.MustCompile(`^[\pL\pN_.@-]{1,100}$`)
)

// Config holds the receiver's settings.
type Config struct {
	probe.Settings `mapstructure:",squash"`
	Database       Database           `mapstructure:"database"`
	Interval       time.Duration      `mapstructure:"interval"`
	Clusters       map[string]Cluster `mapstructure:"clusters"`
}

// Database is where the record is kept.
type Database struct {
	// Driver is sqlite, postgres or mysql.
	Driver string `mapstructure:"driver"`
	// DSN is the driver's connection string; for SQLite, a file's path.
	DSN configopaque.String `mapstructure:"dsn"`
}

// Cluster is a broker's management API, and how it is governed.
type Cluster struct {
	Client   confighttp.ClientConfig `mapstructure:",squash"`
	Username string                  `mapstructure:"username"`
	Password configopaque.String     `mapstructure:"password"`
	// AutoRepair creates what is missing after each check. It never changes or deletes.
	AutoRepair bool `mapstructure:"auto_repair"`
	// QueueStats reads each queue's depth and consumers after each check.
	QueueStats bool `mapstructure:"queue_stats"`
	// Ignore holds regular expressions of the queues and exchanges that may exist without being recorded.
	Ignore []string `mapstructure:"ignore"`
}

// NewFactory returns the factory of the rabbitmq_topology receiver.
func NewFactory() receiver.Factory {
	defaults := func() *Config { return &Config{Database: Database{Driver: "sqlite"}, Interval: time.Minute} }
	return probe.NewFactory(metadata.Type, metadata.LogsStability, defaults, newGovernor)
}

// Unmarshal implements confmap.Unmarshaler, since the entries of a map have no defaults otherwise.
func (c *Cluster) Unmarshal(settings *confmap.Conf) error {
	*c = Cluster{Client: confighttp.NewDefaultClientConfig(), QueueStats: true}
	c.Client.Timeout = 20 * time.Second // three times what 10,000 queues take
	return settings.Unmarshal(c)
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	var errs []error
	if err := checkInterval(c.Interval); err != nil {
		errs = append(errs, fmt.Errorf("interval: %w", err))
	}
	if len(c.Clusters) == 0 {
		errs = append(errs, errors.New("clusters: name at least one, with its endpoint, username and password"))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Clusters)) {
		if !clusterName.MatchString(name) {
			errs = append(errs, fmt.Errorf("clusters: the name %q must be up to 100 letters, digits and _ . @ -", name))
		}
	}
	return errors.Join(errs...)
}

// Validate implements confmap's Validator.
func (d *Database) Validate() error {
	store, err := d.open()
	if err != nil {
		return err
	}
	return store.Close()
}

func (d *Database) open() (*record.Store, error) {
	dsn := string(d.DSN)
	if dsn == "" && d.Driver == "sqlite" {
		dsn = "topology.db"
	} else if dsn == "" && (d.Driver == "postgres" || d.Driver == "mysql") {
		return nil, fmt.Errorf("dsn is needed for %s", d.Driver)
	}
	return record.Open(d.Driver, dsn)
}

// Validate implements confmap's Validator.
func (c *Cluster) Validate() error {
	_, err := c.ignored()
	errs := []error{err, duration.CheckUnit("timeout", c.Client.Timeout)}
	switch address, err := url.Parse(c.Client.Endpoint); {
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "":
		errs = append(errs, errors.New("endpoint must be that of the management API, like http://localhost:15672"))
	case address.User != nil:
		errs = append(errs, errors.New("endpoint must hold no login: give username and password"))
	}
	if c.Username == "" && !c.Client.Auth.HasValue() && len(c.Client.Headers) == 0 {
		errs = append(errs, errors.New("username is missing"))
	}
	return errors.Join(errs...)
}

func (c *Cluster) ignored() (ignore topology.Ignore, err error) {
	for _, text := range c.Ignore {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("ignore: %w", err)
		}
		ignore = append(ignore, pattern)
	}
	return ignore, nil
}
