package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProbesShowsAnswersAsText(t *testing.T) {
	var asked string
	console := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked = r.Method + " " + r.RequestURI + " " + string(body)
		_, _ = io.WriteString(w, `{"status": "ok", "value": [{"pid": 7, "name": "a\u001b[2J\tb"}, {"pid": 9007199254740993, "late": true}]}`)
	}))
	defer console.Close()
	var output strings.Builder
	require.Zero(t, run([]string{"probes", "call", "host_probe/db.dump", "pid=7", "-n", "db 1", "--endpoint", console.URL}, nil, &output, &output))
	assert.Equal(t, "POST /api/v1/nodes/db%201/probes/host_probe%2Fdb/operations/dump {\"pid\":\"7\"}\n", asked)
	assert.Regexp(t, `^PID +NAME +LATE\n7 +a\\\w+\[2J\\tb +\n9007199254740993 +true\n$`, output.String())
}

func TestCheckKnowsTheProbesOfAConfig(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("config.yaml", []byte(`
extensions:
  probe_platform:
    catalog:
      command_probe/mail: {operations: {flush: {command: [flush, "{queue}"], parameters: {queue: {}}}}}
receivers:
  command_probe/check: {events: {mail.check: {command: [check], format: nagios}}}
exporters: {operation: }
service: {pipelines: {logs: {processors: [cep], exporters: [operation]}}}
`), 0o600))
	for column, want := range map[string]string{"queue": "no errors", "other": "queue is missing"} {
		rule := "@Action(to='operation', call='command_probe/mail.flush') select message as " + column + " from mail.check"
		require.NoError(t, os.WriteFile("rule.epl", []byte(rule), 0o600))
		var output strings.Builder
		run([]string{"check", "--config", "config.yaml", "rule.epl"}, nil, &output, &output)
		assert.Contains(t, output.String(), want)
	}
}
