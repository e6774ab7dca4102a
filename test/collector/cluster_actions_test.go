//go:build integration && unix

package collector

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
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

// TestIntegrationCluster shares one broker among stories that each have a cluster of their own.
func TestIntegrationCluster(t *testing.T) {
	broker := servers.Kafka(t)
	for name, story := range map[string]func(*testing.T, *servers.KafkaServer){
		"a member that was replaced runs no action":  fencedMemberRunsNoAction,
		"a failover convicts no one":                 failoverConvictsNoOne,
		"consoles and operations reach all members":  consolesReachAllMembers,
		"no change of rules costs another its state": changesKeepState,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t, broker)
		})
	}
}

func fencedMemberRunsNoAction(t *testing.T, broker *servers.KafkaServer) {
	var status atomic.Int64
	var mu sync.Mutex
	var received []int
	status.Store(http.StatusServiceUnavailable)
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var body struct{ Row struct{ N int } }
		_ = json.NewDecoder(request.Body).Decode(&body)
		mu.Lock()
		defer mu.Unlock()
		if body.Row.N == 0 {
			w.WriteHeader(http.StatusBadRequest)
		} else if code := int(status.Load()); code != http.StatusOK {
			w.WriteHeader(code)
		} else {
			received = append(received, body.Row.N)
		}
	}))
	defer target.Close()
	count := func() int { mu.Lock(); defer mu.Unlock(); return len(received) }

	c := newCluster(t, broker, "fenced", "create schema Tick(n int); @Action(to='webhook') select n, count(*) as seen from Tick;",
		fmt.Sprintf("exporters::webhook: {endpoint: %q, retry_on_failure: {initial_interval: 2s, max_interval: 2s}}", target.URL),
		"service::pipelines::logs::exporters: [webhook]")
	c.add()
	c.add()
	c.settle()
	c.send(ticks(0, 500))
	old := c.leaderOf("webhook")
	old.await("the rest wait behind a dead letter", func() bool { return old.metric("otelcol_action_waiting") == 499 })
	time.Sleep(100 * time.Millisecond) // for the dead letter to be stored

	c.freeze(old)
	c.settle()
	status.Store(http.StatusOK)
	successor := c.leaderOf("webhook")
	successor.await("its successor has delivered", func() bool { return count() >= 499 })
	assert.Equal(t, 1.0, successor.metric("otelcol_action_dead_letters"))
	c.thaw(old)
	c.settle()
	c.send(ticks(500, 1))
	old.await("the next is delivered", func() bool { return count() >= 500 })

	mu.Lock()
	defer mu.Unlock()
	assert.Len(t, received, 500, "none twice")
	assert.True(t, slices.IsSorted(received))
}

func failoverConvictsNoOne(t *testing.T, broker *servers.KafkaServer) {
	c := newCluster(t, broker, "beats", peerRules)
	for range 3 {
		c.add()
	}
	c.settle()
	// Each source keeps to one member, as a connection does, and beats again only once it has turned to another.
	var dead atomic.Bool
	var sources sync.WaitGroup
	defer sources.Wait()
	done := make(chan struct{})
	defer close(done)
	for i, name := range []string{"steady", "b", "c", "d", "e", "dies"} {
		sources.Go(func() {
			for turn, ticks := i, time.Tick(300*time.Millisecond); name != "dies" || !dead.Load(); {
				beat := newBatch()
				beat.add("heartbeat", time.Now()).PutStr("source", name)
				wait := ticks
				if c.members[turn%3].post(beat.bytes(), "") != nil {
					turn, wait = turn+1, time.After(5*time.Second)
				}
				select {
				case <-wait:
				case <-done:
					return
				}
			}
		})
	}
	anyone := c.members[0]
	anyone.await("every source has settled", func() bool { return len(c.backend.found("settled")) == 6 })
	for _, victim := range c.members[:2] {
		victim.kill()
		c.settle()
	}
	dead.Store(true)
	anyone.await("the one that died is suspected", func() bool { return len(c.backend.found("peer")) > 0 })
	time.Sleep(time.Second)
	require.Len(t, c.backend.found("peer"), 1)
	assert.Contains(t, c.backend.found("peer")[0], "source=dies")
}

func changesKeepState(t *testing.T, broker *servers.KafkaServer) {
	const rules = `create schema Tick(n int);
insert into Seen select n, count(*) as times from Tick group by n;
@Name('thrice') select n from Seen(times = 3);
`
	c := newCluster(t, broker, "changes", rules)
	member := c.add()
	c.settle()
	c.send(ticks(0, 50))
	member.signal(syscall.SIGHUP)
	member.await("it has joined again", func() bool { return strings.Count(member.log(), "Joining the cluster") == 2 })
	c.send(ticks(0, 50))

	// A reader with no key would move Seen to one partition. It comes while the only member is down.
	member.signal(syscall.SIGTERM)
	require.NoError(t, member.process.Wait())
	member.write("rules.epl", rules+"@Name('all') select count(*) as n from Seen#time(1 min);")
	member.start()
	c.send(ticks(0, 50))
	member.await("each has been seen three times", func() bool { return len(c.backend.found("thrice ")) == 50 })
	assert.Empty(t, c.backend.found("all "))
	member.await("the refusal is reported", func() bool { return len(c.backend.found("reflex.failure ")) == 1 })
}

const clusterAgent = `
extensions:
  probe_platform: {node: db-1, upstream: {endpoint: "ws://%s", token: fleet}, storage: memory}
receivers: {nop: }
exporters: {nop: }
service:
  extensions: [probe_platform]
  pipelines: {logs: {receivers: [nop], exporters: [nop]}}
  telemetry: {metrics: {level: none}}
`

func consolesReachAllMembers(t *testing.T, broker *servers.KafkaServer) {
	c := newCluster(t, broker, "consoles", `create schema Tick(n int);
@Name('result') select node, status from operation.result;`, "service::pipelines::logs::exporters: [otlp_http, operation]", "exporters::operation: {}")
	var consoles, dials []string
	for i := range 3 {
		consoles, dials = append(consoles, servers.FreeAddress(t)), append(dials, servers.FreeAddress(t))
		c.add(fmt.Sprintf(`{extensions: {console: {endpoint: %q, token: secret}, probe_platform: {node: member-%d, trust_senders: true, listen: {endpoint: %q, token: fleet}}},
			service: {extensions: [file_storage, probe_platform, console]}}`, consoles[i], i, dials[i]))
	}
	c.settle()
	call := func(member int, method, path, body string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, "http://"+consoles[member]+"/api/v1"+path, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer secret")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		reply, _ := io.ReadAll(response.Body)
		return string(reply)
	}
	awaitReply := func(member int, path, text string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Contains(t, call(member, "GET", path, ""), text) }, time.Minute, 200*time.Millisecond)
	}

	// The agent dials a member that does not run the operation exporter.
	agent := newCollector(t, "")
	agent.write("config.yaml", fmt.Sprintf(clusterAgent, dials[(slices.Index(c.members, c.leaderOf("operation"))+1)%3]))
	agent.launch()
	var writers sync.WaitGroup
	for member, rule := range []string{
		"@Action(to='operation', call='probe_platform.list', node='db-1') select n from Tick(n = 0)",
		"select n, count(*) as seen from Tick group by n",
		"@Alert select n, count(*) as seen from Tick(n < 20)#time(1 hour) group by n having count(*) > 0",
	} {
		awaitReply(member, "/nodes", "db-1")
		writers.Go(func() {
			assert.Contains(t, call(member, "PUT", fmt.Sprint("/rules/from_", member), rule), `"status":"ok"`)
		})
	}
	writers.Wait()
	for member := range consoles {
		for from := range consoles {
			awaitReply(member, "/rules", fmt.Sprint("from_", from))
		}
	}
	time.Sleep(5 * time.Second) // the three changes take over one after another
	c.send(ticks(0, 100))
	agent.await("the operation's result comes", func() bool { return len(c.backend.found("result ")) > 0 })
	assert.Contains(t, c.backend.found("result ")[0], "node=db-1 status=ok")
	assert.Len(t, c.backend.found("from_1 "), 100)

	for member := range consoles {
		var status struct {
			Value struct {
				Members    []struct{ ID string }
				Partitions []struct{ State string }
			}
		}
		reply := call(member, "GET", "/cluster", "")
		require.NoError(t, json.Unmarshal([]byte(reply), &status), reply)
		assert.Len(t, status.Value.Members, 3)
		assert.Equal(t, clusterPartitions, strings.Count(reply, `"running"`))
		assert.Contains(t, call(member, "GET", "/rules/from_1", ""), `"events":100`)
		assert.Contains(t, call(member, "POST", "/nodes/db-1/probes/probe_platform/operations/list", "{}"), `"status":"ok"`)
	}
	c.members[0].kill()
	c.settle()
	awaitReply(1, "/alerts", `"total":20`)
}

func TestIntegrationClusterLogsInOverTLS(t *testing.T) {
	dir, secured := t.TempDir(), servers.FreeAddress(t)
	for _, arguments := range []string{
		"-genkeypair -keyalg EC -dname CN=localhost -ext san=ip:127.0.0.1", "-exportcert -rfc -file " + dir + "/ca.pem",
	} {
		output, err := exec.Command("keytool", strings.Fields(arguments+" -alias broker -storepass secret -keystore "+dir+"/keys.p12")...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	broker := servers.Kafka(t, "listeners=PLAINTEXT://$ADDRESS,CONTROLLER://$CONTROLLER,SASL_SSL://"+secured, "sasl.enabled.mechanisms=PLAIN",
		"ssl.keystore.location="+dir+"/keys.p12", "ssl.keystore.password=secret", "ssl.keystore.type=PKCS12",
		`listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_reflex="right";`)
	login := func(password string) string {
		return fmt.Sprintf("processors::cep::cluster: {brokers: [%q], tls: {ca_file: %s/ca.pem}, auth: {sasl: {mechanism: PLAIN, username: reflex, password: %s}}}", secured, dir, password)
	}
	c := newCluster(t, broker, "secured", "create schema Tick(n int); @Name('tick') select n from Tick;")
	refused, admitted := c.add(login("wrong")), c.add(login("right"))
	assert.ErrorContains(t, refused.post(ticks(0, 1), ""), "SASL_AUTHENTICATION_FAILED")
	require.NoError(t, admitted.post(ticks(0, 10), ""))
	admitted.await("the matches come", func() bool { return len(c.backend.found("tick ")) == 10 })

	other := c.add("processors::cep::cluster::partitions: 5")
	assert.ErrorContains(t, other.post(ticks(0, 1), ""), "has 12 partitions, not 5")
	broker.Kill()
	assert.ErrorContains(t, admitted.post(ticks(0, 1), ""), "503")
	admitted.signal(syscall.SIGTERM)
	admitted.await("it stops without Kafka", func() bool { return strings.Contains(admitted.log(), "Shutdown complete") })
}
