//go:build integration && unix

package collector

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

const clusterPartitions = 12

// cluster is collectors that share a Kafka, their rules and one backend.
type cluster struct {
	t         testing.TB
	backend   *backend
	rules     string
	overrides []string

	mu      sync.Mutex
	members []*collector
	frozen  map[*collector]bool
	turn    int
}

func newCluster(t testing.TB, kafka *servers.KafkaServer, group, rules string, overrides ...string) *cluster {
	return &cluster{t: t, backend: newBackend(t), rules: rules, frozen: map[*collector]bool{}, overrides: append([]string{
		fmt.Sprintf("processors::cep::cluster: {brokers: [%q], group: %s}", kafka.Address, group),
	}, overrides...)}
}

// add starts another member, which has no storage of its own.
func (c *cluster) add(overrides ...string) *collector {
	common := []string{"service::extensions: []", "exporters::otlp_http::endpoint: " + c.backend.url}
	member := newCollector(c.t, c.rules, slices.Concat(common, c.overrides, overrides)...)
	member.backend = c.backend
	member.start()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members = append(c.members, member)
	return member
}

func (c *cluster) freeze(member *collector) {
	member.signal(syscall.SIGSTOP)
	c.frozen[member] = true
}

func (c *cluster) thaw(member *collector) {
	member.signal(syscall.SIGCONT)
	delete(c.frozen, member)
}

func (c *cluster) running() (members []*collector) {
	for _, member := range c.members {
		if member.process != nil && !c.frozen[member] {
			members = append(members, member)
		}
	}
	return members
}

func (c *cluster) metric(name string) (sum float64) {
	for _, member := range c.running() {
		sum += member.metric(name)
	}
	return sum
}

// settle waits until the running members have caught up with an even share of the partitions.
func (c *cluster) settle() {
	c.t.Helper()
	require.Eventually(c.t, func() bool {
		members, total := c.running(), 0
		for _, member := range members {
			n := int(member.metric("otelcol_cep_cluster_partitions"))
			if total += n; n < clusterPartitions/len(members) {
				return false
			}
		}
		return total == clusterPartitions
	}, patience, 100*time.Millisecond, "waiting until the members share the partitions")
}

// impatient gives up on a frozen member.
var impatient = &http.Client{Timeout: 2 * time.Second}

// post offers a batch to the next member, alive or not, as a load balancer would.
func (c *cluster) post(body []byte) error {
	c.mu.Lock()
	c.turn++
	member := c.members[c.turn%len(c.members)]
	c.mu.Unlock()
	response, err := impatient.Post("http://"+member.otlp+"/v1/logs", "application/x-protobuf", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %q", response.Status, reply)
	}
	return nil
}

func (c *cluster) send(body []byte) {
	c.t.Helper()
	require.Eventually(c.t, func() bool { return c.post(body) == nil }, patience, time.Millisecond)
}

// leaderOf returns the running member that took an exporter last.
func (c *cluster) leaderOf(exporter string) (leader *collector) {
	require.Eventually(c.t, func() bool {
		var latest string
		for _, member := range c.running() {
			for line := range strings.Lines(member.log()) { // each begins with its time
				if strings.Contains(line, "Leading an exporter") && strings.Contains(line, `"exporter": "`+exporter+`"`) && line > latest {
					latest, leader = line, member
				}
			}
		}
		return leader != nil
	}, patience, 50*time.Millisecond)
	return leader
}
