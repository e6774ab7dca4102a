package broker

import (
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
)

const formatJSON = "json"

// ExporterConfig holds the settings that every broker's exporter has.
type ExporterConfig struct {
	Action     action.Config `mapstructure:",squash"`
	Connection Connection    `mapstructure:",squash"`
	// Format is json, otlp_proto or otlp_json.
	Format string `mapstructure:"format"`
}

// DefaultExporterConfig returns the defaults.
func DefaultExporterConfig(protocol Protocol) ExporterConfig {
	return ExporterConfig{Action: action.DefaultConfig(), Connection: defaultConnection(protocol), Format: formatJSON}
}

// Route is where and how an exporter publishes.
type Route struct {
	Naming Naming
	// Destination is for the matches whose @Action names none.
	Destination string
	Connect     Connect
}

// Check says why the settings and the route cannot work together.
func (c ExporterConfig) Check(route Route) error {
	_, err := newTarget(c, route)
	return err
}

func (c ExporterConfig) sendsParcels() bool { return c.Action.AllRecords && c.Format != formatJSON }

// ownDestination returns nil if every @Action must name one.
func (c ExporterConfig) ownDestination(route Route) (*destination, error) {
	if route.Destination == "" && !route.Naming.Optional {
		if c.Action.AllRecords {
			return nil, fmt.Errorf("all_records needs a %s", route.Naming.Key)
		}
		return nil, nil
	}
	own, err := route.Naming.parse(route.Destination)
	if err == nil && own.placeholders != nil && c.sendsParcels() {
		err = errors.New(route.Naming.Key + " takes no placeholder when all_records are sent as OTLP, since a message holds many records")
	}
	return own, err
}

// NewExporter returns an action exporter that publishes by a route.
func NewExporter(settings exporter.Settings, config ExporterConfig, route Route) (exporter.Logs, error) {
	target, err := newTarget(config, route)
	if err != nil {
		return nil, err
	}
	e := action.NewExporter(settings, config.Action, match.OnlyAddressed, target)
	if config.sendsParcels() {
		return parcelExporter{Exporter: e, id: settings.ID.String()}, nil
	}
	return e, nil
}
