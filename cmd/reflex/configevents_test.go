package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBrokersDecodersDeclareTheirEvents(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(config, []byte(`receivers:
  amqp: {decoder: {type: json, event: order, properties: {total: double}}}
  amqp1: {decoder: otlp_proto}
  mqtt/default:
  otlp:
exporters: {log: {}}
service: {pipelines: {logs: {processors: [cep], exporters: [log]}}}
`), 0o600))
	rules := filepath.Join(t.TempDir(), "rules.epl")
	require.NoError(t, os.WriteFile(rules, []byte("select total from `order`; select * from json.message;"), 0o600))
	for command, want := range map[string]string{"check": "2 rules, no errors", "replay --rules": "total=9.5"} {
		var output strings.Builder
		events := strings.NewReader(`{"@time": 1000, "@event": "order", "total": 9.5}`)
		assert.Zero(t, run(append(strings.Fields(command), rules, "--config", config), events, &output, &output), output.String())
		assert.Contains(t, output.String(), want)
		assert.Equal(t, 1, run(append(strings.Fields(command), rules), events, &output, &output), "without the config")
	}
}
