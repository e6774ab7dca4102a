// Package document holds the decoders of formats whose records name their own fields: json, csv, xml and avro.
package document

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/internal/stamp"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// The fields that name a record's type and time, as in the files that `reflex replay` reads.
const (
	typeField = "@event"
	timeField = "@time"
)

// maxDepth is as deep as rules look into a value.
const maxDepth = 100

// maxValues bounds a document's memory, since a value of three bytes may take three hundred. Real documents of
// the largest default upload have half as many.
const maxValues = 1_000_000

var (
	errTooDeep = fmt.Errorf("the record is nested over %d deep", maxDepth)
	errTooMany = errors.New("the document holds over 1,000,000 values")
)

// Settings are those that all these formats have.
type Settings struct {
	Event       string                `mapstructure:"event"`
	Properties  map[string]probe.Type `mapstructure:"properties"`
	DeviceField string                `mapstructure:"device_field"`
	TimeField   string                `mapstructure:"time_field"`
	TimeLayout  string                `mapstructure:"time_layout"`
	Timezone    string                `mapstructure:"timezone"`
}

// record holds what decoder.Output.Value takes.
type record = map[string]any

// shape makes events of records.
type shape struct {
	Settings
	event  probe.EventType
	known  []string // the fields that the settings name
	stamps stamp.Options
}

func newShape(s Settings, format string) (*shape, error) {
	h := &shape{Settings: s, event: probe.EventType{Name: cmp.Or(s.Event, format+".message")}}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if name != decoder.DeviceKey && name != probe.NodeKey { // every event has those
			h.event.Properties = append(h.event.Properties, probe.Field{Name: name, Type: cmp.Or(s.Properties[name], probe.String)})
		}
	}
	h.known = slices.DeleteFunc(append(slices.Sorted(maps.Keys(s.Properties)), s.DeviceField, s.TimeField), func(name string) bool { return name == "" })
	var err error
	if h.stamps.Zone, err = time.LoadLocation(s.Timezone); err != nil {
		return nil, fmt.Errorf("timezone: %w", err)
	}
	if s.TimeLayout != "" {
		if h.stamps.Layout, err = stamp.Compile(s.TimeLayout); err != nil {
			return nil, fmt.Errorf("time_layout: %w", err)
		}
	}
	return h, nil
}

func (h *shape) protocol(newDecoder func() decoder.Decoder) decoder.Protocol {
	return decoder.Protocol{Events: []probe.EventType{h.event}, New: newDecoder}
}

func (h *shape) emit(r record, out *decoder.Output) error {
	name := h.event.Name
	if named, ok := r[typeField].(string); ok && named != "" && h.Event == "" {
		name = named
	}
	out.Event(name)
	if err := h.setOrigin(r, out); err != nil {
		return err
	}
	for _, property := range h.event.Properties {
		if holder, key := locate(r, property.Name); holder[key] != nil {
			converted, err := convert(holder[key], property.Type)
			if err != nil {
				return fmt.Errorf("%s: %w", property.Name, err)
			}
			holder[key] = converted
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r)) {
		if key != typeField && key != timeField {
			out.Value(key, r[key])
		}
	}
	return nil
}

func (h *shape) setOrigin(r record, out *decoder.Output) error {
	holder, key := locate(r, cmp.Or(h.DeviceField, decoder.DeviceKey))
	if id := deviceIn(holder[key]); id != "" {
		out.Device(id)
	} else if h.DeviceField != "" {
		return fmt.Errorf("the record names no device in %q", h.DeviceField)
	}
	field := cmp.Or(h.TimeField, timeField)
	if holder, key = locate(r, field); holder[key] == nil {
		if h.TimeField != "" {
			return fmt.Errorf("the record has no time in %q", field)
		}
		return nil
	}
	at, err := h.timeOf(holder[key], field == timeField)
	if err == nil && (at.Unix() < 0 || at.Year() > 2261) { // what a log record can hold
		err = errors.New("it is not between the years 1970 and 2261")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	out.Time(at)
	return nil
}

func deviceIn(value any) (id string) {
	if value != nil {
		converted, _ := probe.String.Convert(value) // a list or a map names none
		id, _ = converted.(string)
	}
	return id
}

// locate finds a dotted name as it stands, then as a path. The holder is nil if there is no such field.
func locate(r record, name string) (holder record, key string) {
	if _, ok := r[name]; ok {
		return r, name
	}
	if first, rest, dotted := strings.Cut(name, "."); dotted {
		if inner, ok := r[first].(record); ok {
			return locate(inner, rest)
		}
	}
	return nil, name
}

func convert(value any, to probe.Type) (any, error) {
	switch text, isText := value.(string); {
	case isText && text == "" && to != probe.String:
		return nil, nil
	case to == probe.List && !isText: // XML cannot tell one item from a list of one
		if _, isList := value.([]any); !isList {
			return []any{value}, nil
		}
	}
	converted, err := to.Convert(value)
	if span, ok := converted.(time.Duration); ok {
		converted = span.String()
	}
	return converted, err
}

func (h *shape) timeOf(value any, inMillis bool) (time.Time, error) {
	converted, err := probe.String.Convert(value)
	if err != nil {
		return time.Time{}, err
	}
	text := converted.(string)
	if h.stamps.Layout == nil {
		if at, err := time.Parse(time.RFC3339Nano, text); err == nil {
			return at, nil
		} else if at, err := time.ParseInLocation(time.DateTime, strings.Replace(text, "T", " ", 1), h.stamps.Zone); err == nil {
			return nearest(at, time.Now()), nil
		} else if number, err := strconv.ParseFloat(text, 64); err == nil {
			return unixTime(number, inMillis)
		}
	}
	options := h.stamps
	options.Now = time.Now()
	millis, err := stamp.NewParser(options, []string{text}).Parse(text)
	if err != nil {
		return time.Time{}, errors.New(asSettings.Replace(err.Error()))
	}
	return time.UnixMilli(millis), nil
}

// asSettings rewords advice that is meant for the command line.
var asSettings = strings.NewReplacer("--time-layout", "time_layout", "--timezone", "timezone")

// nearest settles a time in the hour that repeats when summer time ends.
func nearest(at, now time.Time) time.Time {
	for _, twin := range [...]time.Time{at.Add(-time.Hour), at.Add(time.Hour)} {
		if twin.Hour() == at.Hour() && twin.Sub(now).Abs() < at.Sub(now).Abs() {
			return twin
		}
	}
	return at
}

// unixTime tells the unit by the size: the years from 1973 on take a different number of digits in each.
func unixTime(number float64, inMillis bool) (time.Time, error) {
	if !(number >= 0 && number < 1e19) || number < 1e8 && !inMillis {
		return time.Time{}, fmt.Errorf("%v is no unix time", number)
	}
	if !inMillis && (number >= 1e11 && number < 9e11 || number >= 1e13 && number < 1e14) { // before 1998, or after 2286
		return time.Time{}, fmt.Errorf("%.0f looks like a date and a time run together; give its layout with time_layout", number)
	}
	micros := number * 1e6
	if inMillis {
		micros = min(number*1e3, 1e18)
	}
	for micros >= 1e17 && !inMillis {
		micros /= 1e3
	}
	return time.UnixMicro(int64(math.Round(micros))), nil
}
