// Package probetest runs a probe in a test.
package probetest

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/probe"
)

// patience is far longer than any event takes, even on a loaded machine.
const patience = time.Minute

// Event is an emitted event's properties. Its type is under "@event".
type Event = map[string]any

// Sink takes events in the pipeline's place.
type Sink struct {
	t      testing.TB
	events chan Event
}

// NewSink returns an empty sink.
func NewSink(t testing.TB) *Sink { return &Sink{t: t, events: make(chan Event, 1<<16)} }

// Capabilities implements consumer.Logs.
func (*Sink) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeLogs implements consumer.Logs.
func (s *Sink) ConsumeLogs(_ context.Context, logs plog.Logs) error {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				event := record.Attributes().AsRaw()
				event["@event"], event[probe.NodeKey] = record.EventName(), resource.Resource().Attributes().AsRaw()[probe.NodeKey]
				s.events <- event
			}
		}
	}
	return nil
}

// Next waits for the next event of a type, and drops the others before it.
func (s *Sink) Next(name string) Event {
	s.t.Helper()
	for timeout := time.After(patience); ; {
		select {
		case event := <-s.events:
			if event["@event"] == name {
				return event
			}
		case <-timeout:
			s.t.Fatalf("no %s event came", name)
		}
	}
}

// Drain returns the events that have come and have not been looked at.
func (s *Sink) Drain() (events []Event) {
	for len(s.events) > 0 {
		events = append(events, <-s.events)
	}
	return events
}

// Probe is a running probe, with the events that it has sent.
type Probe struct {
	*probe.Instance
	*Sink
}

// Start runs a probe until the test ends. The settings are as YAML has them; the host may be nil.
func Start(t testing.TB, factory receiver.Factory, settings map[string]any, host component.Host) *Probe {
	t.Helper()
	instance, err := probe.Build(component.NewID(factory.Type()), settings, componenttest.NewNopTelemetrySettings())
	require.NoError(t, err)
	p := &Probe{Instance: instance, Sink: NewSink(t)}
	if host == nil {
		host = componenttest.NewNopHost()
	}
	instance.Publish(p.Sink)
	t.Cleanup(p.Stop)
	require.NoError(t, instance.Start(t.Context(), host))
	return p
}

// Stop shuts the probe down.
func (p *Probe) Stop() { require.NoError(p.t, p.Shutdown(context.Background())) }

// Get returns an attribute as JSON would give it.
func (p *Probe) Get(attribute string) any {
	p.t.Helper()
	return p.plain(p.Read(p.t.Context(), attribute))
}

// Do returns the value of an operation that must succeed, as JSON would give it.
func (p *Probe) Do(operation string, arguments map[string]any) any {
	p.t.Helper()
	return p.plain(p.Call(p.t.Context(), operation, arguments))
}

func (p *Probe) plain(value any, err error) (plain any) {
	p.t.Helper()
	result := probe.ResultOf(value, err)
	require.Equal(p.t, probe.OK, result.Status, result.Error)
	require.NoError(p.t, json.Unmarshal(result.Value, &plain))
	return plain
}
