//go:build packages && linux

package packages

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

func TestAnotherDistributionRelatesALogLineAMetricAndSpans(t *testing.T) {
	directory, example := t.TempDir(), filepath.Join(checkout(t), "examples/ocb")
	manifest := strings.NewReplacer("./build", directory, "../../..", checkout(t)).Replace(read(t, example, "builder-config.yaml"))
	require.NoError(t, os.WriteFile(directory+"/manifest.yaml", []byte(manifest), 0o600))
	run(t, root, "go", "tool", "builder", "--config", directory+"/manifest.yaml")

	otlp := servers.FreeAddress(t)
	collector := serve(t, example, otlp, directory+"/otelcol-custom", "--config=config.yaml", noMetrics,
		"--set=receivers::otlp::protocols::http::endpoint="+otlp, "--set=extensions::file_storage::directory="+t.TempDir())
	post := func(signal, format string, arguments ...any) {
		response, err := http.Post("http://"+otlp+"/v1/"+signal, "application/json", strings.NewReader(fmt.Sprintf(format, arguments...)))
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, http.StatusOK, response.StatusCode)
	}
	const shop = `"resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}`
	now := func() int64 { return time.Now().UnixNano() }

	post("logs", `{"resourceLogs": [{"scopeLogs": [{"logRecords": [{"timeUnixNano": "%d", "body": {"stringValue": "Deployed shop version 2.4"}}]}]}]}`, now())
	for _, counts := range []string{`"count": 9000, "bucketCounts": [9000, 0, 0]`, `"count": 9010, "bucketCounts": [9000, 0, 10]`} {
		post("metrics", `{"resourceMetrics": [{%s, "scopeMetrics": [{"metrics": [{"name": "http.server.request.duration", "histogram":
			{"aggregationTemporality": 2, "dataPoints": [{"timeUnixNano": "%d", "explicitBounds": [0.1, 2], %s}]}}]}]}]}`, shop, now(), counts)
	}
	for i := range 3 {
		post("traces", `{"resourceSpans": [{%s, "scopeSpans": [{"spans": [{"traceId": "%032d", "endTimeUnixNano": "%d", "status": {"code": 2}}]}]}]}`, shop, i+1, now())
	}
	awaitOutput(t, collector, fmt.Sprintf("service=shop version=2.4 p99_seconds=2 trace_id=%032d", 3))
}
