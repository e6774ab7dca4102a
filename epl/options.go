package epl

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/check"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/plan"
)

// Option is a setting for compiling.
type Option func(*options) error

type options struct {
	check.Config
	declarations []Source
	watch        *Watch
	partitions   int
	disabled     []plan.Optimisation
}

func defaults() *options {
	return &options{partitions: 1, Config: check.Config{Zone: time.UTC, Functions: map[string]*builtin.Function{}, Aggregates: map[string]*ir.CustomAggregate{}}}
}

// WithTimezone sets the zone of calendars, #tumble and date-time methods. The default is UTC.
func WithTimezone(zone *time.Location) Option {
	return func(o *options) error {
		if zone != nil {
			o.Zone = zone
		}
		return nil
	}
}

// WithSchemas declares event types, as `create schema` statements. A rule file's own declaration of a name wins.
func WithSchemas(declarations ...Source) Option {
	return func(o *options) error {
		o.declarations = append(o.declarations, declarations...)
		return nil
	}
}
