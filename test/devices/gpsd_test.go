//go:build integration && unix

package devices

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// gpsdecode returns gpsd's reports of a class.
func gpsdecode(t *testing.T, stream []byte, class string) (reports []event) {
	command := exec.Command("gpsdecode", "--unscaled", "--split24")
	command.Stdin = bytes.NewReader(stream)
	output, err := command.Output()
	require.NoError(t, err, "on Debian: apt-get install gpsd-clients")
	for line := range bytes.Lines(output) {
		var report event
		if json.Unmarshal(line, &report) == nil && report["class"] == class {
			reports = append(reports, report)
		}
	}
	return reports
}

func TestIntegrationFixesAgreeWithGpsd(t *testing.T) {
	stream := recording(t, "nmea/gps.log")
	theirs := map[string]event{} // by the time of day, since gpsd moves an old date on by 1,024 weeks
	for _, fix := range gpsdecode(t, stream, "TPV") {
		theirs[fix["time"].(string)[11:19]] = fix
	}
	compared := 0
	for _, e := range receive(t, "nmea", stream, atOnce) {
		if stamp, _ := e["time"].(string); e["@event"] == "nmea.rmc" && theirs[stamp[11:19]] != nil {
			fix := theirs[stamp[11:19]]
			compared++
			assert.InDelta(t, fix["lat"], e["latitude"], 1e-9)
			assert.InDelta(t, fix["lon"], e["longitude"], 1e-9)
			assert.InDelta(t, fix["track"], e["course"], 1e-4)
			assert.InDelta(t, fix["speed"], e["speed_knots"].(float64)*1852/3600, 3e-3) // gpsd takes it from VTG's km/h where it can
		} else if stamp, _ := e["time_of_day"].(string); e["@event"] == "nmea.gga" && theirs[stamp]["altMSL"] != nil {
			assert.InDelta(t, theirs[stamp]["altMSL"], e["altitude_meters"], 1e-4)
		}
	}
	assert.Equal(t, 1200, compared, "gpsd spends the first on learning the cycle")
}

func TestIntegrationRecordedAISAgreesWithGpsd(t *testing.T) {
	assert.Equal(t, 1459, compareAIS(t, recording(t, "nmea/gofree-merrimac.log")))
}

// Random messages reach the types, and the corners of the globe, that the recording does not.
func TestIntegrationRandomAISAgreesWithGpsd(t *testing.T) {
	random, stream := rand.New(rand.NewPCG(1, 2)), ""
	const alphabet = "0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVW`abcdefghijklmnopqrstuvw"
	for _, m := range [][2]int{{1, 168}, {2, 168}, {3, 168}, {4, 168}, {5, 424}, {9, 168}, {11, 168}, {18, 168}, {19, 312}, {21, 272}, {27, 96}} {
		for range 200 {
			payload := []byte{alphabet[m[0]]}
			for len(payload)*6 < m[1] {
				payload = append(payload, alphabet[random.IntN(64)])
			}
			stream += summed(fmt.Sprintf("!AIVDM,1,1,,A,%s,%d", payload, len(payload)*6-m[1]))
		}
	}
	assert.Equal(t, 2200, compareAIS(t, []byte(stream)))
}

func summed(sentence string) string {
	var sum byte
	for _, c := range []byte(sentence[1:]) {
		sum ^= c
	}
	return fmt.Sprintf("%s*%02X\r\n", sentence, sum)
}

// quantity is gpsd's name for a property, its units in one of ours, and the greatest value that means something.
type quantity struct {
	name       string
	per, limit float64
}

func quantities(kind float64) map[string]quantity {
	all := map[string]quantity{
		"latitude": {"lat", 600_000, 90}, "longitude": {"lon", 600_000, 180}, "speed_knots": {"speed", 10, 102.2}, "course": {"course", 10, 359.9},
		"heading": {"heading", 1, 359}, "status": {"status", 1, 14}, "altitude_meters": {"alt", 1, 4094},
	}
	switch kind {
	case 5, 24:
		for ours, theirs := range map[string]string{"imo": "imo", "ship_type": "shiptype", "to_bow": "to_bow", "to_stern": "to_stern", "to_port": "to_port", "to_starboard": "to_starboard"} {
			all[ours] = quantity{theirs, 1, math.Inf(1)}
		}
		all["draught_meters"] = quantity{"draught", 10, math.Inf(1)}
	case 9:
		all["speed_knots"] = quantity{"speed", 1, 1022}
	case 27:
		all["latitude"], all["longitude"] = quantity{"lat", 600, 90}, quantity{"lon", 600, 180}
		all["speed_knots"], all["course"] = quantity{"speed", 1, 62}, quantity{"course", 1, 359}
	}
	all["mmsi"], all["type"], all["aid_type"] = quantity{"mmsi", 1, math.Inf(1)}, quantity{"type", 1, 63}, quantity{"aid_type", 1, 31}
	return all
}

func compareAIS(t *testing.T, stream []byte) int {
	ours := slices.DeleteFunc(receive(t, "nmea", stream, atOnce), func(e event) bool { return !strings.HasPrefix(e["@event"].(string), "ais.") })
	theirs := gpsdecode(t, stream, "AIS")
	require.Equal(t, len(theirs), len(ours))
	for i, e := range ours {
		report := theirs[i]
		if report["type"] == 24.0 && report["callsign"] != nil {
			delete(report, "shipname") // gpsd remembers it from the other half
		}
		// gpsd passes on the zeros that stand for "not available".
		for _, names := range [][]string{{"imo"}, {"shiptype"}, {"draught"}, {"to_bow", "to_stern", "to_port", "to_starboard"}} {
			if !slices.ContainsFunc(names, func(name string) bool { return report[name] != 0.0 }) {
				maps.DeleteFunc(report, func(name string, _ any) bool { return slices.Contains(names, name) })
			}
		}
		for name, q := range quantities(report["type"].(float64)) {
			if value, given := report[q.name].(float64); given && math.Abs(value/q.per) <= q.limit {
				require.InDelta(t, value/q.per, e[name], 1e-9, "%s of %v", name, report)
			} else {
				require.Nil(t, e[name], "%s of %v", name, report)
			}
		}
		for their, name := range map[string]string{"shipname": "name", "name": "name", "callsign": "callsign", "destination": "destination"} {
			if text, _ := report[their].(string); strings.TrimSpace(text) != "" {
				require.Equal(t, strings.TrimSpace(text), e[name], "%v", report)
			}
		}
		if e["accurate"] != nil {
			require.Equal(t, report["accuracy"], e["accurate"])
		}
	}
	return len(ours)
}
