//go:build unix

package servers

import (
	"net"
	"os/exec"
	"syscall"
	"testing"
)

// JVM runs a Java source file under the Jolokia agent, whose user is reflex, with the password secret.
// The agent listens before the program has begun.
func JVM(t testing.TB, source string) At {
	agent, address := mavenJar(t, "org.jolokia", "jolokia-agent-jvm", "2.1.1", "javaagent"), FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	return At{Address: address, Server: Run(t, func() *exec.Cmd {
		return exec.Command(find(t, "default-jdk-headless", "java"), "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
			"-javaagent:"+agent+"=discoveryEnabled=false,user=reflex,password=secret,host="+host+",port="+port, source)
	}, Listening(address), syscall.SIGKILL)}
}
