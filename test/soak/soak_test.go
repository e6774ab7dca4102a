//go:build integration && linux

// Package soak runs every component at once for a long time, and checks that no collector grows. `make soak` runs it.
package soak

import (
	"context"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

var (
	duration = flag.Duration("soak", 30*time.Minute, "how long the load lasts")
	binaries = flag.String("bin", "../../bin", "the directory of otelcol-reflex and reflex")
	report   = flag.String("report", "", "a directory for the samples, the logs and the profiles")
)

// rig is a server with an agent, a cluster of two, and all that they talk to.
type rig struct {
	t           *testing.T
	environment []string
	addresses   map[string]string // by the variable that names each in the configs

	rabbitMQ      *servers.RabbitMQServer
	ledgers       map[string]*ledger
	restartable   []*servers.Server
	server, agent *collector
	members       []*collector

	ctx    context.Context // ends the chores
	chores sync.WaitGroup
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, rabbitMQ: servers.RabbitMQ(t, servers.RabbitMQ4)}
	for _, queue := range []string{"amqp", "amqp1"} {
		r.rabbitMQ.API(t, http.MethodPut, "queues/%2F/"+queue, map[string]any{"durable": true})
	}
	r.ledgers = map[string]*ledger{"server": {awaited: map[string]bool{}}, "cluster": {awaited: map[string]bool{}}}
	routes := http.NewServeMux()
	for name, l := range r.ledgers {
		routes.Handle("/"+name, l)
	}
	webhook := httptest.NewServer(routes)
	t.Cleanup(webhook.Close)
	mosquitto, jvm := servers.Mosquitto(t), servers.JVM(t, "../../receiver/jmxprobe/testdata/Pool.java")
	r.restartable = []*servers.Server{mosquitto.Server, jvm.Server}
	r.addresses = map[string]string{
		"RABBITMQ": r.rabbitMQ.URL, "MANAGEMENT": r.rabbitMQ.ManagementURL, "MOSQUITTO": mosquitto.Address,
		"JVM": jvm.Address, "KAFKA": servers.Kafka(t).Address, "WEBHOOK": webhook.URL,
	}
	for _, name := range []string{"OPAMP", "SERVER_GRPC", "JOBS", "DEVICE_TCP", "DEVICE_UDP", "DEVICE_HTTP"} {
		r.addresses[name] = servers.FreeAddress(t)
	}
	r.environment = append(os.Environ(), "REFLEX_SPOOL="+t.TempDir())
	for name, address := range r.addresses {
		r.environment = append(r.environment, name+"="+address)
	}
	r.server = r.startCollector("server", "server", "orders.epl", "server.epl")
	r.agent = r.startCollector("agent", "agent")
	for _, name := range []string{"member-1", "member-2"} {
		r.members = append(r.members, r.startCollector(name, "member", "orders.epl", "member.epl"))
	}
	r.await(r.server, "POST /nodes/local/probes/rabbitmq_topology/operations/adopt {}")
	r.await(r.server, "GET /nodes/agent/probes")
	for _, member := range r.members {
		r.await(member, "GET /rules/unpaid/waiting")
	}
	return r
}

func (r *rig) await(c *collector, line string) {
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		_, err := c.api(line)
		assert.NoError(t, err)
	}, time.Minute, time.Second)
}

func (r *rig) command(program string, arguments ...string) *exec.Cmd {
	path, err := filepath.Abs(filepath.Join(*binaries, program))
	assert.NoError(r.t, err)
	command := exec.Command(path, arguments...)
	command.Env = append(command.Env, r.environment...)
	return command
}

func (r *rig) collectors() []*collector { return append([]*collector{r.server, r.agent}, r.members...) }

// every repeats a chore until the load ends. It may fail now and then, as while a broker is away.
func (r *rig) every(period time.Duration, name string, chore func(round int) error) {
	r.chores.Go(func() {
		var failures []error
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		for round := 0; ; round++ {
			if err := chore(round); err != nil {
				failures = append(failures, err)
			}
			select {
			case <-ticker.C:
			case <-r.ctx.Done():
				if len(failures) > 0 {
					r.t.Logf("%s failed %d times of %d, last with: %v", name, len(failures), round+1, failures[len(failures)-1])
				}
				assert.LessOrEqual(r.t, len(failures), 1+round/100, "the failures of %s", name)
				return
			}
		}
	})
}

func TestSoak(t *testing.T) {
	r := newRig(t)
	var stop context.CancelFunc
	r.ctx, stop = context.WithCancel(t.Context())
	defer r.chores.Wait()
	defer stop()
	r.sendTelemetry()
	r.runDevices()
	r.runJobs()
	r.operate()

	began, lastRestart := time.Now(), time.Now()
	for i := 1; i <= sampleCount; i++ {
		time.Sleep(time.Until(began.Add(*duration * time.Duration(i) / sampleCount)))
		for _, c := range r.collectors() {
			c.takeSample(t, time.Since(began))
		}
		if time.Since(lastRestart) > min(*duration*2/5, 4*time.Minute) {
			r.interrupt()
			lastRestart = time.Now()
		}
	}
	for _, c := range r.collectors() {
		c.checkFlat(t)
	}
	checkCarried(t, r.server)
	checkCarried(t, r.members...)
	stop()
	r.chores.Wait()
	for name, l := range r.ledgers {
		l.checkSettled(t, name)
	}
}
