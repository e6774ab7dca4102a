//go:build integration && unix

package collector

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const peerRules = `
@Name('settled') select source from heartbeat group by source having count(*) = 35;
@Name('beat') select source from heartbeat(source = 'steady');
@Name('peer') select 'suspect' as what, source from peer.suspect(level = 'high');
@Name('peer_back') select 'recover' as what, source from peer.recover(level = 'high');
@Name('peer_gone') select 'leave' as what, source from peer.leave;
@Name('peer_split') select 'partition' as what, silent from peer.partition;`

const agentConfig = `
receivers:
  host_probe: {interval: 1h, heartbeat_interval: 500ms}
exporters:
  otlp_http:
    endpoint: http://%s
    sending_queue: {num_consumers: 1}
    retry_on_failure: {initial_interval: 200ms, max_interval: 1s, max_elapsed_time: 0}
service:
  pipelines:
    logs: {receivers: [host_probe], exporters: [otlp_http]}
  telemetry:
    resource: {attributes: [{name: host.name, value: %s}]}
    metrics: {level: none}
`

func (c *collector) signal(signal syscall.Signal) {
	require.NoError(c.t, c.process.Process.Signal(signal))
}

func TestIntegrationAgentsAreKilledFrozenAndResumed(t *testing.T) {
	// The server beats too, and those beats are not queued while it is frozen: they are never made.
	server := newCollector(t, peerRules, `{
		extensions: {phi_accrual: {}}, receivers: {host_probe: {interval: 1h, heartbeat_interval: 500ms}},
		service: {extensions: [file_storage, phi_accrual], pipelines: {logs: {receivers: [otlp, host_probe]}}}}`)
	server.start()
	agents := map[string]*collector{}
	for _, name := range []string{"steady", "killed", "frozen", "stopped"} {
		agents[name] = newCollector(t, "")
		agents[name].write("config.yaml", fmt.Sprintf(agentConfig, server.otlp, name))
		agents[name].launch()
	}

	var want []string
	reported := func() (rows []string) {
		for _, row := range server.backend.found("peer") {
			rows = append(rows, strings.NewReplacer("what=", "", "source=", "").Replace(strings.SplitN(row, " ", 3)[2]))
		}
		return rows
	}
	expect := func(row string) {
		began := time.Now()
		want = append(want, row)
		server.await(row, func() bool { return len(reported()) >= len(want) })
		require.Equal(t, want, reported())
		t.Logf("%s after %v", row, time.Since(began).Round(100*time.Millisecond))
	}
	// expectNothing waits until the rules' clock is well past now: 20 beats are more than any source is allowed to miss.
	expectNothing := func() {
		now := time.Now()
		server.await("the clock has moved on", func() bool {
			rows := server.backend.found("beat")
			at, err := time.Parse(time.RFC3339Nano, strings.Fields(rows[len(rows)-1])[1])
			return err == nil && at.After(now.Add(10*time.Second))
		})
		require.Equal(t, want, reported())
	}
	server.await("every source has settled", func() bool { return len(server.backend.found("settled")) == len(agents)+1 })

	agents["killed"].kill()
	expect("suspect killed")
	agents["frozen"].signal(syscall.SIGSTOP)
	expect("suspect frozen")
	agents["frozen"].signal(syscall.SIGCONT)
	expect("recover frozen")
	agents["stopped"].signal(syscall.SIGTERM)
	expect("leave stopped")
	assert.Greater(t, server.metric("otelcol_phi_accrual_phi"), 8.0)
	assert.Equal(t, 5.0, server.metric("otelcol_phi_accrual_sources"))

	for _, freeze := range []time.Duration{5 * time.Second, 12 * time.Second} { // waits count the one, and not the other
		server.signal(syscall.SIGSTOP)
		time.Sleep(freeze)
		server.signal(syscall.SIGCONT)
		expectNothing()
	}

	server.kill()
	server.start()
	expectNothing()
	agents["killed"].launch()
	expect("recover killed")
}
