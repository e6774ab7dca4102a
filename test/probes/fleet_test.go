//go:build integration && unix

package probes

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/otelcol-reflex/reflex/internal/hostaccess"
	"github.com/otelcol-reflex/reflex/test/programs"
	"github.com/otelcol-reflex/reflex/test/servers"
)

// fleet runs the demo's configs.
type fleet struct {
	t           testing.TB
	environment []string
	console     string
}

type node struct {
	*servers.Server
	state, jobs string
	process     *exec.Cmd
}

func newFleet(t testing.TB) *fleet {
	programs.Build(t, root)
	f := &fleet{t: t, console: servers.FreeAddress(t)}
	f.environment = append(os.Environ(), "DEMO_TOKEN=fleet", "REFLEX_TOKEN=console", "REFLEX_SPOOL="+t.TempDir(),
		"DEMO_OPAMP="+servers.FreeAddress(t), "DEMO_OTLP="+servers.FreeAddress(t), "REFLEX_CONSOLE="+f.console)
	return f
}

func (f *fleet) command(program string, arguments ...string) *exec.Cmd {
	command := exec.Command("bin/"+program, arguments...)
	command.Dir, command.Env = root, append([]string{}, f.environment...)
	return command
}

func (f *fleet) start(name string, overrides ...string) *node {
	n := &node{state: f.t.TempDir(), jobs: servers.FreeAddress(f.t)}
	arguments, address := []string{"--config", "examples/demo/agent.yaml"}, n.jobs
	if name == "server" {
		arguments[1], address = "examples/demo/server.yaml", f.console
	}
	for _, override := range overrides {
		arguments = append(arguments, "--config", "yaml:"+override)
	}
	n.Server = servers.Run(f.t, func() *exec.Cmd {
		n.process = f.command("otelcol-reflex", arguments...)
		n.process.Env = append(n.process.Env, "DEMO_NODE="+name, "DEMO_STATE="+n.state, "DEMO_JOBS="+n.jobs)
		return n.process
	}, servers.Listening(address), syscall.SIGTERM)
	return n
}

// probes returns all that `reflex probes` prints.
func (f *fleet) probes(line string) string {
	output, _ := f.command("reflex", append([]string{"probes"}, strings.Fields(line)...)...).CombinedOutput()
	return string(output)
}

func (f *fleet) await(text string, read func() string) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(t *assert.CollectT) { assert.Regexp(t, text, read()) }, 2*time.Minute, 200*time.Millisecond)
}

func (f *fleet) awaitProbes(line, text string) {
	f.t.Helper()
	f.await(text, func() string { return f.probes(line) })
}

func (f *fleet) job(on *node, name, estimate string) *exec.Cmd {
	job := f.command("reflex", "run", "--endpoint", on.jobs, "--name", name, "--estimate", estimate, "--", "sh", "-c", "echo stuck; exec sleep 300")
	require.NoError(f.t, job.Start())
	f.t.Cleanup(func() { _ = job.Process.Signal(syscall.SIGTERM); _ = job.Wait() })
	return job
}

const moreRules = `
@Name('kill_on_check') @Action(to='operation', call='host_probe.kill', pid=99999999, started=1)
select host.name as node from users.check#firstevent;

@Name('watching_reflex') select exporter from reflex.queue(exporter = 'sql')#firstevent;

@Name('loop') @Action(to='operation', call='probe_platform.list')
select node from operation.result(rule = 'kill_on_check' or rule = 'loop');
`

func TestIntegrationAServerAndTwoAgents(t *testing.T) {
	f, rules := newFleet(t), filepath.Join(t.TempDir(), "more.epl")
	require.NoError(t, os.WriteFile(rules, []byte(moreRules), 0o600))
	server := f.start("server", "processors::cep::rules: [examples/demo/probes.epl, "+rules+"]")
	one, two := f.start("db-1"), f.start("db-2")
	f.awaitProbes("nodes", `(?s)db-1.*db-2`)

	// The overdue job is cancelled on its own agent, although that was killed while the job ran.
	f.job(one, "backup", "1h")
	overdue := f.job(two, "backup", "6s")
	f.awaitProbes("get job_probe active -n db-2", "backup")
	two.Kill()
	two.Start()
	f.await(`job_cancelled.* name=backup node=db-2 last_words="stuck\\n"`, server.Log)
	require.EqualError(t, overdue.Wait(), "exit status 143")
	f.await(`operation.result: job_probe.cancel on db-2: ok`, server.Log)
	assert.Contains(t, f.probes("get job_probe active -n db-1"), "backup")
	assert.Contains(t, f.probes("get probe_platform audit -n db-2"), "rule job_overdue")

	// A probe is loaded and retuned. Its first event makes a rule ask for what the agent has not allowed.
	assert.Equal(t, "ok\n", f.probes("load command_probe/users -n db-1"))
	assert.Equal(t, "ok\n", f.probes("set command_probe/users interval 7s -n db-1"))
	assert.Equal(t, "7s\n", f.probes("get command_probe/users interval -n db-1"))
	f.await(`host_probe.kill on db-1: refused.*not in probe_platform::allow on db-1`, server.Log)
	assert.Contains(t, f.probes("call job_probe.submit name=x -n db-2"), "refused")

	// That refusal sets off a rule which feeds on its own results.
	f.await(`probe_platform.list on db-1: withheld`, server.Log)
	assert.Equal(t, 2, strings.Count(server.Log(), "probe_platform.list on db-1: ok"))

	// Agents come back by themselves, and remember what was loaded.
	server.Kill()
	one.Kill()
	server.Start()
	one.Start()
	f.awaitProbes("get command_probe/users interval -n db-1", "^7s")
	assert.Equal(t, "ok\n", f.probes("unload command_probe/users -n db-1"))
	assert.NotContains(t, f.probes("-n db-1"), "command_probe")
	f.awaitProbes("describe job_probe -n db-2", "upload_result boolean")

	assert.Regexp(t, `job_overdue +\d+`, f.probes("get cep rules"))
	assert.Contains(t, f.probes("get sql queue -o json"), `"dead_letters":0`)
	f.await("watching_reflex", server.Log)

	db, err := sql.Open("sqlite", filepath.Join(server.state, "reflex.db"))
	require.NoError(t, err)
	defer db.Close()
	f.await("^2$", func() string {
		var nodes int
		_ = db.QueryRow("select count(distinct node) from node_stats where cpu is not null and memory > 0").Scan(&nodes)
		return strconv.Itoa(nodes)
	})
}

func TestIntegrationAnAllowListBesideAnOpenListenerIsRefused(t *testing.T) {
	f := newFleet(t)
	command := f.command("otelcol-reflex", "--config", "examples/demo/agent.yaml",
		"--config", "yaml:receivers::otlp::protocols::grpc::endpoint: "+servers.FreeAddress(t), "--config", "yaml:service::pipelines::logs::receivers: [otlp]")
	command.Env = append(command.Env, "DEMO_NODE=a", "DEMO_STATE="+t.TempDir(), "DEMO_JOBS="+servers.FreeAddress(t))
	var output strings.Builder
	command.Stderr = &output
	require.NoError(t, command.Start())
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
	require.Error(t, command.Wait())
	assert.Contains(t, output.String(), "whoever can reach otlp")
}

// The agent has its default interval, sends all of its events, and is connected to a server.
func BenchmarkAnIdleAgent(b *testing.B) {
	f := newFleet(b)
	f.start("server")
	agent := f.start("db-1", "receivers::host_probe: {interval: 10s, subscribe: []}")
	f.awaitProbes("nodes", "db-1")
	read := func() hostaccess.Process {
		process, err := hostaccess.Host{}.Process(b.Context(), int32(agent.process.Process.Pid))
		require.NoError(b, err)
		return process
	}
	before := read()
	for b.Loop() {
		time.Sleep(2 * time.Minute)
	}
	after := read()
	b.ReportMetric(100*(after.CPUSeconds-before.CPUSeconds)/b.Elapsed().Seconds(), "%core")
	b.ReportMetric(float64(after.Resident)/1e6, "MB-resident")
	if status, err := os.ReadFile("/proc/" + strconv.Itoa(int(after.PID)) + "/status"); err == nil {
		_, rest, _ := strings.Cut(string(status), "RssAnon:")
		kilobytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		b.ReportMetric(kilobytes*1024/1e6, "MB-anonymous")
	}
}
