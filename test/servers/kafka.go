//go:build unix

package servers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/otelcol-reflex/reflex/internal/hostaccess"
)

// kafkaProject has Maven fetch Apache's own jars.
const kafkaProject = `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>reflex</groupId><artifactId>kafka-for-tests</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>4.2.1</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>`

const kafkaSettings = `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@%[2]s
listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s
controller.listener.names=CONTROLLER
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
inter.broker.listener.name=PLAINTEXT
log.dirs=%[3]s
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
`

// KafkaServer is one broker in KRaft mode, with the default timeouts.
type KafkaServer struct {
	*Server
	Address string
}

// CPU returns the seconds of CPU time that the broker has used.
func (k *KafkaServer) CPU() float64 {
	process, err := hostaccess.Host{}.Process(k.t.Context(), int32(k.process.Pid))
	require.NoError(k.t, err)
	return process.CPUSeconds
}

// Kafka starts a broker. Each setting is a line of server.properties, in which $ADDRESS and $CONTROLLER stand for its own.
func Kafka(t testing.TB, settings ...string) *KafkaServer {
	t.Helper()
	dir, address, controller := t.TempDir(), FreeAddress(t), FreeAddress(t)
	path := func(name string) string { return filepath.Join(dir, name) }
	properties := fmt.Sprintf(kafkaSettings, address, controller, path("data")) +
		strings.NewReplacer("$ADDRESS", address, "$CONTROLLER", controller).Replace(strings.Join(settings, "\n"))
	require.NoError(t, os.WriteFile(path("server.properties"), []byte(properties), 0o600))
	require.NoError(t, os.WriteFile(path("pom.xml"), []byte(kafkaProject), 0o600))
	output, err := exec.Command(find(t, "maven", "mvn"), "-q", "-f", path("pom.xml"), "dependency:build-classpath", "-Dmdep.outputFile="+path("classpath")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	classpath, err := os.ReadFile(path("classpath"))
	require.NoError(t, err)
	java := func(args ...string) *exec.Cmd {
		options := []string{"-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", string(classpath)}
		return exec.Command(find(t, "default-jdk-headless", "java"), append(options, args...)...)
	}
	output, err = java("kafka.tools.StorageTool", "format", "--cluster-id", "cmVmbGV4LXRlc3RzLTAwMQ", "--config", path("server.properties")).CombinedOutput()
	require.NoError(t, err, "%s", output)

	ready := func() error {
		client, err := kgo.NewClient(kgo.SeedBrokers(address))
		if err != nil {
			return err
		}
		defer client.Close()
		return client.Ping(context.Background())
	}
	return &KafkaServer{Address: address, Server: Run(t, func() *exec.Cmd { return java("kafka.Kafka", path("server.properties")) }, ready, syscall.SIGKILL)}
}
