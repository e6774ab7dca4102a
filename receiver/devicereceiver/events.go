package devicereceiver

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

const (
	connectEvent    = "device.connect"
	disconnectEvent = "device.disconnect"
	fileEvent       = "device.file"
	heartbeatEvent  = "heartbeat"
)

var ownEvents = []probe.EventType{
	decoder.ErrorEvent,
	decoder.WithOrigin(probe.EventType{Name: connectEvent, Doc: "A TCP connection has opened", Properties: []probe.Field{
		{Name: "peer", Type: probe.String, Doc: "The device's address and port"}, {Name: "front_end", Type: probe.String},
	}}),
	decoder.WithOrigin(probe.EventType{Name: disconnectEvent, Doc: "A TCP connection has ended", Properties: []probe.Field{
		{Name: "peer", Type: probe.String}, {Name: "front_end", Type: probe.String},
		{Name: "reason", Type: probe.String, Doc: "closed, idle, stopping, changed, or an error"}, {Name: "duration_seconds", Type: probe.Double},
	}}),
	decoder.WithOrigin(probe.EventType{Name: fileEvent, Doc: "A file has been stored", Properties: []probe.Field{
		{Name: "url", Type: probe.String}, {Name: "sha256", Type: probe.String}, {Name: "size", Type: probe.Long},
		{Name: "content_type", Type: probe.String, Doc: "By its first bytes"}, {Name: "name", Type: probe.String, Doc: "What its sender calls it"},
	}}),
	{Name: heartbeatEvent, Doc: "A device has sent something that could be decoded", Properties: []probe.Field{
		{Name: "source", Type: probe.String, Doc: "The device's id"}, {Name: "leaving", Type: probe.Boolean, Doc: "Its row has gone"},
		{Name: "interval_seconds", Type: probe.Double, Doc: "The time between polls"},
	}},
}

// mergeEvents adds types of event. Those of one name become one, with the properties of each.
func mergeEvents(known, more []probe.EventType) ([]probe.EventType, error) {
	for _, event := range more {
		i := slices.IndexFunc(known, func(e probe.EventType) bool { return e.Name == event.Name })
		if i < 0 {
			known = append(known, event)
			continue
		}
		properties := slices.Clone(known[i].Properties)
		for _, property := range event.Properties {
			if j := slices.IndexFunc(properties, func(p probe.Field) bool { return p.Name == property.Name }); j < 0 {
				properties = append(properties, property)
			} else if properties[j].Type != property.Type {
				return known, fmt.Errorf("%s.%s is of type %s here, but of type %s elsewhere; give the decoders different events",
					event.Name, property.Name, property.Type, properties[j].Type)
			}
		}
		known[i].Properties = properties
	}
	return known, nil
}
