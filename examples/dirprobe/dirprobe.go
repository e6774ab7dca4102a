// Package dirprobe is an example: a whole probe, which watches how many files wait in a directory.
package dirprobe

import (
	"context"
	"os"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/probe"
)

// Config holds its settings.
type Config struct {
	probe.Settings `mapstructure:",squash"`
	Path           string `mapstructure:"path"`
}

type directory struct {
	probe.Env
	Interval probe.Var[time.Duration] `attribute:"interval,writable" doc:"The time between counts"`
	Backlog  probe.Event[backlog]     `event:"dir.backlog" doc:"How many files wait"`
	path     string
}

type backlog struct {
	Files int `json:"files"`
}

type removal struct {
	probe.Changes `doc:"Deletes a file"`
	Name          string `json:"name" required:"true"`
}

// NewFactory returns the factory of the dir_probe receiver.
func NewFactory() receiver.Factory {
	defaults := func() *Config { return &Config{Path: "."} }
	return probe.NewFactory(component.MustNewType("dir_probe"), component.StabilityLevelAlpha, defaults, func(c *Config) (*directory, error) {
		d := &directory{path: c.Path}
		d.Interval.Check = probe.AtLeast(time.Second)
		d.Interval.Set(time.Minute)
		return d, nil
	})
}

func (d *directory) Run(ctx context.Context) {
	d.Every(ctx, &d.Interval, func() {
		if files, err := os.ReadDir(d.path); err == nil {
			d.Backlog.Emit(backlog{len(files)})
		}
	})
}

func (d *directory) Remove(_ context.Context, r removal) (any, error) {
	root, err := os.OpenRoot(d.path) // no name leads out of it
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return nil, root.Remove(r.Name)
}
