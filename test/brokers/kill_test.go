//go:build integration && unix

package brokers

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/test/programs"
	"github.com/otelcol-reflex/reflex/test/servers"
)

const root = "../.."

// collector runs the real program in a directory, with one pipeline. It also listens for OTLP at address.
func collector(t *testing.T, directory, address string, receivers, processors, exporters settings) *servers.Server {
	receivers = merged(receivers, settings{"otlp": settings{"protocols": settings{"http": settings{"endpoint": address}}}})
	ids := func(section settings) []string { return slices.Collect(maps.Keys(section)) }
	config, err := json.Marshal(settings{
		"extensions": settings{"file_storage": settings{"directory": "state", "create_directory": true, "fsync": true}},
		"receivers":  receivers, "processors": processors, "exporters": exporters,
		"service": settings{
			"extensions": []string{"file_storage"}, "telemetry": settings{"metrics": settings{"level": "none"}},
			"pipelines": settings{"logs": settings{"receivers": ids(receivers), "processors": ids(processors), "exporters": ids(exporters)}},
		},
	})
	require.NoError(t, err)
	return servers.Run(t, func() *exec.Cmd {
		command := exec.Command(programs.Path(t, root, "otelcol-reflex"), "--config", "yaml:"+string(config))
		command.Dir = directory
		return command
	}, servers.Listening(address), syscall.SIGKILL)
}

// killsLoseNothing streams from an agent through the broker to a server's rules, and ends each of the three
// in mid-stream. Every record must then have given exactly one match.
func (r *rig) killsLoseNothing(t *testing.T) {
	const posts, perPost = 150, 20 // in each round; each post is a message
	id, directory, ingest := r.receiver.Type().String(), t.TempDir(), servers.FreeAddress(t)
	require.NoError(t, os.WriteFile(filepath.Join(directory, "rules.epl"), []byte("create schema Tick(n int); @Name('tick') select n from Tick;"), 0o600))
	server := collector(t, directory, servers.FreeAddress(t),
		settings{id: merged(r.login, r.from("stream"), readsOTLP, settings{"prefetch": 5})},
		settings{"cep": settings{"rules": []string{"rules.epl"}, "min_delay": "10ms", "max_delay": "100ms"}},
		settings{"log": settings{"path": "matches.jsonl", "format": "json"}})
	await(t, "the subscription", func() bool { return strings.Contains(server.Log(), "Subscribed") })
	agent := collector(t, t.TempDir(), ingest, nil, nil, settings{id: merged(r.login, r.to("stream"), sendsOTLP, sendsAll)})

	sent := 0
	post := func(count int) {
		for range count {
			body, _ := new(plog.ProtoMarshaler).MarshalLogs(ticks(sent, perPost))
			request, _ := http.NewRequest(http.MethodPost, "http://"+ingest+"/v1/logs", bytes.NewReader(body))
			request.Header.Set("Content-Type", "application/x-protobuf")
			request.Close = true
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Equal(t, http.StatusOK, response.StatusCode)
			sent += perPost
		}
	}
	// matched returns, for each n, the uids of its matches. The log may repeat a line.
	matched := func() map[int]map[string]bool {
		uids := map[int]map[string]bool{}
		content, _ := os.ReadFile(filepath.Join(directory, "matches.jsonl"))
		for line := range bytes.Lines(content) {
			var m struct {
				Rule, UID string
				Row       struct{ N int }
			}
			if json.Unmarshal(line, &m) == nil && m.Rule == "tick" {
				if uids[m.Row.N] == nil {
					uids[m.Row.N] = map[string]bool{}
				}
				uids[m.Row.N][m.UID] = true
			}
		}
		return uids
	}

	// The server dies twice while it works off a backlog.
	server.Kill()
	post(3 * posts)
	for range 2 {
		before := len(matched())
		server.Start()
		await(t, "progress", func() bool { return len(matched()) > before || before == sent })
		server.Kill()
	}
	server.Start()

	// The broker dies with both ends busy, and the agent with what it took meanwhile, and again as it sends that.
	post(posts)
	r.crash()
	post(posts)
	agent.Kill()
	r.server.Start()
	agent.Start()
	post(1)
	agent.Kill()
	agent.Start()

	// Order is kept, so any second match would come before the last record's.
	post(1)
	await(t, "every record's match", func() bool { return len(matched()) == sent })
	for n, uids := range matched() {
		require.Len(t, uids, 1, "the matches of record %d", n)
	}
}
