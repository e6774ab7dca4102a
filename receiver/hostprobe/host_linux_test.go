package hostprobe

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"

	"github.com/otelcol-reflex/reflex/internal/hostaccess"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/probetest"
)

type settings = map[string]any

// sleeper starts a process that has a secret on its command line and in its environment.
func sleeper(t testing.TB) *exec.Cmd {
	command := exec.Command("sleep", "600")
	command.Args[0], command.Env = "sleep --password=hunter2", []string{"TOKEN=hunter2"}
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return command
}

func nextOf(p *probetest.Probe, name string, command *exec.Cmd) probetest.Event {
	for {
		if event := p.Next(name); event["pid"] == int64(command.Process.Pid) {
			return event
		}
	}
}

func TestItSamplesThisMachineAndSaysGoodbye(t *testing.T) {
	p := probetest.Start(t, NewFactory(), nil, nil)
	stats := p.Next("host.stats")
	assert.InDelta(t, 50, stats["cpu"], 50)
	assert.InDelta(t, 50, stats["memory"], 49.99)
	assert.Positive(t, stats["processes"])
	assert.Positive(t, p.Next("host.filesystem")["total_bytes"])
	assert.NotEmpty(t, p.Get("process_table"))
	p.Stop()
	events := p.Drain()
	assert.Contains(t, probe.Text(events), `"leaving":true`)
}

func TestKillSparesAProcessThatOnlyHasThePID(t *testing.T) {
	p := probetest.Start(t, NewFactory(), settings{"interval": "100ms", "processes": []any{"sleep"}}, nil)
	p.Next("host.stats")
	command := sleeper(t)
	start := nextOf(p, "process.start", command)
	pid, started := start["pid"], start["started"].(int64)
	assert.NotContains(t, probe.Text([]any{start, p.Get("process_table"), p.Do("dump", settings{"pid": pid})}), "hunter2")

	assert.Subset(t, p.Do("kill", settings{"pid": pid, "started": started - 10, "signal": "KILL"}), settings{"signalled": false})
	assert.Subset(t, p.Do("kill", settings{"pid": pid, "started": started}), settings{"signalled": true})
	assert.Equal(t, started, nextOf(p, "process.exit", command)["started"])
	require.Error(t, command.Wait())
	assert.Equal(t, syscall.SIGTERM, command.ProcessState.Sys().(syscall.WaitStatus).Signal())

	_, err := p.Call(t.Context(), "kill", settings{"pid": os.Getpid(), "started": 1})
	assert.ErrorContains(t, err, "the collector itself")
}

func TestSecretsComeOutWhenAskedFor(t *testing.T) {
	p := probetest.Start(t, NewFactory(), settings{"interval": "100ms", "processes": []any{"sleep"}, "command_lines": true, "environments": true}, nil)
	command := sleeper(t)
	nextOf(p, "process.stats", command)
	assert.Subset(t, p.Do("dump", settings{"pid": command.Process.Pid}), settings{"command_line": "sleep --password=hunter2 600"})
	assert.Contains(t, probe.Text(p.Do("dump", settings{"pid": command.Process.Pid})), "TOKEN=hunter2")
}

func TestAReusedPIDIsAnExitAndAStart(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, "proc/4242"), 0o700))
	startedAt := func(ticks int) {
		line := fmt.Sprintf("4242 (nginx) S 1 0 0 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 %d 0 2 0\n", ticks)
		require.NoError(t, os.WriteFile(filepath.Join(root, "proc/4242/stat"), []byte(line), 0o600))
	}
	_, _ = hostaccess.Host{}.Processes(t.Context()) // learns the boot time from the real clock
	synctest.Test(t, func(t *testing.T) {
		startedAt(500)
		p := probetest.Start(t, NewFactory(), settings{"root_path": root, "subscribe": []any{"process.exit(name = 'nginx')", "process.start"}}, nil)
		time.Sleep(5 * time.Second)
		startedAt(501) // within the same second
		time.Sleep(time.Minute)
		events := p.Drain()
		require.Len(t, events, 2)
		assert.Equal(t, []any{"process.exit", "process.start"}, []any{events[0]["@event"], events[1]["@event"]})
		assert.Equal(t, events[0]["started"].(int64)+10, events[1]["started"])
	})
}

func TestRatesSurviveDevicesThatComeGoAndReset(t *testing.T) {
	before := hostaccess.Counters{"kept": 100, "gone": 900, "reset": 500}
	assert.Equal(t, new(25.0), rate(before, hostaccess.Counters{"kept": 150, "new": 7000, "reset": 3}, 2))
}

func BenchmarkScanOf2000Processes(b *testing.B) {
	for range 2000 {
		sleeper(b)
	}
	h, _ := newHost(&Config{Interval: time.Hour})
	_, err := probe.New(component.MustNewID("host_probe"), h, probe.Settings{}, componenttest.NewNopTelemetrySettings())
	require.NoError(b, err)
	h.Clock = clockwork.NewRealClock()
	for b.Loop() {
		require.GreaterOrEqual(b, h.scan(b.Context()), 2000)
	}
}
