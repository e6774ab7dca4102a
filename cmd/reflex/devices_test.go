package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReplayKnowsTheEventsOfAConfigsDecoders(t *testing.T) {
	const events = `{"@time": 1000, "@event": "meter.reading", "device.id": "7", "volts": 230.1, "tampered": true}
{"@time": 2000, "@event": "nmea.dpt", "device.id": "ferry", "depth_meters": 1.5}`
	var output strings.Builder
	run(strings.Fields("replay --rules ../../examples/devices.epl --config ../../examples/devices.yaml"), strings.NewReader(events), &output, &output)
	assert.Contains(t, output.String(), "meter=7 volts=230.1")
	assert.Contains(t, output.String(), "boat=ferry depth=1.5")
}
