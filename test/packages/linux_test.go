//go:build packages && linux

package packages

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

func TestLinuxPackages(t *testing.T) {
	dist, unpacked := t.TempDir(), t.TempDir()
	run(t, root, "make", "package", "DIST="+dist, "PLATFORMS=linux/"+runtime.GOARCH)
	built := func(pattern string) string {
		paths, err := filepath.Glob(filepath.Join(dist, pattern))
		require.NoError(t, err)
		require.Len(t, paths, 1)
		return paths[0]
	}
	run(t, dist, "sha256sum", "--check", "SHA256SUMS")
	run(t, dist, "dpkg-deb", "--extract", built("*.deb"), unpacked)

	t.Run("each holds what users need", func(t *testing.T) {
		installed := []string{
			"/usr/bin/reflex", "/usr/bin/otelcol-reflex", "/etc/reflex/config.yaml", "/etc/reflex/rules/jobs.epl",
			"/usr/lib/systemd/system/reflex.service", "/usr/share/bash-completion/completions/reflex", "/usr/share/fish/vendor_completions.d/reflex.fish",
		}
		for _, path := range installed {
			assert.FileExists(t, unpacked+path)
		}
		assert.Subset(t, strings.Fields(run(t, dist, "rpm", "--query", "--list", "--package", built("*.rpm"))), installed)
		assert.Contains(t, run(t, dist, "dpkg-deb", "--info", built("*.deb"), "conffiles"), "/etc/reflex/rules/jobs.epl")
		assert.Contains(t, run(t, dist, "tar", "-tzf", built("*.tar.gz")), "/otelcol-reflex\n")
		assert.Contains(t, run(t, dist, unpacked+"/usr/bin/reflex", "--version"), run(t, dist, "dpkg-deb", "--field", built("*.deb"), "Version"))
	})
	t.Run("the overdue-job example", func(t *testing.T) {
		cancelsAnOverdueJob(t, unpacked+"/usr/bin", unpacked+"/usr/share/reflex")
	})

	unit := strings.NewReplacer("/usr/bin/", unpacked+"/usr/bin/", "/etc/reflex/", unpacked+"/etc/reflex/").
		Replace(read(t, unpacked, "usr/lib/systemd/system/reflex.service"))
	t.Run("systemd finds no fault in the unit", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "reflex.service")
		require.NoError(t, os.WriteFile(path, []byte(unit), 0o600))
		require.NoError(t, os.Chmod(path, 0o644))
		assert.NotContains(t, run(t, dist, "systemd-analyze", "verify", "--man=no", path), "reflex")
	})
	t.Run("the unit's command runs the default config", func(t *testing.T) { runsAsTheUnitSays(t, unit, unpacked) })
}

func runsAsTheUnitSays(t *testing.T, unit, unpacked string) {
	setting := func(key string) string {
		return regexp.MustCompile(`(?m)^` + key + `=(.*)`).FindStringSubmatch(unit)[1]
	}
	systemd, jobs := servers.NotifySocket(t), servers.FreeAddress(t)
	name, value, _ := strings.Cut(setting("Environment"), "=")
	t.Setenv(name, value)
	t.Setenv("NOTIFY_SOCKET", systemd.Path)
	t.Setenv("WATCHDOG_USEC", "2000000")
	t.Setenv("REFLEX_SPOOL", t.TempDir())
	metrics := servers.FreeAddress(t)
	host, port, _ := net.SplitHostPort(metrics)
	collector := serve(t, t.TempDir(), jobs, "sh", "-c", "exec "+setting("ExecStart")+` "$@"`, "sh",
		"--set=receivers::job_probe::endpoint="+jobs, "--set=extensions::console::endpoint="+servers.FreeAddress(t),
		"--set=receivers::otlp::protocols::grpc::endpoint="+servers.FreeAddress(t), "--set=receivers::otlp::protocols::http::endpoint="+servers.FreeAddress(t),
		"--config=yaml:{extensions: {phi_accrual: {}}, service: {extensions: [phi_accrual]}}",
		"--config=yaml:service::telemetry::metrics::readers: [{pull: {exporter: {prometheus: {host: "+host+", port: "+port+
			", without_scope_info: true, without_type_suffix: true, without_units: true}}}}]") // the default, but for the port

	systemd.Until("READY=1")
	for range 5 { // with no input
		systemd.Until("WATCHDOG=1")
	}
	systemd.Close()
	require.NoError(t, exec.Command(unpacked+"/usr/bin/reflex", "run", "--endpoint", jobs, "--name", "render", "--estimate", "100ms", "--", "sleep", "1").Run())
	awaitOutput(t, collector, "job_overdue: Job render on ")
	t.Run("it has all that the dashboard shows", func(t *testing.T) { hasTheDashboardsSeries(t, metrics) })
}
