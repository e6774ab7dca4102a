package devicereceiver

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
	"github.com/otelcol-reflex/reflex/probe/probetest"
)

// stalled holds up the decoder `words` at the frame "stall", and tells when that has begun.
var stalled = make(chan struct{})

// This is how any package adds a protocol.
func init() {
	type settings struct {
		Event string `mapstructure:"event"`
	}
	decoder.Register("words", func(s settings) (decoder.Protocol, error) {
		decode := func(frame []byte, out *decoder.Output) error {
			out.Event(s.Event)
			switch out.String("word", string(frame)); string(frame) {
			case "panic":
				panic("as asked")
			case "\xff":
				return errors.New("that is no word")
			case "stall":
				stalled <- struct{}{}
				<-stalled
			}
			return nil
		}
		return decoder.Protocol{
			Events: []probe.EventType{{Name: s.Event, Properties: []probe.Field{{Name: "word", Type: probe.String}}}},
			Split:  bufio.ScanWords,
			New:    func() decoder.Decoder { return decoder.Func(decode) },
		}, nil
	})
}

const words = "decoder: {type: words, event: said}"

func TestAConnectionsEventsComeInOrder(t *testing.T) {
	r := start(t, `listen: [{tcp: "127.0.0.1:0", name: boats, decoder: nmea, heartbeat: true}]`)
	conn := r.connect(0, "noise\n"+heading+strings.TrimSpace(depth))
	assert.Subset(t, r.Next("device.connect"), probetest.Event{"device.id": "127.0.0.1", "device.protocol": "nmea", "peer": conn.LocalAddr().String(), "front_end": "boats"})
	assert.Subset(t, r.Next("device.error"), probetest.Event{"text": "noise", "bytes": "6e6f697365", "size": int64(5)})
	event := r.Next("nmea.hdt")
	assert.Subset(t, event, probetest.Event{"device.id": "127.0.0.1", "device.protocol": "nmea", "heading": 12.5})
	assert.NotEmpty(t, event["log.record.uid"])
	assert.NotEmpty(t, event["host.name"])
	assert.Equal(t, "127.0.0.1", r.Next("heartbeat")["source"])
	assert.Equal(t, 1, r.devices()[0].Connections)

	require.NoError(t, conn.Close())
	assert.Equal(t, 0.5, r.Next("nmea.dpt")["depth_meters"], "the last line needs no end")
	assert.Equal(t, "closed", r.Next("device.disconnect")["reason"])
	status := r.devices()[0]
	assert.Equal(t, []any{"127.0.0.1", "boats", 0, int64(2), int64(1)}, []any{status.ID, status.FrontEnd, status.Connections, status.Events, status.Errors})
	assert.Contains(t, status.LastError, "begins the sentence")
	assert.Positive(t, status.EventsPerSecond)
}

func TestAStreamOutlivesItsDecodersFailures(t *testing.T) {
	r := start(t, `listen: [{tcp: "127.0.0.1:0", `+words+`}]`)
	r.connect(0, "panic \xff fine ")
	assert.Subset(t, r.Next("device.error"), probetest.Event{"error": "the decoder panicked: as asked", "text": "panic"})
	refused := r.Next("device.error")
	assert.Equal(t, "ff", refused["bytes"])
	assert.NotContains(t, refused, "text")
	assert.Equal(t, "fine", r.Next("said")["word"])
	assert.Equal(t, int64(1), r.devices()[0].Events)
}

func TestASlowProtocolDelaysNoOtherAndUDPCountsWhatItDrops(t *testing.T) {
	r := start(t, `{queue_size: 1024, listen: [{udp: "127.0.0.1:0", `+words+`}, {tcp: "127.0.0.1:0", decoder: nmea}]}`)
	slow := r.connect(0, "stall")
	<-stalled
	const sent = 20
	for range sent {
		write(t, slow, "more")
	}
	r.connect(1, strings.Repeat(heading, 1000))
	for range 1000 {
		r.Next("nmea.hdt")
	}
	stalled <- struct{}{}
	r.Stop()
	status := r.frontEnd(0)
	assert.Positive(t, status.Dropped)
	assert.Equal(t, int64(1+sent), status.Frames+status.Dropped)
	assert.Zero(t, status.QueuedBytes)
}

func TestTCPIsPushedBackAndLosesNothing(t *testing.T) {
	const devices, each = 4, 3000
	r := start(t, `{queue_size: 2048, workers: 3, listen: [{tcp: "127.0.0.1:0", identify: port, decoder: json}]}`)
	r.refusal.Store(&errFull)
	for range devices {
		conn := r.connect(0, "")
		go func() {
			for n := range each {
				_, _ = fmt.Fprintf(conn, "{\"n\": %d}\n", n) // what fails to go will be missed below
			}
		}()
	}
	<-r.refused
	assert.LessOrEqual(t, r.frontEnd(0).QueuedBytes, int64(2048))
	r.refusal.Store(nil)
	next, uids := map[any]int64{}, map[any]bool{}
	for range devices * each {
		event := r.Next("json.message")
		require.Equal(t, next[event["device.id"]], event["n"])
		next[event["device.id"]]++
		uids[event["log.record.uid"]] = true
	}
	assert.Len(t, next, devices)
	assert.Len(t, uids, devices*each)
}

func TestStoppingSendsWhatWasRead(t *testing.T) {
	r := start(t, `listen: [{tcp: "127.0.0.1:0", `+words+`}]`)
	r.connect(0, "stall last cut")
	<-stalled
	go func() { stalled <- struct{}{} }()
	r.Stop()
	var seen []any
	for _, event := range r.Drain() {
		seen = append(seen, event["@event"], event["word"], event["text"], event["reason"])
	}
	assert.Equal(t, []any{"device.connect", "said", "stall", "said", "last", "device.error", "cut", "device.disconnect", "stopping"},
		slices.DeleteFunc(seen, func(v any) bool { return v == nil }))
}

func TestStoppingTakesWhatWaitsInTheSocket(t *testing.T) {
	const sent = 2000 // more than the queue and one read hold, and less than a socket does
	r := start(t, `{queue_size: 1024, listen: [{tcp: "127.0.0.1:0", decoder: nmea}]}`)
	r.refusal.Store(&errFull)
	r.connect(0, strings.Repeat(heading, sent))
	<-r.refused // the next offer comes a second later
	r.refusal.Store(nil)
	r.Stop()
	assert.Len(t, r.Drain(), 1+sent+1)
}

func TestLimits(t *testing.T) {
	r := start(t, `listen:
  - {tcp: "127.0.0.1:0", decoder: nmea, max_connections: 1}
  - {tcp: "127.0.0.1:0", decoder: nmea, idle_timeout: 20ms}
  - {tcp: "127.0.0.1:0", decoder: json, framing: {length: {size: 4}}}`)
	r.connect(0, strings.Repeat("x", 1<<20)+"\n"+heading)
	assert.Contains(t, r.Next("device.error")["error"], "longer than max_frame_size, which is 65536")
	r.Next("nmea.hdt")
	assert.Equal(t, int64(1), r.frontEnd(0).Errors)

	_, err := r.connect(0, "").Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
	assert.Equal(t, int64(1), r.frontEnd(0).Refused)

	r.connect(1, "")
	assert.Equal(t, "idle", r.Next("device.disconnect")["reason"])

	r.connect(2, "\x00\x00\x00\x02{}GET / HTTP/1.1")
	r.Next("json.message")
	assert.Contains(t, r.Next("device.disconnect")["reason"], "lost framing")
}

func TestDatagramsKeepEachPeersState(t *testing.T) {
	r := start(t, `listen: [{udp: "127.0.0.1:0", decoder: {type: csv, device_field: meter}, heartbeat: true}]`)
	first, second := r.connect(0, "meter,kwh"), r.connect(0, "kwh;meter")
	write(t, first, "a,1\nb,2")
	assert.Subset(t, r.Next("csv.message"), probetest.Event{"device.id": "a", "kwh": "1"})
	assert.Equal(t, []any{"a", "b"}, []any{r.Next("heartbeat")["source"], r.Next("heartbeat")["source"]})
	write(t, second, "3;c")
	assert.Subset(t, r.Next("csv.message"), probetest.Event{"device.id": "c", "kwh": "3"})
}

func TestSubscriptionsChooseWhatLeaves(t *testing.T) {
	r := start(t, `{subscribe: ["nmea.dpt(depth_meters < 1 and device.id = 'boat')"], listen: [{tcp: "127.0.0.1:0", id: boat, decoder: nmea}]}`)
	r.connect(0, heading+"$SDDPT,5.0,0.5,*7B\r\n"+depth)
	assert.Equal(t, 0.5, r.Next("nmea.dpt")["depth_meters"])
	r.Stop()
	assert.Empty(t, r.Drain())
}

func TestADiallerWaitsForItsDeviceAndReconnects(t *testing.T) {
	device := listen(t, "127.0.0.1:0")
	address := device.Addr().String()
	require.NoError(t, device.Close())
	r := start(t, `dial: [{tcp: %q, decoder: nmea}]`, address)
	assert.Equal(t, address, r.Next("device.error")["device.id"])
	device = listen(t, address)
	for range 2 {
		conn := accept(t, device)
		write(t, conn, heading)
		assert.Equal(t, address, r.Next("nmea.hdt")["device.id"])
		require.NoError(t, conn.Close())
		assert.Equal(t, "closed", r.Next("device.disconnect")["reason"])
	}
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	const at = `tcp: "localhost:1"`
	for config, cause := range map[string]string{
		`{}`:                                    "must list a front end",
		`listen: [{decoder: nmea}]`:             "one of tcp, udp and http",
		`listen: [{tcp: "1", decoder: nmea}]`:   "a host and a port",
		`listen: [{` + at + `}]`:                "either decoder or store",
		`listen: [{` + at + `, decoder: nema}]`: "must be one of avro, binary, csv, json, modbus, nmea",
		`listen: [{` + at + `, decoder: {type: json, evnt: a}}]`:                                     "evnt",
		`listen: [{` + at + `, decoder: {type: json, properties: {"a b": int}}}]`:                    "not a valid name",
		`listen: [{` + at + `, decoder: {type: json, event: heartbeat, properties: {source: int}}}]`: "of type string elsewhere",
		`listen: [{` + at + `, decoder: nmea, framing: lines}]`:                                      "framing must be line",
		`listen: [{` + at + `, decoder: nmea, framing: {fixed: 1, delimiter: x}}]`:                   "only one of",
		`listen: [{` + at + `, decoder: nmea, idle_timeout: 30}]`:                                    "have a unit",
		`listen: [{` + at + `, decoder: nmea, auth: {authenticator: a}}]`:                            "auth is for http",
		`listen: [{` + at + `, decoder: nmea, identify: certificate}]`:                               "client_ca_file",
		`listen: [{` + at + `, store: {}}]`:                                                          "directory or s3",
		`listen: [{` + at + `, store: {s3: {bucket: b, access_key_id: k}}}]`:                         "set together",
		`dial: [{name: a, decoder: nmea}]`:                                                           "no `devices` table",
		`dial: [{` + at + `, name: a, decoder: nmea}, {` + at + `, name: a, decoder: nmea}]`:         `two front ends are named "a"`,
		`poll: [{modbus: "localhost:1", decoder: modbus}]`:                                           "with registers",
	} {
		_, err := build(parse(t, "%s", config))
		assert.ErrorContains(t, err, cause, config)
	}
}

var update = flag.Bool("update", false, "rewrite the bundled schemas from the decoders")

// A server needs the schemas of the decoders that only its agents run, and so does the reflex tool.
func TestBundledSchemasAreThoseOfTheDecoders(t *testing.T) {
	const path = "../../internal/rulefiles/schemas/devices.epl"
	built, err := build(parse(t, `listen: [{tcp: ":1", decoder: nmea}, {tcp: ":2", decoder: modbus}]`))
	require.NoError(t, err)
	description := *built.Description()
	description.Events = slices.DeleteFunc(description.Events, func(e probe.EventType) bool { return e.Name == "probe.change" || e.Name == heartbeatEvent })
	want := "// Written by `go test ./receiver/devicereceiver -run Bundled -update`.\n" + description.Schemas()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
}

func TestAPollerCallsAgainAtOnceIfItsDeviceHangsUpAndReportsSilence(t *testing.T) {
	device := listen(t, "127.0.0.1:0")
	r := start(t, `poll: [{modbus: %q, interval: 10ms, timeout: 2s, decoder: {type: modbus, registers: [{name: n, address: 7}]}}]`, device.Addr())
	for range 2 {
		conn, request := accept(t, device), make([]byte, 12)
		_, err := io.ReadFull(conn, request)
		require.NoError(t, err)
		require.Equal(t, "\x00\x01\x00\x00\x00\x06\x01\x03\x00\x07\x00\x01", string(request))
		write(t, conn, "\x00\x01\x00\x00\x00\x05\x01\x03\x02\x00\x2a")
		assert.Equal(t, int64(42), r.Next("modbus.reading")["n"])
		require.NoError(t, conn.Close())
		assert.Equal(t, "closed", r.Next("device.disconnect")["reason"])
	}
	assert.Contains(t, r.Next("device.error")["error"], "no response came within 2s")
	assert.Equal(t, int64(1), r.devices()[0].Errors)
}
