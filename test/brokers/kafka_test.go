//go:build integration && unix

package brokers

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/test/programs"
	"github.com/otelcol-reflex/reflex/test/servers"
)

func TestIntegrationTheKafkaExampleReadsABacklogPastPoison(t *testing.T) {
	kafka := servers.Kafka(t, "auto.create.topics.enable=true")
	client, err := kgo.NewClient(kgo.SeedBrokers(kafka.Address), kgo.AllowAutoTopicCreation(), kgo.DefaultProduceTopic("otlp_logs"), kgo.ConsumeTopics("reflex_matches"))
	require.NoError(t, err)
	defer client.Close()
	logs := ticks(0, 3)
	for _, record := range match.Records(logs) {
		record.Body().SetStr("an error")
	}
	trouble, _ := new(plog.ProtoMarshaler).MarshalLogs(logs)
	require.NoError(t, client.ProduceSync(t.Context(), kgo.KeyStringRecord("agent", "poison"), kgo.KeySliceRecord([]byte("agent"), trouble)).FirstErr())

	server := servers.Run(t, func() *exec.Cmd {
		command := exec.Command(programs.Path(t, root, "otelcol-reflex"), "--config", filepath.Join("examples", "kafka.yaml"),
			"--set", "extensions::file_storage::directory="+t.TempDir(), "--set", "service::telemetry::metrics::level=none")
		command.Dir, command.Env = root, []string{"KAFKA_BROKER=" + kafka.Address}
		return command
	}, func() error { return nil }, syscall.SIGKILL)

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var matches strings.Builder
	for !strings.Contains(matches.String(), "3 lines of trouble") {
		require.NoError(t, ctx.Err())
		client.PollFetches(ctx).EachRecord(func(record *kgo.Record) { matches.Write(record.Value) })
	}
	assert.NotContains(t, matches.String(), "an error")
	assert.Contains(t, server.Log(), `"offset": 0`)
}
