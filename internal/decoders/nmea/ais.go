package nmea

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// bits is an AIS message, six bits to a character.
type bits struct {
	payload string
	size    int
}

func sixBits(c byte) (value int64, ok bool) {
	if c >= '`' {
		return int64(c) - '`' + 40, c <= 'w'
	}
	return int64(c) - '0', c >= '0' && c <= 'W'
}

func (b bits) unsigned(at, width int) (value int64) {
	last := (at + width - 1) / 6
	for i := at / 6; i <= last; i++ {
		six, _ := sixBits(b.payload[i]) // decodeAIS has checked them all
		value = value<<6 | six
	}
	return value >> (6*(last+1) - at - width) & (1<<width - 1)
}

func (b bits) text(at, width int) string {
	var letters []byte
	for end := min(at+width, b.size); at+6 <= end; at += 6 {
		c := byte(b.unsigned(at, 6))
		if c == 0 { // padding
			break
		} else if c < 32 {
			c += 64
		}
		letters = append(letters, c)
	}
	return string(letters)
}

// aisField is a place in a message, as ITU-R M.1371 gives it.
type aisField struct {
	name      string
	typ       probe.Type
	at, width int
	signed    bool
	per       float64 // units in one
	limit     int64   // a greater size says that the value is not available
	// So does a run of bits that are all 0, if it has a width.
	blankAt, blankWidth int
	goesOnAt            int // where the rest of a text that fills its width is
}

// nonZero is a field that is 0 while nobody has entered it.
func nonZero(f aisField) aisField {
	f.blankAt, f.blankWidth = f.at, f.width
	return f
}

func count(name string, at, width int, limit int64) aisField {
	return aisField{name: name, typ: probe.Int, at: at, width: width, limit: limit}
}

func measure(name string, at, width int, per float64, limit int64) aisField {
	return aisField{name: name, typ: probe.Double, at: at, width: width, per: per, limit: limit}
}

func letters(name string, at, count int) aisField {
	return aisField{name: name, typ: probe.String, at: at, width: 6 * count}
}

// position is a longitude of so many bits, then a latitude of one less.
func position(at, width int, per int64) []aisField {
	return []aisField{
		{name: "latitude", typ: probe.Double, at: at + width, width: width - 1, signed: true, per: float64(per), limit: 90 * per},
		{name: "longitude", typ: probe.Double, at: at, width: width, signed: true, per: float64(per), limit: 180 * per},
	}
}

// fix is the usual position, which follows the flag that says whether it is good to 10 m.
func fix(at int, more ...aisField) []aisField {
	return slices.Concat(position(at+1, 28, 600_000), []aisField{{name: "accurate", typ: probe.Boolean, at: at, width: 1, limit: 1}}, more)
}

// motion is the speed before a fix, and the course and heading after it.
func motion(fixAt int, more ...aisField) []aisField {
	return append(fix(fixAt, measure("speed_knots", fixAt-10, 10, 10, 1022), measure("course", fixAt+56, 12, 10, 3599), count("heading", fixAt+68, 9, 359)), more...)
}

func hull(at int, more ...aisField) []aisField {
	sides := []aisField{count("to_bow", at, 9, 511), count("to_stern", at+9, 9, 511), count("to_port", at+18, 6, 63), count("to_starboard", at+24, 6, 63)}
	for i := range sides { // one side alone may well be 0
		sides[i].blankAt, sides[i].blankWidth = at, 30
	}
	return append(sides, more...)
}

type aisMessage struct {
	event  string
	least  int // bits
	fields []aisField
}

const (
	aisPosition = "ais.position"
	aisStation  = "ais.station"
	aisVessel   = "ais.vessel"
	aisOther    = "ais.other"
	// vesselPartB stands for the second half of type 24.
	vesselPartB = 64
	// maxExtension is the bits of the 14 more letters that an aid's name may have.
	maxExtension = 84
)

var (
	classA      = &aisMessage{aisPosition, 137, motion(60, count("status", 38, 4, 14))}
	aidName     = aisField{name: "name", typ: probe.String, at: 43, width: 120, goesOnAt: 272}
	baseStation = &aisMessage{aisStation, 134, fix(78)}
	// A craft that belongs to a ship has that ship's MMSI in place of its own size.
	tender      = &aisMessage{aisVessel, 162, []aisField{nonZero(count("ship_type", 40, 8, 255)), letters("callsign", 90, 7)}}
	aisMessages = [vesselPartB + 1]*aisMessage{
		1: classA, 2: classA, 3: classA, 4: baseStation, 11: baseStation,
		5: {aisVessel, 302, hull(240, nonZero(count("imo", 40, 30, 1<<30)), letters("callsign", 70, 7), letters("name", 112, 20), nonZero(count("ship_type", 232, 8, 255)),
			nonZero(measure("draught_meters", 294, 8, 10, 255)), letters("destination", 302, 20))},
		9:           {aisPosition, 128, fix(60, measure("speed_knots", 50, 10, 1, 1022), measure("course", 116, 12, 10, 3599), count("altitude_meters", 38, 12, 4094))},
		18:          {aisPosition, 133, motion(56)},
		19:          {aisPosition, 263, motion(56, letters("name", 143, 20))},
		21:          {aisStation, 260, fix(163, count("aid_type", 38, 5, 31), aidName, aisField{name: "off_position", typ: probe.Boolean, at: 259, width: 1, limit: 1})},
		24:          {aisVessel, 160, []aisField{letters("name", 40, 20)}},
		27:          {aisPosition, 94, append(position(44, 18, 600), count("status", 40, 4, 14), measure("speed_knots", 79, 6, 1, 62), measure("course", 85, 9, 1, 359))},
		vesselPartB: {aisVessel, 162, hull(132, tender.fields...)},
	}
	unread = &aisMessage{event: aisOther, least: 38}
)

func aisEvents() []probe.EventType {
	events := []probe.EventType{
		{Name: aisPosition, Doc: "Where a vessel or a rescue aircraft is"},
		{Name: aisStation, Doc: "A base station, or an aid to navigation"},
		{Name: aisVessel, Doc: "What a vessel is, and where it is bound"},
		{Name: aisOther, Doc: "An AIS message of any other type", Properties: []probe.Field{{Name: "payload", Type: probe.String}}},
	}
	for i := range events {
		properties := []probe.Field{{Name: "type", Type: probe.Int}, {Name: "mmsi", Type: probe.Int}, {Name: "own", Type: probe.Boolean}}
		for _, message := range aisMessages {
			if message == nil || message.event != events[i].Name {
				continue
			}
			for _, f := range message.fields {
				if field := (probe.Field{Name: f.name, Type: f.typ}); !slices.Contains(properties, field) {
					properties = append(properties, field)
				}
			}
		}
		events[i].Properties = append(properties, events[i].Properties...)
	}
	return events
}

func decodeAIS(b bits, own bool, out *decoder.Output) error {
	for i := range len(b.payload) {
		if _, ok := sixBits(b.payload[i]); !ok {
			return fmt.Errorf("an AIS payload cannot hold %q", b.payload[i])
		}
	}
	message, kind := unread, int64(0)
	if b.size >= unread.least {
		if kind = b.unsigned(0, 6); kind == 24 && b.size >= 40 && b.unsigned(38, 2) == 1 {
			if message = aisMessages[vesselPartB]; b.unsigned(8, 30)/10_000_000 == 98 {
				message = tender
			}
		} else if aisMessages[kind] != nil {
			message = aisMessages[kind]
		}
	}
	if b.size < message.least {
		return fmt.Errorf("the AIS message has %d bits, but needs %d", max(0, b.size), message.least)
	}
	out.Event(message.event)
	out.Int("type", kind)
	out.Int("mmsi", b.unsigned(8, 30))
	out.Bool("own", own)
	if message == unread {
		out.String("payload", b.payload)
	}
	for i := range message.fields {
		message.fields[i].read(b, out)
	}
	return nil
}

func (f *aisField) read(b bits, out *decoder.Output) {
	if f.typ == probe.String {
		text := b.text(f.at, f.width)
		if f.goesOnAt > 0 && 6*len(text) == f.width {
			text += b.text(f.goesOnAt, maxExtension)
		}
		if text = strings.TrimSpace(text); text != "" {
			out.String(f.name, text)
		}
		return
	}
	value := b.unsigned(f.at, f.width)
	if f.signed {
		value = value << (64 - f.width) >> (64 - f.width)
	}
	switch {
	case value > f.limit || value < -f.limit, f.blankWidth > 0 && b.unsigned(f.blankAt, f.blankWidth) == 0:
	case f.typ == probe.Double:
		out.Float(f.name, float64(value)/f.per)
	case f.typ == probe.Boolean:
		out.Bool(f.name, value == 1)
	default:
		out.Int(f.name, value)
	}
}
