package nmea

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

type sentence struct {
	event, doc string
	properties []property
}

// property is read from the field at a place, counting the address as 0.
type property struct {
	name string
	at   int
	form form
}

var sentences = map[string]*sentence{}

func declare(kind, doc string, properties ...property) {
	sentences[kind] = &sentence{"nmea." + strings.ToLower(kind), doc, properties}
}

func init() {
	declare("AAM", "Arrival at a waypoint", property{"arrived", 1, flag}, property{"passed", 2, flag}, property{"radius_miles", 3, number}, property{"waypoint", 5, text})
	declare("APB", "Autopilot", property{"valid", 1, flag}, property{"cross_track", 3, signed}, property{"cross_track_unit", 5, text},
		property{"arrived", 6, flag}, property{"waypoint", 10, text}, property{"heading_to_steer", 13, number}, property{"reference", 14, text})
	declare("BOD", "Bearing between waypoints", property{"bearing", 1, number}, property{"bearing_magnetic", 3, number}, property{"waypoint", 5, text}, property{"origin", 6, text})
	for kind, way := range map[string]string{"BWC": "great circle", "BWR": "rhumb line"} {
		declare(kind, "The way to a waypoint, by "+way, property{"time_of_day", 1, clock}, property{"waypoint_latitude", 2, latitude}, property{"waypoint_longitude", 4, longitude},
			property{"bearing", 6, number}, property{"bearing_magnetic", 8, number}, property{"distance_miles", 10, number}, property{"waypoint", 12, text})
	}
	declare("DBT", "Depth below the transducer", property{"depth_feet", 1, number}, property{"depth_meters", 3, number})
	declare("DPT", "Depth", property{"depth_meters", 1, number}, property{"offset_meters", 2, number})
	declare("GGA", "A fix", property{"time_of_day", 1, clock}, property{"latitude", 2, latitude}, property{"longitude", 4, longitude}, property{"quality", 6, integer},
		property{"satellites", 7, integer}, property{"hdop", 8, number}, property{"altitude_meters", 9, number}, property{"geoid_meters", 11, number})
	declare("GLL", "Position", property{"latitude", 1, latitude}, property{"longitude", 3, longitude}, property{"time_of_day", 5, clock}, property{"valid", 6, flag})
	declare("GSA", "The fix's precision", property{"fix", 2, integer}, property{"satellites", 3, usedSatellites}, property{"pdop", 15, number}, property{"hdop", 16, number}, property{"vdop", 17, number})
	declare("GST", "The fix's errors", property{"time_of_day", 1, clock}, property{"latitude_error_meters", 6, number},
		property{"longitude_error_meters", 7, number}, property{"altitude_error_meters", 8, number})
	declare("GSV", "Satellites in view", property{"parts", 1, integer}, property{"part", 2, integer}, property{"satellites", 3, integer}, property{"best_snr", 7, bestSignal})
	declare("HDG", "The compass", property{"heading_magnetic", 1, number}, property{"deviation", 2, signed}, property{"variation", 4, signed})
	declare("HDM", "Magnetic heading", property{"heading_magnetic", 1, number})
	declare("HDT", "True heading", property{"heading", 1, number})
	declare("MTW", "Water temperature", property{"temperature_celsius", 1, number})
	declare("MWD", "Wind over the ground", property{"direction", 1, number}, property{"direction_magnetic", 3, number}, property{"speed_knots", 5, number})
	declare("MWV", "Wind, from the bow", property{"angle", 1, number}, property{"reference", 2, text}, property{"speed_knots", 3, speed}, property{"valid", 5, flag})
	declare("RMB", "Navigation to a waypoint", property{"valid", 1, flag}, property{"cross_track_miles", 2, signed}, property{"origin", 4, text}, property{"waypoint", 5, text},
		property{"waypoint_latitude", 6, latitude}, property{"waypoint_longitude", 8, longitude}, property{"distance_miles", 10, number},
		property{"bearing", 11, number}, property{"closing_knots", 12, number}, property{"arrived", 13, flag})
	declare("RMC", "Position, speed and course", property{"time", 1, dated}, property{"valid", 2, flag}, property{"latitude", 3, latitude}, property{"longitude", 5, longitude},
		property{"speed_knots", 7, number}, property{"course", 8, number}, property{"variation", 10, signed})
	declare("ROT", "Rate of turn", property{"degrees_per_minute", 1, number}, property{"valid", 2, flag})
	declare("RSA", "Rudder", property{"angle", 1, number}, property{"valid", 2, flag})
	declare("VDR", "Current", property{"direction", 1, number}, property{"direction_magnetic", 3, number}, property{"speed_knots", 5, number})
	declare("VHW", "Speed through the water", property{"heading", 1, number}, property{"heading_magnetic", 3, number}, property{"speed_knots", 5, number})
	declare("VPW", "Speed against the wind", property{"speed_knots", 1, number})
	declare("VTG", "Course and speed over the ground", property{"course", 1, number}, property{"course_magnetic", 3, number}, property{"speed_knots", 5, number})
	declare("VWT", "True wind, from the bow", property{"angle", 1, signed}, property{"speed_knots", 3, number})
	declare("WCV", "Speed towards a waypoint", property{"closing_knots", 1, number}, property{"waypoint", 3, text})
	declare("XTE", "Cross-track error", property{"valid", 1, flag}, property{"cross_track", 3, signed}, property{"cross_track_unit", 5, text})
	declare("ZDA", "Date and time", property{"time", 1, datedInParts})
}

func sentenceEvents() (events []probe.EventType) {
	for _, kind := range slices.Sorted(maps.Keys(sentences)) {
		s := sentences[kind]
		event := probe.EventType{Name: s.event, Doc: s.doc, Properties: []probe.Field{{Name: "talker", Type: probe.String}}}
		for _, p := range s.properties {
			event.Properties = append(event.Properties, probe.Field{Name: p.name, Type: p.form.typ()})
		}
		events = append(events, event)
	}
	return events
}

func (s *sentence) decode(f fields, out *decoder.Output) error {
	out.Event(s.event)
	out.String("talker", f[0][:2])
	for _, p := range s.properties {
		if !p.read(f, out) {
			return fmt.Errorf("field %d, %.20q, with those that belong to it, is no %s", p.at, f.at(p.at), p.name)
		}
	}
	return nil
}
