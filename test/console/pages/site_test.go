//go:build integration && unix

// Package pages tests the console's pages in Chromium, against real collectors.
package pages

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/test/console/browser"
	"github.com/otelcol-reflex/reflex/test/programs"
	"github.com/otelcol-reflex/reflex/test/servers"
)

const root = "../../.."

// site is a server, and a browser that its printed link has logged in.
type site struct {
	*browser.Browser
	t                                  *testing.T
	environment                        []string
	console, otlp, opamp, devices, url string
	// Until the hooks are mended, oncall is down and tickets refuses everything.
	mended atomic.Bool
}

func newSite(t *testing.T, overrides ...string) *site {
	programs.Build(t, root)
	s := &site{t: t, console: servers.FreeAddress(t), otlp: servers.FreeAddress(t), opamp: servers.FreeAddress(t), devices: servers.FreeAddress(t)}
	hooks := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case s.mended.Load():
		case r.URL.Path == "/oncall":
			http.Error(w, "upstream connect error", http.StatusServiceUnavailable)
		default:
			http.Error(w, "<b>the project is archived</b>", http.StatusUnprocessableEntity)
		}
	}))
	t.Cleanup(hooks.Close)
	s.environment = append(os.Environ(), "DEMO_TOKEN=fleet", "REFLEX_TOKEN=operator", "REFLEX_SPOOL="+t.TempDir(), "REFLEX_CONSOLE="+s.console,
		"DEMO_OPAMP="+s.opamp, "DEMO_OTLP="+s.otlp, "DEVICES="+s.devices, "HOOKS="+hooks.URL)
	server := s.run(s.otlp, nil, append([]string{"examples/demo/server.yaml", "test/console/pages/testdata/server.yaml"}, overrides...)...)

	findLink := func() []string { return regexp.MustCompile(`(http://\S+)/#login=\S+`).FindStringSubmatch(server.Log()) }
	require.Eventually(t, func() bool { return findLink() != nil }, time.Minute, 20*time.Millisecond, "the collector printed no link")
	link := findLink()
	s.url, s.Browser = link[1], browser.New(t)
	s.Open(link[0])
	s.See("Events a second")
	return s
}

func (s *site) run(listens string, environment []string, configs ...string) *servers.Server {
	environment = append(append(environment, "DEMO_STATE="+s.t.TempDir()), s.environment...)
	return servers.Run(s.t, func() *exec.Cmd {
		command := exec.Command("bin/otelcol-reflex")
		for _, config := range configs {
			command.Args = append(command.Args, "--config", config)
		}
		command.Dir, command.Env = root, environment
		return command
	}, servers.Listening(listens), syscall.SIGKILL)
}

// agent starts one, and returns it with the address of its job probe.
func (s *site) agent(name string) (agent *servers.Server, jobs string) {
	jobs = servers.FreeAddress(s.t)
	return s.run(jobs, []string{"DEMO_NODE=" + name, "DEMO_JOBS=" + jobs}, "examples/demo/agent.yaml",
		"yaml:extensions::probe_platform::allow: [job_probe.cancel, probe_platform.load, probe_platform.unload, command_probe/*.interval, command_probe/*.subscribe]"), jobs
}

// job starts one that never ends by itself.
func (s *site) job(jobs, name, estimate string) *exec.Cmd {
	job := exec.Command("bin/reflex", "run", "--endpoint", jobs, "--name", name, "--estimate", estimate, "--", "sleep", "300")
	job.Dir, job.Env = root, s.environment
	require.NoError(s.t, job.Start())
	s.t.Cleanup(func() { _ = job.Process.Signal(syscall.SIGTERM); _ = job.Wait() })
	return job
}

func (s *site) visit(path string) { s.Open(s.url + path) }

// await loads a page that does not refresh itself until it has the text.
func (s *site) await(path, text string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		s.visit(path)
		s.See("Overview")
		if s.SeeNo("Loading…"); strings.Contains(s.Text(), text) {
			break
		}
	}
	s.See(text)
}

type properties = map[string]any

// send posts events of one type, which happen now.
func (s *site) send(event string, each ...properties) {
	s.t.Helper()
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, values := range each {
		record := records.AppendEmpty()
		record.SetEventName(event)
		record.SetTimestamp(pcommon.NewTimestampFromTime(time.Now()))
		require.NoError(s.t, record.Attributes().FromRaw(values))
	}
	body, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
	require.NoError(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, "http://"+s.otlp+"/v1/logs", bytes.NewReader(body))
	require.NoError(s.t, err)
	request.Header = http.Header{"Content-Type": {"application/x-protobuf"}, "Authorization": {"Bearer fleet"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	require.NoError(s.t, response.Body.Close())
	require.Equal(s.t, http.StatusOK, response.StatusCode)
}
