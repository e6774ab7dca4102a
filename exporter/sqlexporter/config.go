package sqlexporter

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/duration"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
)

const defaultSQLiteFile = "reflex.db"

// Config holds the sql exporter's settings.
type Config struct {
	Action action.Config `mapstructure:",squash"`
	// Driver is sqlite, postgres or mysql.
	Driver string `mapstructure:"driver"`
	// DSN is the driver's connection string; for SQLite, a file's path.
	DSN configopaque.String `mapstructure:"dsn"`
	// Timeout bounds one transaction.
	Timeout time.Duration `mapstructure:"timeout"`
	// Statements are what @Action(statement='name') can run. Their parameters are written :name.
	Statements map[string]string `mapstructure:"statements"`
	// EventsTable takes the matches whose action names no table or statement.
	EventsTable string `mapstructure:"events_table"`
	// Retention is how long the events table keeps a row. 0 means for ever.
	Retention time.Duration `mapstructure:"retention"`
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	dialect, err := sqldialect.Named(c.Driver)
	if err != nil {
		return err
	}
	errs := []error{duration.CheckUnit("timeout", c.Timeout)}
	if c.DSN == "" && !dialect.Embedded {
		errs = append(errs, fmt.Errorf("dsn is needed for %s", c.Driver))
	} else if db, err := dialect.Open(c.dsn()); err != nil {
		errs = append(errs, fmt.Errorf("dsn: %w", err))
	} else {
		errs = append(errs, db.Close())
	}
	if c.Timeout <= 0 {
		errs = append(errs, errors.New("timeout must be above 0"))
	}
	if c.Retention != 0 && c.Retention < time.Second {
		errs = append(errs, errors.New("retention must be 0, or at least 1s; write it with a unit, as in 720h"))
	}
	if err := checkTableName(c.EventsTable); err != nil {
		errs = append(errs, fmt.Errorf("events_table: %w", err))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Statements)) {
		if _, _, err := dialect.BindNames(c.Statements[name]); err != nil {
			errs = append(errs, fmt.Errorf("statements::%s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) dsn() string {
	if c.DSN == "" {
		return defaultSQLiteFile
	}
	return string(c.DSN)
}
