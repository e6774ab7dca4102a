//go:build integration && unix

package brokers

import (
	"context"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/test/servers"
)

func BenchmarkRabbitMQ(b *testing.B) {
	r, _ := rabbitMQ(b, servers.RabbitMQ3)
	r.benchmark(b, 50_000)
}

func BenchmarkActiveMQ(b *testing.B) {
	r, _ := activeMQ(b)
	r.benchmark(b, 5000)
}

func BenchmarkMosquitto(b *testing.B) { mosquitto(b).benchmark(b, 50_000) }

// benchmark has the exporter fill a queue, and then the receiver empty it. Run it with -benchtime 1x.
func (r *rig) benchmark(b *testing.B, matches int) {
	b.Run("export matches", func(b *testing.B) {
		r.receive(b, r.from("matches")).stop()
		out := actiontest.Start(b, r.exporter, merged(r.login, r.to("matches")), actiontest.HostWithDisk(b))
		defer reportCPU(b, matches)()
		out.Throughput(b, matches, func(n int) *match.Match {
			return r.addressed(n, "n", n, "node", "db1.example.com", "cpu", 97.5, "path", "/api/orders")
		})
	})
	b.Run("receive JSON", func(b *testing.B) { r.drain(b, matches, r.from("matches")) })

	const records, perCall = 500_000, 1000
	b.Run("export OTLP", func(b *testing.B) {
		r.receive(b, r.from("records")).stop()
		out := actiontest.Start(b, r.exporter, merged(r.login, r.to("records"), sendsOTLP, sendsAll), actiontest.HostWithDisk(b))
		logs := ticks(0, perCall)
		for _, record := range match.Records(logs) {
			record.Body().SetStr("Jan  2 14:22:15 db1 sshd[4242]: Failed password for root from 192.0.2.7 port 50122 ssh2")
		}
		defer reportRate(b, records)()
		for range records / perCall {
			require.NoError(b, out.ConsumeLogs(b.Context(), logs))
		}
		require.Zero(b, out.Deliver().Failed)
	})
	b.Run("receive OTLP", func(b *testing.B) { r.drain(b, records, r.from("records"), readsOTLP) })
}

func (r *rig) drain(b *testing.B, records int, more ...settings) {
	var count atomic.Int64
	defer reportRate(b, records)()
	in := r.start(b, func(_ context.Context, logs plog.Logs) error {
		count.Add(int64(logs.LogRecordCount()))
		return nil
	}, more...)
	await(b, "all the records", func() bool { return count.Load() >= int64(records) })
	in.deadLetters(0)
}

func reportRate(b *testing.B, records int) func() {
	start, cpu := time.Now(), reportCPU(b, records)
	return func() {
		b.ReportMetric(float64(records)/time.Since(start).Seconds(), "records/s")
		b.ReportMetric(0, "ns/op")
		cpu()
	}
}

// reportCPU counts this process's time, and so not the broker's.
func reportCPU(b *testing.B, records int) func() {
	used := func() float64 {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1000
	}
	start := used()
	return func() { b.ReportMetric((used()-start)/float64(records), "cpu-µs/record") }
}
