//go:build packages && linux

// Package packages runs Reflex as its users install it. `make test-packages` runs these tests, which build it several times.
package packages

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

const (
	root     = "../.."
	module   = "github.com/otelcol-reflex/reflex"
	patience = time.Minute
	// noMetrics frees the default port of the collector's own metrics.
	noMetrics = "--set=service::telemetry::metrics::level=none"
)

// run runs a command in a directory, and returns all that it printed.
func run(t *testing.T, directory, program string, arguments ...string) string {
	t.Helper()
	command := exec.Command(program, arguments...)
	command.Dir = directory
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func checkout(t *testing.T) string {
	path, err := filepath.Abs(root)
	require.NoError(t, err)
	return path
}

func read(t *testing.T, path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

// serve starts a collector in a directory, and waits until it listens on address.
func serve(t *testing.T, directory, address, program string, arguments ...string) *servers.Server {
	return servers.Run(t, func() *exec.Cmd {
		command := exec.Command(program, arguments...)
		command.Dir = directory
		return command
	}, servers.Listening(address), syscall.SIGTERM)
}

func awaitOutput(t *testing.T, collector *servers.Server, text string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(collector.Log(), text) }, patience, 50*time.Millisecond, "waiting for %q", text)
}

// cancelsAnOverdueJob follows examples/jobs.yaml, with the programs in bin and the examples under share.
func cancelsAnOverdueJob(t *testing.T, bin, share string) {
	t.Setenv("REFLEX_STATE", t.TempDir())
	t.Setenv("REFLEX_SPOOL", t.TempDir())
	jobs := servers.FreeAddress(t)
	collector := serve(t, share, jobs, bin+"/otelcol-reflex", "--config=examples/jobs.yaml", "--set=receivers::job_probe::endpoint="+jobs, noMetrics)

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	job := exec.CommandContext(ctx, bin+"/reflex", "run", "--endpoint", jobs, "--name", "render", "--estimate", "1s", "--", "sleep", "120")
	require.Error(t, job.Run())
	assert.Equal(t, 128+int(syscall.SIGTERM), job.ProcessState.ExitCode())
	awaitOutput(t, collector, "job_overdue: Job render on ")
	awaitOutput(t, collector, "job_cancelled: Job render was cancelled")
}

// It installs the last commit, not the working tree.
func TestGoInstallFromAGitURL(t *testing.T) {
	bin, commit := t.TempDir(), strings.TrimSpace(run(t, root, "git", "rev-parse", "HEAD"))
	for name, value := range map[string]string{
		"GOBIN": bin, "GOPRIVATE": module, "GIT_ALLOW_PROTOCOL": "file", "GIT_CONFIG_COUNT": "1",
		"GIT_CONFIG_KEY_0": "url.file://" + checkout(t) + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + module,
	} {
		t.Setenv(name, value)
	}
	run(t, bin, "go", "install", module+"/cmd/...@"+commit)
	assert.Contains(t, run(t, bin, bin+"/reflex", "--version"), "reflex version v")
	installed := run(t, bin, "go", "list", "-m", "-f", "{{.Dir}}", module+"@"+commit)
	cancelsAnOverdueJob(t, bin, strings.TrimSpace(installed))
}
