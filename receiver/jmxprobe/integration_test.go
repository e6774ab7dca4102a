//go:build integration && unix

package jmxprobe

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/probetest"
	"github.com/otelcol-reflex/reflex/test/servers"
)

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

func TestIntegrationARealJVM(t *testing.T) {
	jvm := servers.JVM(t, "testdata/Pool.java")
	require.Eventually(t, func() bool { return strings.Contains(jvm.Log(), "registered") }, time.Minute, 50*time.Millisecond)
	settings := request{"endpoint": "http://" + jvm.Address + "/jolokia"}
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
