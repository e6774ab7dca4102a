package nmea

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/probe/decoder/decodertest"
)

type event = decodertest.Event

func summed(sentence string) string {
	var sum byte
	for _, c := range []byte(sentence[1:]) {
		sum ^= c
	}
	return fmt.Sprintf("%s*%02X", sentence, sum)
}

func decode(t *testing.T, frames ...string) []event {
	return decodertest.Decode(t, decodertest.Build(t, "nmea"), frames...)
}

func TestSentences(t *testing.T) {
	for sentence, want := range map[string]event{
		"$GNRMC,235960.50,A,3330.0000,S,07045.0000,W,5.5,270,311216,1.5,W,A": {"@event": "nmea.rmc", "talker": "GN", "time": "2016-12-31T23:59:60.5Z",
			"valid": true, "latitude": -33.5, "longitude": -70.75, "speed_knots": 5.5, "course": 270.0, "variation": -1.5},
		"$GPRMC,120000,V,,,,,,,,":        {"@event": "nmea.rmc", "talker": "GP", "valid": false},
		"$GPZDA,010203,04,05,1998,00,00": {"@event": "nmea.zda", "talker": "GP", "time": "1998-05-04T01:02:03Z"},
		"$GPGGA,010203.25,0030,N,00015,E,1,08,0.9,-2.5,M": {"@event": "nmea.gga", "talker": "GP", "time_of_day": "01:02:03.25",
			"latitude": 0.5, "longitude": 0.25, "quality": int64(1), "satellites": int64(8), "hdop": 0.9, "altitude_meters": -2.5},
		"$GPGSA,A,3,16,,13,,,,,,,,,,3.1,2.9,1":              {"@event": "nmea.gsa", "talker": "GP", "fix": int64(3), "satellites": int64(2), "pdop": 3.1, "hdop": 2.9, "vdop": 1.0},
		"$GPGSV,3,1,10,02,10,039,31,05,15,069,44,07,1,2,,1": {"@event": "nmea.gsv", "talker": "GP", "parts": int64(3), "part": int64(1), "satellites": int64(10), "best_snr": int64(44)},
		"$WIMWV,90,R,1.852,K,A":                             {"@event": "nmea.mwv", "talker": "WI", "angle": 90.0, "reference": "R", "speed_knots": 1.0, "valid": true},
		"$IIVWT,039,L,08.10,N":                              {"@event": "nmea.vwt", "talker": "II", "angle": -39.0, "speed_knots": 8.1},
		"$GPVTG,054.7,034.4,005.5,010.2":                    {"@event": "nmea.vtg", "talker": "GP", "course": 54.7, "course_magnetic": 34.4, "speed_knots": 5.5},
		"$GPTXT,OPEN!":                                      {"@event": "nmea.other", "sentence": "GPTXT", "fields": []any{"OPEN!"}},
		"$PGRMC,1,,x":                                       {"@event": "nmea.other", "sentence": "PGRMC", "fields": []any{"1", "", "x"}},
	} {
		assert.Equal(t, []event{want}, decode(t, summed(sentence)), sentence)
	}
}

func TestWhatIsRefused(t *testing.T) {
	for line, cause := range map[string]string{
		"$IIHDT,12.5,T*15":                         "sums to 14",
		"$IIHDT,12.5,T":                            "set checksum_optional",
		summed("$IIHDT,NaN,T"):                     "is no heading",
		summed("$GPGLL,9100.0,N,00000.0,E"):        "is no latitude",
		summed("$GPGLL,5000.0,,00000.0,E"):         "is no latitude",
		summed("$GPRMC,120000,A,,,,,,,300224"):     "is no time",
		summed("$A" + strings.Repeat(",", 2000)):   "longer than 1024",
		summed("!AIVDM,1,1,,A,13aI8e,0"):           "has 36 bits",
		summed("!AIVDM,1,1,,A,1~,0"):               "cannot hold '~'",
		summed("!AIVDM,2,2,1,A,13aI8e?P00PGpU:,0"): "without the part before it",
	} {
		events := decode(t, line)
		require.Len(t, events, 1, line)
		assert.Contains(t, events[0]["error"], cause)
	}
	assert.Equal(t, 12.5, decodertest.Decode(t, decodertest.Build(t, "{type: nmea, checksum_optional: true}"), "$IIHDT,12.5,T")[0]["heading"])
}

func TestASentenceIsFoundAfterWhatPrecedesIt(t *testing.T) {
	good := summed("$IIHDT,1,T")
	want := decode(t, good)
	for _, before := range []string{"\uFEFF", " ", `\s:buoy,c:1700000000*00\`, "\r\n"} {
		assert.Equal(t, want, decode(t, before+good+" \r\n"), before)
	}
	events := decode(t, "$GPGGA,0854"+good)
	assert.Equal(t, "$GPGGA,0854", events[0]["text"])
	assert.Equal(t, want, events[1:])
	assert.Equal(t, slices.Concat(want, want, want), decode(t, good+good+"\x00"+good+",b003669953,1241544035"))
}

func TestACutSentenceNeverSwallowsTheNext(t *testing.T) {
	good := summed("$IIHDT,1,T")
	cut := "$GPGLL,5,N\x0f"
	require.Equal(t, cut+"$*00", summed(cut+"$"))
	assert.Equal(t, decode(t, good), decode(t, cut+good)[1:])
}

// payload writes pairs of a width and a value in AIS's characters.
func payload(pairs ...int) string {
	var digits string
	for i := 0; i < len(pairs); i += 2 {
		digits += fmt.Sprintf("%0*b", pairs[i], pairs[i+1]&(1<<min(pairs[i], 62)-1))
	}
	var text []byte
	for six := range slices.Chunk([]byte(digits+strings.Repeat("0", (6-len(digits)%6)%6)), 6) {
		c := byte(0)
		for _, digit := range six {
			c = c<<1 | digit&1
		}
		text = append(text, c+48+c/40*8)
	}
	return string(text)
}

func TestAISPositionsAndTheirParts(t *testing.T) {
	report := payload(6, 1, 2, 0, 30, 211000001, 4, 5, 8, 0, 10, 123, 1, 1, 28, -45_000_000, 27, -6_300_000, 12, 3600, 9, 511, 31, 0)
	want := event{"@event": "ais.position", "type": int64(1), "mmsi": int64(211000001), "own": false, "status": int64(5),
		"speed_knots": 12.3, "accurate": true, "longitude": -75.0, "latitude": -10.5} // its course and heading are not available
	assert.Equal(t, []event{want}, decode(t, summed("!AIVDM,1,1,,A,"+report+",0")))

	part := func(number int, channel string) string {
		return summed(fmt.Sprintf("!AIVDM,2,%d,3,%s,%s,0", number, channel, report[14*(number-1):14*number]))
	}
	assert.Equal(t, []event{want, want}, decode(t, part(1, "A"), part(1, "B"), part(2, "A"), part(2, "B")))

	events := decode(t, part(1, "A"), part(1, "A"), part(2, "A"))
	assert.Contains(t, events[0]["error"], "never came")
	assert.Equal(t, []event{want}, events[1:])
}

func TestWhatAVesselHasNotEnteredIsNull(t *testing.T) {
	message := func(pairs ...int) event {
		e := decode(t, summed("!AIVDM,1,1,,A,"+payload(pairs...)+",0"))[0]
		for _, common := range []string{"@event", "type", "mmsi", "own"} {
			delete(e, common)
		}
		return e
	}
	assert.Empty(t, message(6, 5, 2, 0, 30, 211000001, 386, 0))
	assert.Equal(t, event{"to_bow": int64(0), "to_stern": int64(12), "to_port": int64(0), "to_starboard": int64(0)},
		message(6, 24, 2, 0, 30, 211000001, 2, 1, 92, 0, 9, 0, 9, 12, 18, 0))
	assert.Equal(t, event{"ship_type": int64(50)}, message(6, 24, 2, 0, 30, 982110001, 2, 1, 8, 50, 84, 0, 30, 211000001, 6, 0), "a ship's tender")
	name := slices.Concat([]int{6, 21, 2, 0, 30, 992110001, 5, 1}, slices.Repeat([]int{6, 1}, 19), []int{6, 32, 109, 0, 6, 2, 6, 3})
	assert.Equal(t, strings.Repeat("A", 19)+" BC", message(name...)["name"])
}
