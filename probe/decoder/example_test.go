package decoder_test

import (
	"fmt"
	"strconv"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

type scaleSettings struct {
	Tare float64 `mapstructure:"tare"`
}

// A scale that sends one weight a line becomes `decoder: {type: scale, tare: 0.5}`.
func init() {
	decoder.Register("scale", func(s scaleSettings) (decoder.Protocol, error) {
		decode := func(frame []byte, out *decoder.Output) error {
			kg, err := strconv.ParseFloat(string(frame), 64)
			out.Event("scale.weight")
			out.Float("kg", kg-s.Tare)
			return err
		}
		return decoder.Protocol{
			Events: []probe.EventType{{Name: "scale.weight", Properties: []probe.Field{{Name: "kg", Type: probe.Double}}}},
			New:    func() decoder.Decoder { return decoder.Func(decode) },
		}, nil
	})
}

func Example() {
	protocol, err := decoder.Config{Type: "scale", Settings: map[string]any{"tare": 0.5}}.Build()
	if err != nil {
		panic(err)
	}
	var batch decoder.Batch
	stream, origin := protocol.New(), decoder.Origin{Device: "dock-1", Protocol: protocol.Name, UID: "m1"}
	fmt.Println(batch.Decode(stream, origin, []byte("12.5")))
	fmt.Println(batch.Decode(stream, origin, []byte("heavy")))
	for _, record := range batch.Logs().ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
		fmt.Println(record.EventName(), record.Attributes().AsRaw())
	}
	// Output:
	// <nil>
	// strconv.ParseFloat: parsing "heavy": invalid syntax
	// scale.weight map[device.id:dock-1 device.protocol:scale kg:12 log.record.uid:m1/0]
}
