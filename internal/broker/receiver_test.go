package broker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

var testProtocol = Protocol{Scheme: "test", Port: "1", TLSPort: "2"}

// listen returns an endpoint that can be connected to. The tests' protocols say nothing on it.
func listen(t *testing.T) configopaque.String {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return configopaque.String("test://" + listener.Addr().String())
}

// queue stands for a broker and a pipeline, with a receiver between them.
type queue struct {
	t           *testing.T
	deadLetters string
	arrivals    chan *Incoming // nil ends the connection

	mu          sync.Mutex
	refuse      func(plog.LogRecord) error
	connections int
	settled     []string // "ack BODY" or "reject BODY"
	taken       []plog.LogRecord
	resource    map[string]any // of the latest
}

func (q *queue) Receive(ctx context.Context) (*Incoming, error) {
	select {
	case m := <-q.arrivals:
		if m == nil {
			return nil, io.EOF
		}
		return m, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (q *queue) Settle(_ context.Context, messages []*Incoming) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, m := range messages {
		q.settled = append(q.settled, map[bool]string{true: "ack ", false: "reject "}[m.Fault == nil]+fmt.Sprintf("%.20s", m.Body))
	}
	return nil
}

func (*queue) Close() error { return nil }

func (q *queue) consume(_ context.Context, logs plog.Logs) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	var records []plog.LogRecord
	for resource, record := range match.Records(logs) {
		q.resource = resource.Attributes().AsRaw()
		if q.refuse != nil {
			if err := q.refuse(record); err != nil {
				record.Attributes().Clear() // as a processor before the refusing exporter may
				return err
			}
		}
		records = append(records, record)
	}
	q.taken = append(q.taken, records...)
	return nil
}

// receiving runs a test on simulated time.
func receiving(t *testing.T, adjust func(*ReceiverConfig), test func(*testing.T, *queue)) {
	config := DefaultReceiverConfig(testProtocol)
	config.Connection.Endpoint, config.DeadLetters.Directory = listen(t), filepath.Join(t.TempDir(), "new")
	if adjust != nil {
		adjust(&config)
	}
	synctest.Test(t, func(t *testing.T) {
		q := &queue{t: t, arrivals: make(chan *Incoming), deadLetters: filepath.Join(config.DeadLetters.Directory, "test-a%2Fb.jsonl")}
		next, _ := consumer.NewLogs(q.consume)
		settings := receivertest.NewNopSettings(component.MustNewType("test"))
		settings.ID = component.MustNewIDWithName("test", "a/b")
		r, err := NewReceiver(settings, config, func(context.Context, *Socket, int) (Subscription, error) {
			q.connections++
			return q, nil
		}, next)
		require.NoError(t, err)
		require.NoError(t, r.Start(t.Context(), namedNode{}))
		defer func() { require.NoError(t, r.Shutdown(t.Context())) }()
		test(t, q)
	})
}

// namedNode is a host, and its probe platform.
type namedNode struct {
	component.Component
	probe.Platform
}

func (n namedNode) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID(probe.PlatformID): n}
}

func (namedNode) Node() string { return "harbour" }

func TestEventsBearTheNodesName(t *testing.T) {
	receiving(t, decoding("json"), func(t *testing.T, q *queue) {
		q.publish(`{"@event": "reading"}`)
		assert.Equal(t, "harbour", q.resource[probe.NodeKey])
	})
}

func decoding(name string) func(*ReceiverConfig) {
	return func(c *ReceiverConfig) { c.Decoder = decoder.Config{Type: name} }
}

func (q *queue) deliver(m Message) {
	q.arrivals <- &Incoming{Message: m, Receipt: true}
	synctest.Wait()
}

func (q *queue) publish(bodies ...string) {
	for _, body := range bodies {
		q.deliver(Message{Destination: "meters", Body: []byte(body)})
	}
}

// setRefusal changes how the pipeline answers, and lets a minute pass.
func (q *queue) setRefusal(refuse func(plog.LogRecord) error) {
	q.mu.Lock()
	q.refuse = refuse
	q.mu.Unlock()
	time.Sleep(time.Minute)
	synctest.Wait()
}

func notNow(plog.LogRecord) error { return errors.New("not now") }

func (q *queue) values(name string) (values []any) {
	for _, record := range q.taken {
		values = append(values, record.Attributes().AsRaw()[name])
	}
	return values
}

func (q *queue) setAside() (letters []deadLetter) {
	content, _ := os.ReadFile(q.deadLetters)
	for line := range strings.Lines(string(content)) {
		var letter deadLetter
		if json.Unmarshal([]byte(line), &letter) == nil {
			letters = append(letters, letter)
		}
	}
	return letters
}

func TestAMessageWaitsForThePipelineHoweverLong(t *testing.T) {
	receiving(t, nil, func(t *testing.T, q *queue) {
		q.setRefusal(notNow)
		q.publish(`{"n":1}`, `{"n":2}`)
		time.Sleep(time.Hour)
		synctest.Wait()
		assert.Empty(t, q.settled)

		q.setRefusal(nil)
		assert.Equal(t, []any{int64(1), int64(2)}, q.values("n"))
		assert.Equal(t, []string{`ack {"n":1}`, `ack {"n":2}`}, q.settled)
		assert.NoDirExists(t, filepath.Dir(q.deadLetters))
	})
}

func TestOnlyWhatThePipelineRefusesForGoodIsSetAside(t *testing.T) {
	receiving(t, nil, func(t *testing.T, q *queue) {
		q.setRefusal(notNow) // so that the last three make one batch
		q.publish(`{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`)
		q.setRefusal(func(record plog.LogRecord) error {
			if record.Attributes().AsRaw()["n"] == int64(3) {
				return consumererror.NewPermanent(errors.New("no threes"))
			}
			return nil
		})
		assert.Equal(t, []any{int64(1), int64(2), nil, int64(4)}, q.values("n"))
		assert.Equal(t, "device.error", q.taken[2].EventName())
		assert.Equal(t, []string{`ack {"n":1}`, `ack {"n":2}`, `reject {"n":3}`, `ack {"n":4}`}, q.settled)
		require.Len(t, q.setAside(), 1)
		assert.Contains(t, q.setAside()[0].Error, "no threes")
	})
}

func TestABatchThatIsRefusedIsOfferedAgainAsEachMessagesOwnRecords(t *testing.T) {
	config := DefaultReceiverConfig(testProtocol)
	r, err := newReader(config, "node", "test")
	require.NoError(t, err)
	var batch []*Incoming
	for i := range 400 {
		body := []string{`{"n":1}{"n":2,"@time":900000000000}{"n":3}`, "", "?", `{"n":4}`}[i%4]
		batch = append(batch, &Incoming{Message: Message{Destination: fmt.Sprint(i), Body: []byte(body)}})
		r.admit(batch[i], time.Now())
	}
	r.load(batch)
	for _, m := range []*Incoming{batch[0], batch[0], batch[2], batch[399]} {
		shared := r.records([]*Incoming{m})
		alone, err := newReader(config, "node", "test")
		require.NoError(t, err)
		alone.load([]*Incoming{m})
		assert.Equal(t, asJSON(t, alone.records([]*Incoming{m})), asJSON(t, shared))
	}
	assert.Less(t, testing.AllocsPerRun(1, func() { r.records(batch[3:4]) }), 100.0, "one message does not cost what the batch does")
}

func asJSON(t *testing.T, logs plog.Logs) string {
	text, err := asOTLPJSON(logs)
	require.NoError(t, err)
	return string(text)
}

func TestALargeHeaderIsNotCopiedToThousandsOfRecords(t *testing.T) {
	receiving(t, nil, func(t *testing.T, q *queue) {
		headers := map[string]any{"blob": []any{make([]byte, 60_000)}, "region": "north"}
		q.deliver(Message{Body: []byte("{}"), Headers: headers})
		q.deliver(Message{Body: []byte(strings.Repeat("{}\n", 1000)), Headers: headers})
		blobs := q.values("messaging.header.blob")
		assert.Equal(t, headers["blob"], blobs[0])
		assert.Nil(t, blobs[1000])
		assert.Equal(t, "north", q.values("messaging.header.region")[1000])
	})
}

func TestEveryLineOfOTLPJSONCounts(t *testing.T) {
	request := func(value string) string {
		return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"attributes":[{"key":"n","value":` + value + `}]}]}]}]}`
	}
	one, two := request(`{"intValue":"1"}`), request(`{"intValue":"2"}`)
	deep := request(strings.Repeat(`{"arrayValue":{"values":[`, 5000) + strings.Repeat("]}}", 5000))
	receiving(t, decoding(otlpJSON), func(t *testing.T, q *queue) {
		q.publish("\ufeff"+one+"\r\n"+two+"\r\n", one+"\n"+two[:30], one+`{"resourceSpans":[]}`, deep)
		assert.Equal(t, []any{int64(1), int64(2), nil, nil, nil}, q.values("n"))
		assert.Len(t, q.setAside(), 3)
	})
}

func TestUnreadableMessagesAreKeptWhole(t *testing.T) {
	large := `{"text":"` + strings.Repeat("x", mebibyte) + `"}`
	receiving(t, func(c *ReceiverConfig) { c.MaxMessageMiB = 1 }, func(t *testing.T, q *queue) {
		q.deliver(Message{Body: []byte("\xff\x00"), Time: time.Unix(1<<40, 0), Headers: map[string]any{"a": map[any]any{1: make(chan int)}}})
		q.publish(large, `{}`)
		assert.Equal(t, []any{int64(2), int64(len(large)), nil}, q.values("size"))
		letters := q.setAside()
		require.Len(t, letters, 2)
		assert.Equal(t, "\xff\x00", string(letters[0].Body))
		assert.Len(t, letters[1].Body, len(large))
		assert.Contains(t, letters[1].Error, "max_message_mib")
	})
}

func TestAMessageWithOneBadRowGivesTheOthersAndIsKept(t *testing.T) {
	receiving(t, decoding("csv"), func(t *testing.T, q *queue) {
		q.publish("a,b\nx,y\n1,2,3\n", "b,a\ny,z\n")
		assert.Equal(t, []any{"x", nil, "z"}, q.values("a"))
		assert.Len(t, q.setAside(), 1)
	})
}

func TestTheBrokerKeepsWhatCannotBeSetAside(t *testing.T) {
	receiving(t, func(c *ReceiverConfig) { c.DeadLetters.MaxMiB = 1 }, func(t *testing.T, q *queue) {
		q.publish(strings.Repeat("?", mebibyte), "second")
		assert.Len(t, q.settled, 1)

		require.NoError(t, os.WriteFile(q.deadLetters, []byte(`{"cut": "sho`), 0o600))
		q.setRefusal(nil)
		assert.Len(t, q.settled, 2)
		assert.Equal(t, "second", string(q.setAside()[0].Body))
	})
}

func TestAfterAConnectionEndsOnlyWhatWillNotComeAgainIsPassedOn(t *testing.T) {
	receiving(t, nil, func(t *testing.T, q *queue) {
		q.setRefusal(notNow)
		q.publish(`{"n":1}`, `{"n":2}`)
		q.arrivals <- &Incoming{Message: Message{Body: []byte(`{"n":3}`)}}
		q.arrivals <- nil
		q.setRefusal(nil)
		assert.Equal(t, []any{int64(1), int64(3)}, q.values("n"))
		assert.Equal(t, 2, q.connections)
	})
}

func TestOnlyAMessageThatComesAgainHasTheSameUID(t *testing.T) {
	receiving(t, nil, func(t *testing.T, q *queue) {
		for _, m := range []Message{
			{ID: "1", Body: []byte(`{}`)}, {ID: "2", Body: []byte(`{}`)}, {ID: "1", Body: []byte(`{"a":1}{"a":1}`)},
			{ID: "1", Body: []byte(`{}`), Destination: "other"}, {Body: []byte(`{}`)}, {Body: []byte(`{}`)}, {ID: "1", Body: []byte(`{}`)},
		} {
			q.deliver(m)
		}
		uids, distinct := q.values(match.UIDKey), map[any]bool{}
		for _, uid := range uids {
			distinct[uid] = true
		}
		assert.Len(t, distinct, 7)
		assert.Equal(t, uids[0], uids[7])
	})
}

func TestARecordsTimeIsItsOwnElseItsMessagesElseItsArrival(t *testing.T) {
	receiving(t, nil, func(t *testing.T, q *queue) {
		now := time.Now().UTC()
		q.deliver(Message{Body: []byte(`{"@time": 900000000000}`), Time: now.Add(-time.Hour)})
		q.deliver(Message{Body: []byte(`{}`), Time: now.Add(-time.Hour)})
		q.deliver(Message{Body: []byte(`{}`), Time: time.Unix(now.UnixMilli(), 0)}) // a sender's mistake
		for i, want := range []time.Time{time.Unix(900_000_000, 0).UTC(), now.Add(-time.Hour), now} {
			assert.Equal(t, want, q.taken[i].Timestamp().AsTime())
		}
	})
}

func TestThePartsOfAnAISMessageMayComeApart(t *testing.T) {
	receiving(t, decoding("nmea"), func(t *testing.T, q *queue) {
		sentence := func(text string) string {
			var sum byte
			for _, c := range []byte(text) {
				sum ^= c
			}
			return fmt.Sprintf("!%s*%02X", text, sum)
		}
		q.publish(sentence("AIVDM,2,1,3,B,177KQJ5000G?tO,0"))
		q.setRefusal(notNow)
		q.publish(sentence("AIVDM,2,2,3,B,`K>RA1wUbN0TKH,0"))
		q.setRefusal(nil)
		assert.Equal(t, []any{int64(477553000)}, q.values("mmsi"))
		assert.Empty(t, q.setAside())
	})
}

func TestAnUnwritableDirectoryIsFoundAtTheStart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	letters := newDeadLetters(DeadLettersConfig{Directory: filepath.Join(file, "below")}, component.MustNewID("test"))
	assert.ErrorContains(t, letters.check(), "dead_letters::directory")
}
