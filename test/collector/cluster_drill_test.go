//go:build integration && unix

package collector

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

// Beside drillRules, whose rules are keyed or whole, these have a stateless rule, a table, a broadcast variable, and an action from every partition.
const clusterDrillRules = drillRules + `
create variable long latest = 0;
on Finish(id % 5000 = 0) set latest = id;
create table Hosts(host string primary key, starts count(*));
into table Hosts select count(*) as starts from Start group by host;
@Name('sampled') select id, Hosts[host].starts as starts from Start(id % 97 = 0);
@Name('stamped') select host, count(*) as starts, latest from Start group by host having count(*) % 50 = 0;
@Name('plain') select id from Finish(id % 101 = 0);
@Name('acted') @Action(to='webhook') select id as n from Start(id % 89 = 0) group by id having count(*) = 1;
@Name('last') select e.at as at from pattern [every e=End -> (timer:interval(5 sec) and not Finish(id = e.at))];
`

// lastEvents are so many that each partition gets some.
const lastEvents = 300

// TestClusterDrill is `make drill-cluster`.
func TestClusterDrill(t *testing.T) {
	clusterDrill(t, kill, freeze, grow, restartBroker, leave, killTwo, freeze, kill, restartBroker, leave, kill)
}

func TestIntegrationShortClusterDrill(t *testing.T) {
	clusterDrill(t, kill, grow, freeze, restartBroker)
}

type disturbance func(c *cluster, broker *servers.KafkaServer, random *rand.Rand) string

func anyMember(c *cluster, random *rand.Rand) *collector {
	members := c.running()
	return members[random.IntN(len(members))]
}

func kill(c *cluster, _ *servers.KafkaServer, random *rand.Rand) string {
	victim := anyMember(c, random)
	victim.kill()
	c.settle()
	victim.start()
	return "killed a member"
}

func killTwo(c *cluster, _ *servers.KafkaServer, random *rand.Rand) string {
	first := anyMember(c, random)
	first.kill()
	time.Sleep(6*time.Second + time.Duration(random.IntN(1000))*time.Millisecond) // about when its partitions are taken over
	second := anyMember(c, random)
	second.kill()
	first.start()
	second.start()
	return "killed a member, and another during the failover"
}

func freeze(c *cluster, _ *servers.KafkaServer, random *rand.Rand) string {
	victim := anyMember(c, random)
	c.freeze(victim)
	c.settle()
	c.thaw(victim)
	return "froze a member until it was replaced"
}

func grow(c *cluster, _ *servers.KafkaServer, _ *rand.Rand) string {
	c.add()
	return "added a member"
}

func leave(c *cluster, _ *servers.KafkaServer, random *rand.Rand) string {
	leaver := anyMember(c, random)
	leaver.signal(syscall.SIGTERM)
	require.NoError(c.t, leaver.process.Wait())
	leaver.process = nil
	c.settle()
	leaver.start()
	return "stopped a member"
}

func restartBroker(_ *cluster, broker *servers.KafkaServer, _ *rand.Rand) string {
	broker.Kill()
	broker.Start()
	return "killed the broker"
}

func clusterDrill(t *testing.T, disturbances ...disturbance) {
	const delays = "processors::cep: {min_delay: 5s, max_delay: 5m}" // above a sender's timeout, and the longest outage
	broker := servers.Kafka(t)
	steadyHook, victimsHook := newHook(t), newHook(t)
	acting := func(h *hook) []string {
		return []string{delays, "exporters::webhook::endpoint: " + h.url, "service::pipelines::logs::exporters: [otlp_http, webhook]"}
	}
	steady := newCollector(t, clusterDrillRules, acting(steadyHook)...)
	victims := newCluster(t, broker, "drill", clusterDrillRules, acting(victimsHook)...)
	steady.start()
	for range 3 {
		victims.add()
	}
	victims.settle()

	began := time.Now()
	var batches atomic.Int64
	batches.Store(1 << 62)
	var retries int
	var senders sync.WaitGroup
	senders.Go(func() { feed(t, func(body []byte) error { return steady.post(body, "") }, began, &batches, lastEvents) })
	senders.Go(func() { retries = feed(t, victims.post, began, &batches, lastEvents) })

	seed := rand.Uint64()
	random := rand.New(rand.NewPCG(seed, 0))
	for _, disturb := range disturbances {
		time.Sleep(3*time.Second + time.Duration(random.IntN(4000))*time.Millisecond)
		what := disturb(victims, broker, random)
		victims.settle()
		fmt.Printf("%4.0f s  %s\n", time.Since(began).Seconds(), what)
	}
	batches.Store(int64((time.Since(began) + time.Second) / drillBatchInterval))
	senders.Wait()
	finished := true
	for _, b := range []*backend{steady.backend, victims.backend} {
		finished = assert.Eventually(t, func() bool { return len(b.found("last ")) >= lastEvents }, 2*patience, 200*time.Millisecond) && finished
	}

	outcome := func(b *backend, h *hook) []string {
		assert.Eventually(t, func() bool { return len(h.received()) >= len(b.found("acted ")) }, time.Minute, 200*time.Millisecond)
		rows := untimedWaits(b.found(""))
		for _, n := range h.received() {
			rows = append(rows, fmt.Sprint("action ", n))
		}
		return rows
	}
	want := outcome(steady.backend, steadyHook)
	missing, extra := differences(want, outcome(victims.backend, victimsHook))
	t.Logf("some missing: %q\nsome extra: %q", missing[:min(5, len(missing))], extra[:min(5, len(extra))])
	fmt.Printf("seed %d, batches %d, retries %d, matches and actions %d, repeats with the same uid %d\nmissing %d, extra %d\n",
		seed, batches.Load(), retries, len(want), victims.backend.repeats, len(missing), len(extra))
	require.True(t, finished)
	require.Greater(t, len(want), 2000)
	require.Zero(t, len(missing)+len(extra))
}

// untimedWaits drops the time from the rows that a timer:interval gave, since it does not count an outage of over 10 s.
func untimedWaits(rows []string) []string {
	for i, row := range rows {
		if parts := strings.SplitN(row, " ", 3); parts[0] == "overdue" || parts[0] == "end" || parts[0] == "last" {
			rows[i] = parts[0] + " " + parts[2]
		}
	}
	return rows
}
