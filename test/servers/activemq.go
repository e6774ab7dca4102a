//go:build unix

package servers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const activeMQHome = "/usr/share/activemq"

// activeMQConfig keeps messages in KahaDB, synced as by default.
const activeMQConfig = `<beans xmlns="http://www.springframework.org/schema/beans">
  <broker xmlns="http://activemq.apache.org/schema/core" useJmx="false" advisorySupport="false" dataDirectory="data">
    <persistenceAdapter><kahaDB directory="data" journalMaxFileLength="8388608"/></persistenceAdapter>
    <plugins>
      <simpleAuthenticationPlugin><users><authenticationUser username="reflex" password="secret" groups="users"/></users></simpleAuthenticationPlugin>
      <authorizationPlugin><map><authorizationMap><authorizationEntries>
        <authorizationEntry queue="test.>" read="users" write="users" admin="users"/>
        <authorizationEntry queue="ActiveMQ.DLQ" read="users" write="users" admin="users"/>
        <authorizationEntry topic=">" read="users" write="users" admin="users"/>
      </authorizationEntries></authorizationMap></map></authorizationPlugin>
    </plugins>
    <transportConnectors>
      <transportConnector name="openwire" uri="tcp://%s"/>
      <transportConnector name="amqp" uri="amqp://%s?transport.transformer=jms"/>
    </transportConnectors>
  </broker>
</beans>`

// ActiveMQServer is Debian's ActiveMQ Classic. Its user is reflex, with the password secret, who may use
// any topic, and the queues whose names begin with "test.".
type ActiveMQServer struct {
	*Server
	// Address is the host and port of AMQP 1.0, and OpenWire is that of JMS clients.
	Address, OpenWire string
	// ClassPath holds the broker's libraries, among them its JMS client.
	ClassPath string
}

// ActiveMQ starts one. Debian builds it without its AMQP module, which therefore comes from Maven.
func ActiveMQ(t testing.TB) *ActiveMQServer {
	broker, err := filepath.EvalSymlinks(find(t, "activemq", activeMQHome+"/lib/activemq-broker.jar"))
	require.NoError(t, err)
	versioned, _ := filepath.Glob(filepath.Join(filepath.Dir(broker), "activemq-broker-*.jar"))
	require.NotEmpty(t, versioned)
	version := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(versioned[0]), "activemq-broker-"), ".jar")

	a := &ActiveMQServer{Address: FreeAddress(t), OpenWire: FreeAddress(t), ClassPath: strings.Join([]string{
		activeMQHome + "/lib/*", activeMQHome + "/lib/optional/*",
		mavenJar(t, "org.apache.activemq", "activemq-amqp", version), mavenJar(t, "org.apache.qpid", "proton-j", "0.33.10"),
	}, ":")}
	directory := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(directory, "activemq.xml"), fmt.Appendf(nil, activeMQConfig, a.OpenWire, a.Address), 0o600))
	a.Server = Run(t, func() *exec.Cmd {
		command := exec.Command("java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", a.ClassPath,
			"org.apache.activemq.console.command.ShellCommand", "start", "xbean:file:activemq.xml?validate=false")
		command.Dir = directory
		return command
	}, Listening(a.Address), syscall.SIGTERM)
	t.Cleanup(a.Kill) // a polite stop takes seconds
	return a
}

// mavenJar returns a library's path in the local repository, having fetched it if need be.
func mavenJar(t testing.TB, group, artifact, version string, classifier ...string) string {
	home, err := os.UserHomeDir()
	require.NoError(t, err)
	jar := filepath.Join(home, ".m2/repository", strings.ReplaceAll(group, ".", "/"), artifact, version,
		strings.Join(append([]string{artifact, version}, classifier...), "-")+".jar")
	if _, err := os.Stat(jar); err != nil {
		coordinates := strings.Join(append([]string{group, artifact, version, "jar"}, classifier...), ":")
		output, err := exec.Command(find(t, "maven", "mvn"), "-q", "dependency:get", "-Dtransitive=false", "-Dartifact="+coordinates).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	return jar
}
