//go:build unix

package servers

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// MosquittoServer is an MQTT broker that keeps its sessions when it is stopped politely.
type MosquittoServer struct {
	*Server
	Address string
}

// Mosquitto starts one that anybody may use. Further lines of mosquitto.conf follow its listener's, and win.
func Mosquitto(t testing.TB, settings ...string) *MosquittoServer {
	program, directory, address := find(t, "mosquitto", "mosquitto", "/usr/sbin/mosquitto"), t.TempDir(), FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	account, err := user.Current() // as root it would otherwise become a user who cannot read the directory
	require.NoError(t, err)
	config := filepath.Join(directory, "mosquitto.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `user %s
persistence true
persistence_location %s/
max_queued_messages 0
set_tcp_nodelay true
listener %s %s
allow_anonymous true
%s
`, account.Username, directory, port, host, strings.Join(settings, "\n")), 0o600))
	m := &MosquittoServer{Address: address, Server: Run(t, func() *exec.Cmd {
		return exec.Command(program, "-c", config)
	}, Listening(address), syscall.SIGTERM)}
	t.Cleanup(m.Kill) // it misses a SIGTERM that comes just after it has begun to listen
	return m
}
