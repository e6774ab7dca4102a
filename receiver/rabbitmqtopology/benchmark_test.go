//go:build integration && unix

package rabbitmqtopology

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/topology"
)

// estate returns the definitions of 10,000 queues and 50,000 bindings, as RabbitMQ 4 writes them.
// With drift, one queue in a hundred has other arguments.
func estate(b *testing.B, drift bool) string {
	set := topology.Set{}
	for i := range 10_000 {
		vhost, name := fmt.Sprint("team-", i%10), fmt.Sprintf("service-%d.orders.worker", i)
		arguments := topology.Arguments(`{"x-queue-type":"classic"}`)
		if drift && i%100 == 0 {
			arguments = `{"x-max-length":1,"x-queue-type":"classic"}`
		} else if i%4 == 0 {
			arguments = topology.Arguments(fmt.Sprintf(`{"x-dead-letter-exchange":"dead","x-message-ttl":%d,"x-queue-type":"quorum"}`, 1000*(i%60)))
		}
		set.Add(&topology.Object{Kind: topology.Queue, VHost: vhost, Name: name, Durable: true, Arguments: arguments})
		for j := range 5 {
			source := fmt.Sprint("events-", (i/10+j)%20)
			set.Add(&topology.Object{Kind: topology.Exchange, VHost: vhost, Name: source, Type: "topic", Durable: true})
			set.Add(&topology.Object{
				Kind: topology.Binding, VHost: vhost, Source: source, Destination: name, DestinationType: topology.Queue, RoutingKey: fmt.Sprintf("order.%d.%d.#", i, j),
			})
		}
	}
	text, err := json.Marshal(set.Definitions())
	require.NoError(b, err)
	return string(text)
}

// BenchmarkCheck times a whole check against a record in SQLite, with 100 differences: the record is read, the
// reply is fetched and decoded, the two are compared, and the findings are saved. The broker is a stand-in that
// takes a set time to reply, and that time is left out of beyond-ms.
func BenchmarkCheck(b *testing.B) {
	var definitions atomic.Value
	var delay atomic.Int64
	definitions.Store(estate(b, false))
	broker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := `{"name": "guest", "tags": ["administrator"]}`
		if r.URL.Path == "/api/definitions" {
			time.Sleep(time.Duration(delay.Load()))
			reply = definitions.Load().(string)
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(reply)))
		_, _ = io.WriteString(w, reply)
	}))
	b.Cleanup(broker.Close)
	r := newRig(b, sqlite(b), broker.URL, values{"queue_stats": false})
	r.do(alice, "adopt", nil)
	definitions.Store(estate(b, true))

	for _, reply := range []time.Duration{time.Second, 0} { // a real broker takes 1 to 6 s
		b.Run("reply="+reply.String(), func(b *testing.B) {
			delay.Store(int64(reply))
			b.ReportAllocs()
			before := processorTime(b)
			for b.Loop() {
				report := r.diff()
				require.Equal(b, []int{10_000, 50_000, 100}, []int{report.Queues, report.Bindings, report.Drift})
			}
			b.ReportMetric(float64((b.Elapsed()/time.Duration(b.N) - reply).Milliseconds()), "beyond-ms")
			b.ReportMetric(float64(((processorTime(b) - before) / time.Duration(b.N)).Milliseconds()), "cpu-ms")
		})
	}
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
