package main

import (
	"os"
	"path/filepath"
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
`), 0o600))
	sources, err := brokerSchemas(t.Context(), config)
	require.NoError(t, err)
	require.Len(t, sources, 3)
	assert.Regexp(t, "order.*total.* double", sources[0].Text)
	assert.Contains(t, sources[2].Text, "json.message")
}
