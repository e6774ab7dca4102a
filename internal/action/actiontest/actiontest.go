// Package actiontest stands in for the processor and the collector in the tests of action exporters.
package actiontest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// Time is the time of the matches that Match makes.
var Time = time.Date(2026, 3, 4, 5, 6, 7, 890e6, time.UTC)

// Match returns the nth match of a rule called "rule", with columns given as names and values in turn.
func Match(n int, columns ...any) *match.Match {
	m := &match.Match{Name: "rule", UID: fmt.Sprintf("uid%08d", n), Time: Time, Origin: "origin", Sequence: uint64(n)}
	for i := 0; i < len(columns); i += 2 {
		value, kind := valueOf(columns[i+1])
		m.Columns = append(m.Columns, match.Column{Name: columns[i].(string), Type: kind, Value: value})
	}
	return m
}

// To adds an action to m, with arguments given as names and values in turn, and returns m.
func To(exporter string, m *match.Match, arguments ...any) *match.Match {
	action := match.Action{Index: len(m.Actions), To: exporter}
	for _, argument := range Match(0, arguments...).Columns {
		action.Params = append(action.Params, match.Param{Name: argument.Name, Value: argument.Value})
	}
	m.Actions = append(m.Actions, action)
	return m
}

// Deliveries returns the matches' first actions, as a target is given them.
func Deliveries(matches ...*match.Match) []match.Delivery {
	deliveries := make([]match.Delivery, len(matches))
	for i, m := range matches {
		deliveries[i] = match.Delivery{Match: m, Action: m.Actions[0]}
	}
	return deliveries
}

// valueOf reads a TypeKind as a null of that type.
func valueOf(v any) (epl.Value, epl.TypeKind) {
	switch v := v.(type) {
	case bool:
		return epl.Bool(v), epl.TypeBool
	case int:
		return epl.Int(int64(v)), epl.TypeLong
	case float64:
		return epl.Float(v), epl.TypeDouble
	case string:
		return epl.String(v), epl.TypeString
	case []string:
		items := make([]epl.Value, len(v))
		for i, item := range v {
			items[i] = epl.String(item)
		}
		return epl.List(items...), epl.TypeList
	case epl.TypeKind:
		return epl.Value{}, v
	}
	return v.(epl.Value), epl.TypeAny
}

// Host is a collector with these extensions.
type Host map[component.ID]component.Component

// GetExtensions implements component.Host.
func (h Host) GetExtensions() map[component.ID]component.Component { return h }

// HostWith returns a collector whose one storage extension gives every component this client.
func HostWith(client storage.Client) Host {
	return Host{component.MustNewID("storage"): &storageExtension{client: client}}
}

type storageExtension struct {
	component.StartFunc
	component.ShutdownFunc
	client storage.Client
}

func (s *storageExtension) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return s.client, nil
}

// Config reads settings as the collector would, and validates them.
func Config(factory exporter.Factory, settings map[string]any) (component.Config, error) {
	config := factory.CreateDefaultConfig()
	if err := confmap.NewFromStringMap(settings).Unmarshal(config); err != nil {
		return nil, err
	}
	return config, confmap.Validate(config)
}

// Exporter is a running exporter, whose id is its type.
type Exporter struct {
	exporter.Logs
	Outbox *outbox.Outbox
	t      testing.TB
}

// Start runs an exporter until the test ends. A nil host has storage in memory.
func Start(t testing.TB, factory exporter.Factory, settings map[string]any, host component.Host) *Exporter {
	t.Helper()
	config, err := Config(factory, settings)
	require.NoError(t, err)
	set := exportertest.NewNopSettings(factory.Type())
	set.ID = component.NewID(factory.Type())
	created, err := factory.CreateLogs(t.Context(), set, config)
	require.NoError(t, err)
	e := &Exporter{Logs: created, t: t}
	t.Cleanup(e.Stop)
	if host == nil {
		host = HostWith(&journal.Memory{})
	}
	require.NoError(t, e.Start(t.Context(), host))
	e.Outbox = registry.Outboxes()[set.ID]
	return e
}

// Stop shuts the exporter down.
func (e *Exporter) Stop() { require.NoError(e.t, e.Shutdown(context.Background())) }

// Offer sends matches as the processor does, and returns those whose actions were not all taken.
func (e *Exporter) Offer(matches ...*match.Match) []*match.Match {
	e.t.Helper()
	envelope := match.NewEnvelope(matches)
	require.NoError(e.t, e.ConsumeLogs(envelope.Attach(context.Background()), match.Logs(matches)))
	return envelope.Untaken()
}

// Await returns the outbox's status once it satisfies done.
func (e *Exporter) Await(done func(outbox.Status) bool) outbox.Status {
	e.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(time.Millisecond) {
		if status := e.Outbox.Status(); done(status) {
			return status
		} else if time.Now().After(deadline) {
			e.t.Fatalf("the outbox is stuck: %+v", status)
		}
	}
}

// Deliver offers matches, and waits until the outbox is empty.
func (e *Exporter) Deliver(matches ...*match.Match) outbox.Status {
	e.t.Helper()
	e.Offer(matches...)
	return e.Await(func(status outbox.Status) bool { return status.Waiting == 0 })
}

// Causes returns why each dead letter is one, by its match's uid.
func (e *Exporter) Causes() map[string]string {
	causes := map[string]string{}
	for letter := range e.Outbox.DeadLetters() {
		causes[letter.UID] = letter.Cause
	}
	return causes
}
