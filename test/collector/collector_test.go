//go:build integration && unix

// Package collector tests the cep processor in the real collector, as a separate process.
package collector

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/test/programs"
	"github.com/otelcol-reflex/reflex/test/servers"
)

const (
	root     = "../.."
	patience = 3 * time.Minute
)

// collector is a process in a directory of its own. It takes OTLP, and exports to its backend.
type collector struct {
	t                 testing.TB
	dir               string
	otlp, metricsAddr string
	backend           *backend
	overrides         []string
	process           *exec.Cmd
}

const baseConfig = `
extensions:
  file_storage: {directory: state, create_directory: true, fsync: true}
receivers:
  otlp: {protocols: {http: {endpoint: %q}}}
processors:
  cep: {rules: [rules.epl], passthrough: false}
exporters:
  nop:
  otlp_http: {endpoint: %q, compression: none, sending_queue: {enabled: false}, retry_on_failure: {enabled: false}}
service:
  extensions: [file_storage]
  pipelines:
    logs: {receivers: [otlp], processors: [cep], exporters: [otlp_http]}
  telemetry:
    metrics:
      readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: %s, without_type_suffix: true, without_units: true}}}}]
`

// newCollector prepares a collector. Each override is YAML that is merged into baseConfig.
func newCollector(t testing.TB, rules string, overrides ...string) *collector {
	c := &collector{t: t, dir: t.TempDir(), otlp: servers.FreeAddress(t), metricsAddr: servers.FreeAddress(t), backend: newBackend(t), overrides: overrides}
	_, metricsPort, _ := net.SplitHostPort(c.metricsAddr)
	c.write("config.yaml", fmt.Sprintf(baseConfig, c.otlp, c.backend.url, metricsPort))
	c.write("rules.epl", rules)
	t.Cleanup(func() {
		if c.kill(); t.Failed() {
			log := c.log()
			t.Logf("the collector's log ends:\n%s", log[max(0, len(log)-4000):])
		}
	})
	return c
}

func (c *collector) write(name, content string) {
	require.NoError(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600))
}

func (c *collector) log() string {
	log, _ := os.ReadFile(filepath.Join(c.dir, "log"))
	return string(log)
}

func (c *collector) launch() {
	args := []string{"--config", "config.yaml"}
	for _, override := range c.overrides {
		args = append(args, "--config", "yaml:"+override)
	}
	log, err := os.OpenFile(filepath.Join(c.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(c.t, err)
	defer log.Close()
	c.process = exec.Command(programs.Path(c.t, root, "otelcol-reflex"), args...)
	c.process.Dir, c.process.Stderr = c.dir, log
	require.NoError(c.t, c.process.Start())
}

// start returns once the collector listens, which is after it has recovered its state.
func (c *collector) start() {
	earlier := len(c.log())
	refused := func() bool { return strings.Contains("\n"+c.log()[earlier:], "\nError: ") }
	c.launch()
	c.await("it listens", func() bool { return servers.Listening(c.otlp)() == nil || refused() })
	require.False(c.t, refused(), "the collector did not start")
}

func (c *collector) await(what string, done func() bool) {
	c.t.Helper()
	require.Eventually(c.t, done, patience, 10*time.Millisecond, "waiting until %s", what)
}

func (c *collector) kill() {
	if c.process != nil {
		_ = c.process.Process.Kill()
		_ = c.process.Wait()
		c.process = nil
	}
}

func (c *collector) post(body []byte, encoding string) error {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, "http://"+c.otlp+"/v1/logs", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	request.Header.Set("Content-Encoding", encoding)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %q", response.Status, reply)
	}
	return nil
}

// metric returns the sum of a metric's series.
func (c *collector) metric(name string) (sum float64) {
	response, err := http.Get("http://" + c.metricsAddr + "/metrics")
	require.NoError(c.t, err)
	defer response.Body.Close()
	found := false
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if line := lines.Text(); strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ") {
			value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
			require.NoError(c.t, err)
			sum, found = sum+value, true
		}
	}
	require.True(c.t, found, "no metric %s", name)
	return sum
}

// batch builds an OTLP request.
type batch struct {
	logs    plog.Logs
	records plog.LogRecordSlice
}

func newBatch() batch {
	logs := plog.NewLogs()
	return batch{logs: logs, records: logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()}
}

func (b batch) add(name string, at time.Time) pcommon.Map {
	record := b.records.AppendEmpty()
	record.SetEventName(name)
	record.SetTimestamp(pcommon.NewTimestampFromTime(at))
	return record.Attributes()
}

func (b batch) bytes() []byte {
	body, _ := new(plog.ProtoMarshaler).MarshalLogs(b.logs) // it has no way to fail
	return body
}

// backend takes OTLP, and keeps each uid's record once.
type backend struct {
	url string

	mu      sync.Mutex
	byUID   map[string]string
	rows    []string // "rule time column=value..."
	repeats int
}

func newBackend(t testing.TB) *backend {
	b := &backend{byUID: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable) // its sender was killed
			return
		}
		logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(body)
		if err != nil {
			t.Error(err)
			return
		}
		for resource, record := range match.Records(logs) {
			b.take(t, match.FromRecord(resource, record))
		}
	}))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func (b *backend) take(t testing.TB, m *match.Match) {
	row := m.Name + " " + m.Time.Format(time.RFC3339Nano)
	for _, column := range m.Columns {
		row += fmt.Sprintf(" %s=%s", column.Name, column.Value)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if earlier, repeated := b.byUID[m.UID]; !repeated {
		b.byUID[m.UID], b.rows = row, append(b.rows, row)
	} else if b.repeats++; earlier != row {
		t.Errorf("one uid for two matches: %q and %q", earlier, row)
	}
}

// found returns the rows that begin with prefix.
func (b *backend) found(prefix string) (rows []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, row := range b.rows {
		if strings.HasPrefix(row, prefix) {
			rows = append(rows, row)
		}
	}
	return rows
}
