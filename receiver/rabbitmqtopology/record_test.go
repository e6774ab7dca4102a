//go:build unix

package rabbitmqtopology

import (
	"database/sql"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/test/servers"
)

// shop has names that a careless collation would merge, and a number that a float would round.
const shop = `{
	"users": [{"name": "app", "password_hash": "SECRET", "tags": []}], "vhosts": [{"name": "/"}],
	"exchanges": [{"name": "orders", "vhost": "/", "type": "topic", "durable": true}],
	"queues": [
		{"name": "mail", "vhost": "/", "durable": true, "arguments": {"big": 9007199254740993}},
		{"name": "Mail", "vhost": "/", "durable": true},
		{"name": "mail ", "vhost": "/", "durable": false, "description": "'); DROP TABLE rmq_queues; -- ? $1 🐇"}],
	"bindings": [{"source": "orders", "vhost": "/", "destination": "mail", "destination_type": "queue", "routing_key": "#"}]}`

// cannedBroker answers as an administrator's API does, with the definitions that it is given, and changes nothing.
type cannedBroker struct {
	*httptest.Server
	definitions atomic.Value
}

func newCannedBroker(t testing.TB, definitions string) *cannedBroker {
	b := &cannedBroker{}
	b.definitions.Store(definitions)
	b.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodGet:
			http.Error(w, "", http.StatusServiceUnavailable)
		case r.URL.Path == "/api/whoami":
			_, _ = io.WriteString(w, `{"name": "guest", "tags": ["administrator"]}`)
		case r.URL.Path == "/api/definitions":
			_, _ = io.WriteString(w, b.definitions.Load().(string))
		default:
			_, _ = io.WriteString(w, "[]")
		}
	}))
	t.Cleanup(b.Close)
	return b
}

func connect(t testing.TB, database values) *sql.DB {
	db, err := servers.Connect(database["driver"].(string), database["dsn"].(string))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func TestRecordInSQLite(t *testing.T) { testRecord(t, sqlite) }

// testRecord holds all that depends on the database.
func testRecord(t *testing.T, newDatabase func(testing.TB) values) {
	adopted := func(t *testing.T) (*rig, *cannedBroker) {
		broker := newCannedBroker(t, shop)
		r := newRig(t, newDatabase(t), broker.URL, nil)
		r.restart()
		require.Equal(t, []string{"rabbitmq.notice prod firing"}, r.events("cluster", "state"), "one notice, and no drift")
		require.Equal(t, topology.NoRecord, r.diff().Status)
		require.Len(t, r.do(alice, "adopt", values{"cluster": "prod"}).Edits, 5)
		require.Equal(t, []string{"rabbitmq.notice resolved"}, r.events("state"))
		return r, broker
	}

	t.Run("it keeps exactly what was adopted", func(t *testing.T) {
		r, _ := adopted(t)
		r.restart()
		r.requireInSync()
		want, err := topology.ReadDefinitions(strings.NewReader(shop), "")
		require.NoError(t, err)
		got, err := topology.ReadDefinitions(strings.NewReader(r.export()), "")
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Contains(t, r.export(), "9007199254740993")
		assert.Empty(t, r.do(alice, "adopt", nil).Edits)
	})

	t.Run("rows that people write count", func(t *testing.T) {
		r, _ := adopted(t)
		_, err := connect(t, r.database).Exec(`INSERT INTO rmq_bindings (source, vhost, destination, destination_type, routing_key, arguments, cluster_name, description)
			VALUES ('orders', '/', 'Mail', 'queue', 'k', '{ "b": 1.50, "a": 1 }', 'prod', NULL), ('orders', '/', 'Mail', 'queue', 'k', NULL, 'Prod', NULL)`)
		require.NoError(t, err)
		r.patrol()
		r.do(alice, "accept", values{"reason": "a slip"})
		const name = `orders -> queue Mail [k] {"a":1,"b":1.5}`
		assert.Equal(t, []string{"rabbitmq.drift " + name + " firing", "rabbitmq.drift " + name + " resolved"}, r.events("name", "state"))
	})

	t.Run("rows of the default exchange are no drift, and a bad row is named", func(t *testing.T) {
		r, _ := adopted(t)
		db := connect(t, r.database)
		run := func(statement string) {
			_, err := db.Exec(statement)
			require.NoError(t, err)
		}
		run(`INSERT INTO rmq_exchanges (name, vhost, type, cluster_name) VALUES ('', '/', 'direct', 'prod')`)
		run(`INSERT INTO rmq_bindings (source, vhost, destination, destination_type, routing_key, cluster_name) VALUES ('', '/', 'mail', 'queue', 'mail', 'prod')`)
		r.requireInSync()

		run(`UPDATE rmq_bindings SET destination_type = 'q' WHERE id = 1`)
		assert.Contains(t, r.diff().Error, `the row of rmq_bindings with id 1: destination_type must be queue or exchange, not "q"`)
		run(`UPDATE rmq_queues SET vhost = '' WHERE id = 2`)
		assert.Contains(t, r.diff().Error, "the row of rmq_queues with id 2: vhost is empty")
		if r.database["driver"] == "sqlite" { // the others refuse it
			run(`UPDATE rmq_queues SET durable = 'yes' WHERE id = 1`)
			assert.Contains(t, r.diff().Error, "the row of rmq_queues with id 1")
		}
		assert.Equal(t, []string{"rabbitmq.error record"}, r.events("part"), "and nothing looks missing")
	})

	t.Run("a difference fires once and resolves once, across restarts and outages", func(t *testing.T) {
		r, broker := adopted(t)
		tampered := strings.Replace(shop, "9007199254740993", "9007199254740992", 1)
		broker.definitions.Store(tampered)
		r.patrol()
		r.restart()
		assert.Equal(t, []string{"rabbitmq.drift prod / queue mail changed firing arguments.big"}, r.events("cluster", "vhost", "kind", "name", "change", "state", "fields"))
		for _, reply := range []string{"<html>Log in</html>", "{}", "null", shop[:len(shop)-1]} {
			broker.definitions.Store(reply)
			report := r.diff()
			assert.Equal(t, topology.Unreadable, report.Status)
			assert.NotContains(t, report.Error, "SECRET")
		}
		assert.Equal(t, []string{"rabbitmq.error broker firing"}, r.events("part", "state"))
		r.fails(probe.Failed, "cannot be read", alice, "accept", values{"reason": "all is gone"})
		r.stop()
		broker.definitions.Store(shop)
		r.start()
		assert.Equal(t, []string{"rabbitmq.error broker resolved", "rabbitmq.drift mail resolved"}, r.events("part", "name", "state"))
	})

	t.Run("a request needs a second person", func(t *testing.T) {
		r, _ := adopted(t)
		id := r.request(values{"action": "change", "kind": "queue", "name": "mail", "description": "sends receipts"})
		r.fails(probe.Refused, "someone else must decide", alice, "approve", values{"id": id})
		r.fails(probe.Refused, "someone else must decide", alice, "reject", values{"id": id, "reason": "no"})
		r.fails(probe.Refused, "not by rule approver", "rule approver", "approve", values{"id": id})
		r.fails(probe.Refused, "not by nobody", "", "approve", values{"id": id})
		r.fails(probe.Refused, "not by rule asker", "rule asker", "request", values{"action": "delete", "kind": "queue", "name": "mail", "reason": "x"})
		r.fails(probe.Refused, "only token alice can withdraw", bob, "withdraw", values{"id": id})
		r.fails(probe.Invalid, `no parameter "approver"`, alice, "approve", values{"id": id, "approver": bob})
		assert.NotContains(t, r.export(), "sends receipts")

		assert.Equal(t, topology.Applied, r.do(bob, "approve", values{"id": id, "reason": "fine"}).Request.State)
		r.fails(probe.Invalid, "no longer pending", bob, "reject", values{"id": id, "reason": "too late"})
		assert.Contains(t, r.export(), "sends receipts")
		assert.Equal(t, []string{"rabbitmq.request pending token alice", "rabbitmq.request approved token alice token bob", "rabbitmq.request applied token alice token bob"},
			r.events("state", "requester", "decider"))
		const subject = "change queue mail in vhost / (description: unset -> sends receipts)"
		assert.Equal(t, []string{
			"token alice | request | " + subject + " | we need it", "token bob | approve | " + subject + " | fine",
			"token bob | apply | record: " + subject + " | we need it", "token bob | finish | " + subject + " | we need it",
		}, r.trail()[5:])
	})

	t.Run("of those who decide at once, one does", func(t *testing.T) {
		r, _ := adopted(t)
		id := r.request(values{"action": "change", "kind": "queue", "name": "mail", "description": "x"})
		var decided atomic.Int32
		var all sync.WaitGroup
		for _, operation := range []string{"approve", "reject", "approve", "reject"} {
			all.Go(func() {
				if r.try(bob, operation, values{"id": id, "reason": "now"}).Status == probe.OK {
					decided.Add(1)
				}
			})
		}
		all.Wait()
		assert.EqualValues(t, 1, decided.Load())
	})

	t.Run("a request that is out of date cannot be approved", func(t *testing.T) {
		r, _ := adopted(t)
		first := r.request(values{"action": "change", "kind": "queue", "name": "mail", "description": "one"})
		second := r.request(values{"action": "change", "kind": "queue", "name": "mail", "description": "two"})
		loose := r.request(values{"action": "create", "kind": "binding", "source": "orders", "destination": "nowhere"})
		r.do(bob, "approve", values{"id": first})
		r.fails(probe.Invalid, "has changed meanwhile", bob, "approve", values{"id": second})
		r.fails(probe.Invalid, "needs queue nowhere", bob, "approve", values{"id": loose})
		r.do(alice, "withdraw", values{"id": second})
		var states []topology.State
		for _, request := range call[[]topology.RequestLine](r, bob, "requests", nil) {
			states = append(states, request.State)
		}
		assert.Equal(t, []topology.State{topology.Pending, topology.Withdrawn, topology.Applied}, states)
	})

	t.Run("an approval waits for the broker, until the record moves on", func(t *testing.T) {
		r, _ := adopted(t)
		id := r.request(values{"action": "create", "kind": "exchange", "name": "new", "type": "topic"})
		assert.Contains(t, r.do(bob, "approve", values{"id": id}).Note, "503")
		r.restart()
		assert.Equal(t, topology.Approved, r.state(id))
		assert.Contains(t, r.events("part", "state"), "rabbitmq.error requests firing")
		r.do(bob, "accept", values{"reason": "give up"})
		r.patrol()
		assert.Equal(t, topology.Failed, r.state(id))
		r.requireInSync()
	})

	t.Run("an import is no way round approval", func(t *testing.T) {
		r, _ := adopted(t)
		before, file := r.export(), `{"queues": [{"name": "new", "vhost": "/"}]}`
		r.fails(probe.Invalid, "give a reason", alice, "import", values{"definitions": file})
		filed := r.do(alice, "import", values{"definitions": file, "prune": true, "reason": "start again"})
		assert.Len(t, filed.Edits, 6)
		assert.Equal(t, before, r.export())
		r.fails(probe.Invalid, `["Mail" "mail " "orders"]`, bob, "approve", values{"id": filed.Request.ID, "confirm": "mail"})

		assert.Nil(t, r.do(alice, "import", values{"definitions": `{"queues": [{"name": "new"}]}`, "vhost": "other"}).Request)
		assert.Equal(t, []string{"/", "other"}, r.diff().VHosts)
		r.fails(probe.Invalid, "vhost other is in the record, and differs", alice, "adopt", nil)
		r.do(alice, "adopt", values{"replace": true})
		assert.Equal(t, before, r.export())
	})

	t.Run("tables of a newer version are left alone", func(t *testing.T) {
		r, _ := adopted(t)
		_, err := connect(t, r.database).Exec("INSERT INTO rmq_migrations (version) VALUES (99)")
		require.NoError(t, err)
		store, err := r.prod.config.Database.open()
		require.NoError(t, err)
		defer store.Close()
		assert.ErrorContains(t, store.Migrate(t.Context()), "version 99, from a newer Reflex")
	})
}

func TestBadRequestsSayWhy(t *testing.T) {
	r := newRig(t, sqlite(t), newCannedBroker(t, shop).URL, nil)
	r.do(alice, "adopt", nil)
	for message, given := range map[string]values{
		"action must be":                     {"action": "drop"},
		"kind must be":                       {"kind": "policy"},
		"name is missing":                    {"name": ""},
		"is over 255 bytes":                  {"name": strings.Repeat("é", 128)},
		`cannot address "a\nb"`:              {"name": "a\nb"},
		"for the broker alone":               {"name": "amq.mine"},
		"in the record already":              {"name": "mail"},
		"is not in the record":               {"action": "delete"},
		"would change nothing":               {"action": "change", "name": "mail", "type": "classic"},
		"must be one JSON object":            {"arguments": "x-message-ttl=1"},
		"but the arguments make it stream":   {"type": "quorum", "arguments": `{"x-queue-type": "stream"}`},
		"takes no null in arguments":         {"arguments": `{"null": "null", "a": [1, null]}`},
		"an exchange needs a type":           {"kind": "exchange"},
		"only a binding has":                 {"routing_key": "k"},
		"and no name":                        {"kind": "binding", "source": "orders", "destination": "mail"},
		"fail to list any binding":           {"kind": "binding", "name": "", "source": "orders", "destination": "mail", "routing_key": "~", "arguments": `{"a": 1}`},
		"give a reason, for the audit trail": {"reason": " "},
	} {
		arguments := values{"action": "create", "kind": "queue", "name": "new", "reason": "why not"}
		maps.Copy(arguments, given)
		r.fails(probe.Invalid, message, alice, "request", arguments)
	}
	r.fails(probe.NotFound, `no cluster "test"; the config has prod`, alice, "diff", values{"cluster": "test"})
	r.fails(probe.NotFound, "no request 7", bob, "approve", values{"id": 7})
	r.fails(probe.NotFound, `no difference "abc"`, bob, "restore", values{"only": "abc", "reason": "x"})
}
