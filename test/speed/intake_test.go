//go:build integration && unix

package speed

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/otelcol-reflex/reflex/test/servers"
)

var (
	collectorPath = flag.String("collector", bin+"otelcol-reflex", "the collector that BenchmarkIntake times")
	profiles      = flag.String("profiles", "", "a directory for a CPU profile of each collector")
)

const intakeConfig = `
extensions:
  file_storage: {directory: state, create_directory: true, fsync: true}
receivers:
  otlp: {protocols: {http: {endpoint: %q}, grpc: {endpoint: %q}}}
  file_log: {include: [shop.log], start_at: beginning}
connectors: {events: {}}
processors: {cep: {rules: [rules.epl]}}
exporters: {nop: {}}
service:
  extensions: [file_storage]
  pipelines: {%s}
  telemetry:
    metrics:
      readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: %s, without_type_suffix: true, without_units: true}}}}]
`

// intake is one way into a collector.
type intake struct {
	name, signal, receiver, rules string
	// prepare encodes the input, and returns what sends it.
	prepare func(b *testing.B, s size) func(to *timed)
}

var intakes = []intake{
	{"grpc", "logs", "otlp", schema + rules, overGRPC},
	{"http-protobuf", "logs", "otlp", schema + rules, overHTTP("logs", "x-protobuf", func(s size, batch []request, _ int) ([]byte, error) {
		return new(plog.ProtoMarshaler).MarshalLogs(s.logs(batch))
	})},
	{"http-json", "logs", "otlp", schema + rules, overHTTP("logs", "json", func(s size, batch []request, _ int) ([]byte, error) {
		return new(plog.JSONMarshaler).MarshalLogs(s.logs(batch))
	})},
	{"file", "logs", "file_log", textRules, inFile},
	{"spans", "traces", "otlp", spanRules, overHTTP("traces", "x-protobuf", func(s size, batch []request, _ int) ([]byte, error) {
		return new(ptrace.ProtoMarshaler).MarshalTraces(s.spans(batch))
	})},
	{"metrics", "metrics", "otlp", metricRules, overHTTP("metrics", "x-protobuf", func(s size, batch []request, serial int) ([]byte, error) {
		return new(pmetric.ProtoMarshaler).MarshalMetrics(s.metrics(batch, serial))
	})},
}

func overHTTP(signal, format string, encode func(s size, batch []request, serial int) ([]byte, error)) func(*testing.B, size) func(*timed) {
	return func(b *testing.B, s size) func(*timed) {
		var bodies [][]byte
		s.batches(func(batch []request) {
			body, err := encode(s, batch, len(bodies))
			require.NoError(b, err)
			bodies = append(bodies, body)
		})
		return func(to *timed) {
			for _, body := range bodies {
				response, err := http.Post("http://"+to.http+"/v1/"+signal, "application/"+format, bytes.NewReader(body))
				require.NoError(b, err)
				_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
				response.Body.Close()
				require.Equal(b, http.StatusOK, response.StatusCode)
			}
		}
	}
}

func overGRPC(b *testing.B, s size) func(*timed) {
	return func(to *timed) {
		connection, err := grpc.NewClient(to.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()))
		require.NoError(b, err)
		defer connection.Close()
		s.batches(func(batch []request) {
			_, err := plogotlp.NewGRPCClient(connection).Export(b.Context(), plogotlp.NewExportRequestFromLogs(s.logs(batch)))
			require.NoError(b, err)
		})
	}
}

func inFile(b *testing.B, s size) func(*timed) {
	path, text, line := filepath.Join(b.TempDir(), "log"), &bytes.Buffer{}, textLine(rfc3339)
	requests(s.records, false, func(i int, r request) {
		r.agent += strings.Repeat(" x-shop-1=a-value", s.extra)
		line(text, i, r)
	})
	require.NoError(b, os.WriteFile(path, text.Bytes(), 0o600))
	return func(to *timed) { require.NoError(b, os.Link(path, filepath.Join(to.dir, "shop.log"))) }
}

// BenchmarkIntake gives a collector's CPU time for each record: with none of our components, and with rules and storage.
func BenchmarkIntake(b *testing.B) {
	for _, in := range intakes {
		for _, s := range sizes {
			b.Run(in.name+"/"+s.name, func(b *testing.B) {
				send := in.prepare(b, s)
				bare := fmt.Sprintf("%s: {receivers: [%s], exporters: [nop]}", in.signal, in.receiver)
				ours := strings.Replace(bare, "exporters", "processors: [cep], exporters", 1)
				if in.signal != "logs" {
					ours = strings.Replace(bare, "nop", "events", 1) + ", logs: {receivers: [events], processors: [cep], exporters: [nop]}"
				}
				var without, with time.Duration
				for b.Loop() {
					without += startTimed(b, "bare", bare, in.rules).cpuUntil(send, `receiver_accepted_\w+`, s.records)
					with += startTimed(b, "rules", ours, in.rules).cpuUntil(send, "cep_rule_events", s.records)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(without)/float64(b.N*s.records), "bare-ns/record")
				b.ReportMetric(float64(with)/float64(b.N*s.records), "rules-ns/record")
			})
		}
	}
}

// timed is a collector that takes one input.
type timed struct {
	*servers.Server
	b                        *testing.B
	process                  *process.Process
	dir, http, grpc, metrics string
}

func startTimed(b *testing.B, name, pipelines, rules string) *timed {
	c := &timed{b: b, dir: b.TempDir(), http: servers.FreeAddress(b), grpc: servers.FreeAddress(b), metrics: servers.FreeAddress(b)}
	_, port, _ := net.SplitHostPort(c.metrics)
	require.NoError(b, os.WriteFile(filepath.Join(c.dir, "rules.epl"), []byte(rules), 0o600))
	program, err := filepath.Abs(*collectorPath)
	require.NoError(b, err)
	command := exec.Command(program, "--config", "yaml:"+fmt.Sprintf(intakeConfig, c.http, c.grpc, pipelines, port))
	if command.Dir = c.dir; *profiles != "" {
		profile, err := filepath.Abs(filepath.Join(*profiles, strings.ReplaceAll(b.Name(), "/", "-")+"-"+name+".pprof"))
		require.NoError(b, err)
		command.Args = append(command.Args, "--config",
			fmt.Sprintf("yaml:{extensions::pprof: {endpoint: %q, save_to_file: %q}, service::extensions: [file_storage, pprof]}", servers.FreeAddress(b), profile))
	}
	c.Server = servers.Run(b, func() *exec.Cmd { return command }, servers.Listening(c.metrics), syscall.SIGTERM)
	require.Eventually(b, func() bool { return strings.Contains(c.Log(), "Everything is ready") }, time.Minute, 10*time.Millisecond)
	c.process = &process.Process{Pid: int32(command.Process.Pid)}
	return c
}

// cpuUntil returns the CPU time from the first record until all have run. The metric must have counted most of them.
func (c *timed) cpuUntil(send func(*timed), metric string, records int) time.Duration {
	defer c.Stop()
	before := c.cpu()
	send(c)
	require.Eventually(c.b, func() bool {
		return c.sum(`receiver_accepted_\w+`) == records && c.sum("cep_waiting_records") == 0
	}, 5*time.Minute, 500*time.Millisecond)
	used := c.cpu() - before
	require.GreaterOrEqual(c.b, c.sum(metric), records/2, "the rules must have had the records")
	return used
}

func (c *timed) cpu() time.Duration {
	times, err := c.process.Times()
	require.NoError(c.b, err)
	return time.Duration((times.User + times.System) * float64(time.Second))
}

// sum adds up the series of the metrics whose names fit a pattern.
func (c *timed) sum(pattern string) (sum int) {
	response, err := http.Get("http://" + c.metrics + "/metrics")
	require.NoError(c.b, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.b, err)
	for _, found := range regexp.MustCompile(`(?m)^otelcol_`+pattern+`\b.* (\S+)$`).FindAllSubmatch(text, -1) {
		value, err := strconv.ParseFloat(string(found[1]), 64)
		require.NoError(c.b, err)
		sum += int(value)
	}
	return sum
}
