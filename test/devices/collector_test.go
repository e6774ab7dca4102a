//go:build integration && unix

package devices

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/identity"
	"github.com/otelcol-reflex/reflex/test/programs"
	"github.com/otelcol-reflex/reflex/test/servers"
)

// collector prepares to run the real one, in the repository's root. Each config is merged into those before it.
func collector(t testing.TB, configs ...string) *exec.Cmd {
	programs.Build(t, root)
	command := exec.Command("bin/otelcol-reflex", "--set", "service::telemetry::metrics::level=none")
	for _, config := range configs {
		command.Args = append(command.Args, "--config", config)
	}
	command.Dir = root
	return command
}

func TestIntegrationTheExample(t *testing.T) {
	directory, boats, meters, cameras, console := t.TempDir(), servers.FreeAddress(t), servers.FreeAddress(t), servers.FreeAddress(t), servers.FreeAddress(t)
	example, err := os.ReadFile(root + "/examples/devices.yaml")
	require.NoError(t, err)
	config := "yaml:" + strings.NewReplacer("localhost:10110", boats, "localhost:10111", meters, "localhost:10112", cameras, "./state", directory,
		"  console:", fmt.Sprintf("  console: {endpoint: %q, token: a-token-for-the-test}", console)).Replace(string(example))
	server := servers.Run(t, func() *exec.Cmd { return collector(t, config) }, servers.Listening(cameras), syscall.SIGTERM)

	send := func(network, address, data string) {
		conn, err := net.Dial(network, address)
		require.NoError(t, err)
		defer conn.Close()
		_, err = conn.Write([]byte(data))
		require.NoError(t, err)
	}
	send("tcp", boats, summed("$SDDPT,1.5,0.5,"))
	send("udp", meters, "\xaa\x55\x00\x00\x00\x07\x08\xfd\x01\x48\xb2")
	response, err := http.Post("http://"+cameras+"/?device=gate", "", strings.NewReader("GIF89a"))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	for _, match := range []string{"127.0.0.1 has 1.5 m under its keel", "Meter 7 has been opened", ".gif"} {
		require.Eventually(t, func() bool { return strings.Contains(server.Log(), match) }, time.Minute, 50*time.Millisecond, match)
	}

	list := exec.Command(root+"/bin/reflex", "probes", "get", "device", "devices", "--endpoint", console)
	list.Env = append(os.Environ(), "REFLEX_TOKEN=a-token-for-the-test")
	output, err := list.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "gate")

	server.Stop()
	output, err = collector(t, config, "yaml:extensions::probe_platform::allow: [job_probe.cancel]").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "whoever can reach device::listen::0 and device::listen::1 and device::listen::2")
}

// BenchmarkConnections measures how much the collector's resident memory grows for each of 10,000 devices that
// each send five sentences a second. It leaves out the kernel's own buffers.
func BenchmarkConnections(b *testing.B) {
	const devices = 10_000
	keys, client := identity.New(b, "reflex")
	for name, security := range map[string]string{"tcp": "", "tls": fmt.Sprintf("tls: {cert_file: %q, key_file: %[1]q}", keys)} {
		b.Run(name, func(b *testing.B) {
			address, marks := servers.FreeAddress(b), servers.FreeAddress(b)
			var command *exec.Cmd
			servers.Run(b, func() *exec.Cmd {
				command = collector(b, fmt.Sprintf(`yaml:{exporters: {nop: }, service: {pipelines: {logs: {receivers: [device], exporters: [nop]}}},
					receivers: {device: {workers: 1, listen: [{tcp: %q, decoder: nmea, identify: port, %s}, {http: %q, decoder: nmea}]}}}`, address, security, marks))
				return command
			}, servers.Listening(marks), syscall.SIGTERM)
			resident := func() float64 {
				response, err := http.Post("http://"+marks, "", strings.NewReader(cycle)) // answered after all that is queued
				require.NoError(b, err)
				require.NoError(b, response.Body.Close())
				memory, err := (&process.Process{Pid: int32(command.Process.Pid)}).MemoryInfo()
				require.NoError(b, err)
				return float64(memory.RSS)
			}
			before, conns := resident(), make([]net.Conn, devices)
			for i := range conns {
				conn, err := net.Dial("tcp", address)
				require.NoError(b, err)
				if conns[i] = conn; security != "" {
					conns[i] = tls.Client(conn, client)
				}
				defer conn.Close()
				_, err = conns[i].Write([]byte(cycle))
				require.NoError(b, err)
			}
			for range 10 { // long enough for the garbage to reach its usual height
				for _, conn := range conns {
					_, err := conn.Write([]byte(cycle))
					require.NoError(b, err)
				}
				time.Sleep(time.Second)
			}
			b.ReportMetric((resident()-before)/devices/1000, "KB/connection")
		})
	}
}
