//go:build integration && unix

package rabbitmqtopology

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/test/servers"
)

func TestIntegrationRecord(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *servers.Database{"postgres": servers.PostgreSQL, "mysql": servers.MariaDB} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			newDatabase := func(t testing.TB) values { return values{"driver": server.Driver, "dsn": server.NewDSN(t)} }
			testRecord(t, newDatabase)

			database := newDatabase(t)
			server.Stop()
			r := newRig(t, database, newCannedBroker(t, shop).URL, nil)
			assert.Equal(t, topology.Unreadable, r.diff().Status)
			server.Start()
			r.patrol()
			assert.ElementsMatch(t, []string{"rabbitmq.error record firing", "rabbitmq.error record resolved", "rabbitmq.notice firing"}, r.events("part", "state"))
		})
	}
}

func TestIntegrationRabbitMQ(t *testing.T) {
	for _, version := range []servers.RabbitMQVersion{servers.RabbitMQ3, servers.RabbitMQ4} {
		t.Run(string(version), func(t *testing.T) {
			server := servers.RabbitMQ(t, version)
			server.API(t, http.MethodPut, "users/modest", values{"password": "modest", "tags": "management"})
			run := func(name string, test func(*testing.T, *site)) {
				t.Run(name, func(t *testing.T) { test(t, newSite(t, server)) })
			}
			for name, account := range map[string]values{"definitions": nil, "lists": modest} {
				run("govuk by "+name, func(t *testing.T, s *site) { testGovUK(t, s, account) })
				run("tampering by "+name, func(t *testing.T, s *site) { testTampering(t, s, account) })
				run("clients by "+name, func(t *testing.T, s *site) { testClients(t, s, account) })
			}
			run("requests", testRequests)
			run("crashes", testCrashes)
			run("automatic repair", testAutoRepair)
			run("accounts", testAccounts)
			run("outage", testOutage)
		})
	}
}

var modest = values{"username": "modest", "password": "modest"}

func testGovUK(t *testing.T, s *site, account values) {
	file, err := os.ReadFile("../../../shared/data/rabbitmq/govuk.definitions.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("../shared is not here")
	}
	require.NoError(t, err)
	var definitions values
	require.NoError(t, json.Unmarshal(file, &definitions))
	delete(definitions, "policies") // they mirror queues, which RabbitMQ 4 refuses
	s.addVHost("publishing", values{})
	s.API(t, http.MethodPost, "definitions", definitions)

	adopter, importer := newRig(t, sqlite(t), s.ManagementURL, account), newRig(t, sqlite(t), s.ManagementURL, account)
	adopter.do(alice, "adopt", values{"vhost": "publishing"})
	importer.do(alice, "import", values{"definitions": string(file)})
	for _, r := range []*rig{adopter, importer} {
		report := r.diff()
		assert.Equal(t, []any{topology.InSync, 13, 4, 24}, []any{report.Status, report.Queues, report.Exchanges, report.Bindings})
		assert.NotContains(t, r.events(), "rabbitmq.drift")
	}

	// RabbitMQ takes the export, too.
	s.API(t, http.MethodDelete, "vhosts/publishing", nil)
	assert.Equal(t, 41, importer.diff().Drift)
	s.API(t, http.MethodPost, "definitions", json.RawMessage(adopter.export()))
	s.permit("publishing", "modest", ".*")
	importer.requireInSync()
}

func testTampering(t *testing.T, s *site, account values) {
	r, original := s.adopt(account), s.contents()
	toPlain, toQuorum := events+" -> queue "+plain+" ["+oddKey+"]", events+" -> queue "+quorum+" []"
	toStream, toHeaders := "amq.topic -> queue "+stream+" [#]", events+" -> exchange "+headers+" [*]"
	byHeader := headers + " -> queue " + plain + ` [] {"n":1,"x-match":"all"}`
	for _, c := range []struct {
		tamper  func()
		drift   []string
		confirm []string
	}{
		{func() { s.remove("queue", plain) }, []string{"missing queue " + plain, "missing binding " + toPlain, "missing binding " + byHeader}, nil},
		{func() { s.remove("queue", quorum) }, []string{"missing queue " + quorum, "missing binding " + toQuorum}, nil},
		{func() { s.remove("queue", stream) }, []string{"missing queue " + stream, "missing binding " + toStream}, nil},
		{func() { s.remove("exchange", headers) }, []string{"missing exchange " + headers, "missing binding " + toHeaders, "missing binding " + byHeader}, nil},
		{func() { require.NoError(t, s.channel().QueueUnbind(plain, oddKey, events, nil)) }, []string{"missing binding " + toPlain}, nil},
		{
			func() { s.remove("queue", quorum); s.queue(quorum, nil); s.bind(events, "q", quorum, "", nil) },
			[]string{"changed queue " + quorum + " type"}, []string{quorum},
		},
		{
			func() {
				s.remove("queue", stream)
				s.queue(stream, values{"x-queue-type": "stream", "x-max-age": "1D"})
			},
			[]string{"changed queue " + stream + " arguments.x-max-age,arguments.x-max-length-bytes", "missing binding " + toStream}, []string{stream},
		},
		{
			func() {
				s.remove("exchange", events)
				s.exchange(events, values{"type": "fanout", "internal": true})
				s.bind(events, "e", headers, "*", nil)
				s.bind(events, "q", quorum, "", nil)
			},
			[]string{"changed exchange " + events + " type,internal", "missing binding " + toPlain}, []string{events},
		},
		{
			func() {
				s.queue("x/y", values{"x-queue-type": "stream"})
				s.exchange("x/y", values{"type": "direct"})
				s.bind("x/y", "q", "x/y", "", nil)
			},
			[]string{"unexpected exchange x/y", "unexpected queue x/y", "unexpected binding x/y -> queue x/y []"},
			[]string{"exchange:" + vhost + ":x/y", "queue:" + vhost + ":x/y"},
		},
		{
			func() {
				s.bind(events, "q", quorum, "..", nil)
				s.bind(events, "q", quorum, oddKey, nil)
				s.bind(headers, "q", plain, "", values{"x-match": "all", "n": "1"})
				s.bind("amq.direct", "e", events, "", nil)
			},
			[]string{
				"unexpected binding amq.direct -> exchange " + events + " []",
				"unexpected binding " + events + " -> queue " + quorum + " [..]", "unexpected binding " + events + " -> queue " + quorum + " [" + oddKey + "]",
				"unexpected binding " + headers + " -> queue " + plain + ` [] {"n":"1","x-match":"all"}`,
			}, nil,
		},
	} {
		in := func(state string) (lines []string) {
			for _, drift := range c.drift {
				lines = append(lines, "rabbitmq.drift "+state+" "+drift)
			}
			return lines
		}
		c.tamper()
		tampered := s.contents()
		r.patrol()
		r.patrol()
		require.Equal(t, in("firing"), r.events("state", "change", "kind", "name", "fields"))

		plan := r.do(bob, "plan", nil)
		var words []string
		for _, step := range plan.Steps {
			if step.Confirm != "" {
				words = append(words, step.Confirm)
			}
		}
		require.ElementsMatch(t, c.confirm, words)
		if c.confirm != nil {
			r.fails(probe.Invalid, "confirm each by its name", bob, "restore", values{"reason": "undo", "confirm": []string{"x/y", "other"}})
		}
		require.Equal(t, tampered, s.contents(), "nothing has been changed so far")
		r.do(bob, "restore", values{"reason": "undo", "only": plan.Differences, "confirm": orNone(c.confirm)})
		r.patrol()
		require.Equal(t, in("resolved"), r.events("state", "change", "kind", "name", "fields"))
		require.Equal(t, original, s.contents())
	}

	s.queue("kept", values{"x-queue-type": "quorum"})
	s.remove("exchange", headers)
	differences := r.diff().Differences
	r.do(bob, "accept", values{"reason": "it is meant", "only": differences[0].ID}) // the exchange, and so its bindings
	assert.Equal(t, 1, r.diff().Drift)
	r.do(bob, "accept", values{"reason": "so is this"})
	r.requireInSync()
}

func orNone(names []string) []string { return append([]string{}, names...) }

// What clients make for themselves is no drift, and their use of a queue is reported.
func testClients(t *testing.T, s *site, account values) {
	r := s.adopt(values{"username": "guest", "ignore": []any{"^mqtt-"}})
	maps.Copy(r.cluster, account)
	r.restart()
	channel := s.channel()
	for _, q := range []struct {
		name                  string
		autoDelete, exclusive bool
	}{{"", false, true}, {"", false, false}, {"mine", false, true}, {"passing", true, false}, {"mqtt-7", false, false}} {
		queue, err := channel.QueueDeclare(q.name, true, q.autoDelete, q.exclusive, false, nil)
		require.NoError(t, err)
		require.NoError(t, channel.QueueBind(queue.Name, "k", events, false, nil))
	}
	s.exchange("fleeting", values{"type": "fanout", "auto_delete": true})
	s.bind("fleeting", "q", plain, "", nil)
	s.API(t, http.MethodPut, "queues/%2F/elsewhere", values{"durable": true})
	defer s.API(t, http.MethodDelete, "queues/%2F/elsewhere", nil)
	r.requireInSync()
	assert.Empty(t, r.do(alice, "adopt", values{"vhost": vhost}).Edits)

	// Once recorded, they count.
	_, err := connect(t, r.database).Exec(`INSERT INTO rmq_exchanges (name, vhost, type, auto_delete, cluster_name)
		VALUES ('amq.topic', ?1, 'topic', FALSE, 'prod'), ('fleeting', ?1, 'direct', TRUE, 'prod')`, vhost)
	require.NoError(t, err)
	r.patrol()
	assert.Equal(t, []string{"rabbitmq.drift changed fleeting", "rabbitmq.drift unexpected fleeting -> queue " + plain + " []"},
		slices.DeleteFunc(r.events("change", "name"), func(line string) bool { return line == bypassName }))

	s.publish(events, oddKey)
	_, err = channel.Consume(quorum, "", false, false, false, false, nil)
	require.NoError(t, err)
	want := map[string]string{plain: "classic 1 0 3 true", quorum: "quorum 0 1 1 true", stream: "stream 0 0 1 true", "mqtt-7": "classic 0 0 1 false"}
	require.EventuallyWithT(t, func(t *assert.CollectT) { // the broker counts every few seconds
		r.patrol()
		got := map[string]string{}
		for len(got) < len(want) {
			event := r.sink.Next("rabbitmq.queue")
			if name := event["name"].(string); want[name] != "" {
				got[name] = fmt.Sprintln(event["type"], event["messages"], event["consumers"], event["bindings"], event["recorded"])
				got[name] = strings.TrimSpace(got[name])
			}
		}
		assert.Equal(t, want, got)
	}, time.Minute, 500*time.Millisecond)
}

func testRequests(t *testing.T, s *site) {
	r := s.adopt(nil)
	approve := func(request values, confirm ...string) {
		t.Helper()
		require.Equal(t, topology.Applied, r.do(bob, "approve", values{"id": r.request(request), "confirm": orNone(confirm)}).Request.State)
		r.requireInSync()
	}
	approve(values{"action": "create", "kind": "queue", "name": "new/é", "type": "quorum"})
	approve(values{"action": "create", "kind": "binding", "source": events, "destination": "new/é", "routing_key": "new.#"})
	s.publish(events, "new.one")
	require.Equal(t, 1, s.depth("new/é"))

	// The broker refuses the replacement, so the queue keeps its message, and the record what it had.
	before := r.export()
	id := r.request(values{"action": "change", "kind": "queue", "name": "new/é", "arguments": `{"x-max-length": "many"}`})
	r.fails(probe.Invalid, `would delete ["new/é"]`, bob, "approve", values{"id": id})
	r.fails(probe.Failed, "x-max-length", bob, "approve", values{"id": id, "confirm": "new/é"})
	assert.Equal(t, []any{topology.Failed, 1, before}, []any{r.state(id), s.depth("new/é"), r.export()})

	approve(values{"action": "change", "kind": "queue", "name": "new/é", "arguments": `{"x-max-length": 9007199254740993}`}, "new/é")
	assert.Contains(t, fmt.Sprint(s.contents()), `{"x-max-length":9007199254740993,"x-queue-type":"quorum"}`)
	approve(values{"action": "change", "kind": "exchange", "name": events, "type": "direct"}, events)
	s.publish(events, "new.#")
	assert.Equal(t, 1, s.depth("new/é"), "its binding has outlived both changes")

	// An auto-delete exchange goes when its only queue is replaced, and must come back.
	approve(values{"action": "create", "kind": "exchange", "name": "frail", "type": "fanout", "auto_delete": true})
	approve(values{"action": "create", "kind": "binding", "source": "frail", "destination": "new/é"})
	approve(values{"action": "change", "kind": "queue", "name": "new/é", "type": "classic"}, "new/é")

	approve(values{"action": "delete", "kind": "binding", "source": headers, "destination": plain, "arguments": `{"x-match": "all", "n": 1}`})
	approve(values{"action": "delete", "kind": "queue", "name": stream}, stream)
	assert.NotContains(t, r.export()+fmt.Sprint(s.contents()), "stream")

	// What can never be made is not tried for ever.
	id = r.request(values{"action": "create", "kind": "binding", "source": "amq.topics", "destination": plain})
	r.fails(probe.Failed, "no exchange 'amq.topics'", bob, "approve", values{"id": id})
	approve(values{"action": "create", "kind": "queue", "name": "untyped", "arguments": `{"x-queue-type": "undefined"}`})

	s.addVHost("careful", values{"default_queue_type": "quorum"})
	approve(values{"action": "create", "kind": "queue", "vhost": "careful", "name": "classic after all"})
	assert.NotContains(t, r.events(), "rabbitmq.drift", "an approved change is never drift")
}

// The broker is cut off after each of an approval's writes in turn, and the receiver starts again.
func testCrashes(t *testing.T, s *site) {
	target, err := url.Parse(s.ManagementURL)
	require.NoError(t, err)
	transport := &http.Transport{DisableKeepAlives: true}
	forward := &httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	var writesLeft atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if writesLeft.Load() == 0 {
			panic(http.ErrAbortHandler)
		} else if r.Method != http.MethodGet {
			writesLeft.Add(-1)
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	writesLeft.Store(-1)
	r := s.adopt(values{"endpoint": proxy.URL})

	const writes = 6 // the trial's two, the queue's two, and two bindings
	for n := range int32(writes + 1) {
		id := r.request(values{"action": "change", "kind": "queue", "name": plain, "arguments": fmt.Sprintf(`{"round": %d}`, n)})
		writesLeft.Store(n)
		require.Equal(t, topology.Approved, r.do(bob, "approve", values{"id": id, "confirm": plain}).Request.State)
		r.stop()
		writesLeft.Store(-1)
		r.start()
		require.Equal(t, topology.Applied, r.state(id), "after %d writes", n)
		r.requireInSync()
		require.Contains(t, fmt.Sprint(s.contents()), fmt.Sprintf(`"round":%d`, n))
	}
	assert.NotContains(t, r.events(), "rabbitmq.drift")

	// What has appeared since the approval was not confirmed, so it stays.
	id := r.request(values{"action": "create", "kind": "queue", "name": "late", "type": "quorum"})
	writesLeft.Store(0)
	r.do(bob, "approve", values{"id": id})
	s.queue("late", nil)
	s.publish("", "late")
	writesLeft.Store(-1)
	r.patrol()
	assert.Equal(t, []any{topology.Failed, 1}, []any{r.state(id), s.depth("late")})
}

func testAutoRepair(t *testing.T, s *site) {
	r, original := s.adopt(values{"auto_repair": true}), s.contents()
	s.API(t, http.MethodDelete, escaped("vhosts", vhost), nil)
	r.patrol()
	assert.Equal(t, original, s.contents())
	states := slices.DeleteFunc(r.events("state"), func(line string) bool { return !strings.HasPrefix(line, driftName) })
	assert.Equal(t, slices.Concat(slices.Repeat([]string{"rabbitmq.drift firing"}, 10), slices.Repeat([]string{"rabbitmq.drift resolved"}, 10)), states)
	assert.Contains(t, r.trail(), "auto_repair | restore | broker: create vhost "+vhost+" | it was missing")

	s.remove("queue", quorum)
	s.queue(quorum, nil)
	s.queue("extra", nil)
	r.patrol()
	var left []string
	for _, d := range r.diff().Differences {
		left = append(left, fmt.Sprint(d.Change, " ", d.Name))
	}
	assert.Equal(t, []string{"unexpected extra", "changed " + quorum}, left, "it has made the binding, and changed and deleted nothing")
}

func testAccounts(t *testing.T, s *site) {
	r, limited := s.adopt(nil), s.adopt(modest)
	assert.False(t, limited.diff().GrantsRead)
	s.API(t, http.MethodPut, "users/app", values{"password": "app", "tags": ""})
	s.permit(vhost, "app", `^amq\.gen`)
	r.patrol()
	assert.Empty(t, r.events())
	s.permit(vhost, "app", "^stream")
	r.patrol()
	r.patrol()
	s.permit(vhost, "app", "")
	r.patrol()
	assert.Equal(t, []string{"rabbitmq.bypass firing app " + stream, "rabbitmq.bypass resolved app " + stream}, r.events("state", "user", "example"))

	// An account that may only read leaves an approved request waiting, until it may write.
	s.permit(vhost, "modest", "")
	id := limited.request(values{"action": "create", "kind": "queue", "name": "later"})
	assert.Contains(t, limited.do(bob, "approve", values{"id": id}).Note, "Access refused")
	s.permit(vhost, "modest", ".*")
	limited.patrol()
	assert.Equal(t, topology.Applied, limited.state(id))
	limited.events()

	s.API(t, http.MethodDelete, escaped("permissions", vhost, "modest"), nil)
	limited.patrol()
	assert.Equal(t, []string{"rabbitmq.error broker firing"}, limited.events("part", "state"), "a vhost that is closed does not look empty")
}

func testOutage(t *testing.T, s *site) {
	r := s.adopt(nil)
	s.Stop()
	r.patrol()
	r.patrol()
	s.Start()
	r.patrol()
	assert.Equal(t, []string{"rabbitmq.error broker firing", "rabbitmq.error broker resolved"},
		slices.DeleteFunc(r.events("part", "state"), func(line string) bool { return strings.Contains(line, "queue_stats") }))
}
