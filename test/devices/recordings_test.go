// Package devices tests the device receiver on real recordings, beside other programs, and at scale.
package devices

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/internal/framing"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder/decodertest"
	"github.com/otelcol-reflex/reflex/receiver/devicereceiver"
)

const root = "../.."

type event = map[string]any

func recording(t testing.TB, name string) []byte {
	content, err := os.ReadFile(root + "/../shared/data/" + name)
	if os.IsNotExist(err) {
		t.Skipf("%s is not beside the repository, in ../shared/data", name)
	}
	require.NoError(t, err)
	return content
}

func start(t testing.TB, factory receiver.Factory, settings string, consume func(plog.Logs)) receiver.Logs {
	var raw map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(settings), &raw))
	config := factory.CreateDefaultConfig()
	require.NoError(t, confmap.NewFromStringMap(raw).Unmarshal(config))
	next, err := consumer.NewLogs(func(_ context.Context, logs plog.Logs) error {
		consume(logs)
		return nil
	})
	require.NoError(t, err)
	r, err := factory.CreateLogs(t.Context(), receivertest.NewNopSettings(factory.Type()), config, next)
	require.NoError(t, err)
	require.NoError(t, r.Start(t.Context(), componenttest.NewNopHost()))
	return r
}

// receive has a device send a stream in writes of the sizes that size gives, and returns the events.
func receive(t *testing.T, decoder string, stream []byte, size func() int) (events []event) {
	device, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer device.Close()
	ended := make(chan struct{})
	r := start(t, devicereceiver.NewFactory(), fmt.Sprintf("dial: [{tcp: %q, id: d, decoder: %s}]", device.Addr(), decoder), func(logs plog.Logs) {
		for _, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
			select {
			case <-ended:
				return
			default:
			}
			if e := record.Attributes().AsRaw(); record.EventName() == "device.disconnect" {
				close(ended)
			} else if record.EventName() != "device.connect" {
				delete(e, probe.UIDKey)
				e["@event"], events = record.EventName(), append(events, e)
			}
		}
	})
	conn, err := device.Accept()
	require.NoError(t, err)
	for rest := bytes.NewBuffer(stream); rest.Len() > 0; {
		_, err := conn.Write(rest.Next(size()))
		require.NoError(t, err)
	}
	require.NoError(t, conn.Close())
	<-ended
	require.NoError(t, r.Shutdown(t.Context()))
	return events
}

func atOnce() int { return 1 << 30 }

// decode also demands the same events of the stream when it is cut at random bytes: on a socket, which may join
// the parts again, and at the framer, which is given them as they are.
func decode(t *testing.T, decoder string, stream []byte) (events []event, counts map[any]int) {
	events, counts = receive(t, decoder, stream, atOnce), map[any]int{}
	random := rand.New(rand.NewPCG(1, 2))
	size := func() int { return 1 + random.IntN(150) }
	require.True(t, reflect.DeepEqual(events, receive(t, decoder, stream, size)), "the events depend on the writes")

	rule, err := framing.Config{}.Rule(decodertest.Build(t, decoder).Split, 1<<16)
	require.NoError(t, err)
	frames := func(size func() int) (all []string) {
		cutter := rule.NewCutter()
		for rest := bytes.NewBuffer(stream); rest.Len() > 0; {
			part := rest.Next(size())
			require.NoError(t, cutter.Feed(part, rest.Len() == 0, func(frame []byte, err error) { all = append(all, fmt.Sprint(string(frame), err)) }))
		}
		return all
	}
	require.True(t, slices.Equal(frames(atOnce), frames(size)), "the frames depend on the reads")
	for _, e := range events {
		counts[e["@event"]]++
	}
	return events, counts
}

func TestNMEARecordings(t *testing.T) {
	for name, want := range map[string]struct{ events, rmc int }{
		"gps.log": {5748, 1201}, "plaka.log": {116_000, 0},
		"gofree-merrimac.log": {6324 - 48, 142}, // 48 AIS messages take two sentences each
	} {
		t.Run(name, func(t *testing.T) {
			events, counts := decode(t, "nmea", recording(t, "nmea/"+name))
			assert.Equal(t, []int{want.events, want.rmc, 0}, []int{len(events), counts["nmea.rmc"], counts["device.error"]})
		})
	}
}

func TestModbusRecording(t *testing.T) {
	rows, err := csv.NewReader(bytes.NewReader(recording(t, "modbus/manual-test-capture.frames.csv"))).ReadAll()
	require.NoError(t, err)
	var stream []byte
	for _, row := range rows[1:] {
		stream, err = hex.AppendDecode(stream, []byte(row[2]))
		require.NoError(t, err)
	}
	_, counts := decode(t, "modbus", stream)
	assert.Equal(t, map[any]int{"modbus.read": 1515}, counts)

	events, counts := decode(t, "{type: modbus, registers: [{name: n, address: 9, type: int16}, {name: pi, address: 25, type: float32}]}", stream)
	assert.Equal(t, map[any]int{"modbus.read": 1313, "modbus.reading": 202}, counts)
	for _, e := range events {
		if e["@event"] == "modbus.reading" {
			assert.True(t, e["n"] == int64(-42) || e["pi"] == 3.141593, e)
		}
	}
}
