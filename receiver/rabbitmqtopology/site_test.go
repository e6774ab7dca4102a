//go:build integration && unix

package rabbitmqtopology

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/servers"
)

// The site's names need escaping in every way.
const (
	vhost   = "sh/op %2F?"
	events  = "ev/ents #1"
	headers = "häders+%20"
	plain   = "a/b?c=d&e 100%"
	quorum  = "quorum \"é\""
	stream  = "stream<1>"
	oddKey  = "a/b %2F+~.é#"
)

// site is a vhost with every kind of object.
type site struct {
	t *testing.T
	*servers.RabbitMQServer
}

func newSite(t *testing.T, server *servers.RabbitMQServer) *site {
	s := &site{t, server}
	s.addVHost(vhost, values{})
	s.exchange(events, values{"type": "topic"})
	s.exchange(headers, values{"type": "headers", "arguments": values{"alternate-exchange": events}})
	s.queue(plain, values{"big": int64(9007199254740993), "ratio": 0.5, "nested": values{"list": []any{1, "<"}}})
	s.queue(quorum, values{"x-queue-type": "quorum"})
	s.queue(stream, values{"x-queue-type": "stream", "x-max-length-bytes": 20_000_000_000})
	s.bind(events, "q", plain, oddKey, nil)
	s.bind(events, "q", quorum, "", nil)
	s.bind("amq.topic", "q", stream, "#", nil)
	s.bind(headers, "q", plain, "", values{"x-match": "all", "n": 1})
	s.bind(events, "e", headers, "*", nil)
	return s
}

func escaped(parts ...string) string {
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return strings.Join(parts, "/")
}

func (s *site) addVHost(name string, settings values) {
	s.API(s.t, http.MethodPut, escaped("vhosts", name), settings)
	s.permit(name, "modest", ".*")
	s.t.Cleanup(func() { s.API(s.t, http.MethodDelete, escaped("vhosts", name), nil) })
}

func (s *site) permit(vhost, user, configure string) {
	s.API(s.t, http.MethodPut, escaped("permissions", vhost, user), values{"configure": configure, "write": ".*", "read": ".*"})
}

func (s *site) exchange(name string, properties values) {
	properties["durable"] = true
	s.API(s.t, http.MethodPut, escaped("exchanges", vhost, name), properties)
}

func (s *site) queue(name string, arguments values) {
	s.API(s.t, http.MethodPut, escaped("queues", vhost, name), values{"durable": true, "arguments": orEmpty(arguments)})
}

func (s *site) bind(source, kind, destination, key string, arguments values) {
	s.API(s.t, http.MethodPost, escaped("bindings", vhost, "e", source, kind, destination), values{"routing_key": key, "arguments": orEmpty(arguments)})
}

func orEmpty(v values) values {
	if v == nil {
		return values{}
	}
	return v
}

func (s *site) remove(kind, name string) {
	s.API(s.t, http.MethodDelete, escaped(kind+"s", vhost, name), nil)
}

func (s *site) channel() *amqp.Channel {
	connection, err := amqp.DialConfig(s.URL, amqp.Config{Vhost: vhost})
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = connection.Close() }) // the broker may have closed it
	channel, err := connection.Channel()
	require.NoError(s.t, err)
	require.NoError(s.t, channel.Confirm(false))
	return channel
}

func (s *site) publish(exchange, key string) {
	confirmation, err := s.channel().PublishWithDeferredConfirm(exchange, key, false, false, amqp.Publishing{DeliveryMode: amqp.Persistent})
	require.NoError(s.t, err)
	require.True(s.t, confirmation.Wait())
}

// depth asks over AMQP, which does not lag.
func (s *site) depth(queue string) int {
	state, err := s.channel().QueueDeclarePassive(queue, true, false, false, false, nil)
	require.NoError(s.t, err)
	return state.Messages
}

// contents returns the vhost's definitions as the broker writes them, in a fixed order.
func (s *site) contents() (objects []string) {
	var all struct{ Queues, Exchanges, Bindings []json.RawMessage }
	require.NoError(s.t, json.Unmarshal(s.API(s.t, http.MethodGet, escaped("definitions", vhost), nil), &all))
	for _, object := range slices.Concat(all.Queues, all.Exchanges, all.Bindings) {
		objects = append(objects, string(object))
	}
	return slices.Sorted(slices.Values(objects))
}

func (s *site) adopt(settings values) *rig {
	r := newRig(s.t, sqlite(s.t), s.ManagementURL, settings)
	require.Len(s.t, r.do(alice, "adopt", values{"cluster": "prod"}).Edits, 10)
	r.requireInSync()
	r.events()
	return r
}
