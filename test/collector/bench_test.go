//go:build integration && unix

package collector

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	benchRecords   = 1_000_000
	benchBatchSize = 1000
	benchRounds    = 5
)

// slidingWorkload returns the rules of the `sliding` workload, and its events as OTLP requests.
func slidingWorkload(b *testing.B, batchSize int) (rules string, requests [][]byte) {
	dir := b.TempDir()
	output, err := exec.Command("python3", root+"/bench/workloads.py", dir, "sliding", "--events", fmt.Sprint(benchRecords)).CombinedOutput()
	require.NoError(b, err, "%s", output)
	text, err := os.ReadFile(filepath.Join(dir, "sliding.epl"))
	require.NoError(b, err)
	events, err := os.Open(filepath.Join(dir, "sliding.jsonl"))
	require.NoError(b, err)
	defer events.Close()

	current := newBatch()
	for lines := bufio.NewScanner(events); lines.Scan(); {
		var event struct {
			Time             int64 `json:"@time"`
			Host, Path, User string
			Status, Bytes    int64
			Ms               float64
		}
		require.NoError(b, json.Unmarshal(lines.Bytes(), &event))
		attributes := current.add("Request", time.UnixMilli(event.Time))
		attributes.PutStr("host", event.Host)
		attributes.PutStr("path", event.Path)
		attributes.PutStr("user", event.User)
		attributes.PutInt("status", event.Status)
		attributes.PutDouble("ms", event.Ms)
		attributes.PutInt("bytes", event.Bytes)
		if current.records.Len() == batchSize {
			requests, current = append(requests, current.bytes()), newBatch()
		}
	}
	return string(text), requests
}

func gzipped(b *testing.B, requests [][]byte) (packed [][]byte) {
	for _, request := range requests {
		var buffer bytes.Buffer
		w := gzip.NewWriter(&buffer)
		_, err := w.Write(request)
		require.NoError(b, err)
		require.NoError(b, w.Close())
		packed = append(packed, buffer.Bytes())
	}
	return packed
}

// cpuPerRecord returns the nanoseconds of process CPU time, from the first request until every record has run.
func cpuPerRecord(b *testing.B, rules string, requests [][]byte, encoding, storage string) float64 {
	overrides := []string{"service::pipelines::logs::exporters: [nop]", "service::pipelines::logs::processors: []"}
	if storage != "" {
		overrides[1] = "processors::cep: {passthrough: true, storage: " + storage + "}"
	}
	c := newCollector(b, rules, overrides...)
	defer c.kill()
	c.start()
	before := c.metric("otelcol_process_cpu_seconds")
	for _, request := range requests {
		require.NoError(b, c.post(request, encoding))
	}
	for storage != "" && c.metric("otelcol_cep_rule_events") < benchRecords {
		time.Sleep(2500 * time.Millisecond) // asking costs CPU time too
	}
	return (c.metric("otelcol_process_cpu_seconds") - before) * 1e9 / benchRecords
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkCPUPerRecord compares collectors with no processor, with state in memory, and with storage.
func BenchmarkCPUPerRecord(b *testing.B) {
	for _, sender := range []struct {
		name, encoding string
		batchSize      int
	}{{"8000 gzip", "gzip", 8000}, {"1000 plain", "", 1000}} { // as a stock agent sends, and a harder case
		b.Run(sender.name, func(b *testing.B) {
			rules, requests := slidingWorkload(b, sender.batchSize)
			if sender.encoding != "" {
				requests = gzipped(b, requests)
			}
			costs := map[string][]float64{}
			for range benchRounds {
				for _, storage := range []string{"", "memory", "file_storage"} {
					costs[storage] = append(costs[storage], cpuPerRecord(b, rules, requests, sender.encoding, storage))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(costs[""]), "bare-ns/record")
			for _, storage := range []string{"memory", "file_storage"} {
				b.ReportMetric(100*(median(costs[storage])/median(costs[""])-1), storage+"-%more")
			}
		})
	}
}

// BenchmarkMillionWaitingMatches holds a million open waits under steady load, and kills the collector now and then.
func BenchmarkMillionWaitingMatches(b *testing.B) {
	c := newCollector(b, jobRules, "processors::cep::max_delay: 3s")
	var jobs int
	var slowest time.Duration
	// Each job finishes when the millionth after it starts.
	send := func(count int) {
		for range count / benchBatchSize {
			next, now := newBatch(), time.Now()
			for range benchBatchSize {
				addJobStart(next, now, jobs)
				if jobs++; jobs > benchRecords {
					next.add("JobFinish", now).PutStr("jobId", fmt.Sprintf("%012x", jobs-benchRecords-1))
				}
			}
			body, began := next.bytes(), time.Now()
			require.NoError(b, c.post(body, ""))
			slowest = max(slowest, time.Since(began))
			time.Sleep(time.Until(now.Add(20 * time.Millisecond)))
		}
	}
	c.start()
	send(benchRecords + 200_000)

	var pause float64
	var restarts []float64
	for slowest = 0; len(restarts) < 9; {
		send(300_000)
		pause = max(pause, c.metric("otelcol_cep_snapshot_pause"))
		c.kill()
		began := time.Now()
		c.start()
		restarts = append(restarts, time.Since(began).Seconds())
	}
	require.Empty(b, c.backend.found(""))
	require.Positive(b, pause)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.metric("otelcol_cep_rule_state_size")/1e6, "state-MB")
	b.ReportMetric(pause/1000, "longest-pause-ms")
	b.ReportMetric(float64(slowest.Milliseconds()), "slowest-reply-ms")
	b.ReportMetric(median(restarts), "median-restart-s")
	b.ReportMetric(slices.Max(restarts), "slowest-restart-s")
}
