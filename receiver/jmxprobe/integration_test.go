//go:build integration && unix

package jmxprobe

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/probetest"
	"github.com/otelcol-reflex/reflex/test/servers"
)

const jolokiaVersion = "2.1.1"

const declarations = `
username: reflex
password: secret
interval: 200ms
subscribe: ["pool.stats(size > 4)", pool.note, jmx.error]
attributes:
  heap: {mbean: "java.lang:type=Memory", attribute: HeapMemoryUsage, path: used, type: long}
  usage: {mbean: "java.lang:type=Memory", attribute: HeapMemoryUsage, type: map}
  size: {mbean: "test:type=Workers", attribute: Size, type: int, writable: true}
  serial: {mbean: "test:type=Workers", attribute: Serial, type: long}
operations:
  drain: {mbean: "test:type=Workers", operation: drain, parameters: [{name: reason}, {name: keep, type: int}]}
  gc: {mbean: "java.lang:type=Memory", operation: gc}
events:
  pool.stats: {attributes: [heap, size, serial]}
  pool.note: {notifications: "test:type=Workers"}
`

func startJVM(t *testing.T, address string) *servers.Server {
	home, err := os.UserHomeDir()
	require.NoError(t, err)
	jar := filepath.Join(home, ".m2/repository/org/jolokia/jolokia-agent-jvm", jolokiaVersion, "jolokia-agent-jvm-"+jolokiaVersion+"-javaagent.jar")
	if _, err := os.Stat(jar); err != nil {
		output, err := exec.Command("mvn", "-q", "dependency:get", "-Dtransitive=false", "-Dartifact=org.jolokia:jolokia-agent-jvm:"+jolokiaVersion+":jar:javaagent").CombinedOutput()
		require.NoError(t, err, "Maven and a JDK are needed; on Debian: apt-get install maven default-jdk-headless\n%s", output)
	}
	host, port, _ := net.SplitHostPort(address)
	jvm := servers.Run(t, func() *exec.Cmd {
		return exec.Command("java", "-javaagent:"+jar+"=discoveryEnabled=false,user=reflex,password=secret,host="+host+",port="+port, "testdata/Pool.java")
	}, servers.Listening(address), syscall.SIGKILL)
	require.Eventually(t, func() bool { return strings.Contains(jvm.Log(), "registered") }, time.Minute, 50*time.Millisecond)
	return jvm
}

func TestIntegrationARealJVM(t *testing.T) {
	address := servers.FreeAddress(t)
	jvm := startJVM(t, address)
	settings := request{"endpoint": "http://" + address + "/jolokia"}
	require.NoError(t, yaml.Unmarshal([]byte(declarations), &settings))
	p := probetest.Start(t, NewFactory(), settings, nil)

	assert.Positive(t, p.Get("heap"))
	assert.Contains(t, p.Get("usage"), "committed")
	assert.Nil(t, p.Do("gc", nil))
	_, err := p.Call(t.Context(), "drain", request{"reason": "x", "keep": -1})
	require.ErrorContains(t, err, "keep is negative")

	require.NoError(t, p.Write(t.Context(), "size", "9"))
	assert.Subset(t, p.Next("pool.stats"), request{"size": int64(9), "serial": int64(9007199254740993), "probe": "jmx_probe"}, "only samples over the threshold come")
	assert.Equal(t, "kept 2", p.Do("drain", request{"reason": `a "b"/c`, "keep": 2}))
	assert.Subset(t, p.Next("pool.note"), request{"type": "pool.drained", "message": `a "b"/c`, "user_data": "2"})

	jvm.Kill()
	p.Next("jmx.error")
	jvm.Start()
	require.Eventually(t, func() bool {
		_, _ = p.Call(t.Context(), "drain", request{"reason": "again", "keep": 1})
		return strings.Contains(probe.Text(p.Drain()), `"again"`)
	}, time.Minute, 200*time.Millisecond, "notifications come again after the JVM's restart")
}
