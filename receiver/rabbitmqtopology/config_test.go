package rabbitmqtopology

import (
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/probe"
)

var update = flag.Bool("update", false, "rewrite the bundled schemas from the probe")

const oneCluster = `clusters: {prod: {endpoint: "http://localhost:15672", username: reflex, password: s3cret}}`

func settings(t *testing.T, text string) (all values) {
	require.NoError(t, yaml.Unmarshal([]byte(text), &all))
	return all
}

func build(t *testing.T, text string) (*probe.Instance, error) {
	return probe.Build(component.NewID(NewFactory().Type()), settings(t, text), componenttest.NewNopTelemetrySettings())
}

func TestDefaults(t *testing.T) {
	config := NewFactory().CreateDefaultConfig().(*Config)
	require.NoError(t, confmap.NewFromStringMap(settings(t, oneCluster)).Unmarshal(config))
	require.NoError(t, confmap.Validate(config))
	prod := config.Clusters["prod"]
	assert.Equal(t, []any{time.Minute, "http://localhost:15672", 20 * time.Second, false, true},
		[]any{config.Interval, prod.Client.Endpoint, prod.Client.Timeout, prod.AutoRepair, prod.QueueStats})
}

func TestBadSettingsSayWhy(t *testing.T) {
	for text, message := range map[string]string{
		"interval: 1m":                                   "clusters: name at least one",
		"clusters: {prod: }":                             "endpoint must be that of the management API",
		"interval: 60\n" + oneCluster:                    "interval: it must be at least 100ms",
		"database: {driver: oracle}\n" + oneCluster:      "driver must be sqlite, postgres or mysql",
		"database: {driver: postgres}\n" + oneCluster:    "dsn is needed for postgres",
		"clusters: {a b: {endpoint: 'http://h'}}":        `the name "a b" must be`,
		"clusters: {p: {endpoint: 'amqp://h'}}":          "endpoint must be that of the management API",
		"clusters: {p: {endpoint: 'http://u:s3cret@h'}}": "endpoint must hold no login",
		"clusters: {p: {endpoint: 'http://h'}}":          "username is missing",
		"clusters: {p: {ignore: ['(']}}":                 "ignore: error parsing regexp",
		"clusters: {p: {timeout: 30}}":                   "write it with a unit",
		"clusters: {p: {auto_repiar: true}}":             "auto_repiar",
	} {
		_, err := build(t, text)
		if assert.ErrorContains(t, err, message, text) {
			assert.NotContains(t, err.Error(), "s3cret")
		}
	}
}

func TestAFileThatCannotBeMadeStopsTheStart(t *testing.T) {
	instance, err := build(t, "database: {dsn: "+t.TempDir()+"/no/such.db}\n"+oneCluster)
	require.NoError(t, err)
	assert.ErrorContains(t, instance.Start(t.Context(), componenttest.NewNopHost()), "database: ")
}

// The reflex tool needs the schemas, and so does a server whose agent runs the receiver.
func TestBundledSchemasAreThoseOfTheProbe(t *testing.T) {
	const path = "../../internal/rulefiles/schemas/rabbitmq.epl"
	instance, err := build(t, oneCluster)
	require.NoError(t, err)
	description := *instance.Description()
	description.Events = slices.DeleteFunc(description.Events, func(e probe.EventType) bool { return e.Name == "probe.change" })
	want := "// Written by `go test ./receiver/rabbitmqtopology -update`.\n" + description.Schemas()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
}
