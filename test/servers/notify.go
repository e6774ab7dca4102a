//go:build unix

package servers

import (
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Notifications stands in for systemd's end of sd_notify.
type Notifications struct {
	Path string // for NOTIFY_SOCKET

	t      testing.TB
	socket net.PacketConn
}

// NotifySocket listens until the test ends.
func NotifySocket(t testing.TB) *Notifications {
	path := filepath.Join(t.TempDir(), "n")
	socket, err := net.ListenPacket("unixgram", path)
	require.NoError(t, err)
	n := &Notifications{Path: path, t: t, socket: socket}
	t.Cleanup(n.Close)
	return n
}

// Until waits for a message, and returns those that came before it.
func (n *Notifications) Until(message string) (before []string) {
	n.t.Helper()
	require.NoError(n.t, n.socket.SetReadDeadline(time.Now().Add(time.Minute)))
	for buffer := make([]byte, 4096); ; {
		size, _, err := n.socket.ReadFrom(buffer)
		require.NoError(n.t, err, "waiting for %s", message)
		if string(buffer[:size]) == message {
			return before
		}
		before = append(before, string(buffer[:size]))
	}
}

// Close stops listening, so that no sender waits for room.
func (n *Notifications) Close() { _ = n.socket.Close() }
