//go:build integration && unix

package devicereceiver

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/probe/probetest"
	"github.com/otelcol-reflex/reflex/test/servers"
)

func TestIntegrationPollingPymodbus(t *testing.T) {
	device := servers.Modbus(t)
	var many string // more than one request may read
	for address := 10; address < 300; address++ {
		many += fmt.Sprintf("{name: r%d, address: %[1]d},", address)
	}
	r := start(t, `poll:
  - modbus: %q
    unit: 2
    interval: 1s
    heartbeat: true
    decoder: {type: modbus, event: pump, registers: [%s
      {name: number, address: 0}, {name: bar, address: 1, type: int16, scale: 0.01}, {name: celsius, address: 2, type: float32},
      {name: total, address: 4, type: int64}, {name: model, address: 8, type: string, size: 4},
      {name: litres, table: input, address: 0, type: uint32, byte_order: cdab}, {name: missing, table: input, address: 500},
      {name: off, table: coil, address: 8}, {name: running, table: coil, address: 9}, {name: door, table: discrete, address: 0}]}`, device.Address, many)
	want := probetest.Event{"device.id": device.Address + "/2", "device.protocol": "modbus", "number": int64(2), "bar": -4.25, "celsius": 21.3, "total": int64(-1 << 40),
		"model": "pump", "litres": int64(70_000), "off": false, "running": true, "door": true, "r124": int64(124), "r125": int64(125), "r299": int64(299)}
	assert.Contains(t, r.Next("device.error")["error"], "illegal data address")
	assert.Subset(t, r.Next("pump"), want)
	assert.Equal(t, 1.0, r.Next("heartbeat")["interval_seconds"])

	device.Kill()
	r.Next("device.disconnect")
	device.Start()
	assert.Subset(t, r.Next("pump"), want)
}

func TestIntegrationFilesGoToABucket(t *testing.T) {
	server := servers.S3(t)
	client := s3.New(s3.Options{
		BaseEndpoint: new("http://" + server.Address), UsePathStyle: true, Region: "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider(servers.S3Key, servers.S3Secret, ""),
	})
	const config = `listen:
  - {http: "127.0.0.1:0", store: &store {s3: {endpoint: "http://%s", bucket: pictures, prefix: gate/, access_key_id: %s, secret_access_key: %s}}}
  - {tcp: "127.0.0.1:0", store: *store}`
	requireKept := func(event probetest.Event, content string) {
		key, ok := strings.CutPrefix(event["url"].(string), "s3://pictures/")
		require.True(t, ok && strings.HasPrefix(key, "gate/2"), event["url"])
		object, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: new("pictures"), Key: &key})
		require.NoError(t, err)
		defer object.Body.Close()
		kept, err := io.ReadAll(object.Body)
		require.NoError(t, err)
		require.True(t, content == string(kept))
		assert.Equal(t, "image/png", *object.ContentType)
	}
	_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("pictures")})
	require.NoError(t, err)

	stranger := start(t, config, server.Address, servers.S3Key, "guess")
	assert.Equal(t, http.StatusServiceUnavailable, stranger.status("/", picture))
	assert.Contains(t, stranger.Next("device.error")["error"], "SignatureDoesNotMatch")
	stranger.Stop()

	r := start(t, config, server.Address, servers.S3Key, servers.S3Secret)
	large := picture + strings.Repeat("0123456789", 1<<20)
	assert.Equal(t, http.StatusOK, r.status("/", large))
	requireKept(r.Next("device.file"), large)
	require.NoError(t, r.connect(1, picture).Close())
	requireKept(r.Next("device.file"), picture)
}

func TestIntegrationDevicesFollowTheirRows(t *testing.T) {
	for name, run := range map[string]func(testing.TB) *servers.Database{"postgres": servers.PostgreSQL, "mariadb": servers.MariaDB} {
		t.Run(name, func(t *testing.T) {
			database := run(t)
			followRows(t, database.Driver, database.NewDSN(t))
		})
	}
}
