package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckActionsAgainstAConfig(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("config.yaml", []byte(`
connectors: {forward: }
exporters:
  debug:
  log:
  log/unreached:
  sql: {driver: postgres, dsn: "${env:UNSET_DSN}", statements: {end: "UPDATE jobs SET why = :why WHERE id = :id"}}
  webhook/oncall: {endpoint: "${env:UNSET_URL}", format: slack}
service:
  pipelines:
    logs: {receivers: [otlp], processors: [cep/main], exporters: [debug, log, sql, forward]}
    logs/onward: {receivers: [forward], exporters: [webhook/oncall]}
    logs/apart: {receivers: [otlp], exporters: [log/unreached]}
`), 0o600))
	for action, want := range map[string]string{
		`to='webhook/oncall'`:                  "no errors",
		`to='sql', statement='end', why='old'`: "no errors",
		`to='sql', table='t', key='id'`:        "no errors",
		`to='webhook'`:                         "the action exporters are log, sql, webhook/oncall",
		`to='debug'`:                           `no action exporter called "debug"`,
		`to='log/unreached'`:                   `no action exporter called "log/unreached"`,
		`to='sql', tabel='t'`:                  `sql has no parameter "tabel"`,
		`to='sql', statement='end'`:            "sql: why is missing",
		`to='sql', table='t', key='name'`:      `the rule has no column "name"`,
	} {
		require.NoError(t, os.WriteFile("rules.epl", []byte("create schema Job(id long);\n@Action("+action+")\nselect id from Job;"), 0o600))
		var output strings.Builder
		status := run([]string{"check", "rules.epl", "--config", "config.yaml"}, strings.NewReader(""), &output, &output)
		assert.Contains(t, output.String(), want)
		if want != "no errors" {
			assert.Equal(t, 1, status, action)
			assert.Contains(t, output.String(), "rules.epl:2:")
		}
	}
	files, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Len(t, files, 2, "nothing was started")
}
