//go:build integration && unix

package console

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/fleet"
	"github.com/otelcol-reflex/reflex/internal/hostaccess"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/test/programs"
	"github.com/otelcol-reflex/reflex/test/servers"
)

const benchRules, benchNodes, benchStored = 1000, 2000, 1_000_000

const benchConfig = `
extensions:
  file_storage: {directory: %[1]s}
  probe_platform: {node: server, listen: {endpoint: %[3]q, token: fleet}}
  console: {endpoint: %[2]q, token: a}
receivers: {otlp: {protocols: {http: {endpoint: %[4]q}}}}
processors: {cep: {rules: [%[1]s/bench.epl], min_delay: 0s, passthrough: false}}
exporters: {sql: {dsn: %[1]s/reflex.db}}
service:
  extensions: [file_storage, probe_platform, console]
  pipelines: {logs: {receivers: [otlp], processors: [cep], exporters: [sql]}}
  telemetry: {metrics: {level: none}}
`

// The first data of each page. Those that a page asks for again every three seconds are polled.
var benchPages = []struct {
	name, request string
	polled        bool
}{
	{"overview", "GET /overview", true},
	{"rules", "GET /rules", true},
	{"rule", "GET /rules/rule-500", true},
	{"waiting", "GET /rules/rule-500/waiting", true},
	{"editor", "GET /schemas", false},
	{"check", "POST /rules/draft/check select node from Sample(value > 5)", false},
	{"nodes", "GET /nodes?limit=100", true},
	{"probes", "GET /nodes/node-1000/probes", true},
	{"peers", "GET /peers?limit=100", true},
	{"peer", "GET /peers/node-1000", true},
	{"datasets", "GET /history/datasets", false},
	{"history", "GET /history", false},
	{"history-of-rule", "GET /history?rule=rule-500&where=peak>50", false},
	{"chart-day", "GET /history/chart?from=24h", false},
	{"chart-all", "GET /history/chart", false},
	{"chart-of-rule", "GET /history/chart?rule=rule-500&column=peak", false},
	{"actions", "GET /actions", true},
	{"audit", "GET /audit?limit=100", true},
}

// site is the real collector with its rules, its agents and a week of stored matches.
type site struct {
	client
	otlp    string
	process *exec.Cmd
	samples [][]byte
}

const samplesPerBatch = 1000

func BenchmarkConsole(b *testing.B) {
	s := newSite(b)
	b.Run("pages", s.timePages)
	b.Run("engine", s.weighAnOpenConsole)
}

func newSite(b *testing.B) *site {
	program := programs.Path(b, "../..", "otelcol-reflex")
	s, directory, opamp := &site{client: client{t: b, address: servers.FreeAddress(b), token: "a"}, otlp: servers.FreeAddress(b)}, b.TempDir(), servers.FreeAddress(b)
	rules := "create schema Sample(metric int, node string, value double);\n"
	for i := range benchRules {
		rules += fmt.Sprintf("@Name('rule-%d') @Alert @Action(to='sql') @Message('{node} peaked at {peak}')\n"+
			"select node, max(value) as peak from Sample(metric = %[1]d)#time(2 sec) group by node having max(value) > 99;\n", i)
	}
	require.NoError(b, os.WriteFile(filepath.Join(directory, "bench.epl"), []byte(rules), 0o600))
	servers.Run(b, func() *exec.Cmd {
		s.process = exec.Command(program, "--config", "yaml:"+fmt.Sprintf(benchConfig, directory, s.address, opamp, s.otlp))
		return s.process
	}, servers.Listening(opamp), syscall.SIGTERM)

	for batch := range 100 {
		s.samples = append(s.samples, encode(b, "Sample", samplesPerBatch, func(i int) map[string]any {
			n := batch*samplesPerBatch + i
			return map[string]any{"metric": i, "node": fmt.Sprint("node-", (n*7+batch)%benchNodes), "value": float64(n*7919%99_991) / 1000}
		}))
	}
	for _, batch := range s.samples {
		s.post(batch)
	}
	s.await("GET /history?limit=1", "rows.#", 1)
	s.store(filepath.Join(directory, "reflex.db"))
	s.connectAgents(opamp)
	return s
}

func encode(b *testing.B, event string, count int, attributes func(i int) map[string]any) []byte {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr(probe.NodeKey, "node-0")
	scope := resource.ScopeLogs().AppendEmpty()
	scope.Scope().SetName("sampler")
	for i := range count {
		record := scope.LogRecords().AppendEmpty()
		record.SetEventName(event)
		require.NoError(b, record.Attributes().FromRaw(attributes(i)))
	}
	encoded, err := plogotlp.NewExportRequestFromLogs(logs).MarshalProto()
	require.NoError(b, err)
	return encoded
}

func (s *site) post(batch []byte) {
	response, err := http.Post("http://"+s.otlp+"/v1/logs", "application/x-protobuf", bytes.NewReader(batch))
	if assert.NoError(s.t, err) {
		assert.Equal(s.t, http.StatusOK, response.StatusCode)
		response.Body.Close()
	}
}

func (s *site) await(request, part string, want int64) {
	for deadline := time.Now().Add(2 * time.Minute); s.value(request).Get(part).Int() < want; time.Sleep(100 * time.Millisecond) {
		require.True(s.t, time.Now().Before(deadline), request)
	}
}

func (s *site) store(path string) {
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(60000)&_pragma=cache_size(-500000)")
	require.NoError(s.t, err)
	defer db.Close()
	_, err = db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
		INSERT INTO events SELECT printf('%032x-0', i), strftime('%Y-%m-%dT%H:%M:%fZ', unixepoch() - 604800.0 * (?1 - i) / ?1, 'unixepoch'), 'rule-' || (i % ?2),
			'warn', 'firing', printf('node-%d peaked at %d', i % 1999, i % 97), 0, json_object('node', 'node-' || (i % 1999), 'peak', i % 97) FROM n;
		PRAGMA wal_checkpoint(TRUNCATE)`, benchStored, benchRules)
	require.NoError(s.t, err)
}

// connectAgents runs them in this process. Each has a real connection, and sends a heartbeat every ten seconds.
func (s *site) connectAgents(opamp string) {
	answer := func(context.Context, probe.Request) probe.Result {
		return probe.ResultOf([]probe.Description{{ID: "host_probe"}}, nil)
	}
	for i := range benchNodes {
		agent, err := fleet.Dial(s.t.Context(), &fleet.UpstreamConfig{Endpoint: "ws://" + opamp, Token: "fleet"}, fmt.Sprint("node-", i), answer, zap.NewNop())
		require.NoError(s.t, err)
		s.t.Cleanup(func() { _ = agent.Close(context.Background()) })
	}
	beats := encode(s.t.(*testing.B), "heartbeat", benchNodes, func(i int) map[string]any { return map[string]any{"source": fmt.Sprint("node-", i)} })
	s.t.Cleanup(repeat(10*time.Second, func() { s.post(beats) }))
	s.await("GET /overview", "counts.nodes", benchNodes+1)
	s.await("GET /overview", "counts.peers", benchNodes)
}

// repeat does work now, and at an interval until it is stopped.
func repeat(interval time.Duration, work func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(interval); ctx.Err() == nil; {
			work()
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	return func() { cancel(); running.Wait() }
}

// timePages reports the first answer's time, so no cache has seen the question, while 10,000 records arrive each second.
func (s *site) timePages(b *testing.B) {
	next := 0
	defer repeat(100*time.Millisecond, func() { s.post(s.samples[next%len(s.samples)]); next++ })()
	for _, page := range benchPages {
		began := time.Now()
		s.expect(http.StatusOK, page.request)
		b.ReportMetric(time.Since(began).Seconds()*1000, page.name+"-ms")
	}
	b.ReportMetric(0, "ns/op")
}

func (s *site) cpuSeconds() float64 {
	process, err := hostaccess.Host{}.Process(s.t.Context(), int32(s.process.Process.Pid))
	require.NoError(s.t, err)
	return process.CPUSeconds
}

// openConsole is every page open at once, and one more stream whose reader has hung.
func (s *site) openConsole() (closeAll func()) {
	var streams []io.Closer
	for i, path := range []string{"/matches/live", "/matches/live", "/nodes/node-0/probes/sampler/events"} {
		response, err := s.open("GET " + path) //nolint:bodyclose // by closeAll
		require.NoError(s.t, err)
		if streams = append(streams, response.Body); i > 0 {
			go func() { _, _ = io.Copy(io.Discard, response.Body) }()
		}
	}
	stop := repeat(3*time.Second, func() {
		for _, page := range benchPages {
			if page.polled {
				_, _, err := s.read(page.request)
				assert.NoError(s.t, err)
			}
		}
	})
	return func() {
		stop()
		for _, stream := range streams {
			stream.Close()
		}
	}
}

// weighAnOpenConsole compares the collector's CPU time for the same records, in rounds with the console closed and open in turn.
// They come at a steady 50,000 a second, since flat out the windows would hold more in a faster round.
func (s *site) weighAnOpenConsole(b *testing.B) {
	const rounds, batches, pace = 8, 145, 20 * time.Millisecond // just under 3 s, so one poll each
	cost := func(during func() (stop func())) float64 {
		before, started := s.cpuSeconds(), make(chan func(), 1)
		go func() { started <- during() }()
		for batch, ticks := 0, time.Tick(pace); batch < batches; batch++ {
			s.post(s.samples[batch%len(s.samples)])
			<-ticks
		}
		(<-started)()
		return (s.cpuSeconds() - before) * 1e9 / (batches * samplesPerBatch)
	}
	nothing := func() func() { return func() {} }
	cost(nothing) // fills the windows
	var closed, open []float64
	for range rounds {
		closed, open = append(closed, cost(nothing)), append(open, cost(s.openConsole))
	}
	b.Logf("ns/record by round: closed %.0f, open %.0f", closed, open)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(middleMean(closed), "ns/record")
	b.ReportMetric(100*(middleMean(open)/middleMean(closed)-1), "open-%more")
}

// middleMean leaves out the highest and the lowest quarter, such as the rounds in which a snapshot fell.
func middleMean(values []float64) (mean float64) {
	middle := slices.Sorted(slices.Values(values))[len(values)/4 : len(values)-len(values)/4]
	for _, value := range middle {
		mean += value / float64(len(middle))
	}
	return mean
}
