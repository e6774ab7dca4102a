//go:build integration && unix

// Package brokers tests the brokers' receivers and exporters on real RabbitMQ, ActiveMQ and Mosquitto.
package brokers

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-reflex/reflex/exporter/amqp1exporter"
	"github.com/otelcol-reflex/reflex/exporter/amqpexporter"
	"github.com/otelcol-reflex/reflex/exporter/mqttexporter"
	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/receiver/amqp1receiver"
	"github.com/otelcol-reflex/reflex/receiver/amqpreceiver"
	"github.com/otelcol-reflex/reflex/receiver/mqttreceiver"
	"github.com/otelcol-reflex/reflex/test/servers"
)

const patience = 2 * time.Minute

type settings = map[string]any

func merged(parts ...settings) settings {
	all := settings{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

// rig is a running broker, and the components that speak to it.
type rig struct {
	server   *servers.Server
	address  string
	receiver receiver.Factory
	exporter exporter.Factory
	login    settings
	// from and to return the settings of the two ends of a channel.
	from, to func(channel string) settings
	// crash is the worst end that the broker promises to lose nothing by.
	crash func()
}

func rabbitMQ(t testing.TB, version servers.RabbitMQVersion) (*rig, *servers.RabbitMQServer) {
	s := servers.RabbitMQ(t, version)
	return &rig{
		server: s.Server, address: s.Address, crash: s.Kill,
		receiver: amqpreceiver.NewFactory(), exporter: amqpexporter.NewFactory(), login: settings{"endpoint": s.URL},
		from: func(channel string) settings { return settings{"queue": channel, "declare": true} },
		to:   func(channel string) settings { return settings{"routing_key": channel} },
	}, s
}

func activeMQ(t testing.TB) (*rig, *servers.ActiveMQServer) {
	s := servers.ActiveMQ(t)
	address := func(channel string) settings { return settings{"address": "test." + channel} }
	return &rig{
		server: s.Server, address: s.Address, crash: s.Kill,
		receiver: amqp1receiver.NewFactory(), exporter: amqp1exporter.NewFactory(), from: address, to: address,
		login: settings{"endpoint": "amqp://" + s.Address, "username": "reflex", "password": "secret"},
	}, s
}

func mosquitto(t testing.TB, config ...string) *rig {
	s := servers.Mosquitto(t, config...)
	return &rig{
		server: s.Server, address: s.Address, crash: s.Stop,
		receiver: mqttreceiver.NewFactory(), exporter: mqttexporter.NewFactory(), login: settings{"endpoint": "mqtt://" + s.Address},
		from: func(channel string) settings { return settings{"topics": []any{channel + "/#"}, "client_id": channel} },
		to:   func(channel string) settings { return settings{"topic": channel} },
	}
}

func (r *rig) export(t testing.TB, more ...settings) *actiontest.Exporter {
	return actiontest.Start(t, r.exporter, merged(r.login, merged(more...)), nil)
}

// addressed returns the nth match of a rule that has an action for the exporter.
func (r *rig) addressed(n int, columns ...any) *match.Match {
	return actiontest.To(r.exporter.Type().String(), actiontest.Match(n, columns...))
}

// inlet is a running receiver, and the end of its pipeline.
type inlet struct {
	t         testing.TB
	stop      func()
	log       *observer.ObservedLogs
	directory string

	mu      sync.Mutex
	batches []plog.Logs
}

// start runs a receiver. Its pipeline takes each batch for which gate, if there is one, returns nil.
func (r *rig) start(t testing.TB, gate consumer.ConsumeLogsFunc, more ...settings) *inlet {
	in := &inlet{t: t, directory: t.TempDir()}
	config := r.receiver.CreateDefaultConfig()
	require.NoError(t, confmap.NewFromStringMap(merged(r.login, settings{"dead_letters": settings{"directory": in.directory}}, merged(more...))).Unmarshal(config))
	require.NoError(t, confmap.Validate(config))
	next, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		if gate != nil {
			return gate(ctx, logs)
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		in.batches = append(in.batches, logs)
		return nil
	})
	require.NoError(t, err)
	set := receivertest.NewNopSettings(r.receiver.Type())
	core, log := observer.New(zap.InfoLevel)
	set.Logger, in.log = zap.New(core), log
	created, err := r.receiver.CreateLogs(t.Context(), set, config, next)
	require.NoError(t, err)
	in.stop = func() { require.NoError(t, created.Shutdown(context.Background())) }
	t.Cleanup(func() {
		if in.stop(); t.Failed() {
			for _, entry := range log.All() {
				t.Log(entry.Message)
			}
		}
	})
	require.NoError(t, created.Start(t.Context(), componenttest.NewNopHost()))
	return in
}

// receive runs a receiver that keeps its records, and waits until it has subscribed.
func (r *rig) receive(t testing.TB, more ...settings) *inlet {
	return r.start(t, nil, more...).says("Subscribed")
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	require.Eventually(t, done, patience, 5*time.Millisecond, "waiting for %s", what)
}

// says waits for a line of the receiver's log.
func (in *inlet) says(text string) *inlet {
	in.t.Helper()
	await(in.t, text, func() bool { return in.log.FilterMessageSnippet(text).Len() > 0 })
	return in
}

func (in *inlet) soFar() (records []plog.LogRecord) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, logs := range in.batches {
		for _, record := range match.Records(logs) {
			records = append(records, record)
		}
	}
	return records
}

// has reports whether a record with that n has come, for where others may come twice.
func (in *inlet) has(n int64) bool {
	return slices.ContainsFunc(in.soFar(), func(record plog.LogRecord) bool { return record.Attributes().AsRaw()["n"] == n })
}

// records waits until the pipeline has n, and demands that it has no more.
func (in *inlet) records(n int) []plog.LogRecord {
	in.t.Helper()
	await(in.t, "the records", func() bool { return len(in.soFar()) >= n })
	records := in.soFar()
	require.Equal(in.t, n, len(records))
	return records
}

// values returns one attribute of each of n records.
func (in *inlet) values(n int, name string) (values []any) {
	in.t.Helper()
	for _, record := range in.records(n) {
		values = append(values, record.Attributes().AsRaw()[name])
	}
	return values
}

type deadLetter struct {
	Error, Destination string
	Body               []byte
}

func (in *inlet) deadLetters(n int) (letters []deadLetter) {
	in.t.Helper()
	var lines []string
	await(in.t, "the dead letters", func() bool {
		paths, _ := filepath.Glob(in.directory + "/*.jsonl")
		if paths == nil {
			return n == 0
		}
		content, _ := os.ReadFile(paths[0])
		lines = slices.Collect(strings.Lines(string(content)))
		return strings.Count(string(content), "\n") >= n
	})
	require.Len(in.t, lines, n)
	letters = make([]deadLetter, n)
	for i, line := range lines {
		require.NoError(in.t, json.Unmarshal([]byte(line), &letters[i]))
	}
	return letters
}

// ticks returns count records, whose attribute n starts at first.
func ticks(first, count int) plog.Logs {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for n := first; n < first+count; n++ {
		record := records.AppendEmpty()
		record.SetEventName("Tick")
		record.Attributes().PutInt("n", int64(n))
	}
	return logs
}

func numbers(first, count int) (all []any) {
	for n := first; n < first+count; n++ {
		all = append(all, int64(n))
	}
	return all
}

var (
	readsOTLP = settings{"decoder": "otlp_proto"}
	sendsOTLP = settings{"format": "otlp_proto"}
	sendsAll  = settings{"all_records": true}
)
