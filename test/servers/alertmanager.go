//go:build unix

package servers

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// AlertmanagerServer is an Alertmanager that notifies nobody.
type AlertmanagerServer struct {
	*Server
	URL string
}

// Alert is an active alert.
type Alert struct{ Labels, Annotations map[string]string }

// Alertmanager starts one, with clustering off.
func Alertmanager(t testing.TB) *AlertmanagerServer {
	program, directory, address := find(t, "prometheus-alertmanager", "prometheus-alertmanager", "alertmanager"), t.TempDir(), FreeAddress(t)
	config := filepath.Join(directory, "config.yaml")
	require.NoError(t, os.WriteFile(config, []byte("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n"), 0o600))
	return &AlertmanagerServer{URL: "http://" + address, Server: Run(t, func() *exec.Cmd {
		return exec.Command(program, "--config.file", config, "--storage.path", directory, "--web.listen-address", address, "--cluster.listen-address=")
	}, Listening(address), syscall.SIGTERM)}
}

// Active returns the alerts that have not ended.
func (a *AlertmanagerServer) Active(t require.TestingT) (alerts []Alert) {
	reply, err := http.Get(a.URL + "/api/v2/alerts")
	require.NoError(t, err)
	defer reply.Body.Close()
	require.NoError(t, json.NewDecoder(reply.Body).Decode(&alerts))
	return alerts
}
