//go:build integration && linux

package soak

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

const token = "soak"

// collector is a process in a directory of its own.
type collector struct {
	*servers.Server
	name, dir                     string
	otlp, console, pprof, metrics string
	pid                           int
	watchdog                      *servers.Notifications
	samples                       []sample
}

// startCollector runs the config of a role, in testdata, with the given files of rules.
func (r *rig) startCollector(name, role string, rules ...string) *collector {
	t := r.t
	c := &collector{name: name, dir: t.TempDir(), watchdog: servers.NotifySocket(t)}
	for _, address := range []*string{&c.otlp, &c.console, &c.pprof, &c.metrics} {
		*address = servers.FreeAddress(t)
	}
	require.NoError(t, os.Mkdir(filepath.Join(c.dir, "rules"), 0o700))
	for _, file := range rules {
		text, err := os.ReadFile(testdata(t, file))
		require.NoError(t, err)
		require.NoError(t, c.writeRules(file, string(text)))
	}
	_, metricsPort, _ := net.SplitHostPort(c.metrics)
	process := r.command("otelcol-reflex", "--config", testdata(t, "common.yaml"), "--config", testdata(t, role+".yaml"))
	process.Dir = c.dir
	process.Env = append(process.Env, "NODE="+name, "OTLP="+c.otlp, "CONSOLE="+c.console, "PPROF="+c.pprof, "METRICS_PORT="+metricsPort,
		"NOTIFY_SOCKET="+c.watchdog.Path, "WATCHDOG_USEC=10000000", "GODEBUG=memprofilerate=65536")
	c.Server = servers.Run(t, func() *exec.Cmd { return process }, servers.Listening(c.pprof), syscall.SIGKILL)
	c.pid = process.Process.Pid
	c.watchdog.Until("READY=1")
	return c
}

func testdata(t testing.TB, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	require.NoError(t, err)
	return path
}

func (c *collector) writeRules(file, text string) error {
	return os.WriteFile(filepath.Join(c.dir, "rules", file), []byte(text), 0o600)
}

// api calls the console. The line is a method, a path and perhaps a body.
func (c *collector) api(line string) (string, error) {
	parts := append(strings.SplitN(line, " ", 3), "")
	return call(parts[0], "http://"+c.console+"/api/v1"+parts[1], "application/json", parts[2])
}

func call(method, url, contentType, body string) (string, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", contentType)
	request.Close = true // so that connections come and go
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = cmp.Or(err, fmt.Errorf("%s %s: %s %.300s", method, url, response.Status, reply))
	}
	return string(reply), err
}

func get(url string) (string, error) { return call(http.MethodGet, url, "", "") }
