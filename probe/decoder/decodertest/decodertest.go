// Package decodertest runs a decoder in a test.
package decodertest

import (
	"bufio"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// Event is a decoded event's properties. Its type is under "@event". Its time, in RFC 3339, and its device.id are
// under "@time" and "device.id" if the decoder gave them.
type Event = map[string]any

var origin = decoder.Origin{Device: "sender", Time: time.Unix(1, 1)}

// Parse builds the protocol that a `decoder` setting, written in YAML, chooses.
func Parse(setting string) (*decoder.Protocol, error) {
	var raw any
	if err := yaml.Unmarshal([]byte(setting), &raw); err != nil {
		return nil, err
	}
	var holder struct {
		Decoder decoder.Config `mapstructure:"decoder"`
	}
	if err := confmap.NewFromStringMap(map[string]any{"decoder": raw}).Unmarshal(&holder); err != nil {
		return nil, err
	}
	return holder.Decoder.Build()
}

// Build is Parse for a setting that must be right.
func Build(t testing.TB, setting string) *decoder.Protocol {
	t.Helper()
	protocol, err := Parse(setting)
	require.NoError(t, err)
	return protocol
}

// Decode returns the events of one stream's frames. A panic fails the test.
func Decode(t testing.TB, protocol *decoder.Protocol, frames ...string) (events []Event) {
	t.Helper()
	var batch decoder.Batch
	stream := protocol.New()
	for _, frame := range frames {
		if err := batch.Decode(stream, origin, []byte(frame)); err != nil {
			require.NotErrorIs(t, err, decoder.ErrPanic)
			batch.Reject(origin, []byte(frame), len(frame), err)
		}
	}
	for _, resource := range batch.Logs().ResourceLogs().All() {
		for _, record := range resource.ScopeLogs().At(0).LogRecords().All() {
			event := record.Attributes().AsRaw()
			event["@event"] = record.EventName()
			if at := record.Timestamp().AsTime(); !at.Equal(origin.Time) {
				event["@time"] = at.Format(time.RFC3339Nano)
			}
			if event[decoder.DeviceKey] == origin.Device {
				delete(event, decoder.DeviceKey)
			}
			delete(event, decoder.ProtocolKey)
			delete(event, probe.UIDKey)
			events = append(events, event)
		}
	}
	return events
}

// Frames cuts a stream as the protocol does.
func Frames(t testing.TB, protocol *decoder.Protocol, stream io.Reader) (frames []string) {
	t.Helper()
	scanner := bufio.NewScanner(stream)
	scanner.Buffer(nil, 1<<24)
	if protocol.Split != nil {
		scanner.Split(protocol.Split)
	}
	for scanner.Scan() {
		frames = append(frames, scanner.Text())
	}
	require.NoError(t, scanner.Err())
	return frames
}
