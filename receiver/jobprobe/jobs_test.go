//go:build unix

package jobprobe

import (
	"bufio"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/hostaccess"
	"github.com/otelcol-reflex/reflex/internal/job"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/probetest"
	"github.com/otelcol-reflex/reflex/test/servers"
)

type settings = map[string]any

// The test binary stands in for `reflex run`, whose flags it takes.
func init() {
	if len(os.Args) < 2 || os.Args[1] != "run" {
		return
	}
	var options job.Options
	flags := flag.NewFlagSet("run", flag.ExitOnError)
	flags.StringVar(&options.Endpoint, "endpoint", "", "")
	flags.StringVar(&options.Name, "name", "", "")
	flags.DurationVar(&options.Estimate, "estimate", 0, "")
	_ = flags.Parse(os.Args[2:])
	options.Command = flags.Args()
	status, _ := job.Run(options)
	os.Exit(status)
}

type rig struct {
	t        *testing.T
	endpoint string
	storage  *journal.Memory
}

func newRig(t *testing.T) *rig {
	t.Setenv("REFLEX_SPOOL", t.TempDir())
	return &rig{t, servers.FreeAddress(t), &journal.Memory{}}
}

func (r *rig) start() *probetest.Probe {
	return probetest.Start(r.t, NewFactory(), settings{
		"endpoint": r.endpoint, "ping_key": "key", "wrapper": os.Args[0], "max_active": 1, "grace": "2s",
		"jobs": settings{"nap": settings{"command": []any{"sleep", "120"}, "estimate": "1m"}},
	}, actiontest.HostWith(r.storage))
}

func (r *rig) wrap(command ...string) *exec.Cmd {
	return exec.Command(os.Args[0], append([]string{"run", "--endpoint", r.endpoint, "--estimate", "90s", "--"}, command...)...)
}

// launch starts a script, and returns once it has printed a line.
func (r *rig) launch(script string) (wrapper *exec.Cmd, line string) {
	wrapper = r.wrap("sh", "-c", script)
	output, err := wrapper.StdoutPipe()
	require.NoError(r.t, err)
	require.NoError(r.t, wrapper.Start())
	r.t.Cleanup(func() { _ = wrapper.Process.Kill(); _ = wrapper.Wait() })
	line, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(r.t, err)
	return wrapper, line
}

func status(wrapper *exec.Cmd) int {
	_ = wrapper.Wait()
	return wrapper.ProcessState.ExitCode()
}

func TestStreamsAndStatusPassThrough(t *testing.T) {
	r := newRig(t)
	p := r.start()
	input := strings.Repeat("0123456789abcdef", 1<<18)
	var stdout, stderr strings.Builder
	wrapper := r.wrap("sh", "-c", `cat; printf $REFLEX_JOB_ID >&2; exit 3`)
	wrapper.Stdin, wrapper.Stdout, wrapper.Stderr = strings.NewReader(input), &stdout, &stderr
	require.NoError(t, wrapper.Start())
	assert.Equal(t, 3, status(wrapper))
	assert.True(t, input == stdout.String())
	assert.Subset(t, p.Next("job.start"), settings{"job_id": stderr.String(), "name": "sh", "estimate_seconds": 90.0})
	assert.Subset(t, p.Next("job.error"), settings{"job_id": stderr.String(), "exit_code": int64(3)})

	require.EqualError(t, r.wrap("no-such-program").Run(), "exit status 127")
	assert.Contains(t, p.Next("job.error")["reason"], "not found")
}

func TestSignalsReachTheJob(t *testing.T) {
	wrapper, _ := newRig(t).launch(`trap 'exit 9' TERM; echo up; for i in $(seq 600); do sleep 0.1; done`)
	require.NoError(t, wrapper.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, 9, status(wrapper))
}

func TestWhatAJobLeavesRunningKeepsItsOutput(t *testing.T) {
	output, err := newRig(t).wrap("sh", "-c", `(sleep 1; echo later) & echo now`).Output()
	require.NoError(t, err)
	assert.Equal(t, "now\nlater\n", string(output))
}

func TestAJobThatRanWhileTheCollectorWasAwayIsReportedLater(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.wrap("true").Run())
	p := r.start()
	assert.Equal(t, p.Next("job.start")["job_id"], p.Next("job.complete")["job_id"])
}

func TestCancelEndsTheWholeTreePolitelyFirst(t *testing.T) {
	r := newRig(t)
	p := r.start()
	// The grandchild is an orphan, and ignores the polite request.
	wrapper, line := r.launch(`trap 'echo tidied >&2; exit 5' TERM; (sh -c 'trap "" TERM; echo $$; exec sleep 120' &); for i in $(seq 600); do sleep 0.1; done`)
	id := p.Next("job.start")["job_id"]
	assert.Subset(t, p.Do("cancel", settings{"job_id": id, "upload_result": true}), settings{"cancelled": true})
	event := p.Next("job.cancel")
	assert.Contains(t, event["output"], "tidied")
	assert.Equal(t, 5, status(wrapper))
	pid, _ := strconv.Atoi(strings.TrimSpace(line))
	_, err := hostaccess.Host{}.Process(t.Context(), int32(pid))
	require.ErrorIs(t, err, hostaccess.ErrGone)

	assert.Subset(t, p.Do("cancel", settings{"job_id": id}), settings{"cancelled": false, "message": "the job had already finished, so nothing was done"})
	assert.Equal(t, probe.NotFound, probe.ResultOf(p.Call(t.Context(), "cancel", settings{"job_id": "1"})).Status)
}

func TestAWrapperThatDiesIsAnError(t *testing.T) {
	r := newRig(t)
	p := r.start()
	wrapper, _ := r.launch(`for i in $(seq 600); do echo up; sleep 0.1; done`) // ends with its output
	p.Next("job.start")
	require.NoError(t, wrapper.Process.Kill())
	assert.Equal(t, "its wrapper has died", p.Next("job.error")["reason"])
}

func TestSubmittedJobsAreLimitedAndOutliveARestart(t *testing.T) {
	r := newRig(t)
	p := r.start()
	submit := func(name string) probe.Result {
		return probe.ResultOf(p.Call(t.Context(), "submit", settings{"name": name}))
	}
	assert.Equal(t, probe.Invalid, submit("rm").Status)
	assert.Equal(t, probe.OK, submit("nap").Status)
	assert.Equal(t, probe.Limited, submit("nap").Status)
	require.NoError(t, p.Write(t.Context(), "max_active", 2))
	assert.Equal(t, probe.OK, submit("nap").Status)
	p.Stop()

	p = r.start()
	active := p.Get("active").([]any)
	require.Len(t, active, 2)
	for _, one := range active {
		assert.Subset(t, p.Do("cancel", settings{"job_id": one.(settings)["job_id"]}), settings{"cancelled": true})
		assert.NotContains(t, p.Next("job.cancel"), "output")
	}
	assert.Empty(t, p.Get("active"))
}

func TestPings(t *testing.T) {
	r := newRig(t)
	p := r.start()
	ping := func(path string) int {
		response, err := http.Get(fmt.Sprintf("http://%s/ping/%s", r.endpoint, path))
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	assert.Equal(t, http.StatusNotFound, ping("wrong/backup"))
	assert.Equal(t, http.StatusBadRequest, ping("key/backup/256"))
	assert.Equal(t, http.StatusBadRequest, ping("key/backup/start?estimate=soon"))

	ping("key/backup/start?rid=a&estimate=10m")
	first := p.Next("job.start")
	assert.InDelta(t, 600, first["estimate_seconds"], 0)
	ping("key/backup/start?rid=b")
	second := p.Next("job.start")
	ping("key/backup/7?rid=a")
	assert.Subset(t, p.Next("job.error"), settings{"job_id": first["job_id"], "exit_code": int64(7)})
	ping("key/backup?rid=b")
	assert.Equal(t, second["job_id"], p.Next("job.complete")["job_id"])
	ping("key/cron")
	assert.NotContains(t, p.Next("job.complete"), "duration_seconds")
}
