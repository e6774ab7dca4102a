package layout

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/internal/framing"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

const (
	// maxFrame is the most that a datagram holds.
	maxFrame = 1 << 16
	// defaultMaxSize is small, because a damaged length holds up the stream until that much has come.
	defaultMaxSize = 1024
)

type settings struct {
	Event       string            `mapstructure:"event"`
	Fields      []fieldSettings   `mapstructure:"fields"`
	Messages    []messageSettings `mapstructure:"messages"`
	ByteOrder   string            `mapstructure:"byte_order"`
	Start       string            `mapstructure:"start"`
	Size        int               `mapstructure:"size"`
	Length      *framing.Length   `mapstructure:"length"`
	MaxSize     int               `mapstructure:"max_size"`
	Checksum    *checksumSettings `mapstructure:"checksum"`
	DeviceField string            `mapstructure:"device_field"`
	TimeField   string            `mapstructure:"time_field"`
}

type fieldSettings struct {
	Value  `mapstructure:",squash"`
	Offset *int `mapstructure:"offset"` // without it, where the field before it ends
}

// messageSettings describe the frames in which some of the common fields have certain values.
type messageSettings struct {
	Event  string          `mapstructure:"event"`
	When   map[string]any  `mapstructure:"when"`
	Fields []fieldSettings `mapstructure:"fields"`
}

type field struct {
	*Reader
	offset int
}

type message struct {
	event  string
	when   map[*field]any
	fields []*field
	end    int // of its last field
}

type layout struct {
	settings
	start    []byte
	checksum *checksum
	messages []message
	least    int // no frame is shorter
}

func init() { decoder.Register("binary", build) }

func build(s settings) (decoder.Protocol, error) {
	l := &layout{settings: s}
	var err error
	if l.start, err = hex.DecodeString(s.Start); err != nil {
		return decoder.Protocol{}, fmt.Errorf("start must be hexadecimal digits in quotes: %w", err)
	}
	if s.Checksum != nil {
		if l.checksum, err = s.Checksum.build(s.ByteOrder); err != nil {
			return decoder.Protocol{}, err
		}
	}
	if err = l.addMessages(); err == nil {
		err = l.settleSize()
	}
	if err != nil {
		return decoder.Protocol{}, err
	}
	protocol := decoder.Protocol{Split: framing.Measure(l.measure).Split, New: func() decoder.Decoder { return l }}
	for _, m := range l.messages {
		event := probe.EventType{Name: m.event}
		for _, f := range m.fields {
			event.Properties = append(event.Properties, f.Field())
		}
		protocol.Events = append(protocol.Events, event)
	}
	return protocol, nil
}

func (l *layout) addMessages() error {
	common, err := l.extend(message{end: len(l.start)}, l.Fields)
	if err != nil {
		return err
	}
	if l.least = common.end; len(l.Messages) == 0 {
		l.Messages = []messageSettings{{Event: cmp.Or(l.Event, "binary.message")}}
	}
	for _, s := range l.Messages {
		m, err := l.extend(common, s.Fields)
		if err != nil {
			return err
		} else if len(m.fields) == 0 {
			return errors.New("fields must list what a frame holds")
		}
		m.event, m.when = s.Event, map[*field]any{}
		for name, wanted := range s.When {
			f := common.field(name)
			if f == nil {
				return fmt.Errorf("%s: when: %q is not among the common fields", s.Event, name)
			} else if m.when[f], err = f.Field().Type.Convert(wanted); err != nil {
				return fmt.Errorf("%s: when: %s: %w", s.Event, name, err)
			}
		}
		for key, name := range map[string]string{"device_field": l.DeviceField, "time_field": l.TimeField} {
			if name != "" && m.field(name) == nil {
				return fmt.Errorf("%s: %s has no field %q", key, m.event, name)
			}
		}
		l.messages = append(l.messages, m)
	}
	return nil
}

func (l *layout) extend(m message, fields []fieldSettings) (message, error) {
	m.fields = slices.Clone(m.fields)
	next := m.end
	for _, s := range fields {
		reader, err := s.Reader(l.ByteOrder)
		if err != nil {
			return m, err
		}
		if s.Offset != nil {
			next = *s.Offset
		}
		if next < 0 || next > maxFrame-reader.Width {
			return m, fmt.Errorf("%s must lie within the first %d bytes", s.Name, maxFrame)
		}
		m.fields = append(m.fields, &field{reader, next})
		next += reader.Width
		m.end = max(m.end, next)
	}
	return m, nil
}

func (m *message) field(name string) *field {
	if i := slices.IndexFunc(m.fields, func(f *field) bool { return f.Name == name }); i >= 0 {
		return m.fields[i]
	}
	return nil
}

func (l *layout) settleSize() error {
	if l.checksum != nil {
		l.least = max(l.least, l.checksum.From)
	}
	longest := max(l.least, slices.MaxFunc(l.messages, func(a, b message) int { return a.end - b.end }).end) + l.checksum.tail()
	if l.Length == nil {
		if l.Size = cmp.Or(l.Size, longest); l.Size < longest || l.Size > maxFrame {
			return fmt.Errorf("size must be from %d, which the fields and the checksum take, to %d", longest, maxFrame)
		}
		return nil
	}
	if l.MaxSize = cmp.Or(l.MaxSize, max(longest, defaultMaxSize)); l.Size != 0 || l.MaxSize < longest || l.MaxSize > maxFrame {
		return fmt.Errorf("with length, leave size out, and give a max_size from %d to %d", longest, maxFrame)
	}
	if l.ByteOrder == "little" || l.ByteOrder == "badc" {
		l.Length.ByteOrder = cmp.Or(l.Length.ByteOrder, "little")
	}
	l.least = max(l.least, l.Length.End()) + l.checksum.tail()
	return l.Length.Check()
}

var (
	errNoStart = errors.New("these bytes do not begin with the layout's start")
	errLength  = errors.New("the frame's length is too small for its fields, or over max_size")
)

// measure is a framing.Measure.
func (l *layout) measure(data []byte) (int, error) {
	if !bytes.HasPrefix(l.start, data[:min(len(data), len(l.start))]) {
		return 0, errNoStart
	}
	size := l.Size
	if l.Length != nil {
		if len(data) < l.Length.End() {
			return l.Length.End(), nil
		}
		if size = int(min(l.Length.Total(data), maxFrame+1)); size < l.least || size > l.MaxSize {
			return 0, errLength
		}
	}
	if size <= len(data) && l.seeksByChecksum() {
		return size, l.checksum.verify(data[:size])
	}
	return size, nil
}

// seeksByChecksum reports whether a frame with a wrong checksum is searched for the next one. Without a start,
// a checksum of one byte would too often fit by chance.
func (l *layout) seeksByChecksum() bool {
	return l.checksum != nil && (len(l.start) > 0 || l.checksum.stored.Width > 1)
}

// Decode implements decoder.Decoder.
func (l *layout) Decode(data []byte, out *decoder.Output) error {
	framing.Measure(l.measure).Each(data, func(frame []byte, err error) {
		out.Record(frame, func() error {
			if err == nil && !l.seeksByChecksum() {
				err = l.checksum.verify(frame)
			}
			if err != nil {
				return err
			}
			return l.emit(frame[:len(frame)-l.checksum.tail()], out)
		})
	})
	return nil
}

func (m *message) fits(frame []byte) bool {
	for f, wanted := range m.when {
		if f.Read(frame[f.offset:]) != wanted {
			return false
		}
	}
	return true
}

func (l *layout) emit(frame []byte, out *decoder.Output) error {
	i := slices.IndexFunc(l.messages, func(m message) bool { return m.fits(frame) })
	if i < 0 {
		return errors.New("the frame fits the `when` of no message")
	}
	m := &l.messages[i]
	if len(frame) < m.end {
		return fmt.Errorf("%s needs %d bytes, but the frame has %d", m.event, m.end, len(frame))
	}
	out.Event(m.event)
	for _, f := range m.fields {
		value := f.Read(frame[f.offset:])
		out.Value(f.Name, value)
		if f.Name == l.DeviceField {
			out.Device(fmt.Sprint(value))
		}
		if f.Name == l.TimeField {
			seconds, err := probe.Double.Convert(value)
			if number, _ := seconds.(float64); err == nil && number >= 0 && number < 9e9 {
				out.Time(time.UnixMicro(int64(math.Round(number * 1e6))))
			} else {
				return fmt.Errorf("%s is %v, which is no time in unix seconds; scale and add can make it one", f.Name, value)
			}
		}
	}
	return nil
}
