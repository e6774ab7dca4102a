//go:build integration && unix

package brokers

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/exporter/amqp1exporter"
	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/receiver/amqp1receiver"
	"github.com/otelcol-reflex/reflex/test/servers"
)

func TestIntegrationRabbitMQ(t *testing.T) {
	r, s := rabbitMQ(t, servers.RabbitMQ3)
	queue := func(name string, arguments settings) {
		s.API(t, http.MethodPut, "queues/%2F/"+name, settings{"durable": true, "arguments": arguments})
	}

	t.Run("a wrong password", func(t *testing.T) {
		r.refusesLogin(t, settings{"endpoint": "amqp://guest:WRONG@" + s.Address}, "username or password")
	})
	t.Run("an unroutable match waits", r.waitsForItsDestination)

	t.Run("a missing queue is named, and a deleted one is noticed", func(t *testing.T) {
		in := r.start(t, nil, settings{"queue": "missing"}, readsOTLP).says("declare: true")
		queue("missing", settings{})
		in.says("Subscribed")
		s.API(t, http.MethodDelete, "queues/%2F/missing", nil)
		queue("missing", settings{})
		r.export(t, r.to("missing"), sendsOTLP).Deliver(r.addressed(1, "n", 0))
		assert.Equal(t, numbers(0, 1), in.values(1, "n"))
	})

	t.Run("text stays in its word of the routing key", func(t *testing.T) {
		in := r.receive(t, r.from("alerts"), settings{"bindings": []any{settings{"exchange": "amq.topic", "routing_key": "alerts.*"}}})
		out := r.export(t, settings{"exchange": "amq.topic", "routing_key": "alerts.{node}"})
		out.Deliver(
			r.addressed(1, "node", "db1.example.com"),
			actiontest.To("amqp", actiontest.Match(2), "routing_key", "nowhere"),
			r.addressed(3, "node", "#", "routing_key", "a column has no say"),
			r.addressed(4, "node", strings.Repeat("é", 5000)),
		)
		keys := in.values(3, "messaging.destination.name")
		assert.Equal(t, []any{"alerts.db1%2Eexample%2Ecom", "alerts.%23"}, keys[:2])
		assert.Equal(t, map[string]string{"uid00000002": `routing_key "nowhere" is unroutable: no queue is bound to it in amq.topic`}, out.Causes())
	})

	t.Run("a forbidden routing key holds up no other", func(t *testing.T) {
		s.API(t, http.MethodPut, "topic-permissions/%2F/guest", settings{"exchange": "amq.topic", "write": "^nodes.ok", "read": ".*"})
		defer s.API(t, http.MethodDelete, "topic-permissions/%2F/guest", nil)
		in := r.receive(t, r.from("nodes"), settings{"bindings": []any{settings{"exchange": "amq.topic", "routing_key": "nodes.*"}}})
		out := r.export(t, settings{"exchange": "amq.topic", "routing_key": "nodes.{node}"})
		out.Deliver(r.addressed(1, "node", "other"), r.addressed(2, "node", "ok"))
		assert.Contains(t, out.Causes()["uid00000001"], "ACCESS_REFUSED")
		assert.Equal(t, []any{"nodes.ok"}, in.values(1, "messaging.destination.name"))
	})

	t.Run("a full queue is waited for", func(t *testing.T) {
		queue("full", settings{"x-max-length": 1, "x-overflow": "reject-publish"})
		out := r.export(t, r.to("full"), sendsOTLP)
		out.Offer(r.addressed(1, "n", 0), r.addressed(2, "n", 1))
		assert.EqualValues(t, 1, out.Await(func(s outbox.Status) bool { return s.Retries > 0 }).Sent)
		assert.Equal(t, numbers(0, 2), r.receive(t, r.from("full"), readsOTLP).values(2, "n"))
	})

	t.Run("a quorum queue's dead-letter exchange gets poison too", func(t *testing.T) {
		queue("quorum", settings{"x-queue-type": "quorum", "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "rejected"})
		rejected := r.receive(t, r.from("rejected"))
		in := r.receive(t, r.from("quorum"), readsOTLP)
		r.export(t, r.to("quorum")).Deliver(r.addressed(1, "n", 0))
		in.deadLetters(1)
		assert.Equal(t, []any{"rejected"}, rejected.values(1, "messaging.header.x-first-death-reason"))
	})

	r.common(t)
}

func TestIntegrationRabbitMQ4(t *testing.T) {
	r, s := rabbitMQ(t, servers.RabbitMQ4)
	t.Run("matches arrive in order", r.matchesArriveInOrder)
	t.Run("an oversized match", func(t *testing.T) { r.refusesOnlyTheOversized(t, 17<<20) })

	t.Run("AMQP 1.0", func(t *testing.T) {
		s.API(t, http.MethodPut, "queues/%2F/one", settings{"durable": true})
		r := &rig{receiver: amqp1receiver.NewFactory(), exporter: amqp1exporter.NewFactory(), login: r.login}
		in := r.receive(t, settings{"address": "/queues/one"}, readsOTLP)
		out := r.export(t, settings{"address": "/queues/one"}, sendsOTLP)
		out.Deliver(actiontest.To("amqp1", actiontest.Match(1), "address", "/exchanges/amq.topic/nowhere"), r.addressed(2, "n", 0))
		assert.Equal(t, numbers(0, 1), in.values(1, "n"))
		require.Contains(t, out.Causes()["uid00000001"], "unroutable")
	})
}
