package commandprobe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/probe"
)

type scripts struct {
	probe.Env
	Interval probe.Var[time.Duration] `attribute:"interval,writable" doc:"The time between runs of each event's command"`
	Failed   probe.Event[failure]     `event:"command.error" doc:"An event's command has failed, or its output does not fit"`

	config *Config
}

type failure struct {
	Probe   string `json:"probe"`
	Event   string `json:"event"`
	Message string `json:"message"`
}

func newScripts(config *Config) (*scripts, error) {
	s := &scripts{config: config}
	s.Interval.Check = checkInterval
	s.Interval.Set(config.Interval)
	return s, nil
}

func orString(t probe.Type) probe.Type { return cmp.Or(t, probe.String) }

// Declare implements probe.Declarer.
func (s *scripts) Declare() (m probe.Members) {
	for _, name := range slices.Sorted(maps.Keys(s.config.Attributes)) {
		m.Attributes = append(m.Attributes, s.attribute(name, s.config.Attributes[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.config.Operations)) {
		m.Operations = append(m.Operations, s.operation(name, s.config.Operations[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.config.Events)) {
		event := s.config.Events[name]
		m.Events = append(m.Events, probe.EventType{Name: name, Doc: event.Doc, Properties: event.fields()})
	}
	return m
}

func (s *scripts) attribute(name string, a Attribute) probe.Attribute {
	return probe.Attribute{
		Name: name, Type: orString(a.Type), Doc: a.Doc, Writable: a.Write != nil, External: true,
		Read: func(ctx context.Context) (any, error) {
			text, err := s.config.output(ctx, a.Command)
			if err != nil {
				return nil, err
			}
			return orString(a.Type).Convert(text)
		},
		Write: func(ctx context.Context, value any) error {
			words, err := a.Write.fill(map[string]Parameter{"value": {}}, map[string]any{"value": value})
			if err == nil {
				_, err = s.config.output(ctx, words)
			}
			return err
		},
	}
}

func (s *scripts) operation(name string, o Operation) probe.Operation {
	declared := probe.Operation{Name: name, Doc: o.Doc, Changes: !o.ReadOnly, Parameters: []probe.Field{}}
	for _, name := range slices.Sorted(maps.Keys(o.Parameters)) {
		p := o.Parameters[name]
		declared.Parameters = append(declared.Parameters, probe.Field{Name: name, Type: orString(p.Type), Doc: p.Doc, Required: p.Default == nil})
	}
	declared.Call = func(ctx context.Context, arguments map[string]any) (any, error) {
		words, err := o.Command.fill(o.Parameters, arguments)
		if err != nil {
			return nil, err
		}
		return s.config.output(ctx, words)
	}
	return declared
}

// Run implements probe.Runner. A slow command delays only itself.
func (s *scripts) Run(ctx context.Context) {
	var running sync.WaitGroup
	for name, event := range s.config.Events {
		running.Go(func() { s.Every(ctx, &s.Interval, func() { s.poll(ctx, name, event) }) })
	}
	running.Wait()
}

func (s *scripts) poll(ctx context.Context, name string, event Event) {
	o, err := s.config.run(ctx, event.Command)
	if ctx.Err() != nil {
		return
	}
	rows, err := event.read(o, err)
	for _, row := range rows {
		s.Emit(name, row)
	}
	if err != nil {
		s.Logger.Warn("A command has failed", zap.String("event", name), zap.Error(err))
		s.Failed.Emit(failure{s.ID.String(), name, err.Error()})
	}
}
