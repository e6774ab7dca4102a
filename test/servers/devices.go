//go:build unix

package servers

import (
	_ "embed"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// At is a server with its address.
type At struct {
	*Server
	Address string
}

//go:embed modbus_device.py
var modbusDevice string

// Modbus starts pymodbus, with the registers that modbus_device.py describes.
func Modbus(t testing.TB) At {
	python, address := find(t, "python3-pymodbus python3-serial-asyncio", "/usr/bin/python3"), FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	return At{Run(t, func() *exec.Cmd { return exec.Command(python, "-c", modbusDevice, host, port) }, Listening(address), syscall.SIGTERM), address}
}

// The keys that S3 takes.
const (
	S3Key    = "reflex"
	S3Secret = "not-a-secret"
)

// S3 starts SeaweedFS, which checks signatures.
func S3(t testing.TB) At {
	weed := find(t, "seaweedfs (or take it from conda-forge)", "weed", "/opt/seaweedfs/bin/weed")
	directory, address := t.TempDir(), FreeAddress(t)
	keys := filepath.Join(directory, "keys.json")
	require.NoError(t, os.WriteFile(keys, fmt.Appendf(nil, `{"identities": [{"name": "reflex", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, S3Key, S3Secret), 0o600))
	host, port, _ := net.SplitHostPort(address)
	arguments := []string{
		"server", "-dir=" + directory, "-ip=" + host, "-ip.bind=" + host, "-master.volumeSizeLimitMB=64", "-master.raftHashicorp", "-volume.minFreeSpace=0",
		"-master.telemetry=false", "-s3", "-s3.config=" + keys, "-s3.port=" + port, "-s3.port.iceberg=0",
		"-s3.localSocket=" + filepath.Join(directory, "s"), "-filer.localSocket=" + filepath.Join(directory, "f"),
	}
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		_, port, _ := net.SplitHostPort(FreeAddress(t))
		arguments = append(arguments, "-"+flag+"="+port)
	}
	return At{Run(t, func() *exec.Cmd { return exec.Command(weed, arguments...) }, func() error {
		response, err := http.Get("http://" + address + "/status")
		if err != nil {
			return err
		}
		return response.Body.Close()
	}, syscall.SIGKILL), address}
}
