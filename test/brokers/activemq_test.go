//go:build integration && unix

package brokers

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
)

func TestIntegrationActiveMQ(t *testing.T) {
	r, s := activeMQ(t)

	t.Run("a wrong password", func(t *testing.T) { r.refusesLogin(t, settings{"password": "WRONG"}, "SASL PLAIN auth failed") })

	t.Run("a forbidden address holds up no other", func(t *testing.T) {
		out := r.export(t, r.to("allowed"))
		status := out.Deliver(actiontest.To("amqp1", actiontest.Match(1), "address", "forbidden"), r.addressed(2))
		assert.EqualValues(t, 1, status.Sent)
		assert.Contains(t, out.Causes()["uid00000001"], "not authorized")
	})

	t.Run("a JMS application", func(t *testing.T) {
		r.export(t, r.to("to-jms")).Deliver(r.addressed(1, "n", 0))
		began := time.Now().Truncate(time.Millisecond)
		output, err := exec.Command("java", "-XX:TieredStopAtLevel=1", "-cp", s.ClassPath, "testdata/Application.java", s.OpenWire).CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Contains(t, string(output), `text message: {"rule":"rule","time":"2026-03-04T05:06:07.890Z","uid":"uid00000001","row":{"n":0}}`)

		subscribed := time.Now()
		in := r.receive(t, r.from("from-jms"), settings{"decoder": settings{"type": "json", "event": "order"}})
		assert.Equal(t, []any{"text", "bytes", nil, "map"}, in.values(4, "kind"))
		records := in.records(4)
		assert.Subset(t, records[0].Attributes().AsRaw(), settings{
			"price": "5 €", "messaging.header.region": "north", "messaging.header.attempt": int64(2), "device.id": "queue://test.from-jms",
		})
		assert.WithinRange(t, records[0].Timestamp().AsTime(), began, subscribed, "the time is when it was sent")
		assert.Subset(t, records[3].Attributes().AsRaw(), settings{
			"long": int64(1<<53 + 1), "short": int64(-3), "float": 0.1, "flag": true, "bytes": "AQI=", "nan": "NaN",
		})
		assert.Equal(t, "device.error", records[2].EventName())
		letter := in.deadLetters(1)[0]
		assert.Contains(t, letter.Error, "char")
		assert.Contains(t, string(letter.Body), "with a char")
		r.receive(t, settings{"address": "ActiveMQ.DLQ"}).records(1)
	})

	t.Run("a durable subscription keeps what comes meanwhile", func(t *testing.T) {
		topic, durable := settings{"address": "topic://news"}, settings{"subscription": "reflex", "selector": "JMSPriority = 4"}
		r.receive(t, topic, durable, readsOTLP).stop()
		r.export(t, topic, sendsOTLP).Deliver(r.addressed(1, "n", 0))
		assert.Equal(t, numbers(0, 1), r.receive(t, topic, durable, readsOTLP).values(1, "n"))
	})

	r.common(t)
}
