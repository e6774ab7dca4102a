package jmxprobe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/probe"
)

type jvm struct {
	probe.Env
	Interval probe.Var[time.Duration] `attribute:"interval,writable" doc:"The time between samples, and between fetches of notifications"`
	Failed   probe.Event[failure]     `event:"jmx.error" doc:"The JVM cannot be read; sent when that begins, or the cause changes"`

	config    *Config
	agent     jolokia
	listeners map[string]*listener
	troubles  map[string]string // by event
}

type failure struct {
	Probe   string `json:"probe"`
	Event   string `json:"event"`
	Message string `json:"message"`
}

// probeKey tells apart the events of several JVMs on one node.
const probeKey = "probe"

func newJVM(config *Config) (*jvm, error) {
	j := &jvm{config: config, listeners: map[string]*listener{}, troubles: map[string]string{}}
	j.Interval.Check = checkInterval
	j.Interval.Set(config.Interval)
	for name, event := range config.Events {
		if event.Notifications != "" {
			j.listeners[name] = &listener{mbean: event.Notifications}
		}
	}
	return j, nil
}

// Declare implements probe.Declarer.
func (j *jvm) Declare() (m probe.Members) {
	for _, name := range slices.Sorted(maps.Keys(j.config.Attributes)) {
		m.Attributes = append(m.Attributes, j.attribute(name, j.config.Attributes[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(j.config.Operations)) {
		m.Operations = append(m.Operations, j.operation(name, j.config.Operations[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(j.config.Events)) {
		event, fields := j.config.Events[name], []probe.Field{{Name: probeKey, Type: probe.String}}
		if event.Notifications != "" {
			fields = append(fields, notificationFields...)
		}
		for _, name := range event.Attributes {
			fields = append(fields, probe.Field{Name: name, Type: j.config.Attributes[name].Type, Doc: j.config.Attributes[name].Doc})
		}
		m.Events = append(m.Events, probe.EventType{Name: name, Doc: event.Doc, Properties: fields})
	}
	return m
}

func (j *jvm) attribute(name string, a Attribute) probe.Attribute {
	return probe.Attribute{
		Name: name, Type: a.Type, Doc: a.Doc, Writable: a.Writable, External: true,
		Read: func(ctx context.Context) (any, error) {
			replies, err := j.agent.ask(ctx, a.request("read"))
			if err != nil {
				return nil, err
			}
			return a.value(replies[0])
		},
		Write: func(ctx context.Context, value any) error {
			write := a.request("write")
			write["value"] = value
			return j.agent.one(ctx, write, new(any))
		},
	}
}

func (j *jvm) operation(name string, o Operation) probe.Operation {
	parameters := []probe.Field{}
	for _, p := range o.Parameters {
		parameters = append(parameters, probe.Field{Name: p.Name, Type: cmp.Or(p.Type, probe.String), Doc: p.Doc, Required: true})
	}
	call := func(ctx context.Context, arguments map[string]any) (result any, err error) {
		ordered := make([]any, len(parameters))
		for i, p := range parameters {
			ordered[i] = arguments[p.Name]
		}
		err = j.agent.one(ctx, request{"type": "exec", "mbean": o.MBean, "operation": o.Operation, "arguments": ordered}, &result)
		return result, err
	}
	return probe.Operation{Name: name, Doc: o.Doc, Changes: !o.ReadOnly, Parameters: parameters, Call: call}
}

// Start implements probe.Starter. A JVM that is down is no error.
func (j *jvm) Start(ctx context.Context, host component.Host) error {
	client, err := j.config.Client.ToClient(ctx, host.GetExtensions(), j.Telemetry)
	j.agent = jolokia{j.config, client}
	return err
}

// Run implements probe.Runner.
func (j *jvm) Run(ctx context.Context) {
	defer j.agent.client.CloseIdleConnections()
	j.Every(ctx, &j.Interval, func() {
		for _, name := range slices.Sorted(maps.Keys(j.config.Events)) {
			if err := j.poll(ctx, name); ctx.Err() == nil {
				j.note(name, err)
			}
		}
	})
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	for _, l := range j.listeners {
		l.unregister(ctx, j.agent)
	}
}

func (j *jvm) poll(ctx context.Context, name string) error {
	var events []map[string]any
	var err error
	if l := j.listeners[name]; l != nil {
		events, err = l.pull(ctx, j.agent)
	} else {
		events, err = j.sample(ctx, j.config.Events[name].Attributes)
	}
	for _, event := range events {
		event[probeKey] = j.ID.String()
		j.Emit(name, event)
	}
	return err
}

// sample reads attributes in one exchange. One that cannot be read is null.
func (j *jvm) sample(ctx context.Context, names []string) ([]map[string]any, error) {
	requests := make([]request, len(names))
	for i, name := range names {
		requests[i] = j.config.Attributes[name].request("read")
	}
	replies, err := j.agent.ask(ctx, requests...)
	if err != nil {
		return nil, err
	}
	event := map[string]any{}
	for i, name := range names {
		if value, unread := j.config.Attributes[name].value(replies[i]); unread != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, unread))
		} else {
			event[name] = value
		}
	}
	return []map[string]any{event}, err
}

func (j *jvm) note(event string, err error) {
	if err == nil {
		delete(j.troubles, event)
	} else if j.troubles[event] != err.Error() {
		j.troubles[event] = err.Error()
		j.Logger.Warn("The JVM cannot be read", zap.String("event", event), zap.Error(err))
		j.Failed.Emit(failure{j.ID.String(), event, err.Error()})
	}
}
