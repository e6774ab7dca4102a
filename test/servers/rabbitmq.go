//go:build unix

package servers

import (
	"bytes"
	"cmp"
	"encoding/json"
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
)

// RabbitMQVersion is a major version of RabbitMQ.
type RabbitMQVersion string

// RabbitMQ3 is Debian's package. RabbitMQ4 is conda-forge's, in $RABBITMQ4_PREFIX or else /opt/rabbitmq4.
const (
	RabbitMQ3 RabbitMQVersion = "3"
	RabbitMQ4 RabbitMQVersion = "4"
)

// RabbitMQServer is one node with the management plugin. Its administrator is guest, with the password guest.
type RabbitMQServer struct {
	*Server
	// Address is the host and port of AMQP, and URL is that with the administrator's login.
	Address, URL string
	// ManagementURL is the root of the HTTP API, without /api.
	ManagementURL string
}

// RabbitMQ starts a node, with any plugins beside management that need no port of their own, such as rabbitmq_amqp1_0.
func RabbitMQ(t testing.TB, version RabbitMQVersion, plugins ...string) *RabbitMQServer {
	program, erlang := findRabbitMQ(t, version)
	directory, address, management, mapper := t.TempDir(), FreeAddress(t), FreeAddress(t), FreeAddress(t)
	port := func(address string) string {
		_, port, _ := net.SplitHostPort(address)
		return port
	}
	write := func(name, format string, args ...any) string {
		path := filepath.Join(directory, name)
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
		return path
	}
	environment := []string{
		"HOME=" + directory, "PATH=" + erlang + ":" + os.Getenv("PATH"), "LANG=C.UTF-8",
		"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT=" + port(mapper),
		"RUNNING_UNDER_SYSTEMD=true", // the script then becomes the node, so signals reach it
		"RABBITMQ_NODENAME=rabbit@localhost", "RABBITMQ_DIST_PORT=" + port(FreeAddress(t)),
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
		"RABBITMQ_MNESIA_BASE=" + filepath.Join(directory, "data"), "RABBITMQ_LOG_BASE=" + directory, "RABBITMQ_LOGS=-",
		"RABBITMQ_CONF_ENV_FILE=" + write("env.conf", ""),
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + write("plugins", "[%s].\n", strings.Join(append(plugins, "rabbitmq_management"), ",")),
		"RABBITMQ_CONFIG_FILE=" + write("rabbitmq.conf", "listeners.tcp.1 = %s\nmanagement.tcp.ip = 127.0.0.1\nmanagement.tcp.port = %s\n"+
			"collect_statistics_interval = 500\nlog.console.level = warning\n", address, port(management)),
	}
	command := func(program string, arguments ...string) func() *exec.Cmd {
		return func() *exec.Cmd {
			command := exec.Command(program, arguments...)
			command.Dir, command.Env = directory, environment
			return command
		}
	}
	// Left to itself, Erlang would start a port mapper that outlives the test.
	Run(t, command(filepath.Join(erlang, "epmd")), Listening(mapper), syscall.SIGKILL)

	r := &RabbitMQServer{Address: address, URL: "amqp://guest:guest@" + address + "/", ManagementURL: "http://" + management}
	r.Server = Run(t, command(program), func() error {
		_, err := r.call(http.MethodGet, "overview", nil) // it fails for a moment after the port opens
		return cmp.Or(err, Listening(address)())
	}, syscall.SIGTERM)
	t.Cleanup(r.Kill) // a polite stop takes seconds
	return r
}

// findRabbitMQ returns the server's script, and the directory of the Erlang that it needs.
func findRabbitMQ(t testing.TB, version RabbitMQVersion) (program, erlang string) {
	if version == RabbitMQ3 {
		return find(t, "rabbitmq-server", "/usr/lib/rabbitmq/bin/rabbitmq-server"), "/usr/bin"
	}
	prefix := cmp.Or(os.Getenv("RABBITMQ4_PREFIX"), "/opt/rabbitmq4")
	program = filepath.Join(prefix, "lib/rabbitmq/sbin/rabbitmq-server")
	require.FileExists(t, program, "micromamba create -y -p %s -c conda-forge 'rabbitmq-server=4.2'", prefix)
	return program, filepath.Join(prefix, "bin")
}

// API calls the management API as the administrator, and returns the reply, which must be a success.
// The path follows /api/ and is escaped already. A body that is not nil is sent as JSON.
func (r *RabbitMQServer) API(t require.TestingT, method, path string, body any) []byte {
	reply, err := r.call(method, path, body)
	require.NoError(t, err)
	return reply
}

func (r *RabbitMQServer) call(method, path string, body any) ([]byte, error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequest(method, r.ManagementURL+"/api/"+path, &content)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth("guest", "guest")
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // an idle connection would look like a leak
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s %s", method, path, response.Status, reply)
	}
	return reply, err
}
