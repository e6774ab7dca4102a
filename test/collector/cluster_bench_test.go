//go:build integration && unix

package collector

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

const jobRules = `create schema JobStart(jobId string, host string, estimateSeconds int);
create schema JobFinish(jobId string);
@Name('overdue') select s.jobId as jobId, s.host as host
from pattern [every s=JobStart -> (timer:interval(s.estimateSeconds sec) and not JobFinish(jobId = s.jobId))];`

// BenchmarkClusterCPUPerRecord gives the same input to clusters of several sizes, and adds up their members' CPU time.
func BenchmarkClusterCPUPerRecord(b *testing.B) {
	broker := servers.Kafka(b)
	for _, batchSize := range []int{8000, 1000} {
		rules, requests := slidingWorkload(b, batchSize)
		for _, size := range []int{1, 2, 3, 6} {
			b.Run(fmt.Sprintf("batches of %d/%d members", batchSize, size), func(b *testing.B) {
				c := newCluster(b, broker, fmt.Sprintf("cpu-%d-%d", batchSize, size), rules, "service::pipelines::logs::exporters: [nop]")
				for range size {
					c.add()
				}
				c.settle()
				// A member costs something when idle, which depends on time and not on the input.
				const idling = 3 * time.Second
				before := c.metric("otelcol_process_cpu_seconds")
				time.Sleep(idling)
				began, atStart, brokerAtStart := time.Now(), c.metric("otelcol_process_cpu_seconds"), broker.CPU()
				idle := (atStart - before) / idling.Seconds()
				for _, request := range requests {
					c.send(request)
				}
				for c.metric("otelcol_cep_rule_events") < benchRecords {
					time.Sleep(2500 * time.Millisecond) // asking costs CPU time too
				}
				spent := c.metric("otelcol_process_cpu_seconds") - atStart
				b.ReportMetric(0, "ns/op")
				b.ReportMetric((spent-idle*time.Since(began).Seconds())*1e9/benchRecords, "members-ns/record")
				b.ReportMetric(100*idle/float64(size), "idle-%core/member")
				b.ReportMetric((broker.CPU()-brokerAtStart)*1e9/benchRecords, "broker-ns/record")
				b.ReportMetric(c.metric("otelcol_cep_cluster_sent")/benchRecords, "journal-B/record")
			})
		}
	}
}

// BenchmarkClusterFailover holds a million open waits on three members, and kills each in turn.
func BenchmarkClusterFailover(b *testing.B) {
	c := newCluster(b, servers.Kafka(b), "failover", jobRules)
	for range 3 {
		c.add()
	}
	c.settle()
	for first := 0; first < benchRecords; first += benchBatchSize {
		next, now := newBatch(), time.Now()
		for job := first; job < first+benchBatchSize; job++ {
			addJobStart(next, now, job)
		}
		c.send(next.bytes())
	}
	holdsAll := func() bool { return c.metric("otelcol_cep_rule_events") == benchRecords }
	require.Eventually(b, holdsAll, patience, time.Second)
	state := c.metric("otelcol_cep_rule_state_size")

	var failovers []float64
	for _, victim := range c.members {
		victim.kill()
		began := time.Now()
		c.settle()
		failovers = append(failovers, time.Since(began).Seconds())
		require.Less(b, math.Abs(c.metric("otelcol_cep_rule_state_size")/state-1), 0.1)
		victim.start()
		c.settle()
	}
	require.Empty(b, c.backend.found(""))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(state/1e6, "state-MB")
	b.ReportMetric(median(failovers), "median-failover-s")
	b.ReportMetric(slices.Max(failovers), "slowest-failover-s")
}

func addJobStart(to batch, at time.Time, job int) {
	start := to.add("JobStart", at)
	start.PutStr("jobId", fmt.Sprintf("%012x", job))
	start.PutStr("host", fmt.Sprint("node-", job%1000))
	start.PutInt("estimateSeconds", 3600)
}
