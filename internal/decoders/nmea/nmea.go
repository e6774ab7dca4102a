// Package nmea decodes NMEA 0183 sentences, and the AIS messages that they carry.
package nmea

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/otelcol-reflex/reflex/internal/framing"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// maxSentence is well above the standard's 82 characters, which makers' own sentences often pass.
const maxSentence = 1024

type settings struct {
	// ChecksumOptional admits sentences that have none, as instruments from before version 2 send them.
	ChecksumOptional bool `mapstructure:"checksum_optional"`
}

var otherEvent = probe.EventType{Name: "nmea.other", Doc: "A sentence of any other type", Properties: []probe.Field{
	{Name: "sentence", Type: probe.String, Doc: "Its address, such as IIXDR or PGRME"},
	{Name: "fields", Type: probe.List},
}}

func init() {
	decoder.Register("nmea", func(s settings) (decoder.Protocol, error) {
		events := append(sentenceEvents(), otherEvent)
		return decoder.Protocol{Events: append(events, aisEvents()...), Streamed: true, New: func() decoder.Decoder { return &stream{settings: s} }}, nil
	})
}

type stream struct {
	settings
	ais assembler
}

// Decode implements decoder.Decoder.
func (s *stream) Decode(frame []byte, out *decoder.Output) error {
	text := string(frame) // the events' text is cut from this one copy
	for start := 0; start < len(text); {
		end := len(text)
		if at := framing.LineEnd(frame[start:]); at >= 0 {
			end = start + at
		}
		s.decodeLine(text[start:end], frame[start:end], out)
		start = end + 1
	}
	return nil
}

// decodeLine tries each part that a $ or a ! begins, since a cut takes line ends too. To try the whole line first
// would be wrong: one cut sentence in some hundred sums to nothing, and would swallow the next.
func (s *stream) decodeLine(line string, raw []byte, out *decoder.Output) {
	done := 0
	for start, end := 0, 0; start < len(line); start = end {
		end = nextStart(line, start+1)
		if body, err := verify(line[start:end], s.ChecksumOptional && end == len(line)); err == nil {
			if before := strings.Trim(line[done:start], padding); before != "" && !isTagBlock(before) {
				s.decodeRest(before, raw[done:start], out)
			}
			out.Record(raw[start:end], func() error { return s.decodeBody(body, out) })
			done = end
		}
	}
	if rest := strings.Trim(line[done:], padding); rest != "" {
		s.decodeRest(rest, raw[done:], out)
	}
}

// decodeRest takes what lies between good sentences. It is one itself if it only has a $ or a ! in its text.
func (s *stream) decodeRest(text string, raw []byte, out *decoder.Output) {
	out.Record(raw, func() error {
		body, err := verify(text, false)
		if err != nil {
			return err
		}
		return s.decodeBody(body, out)
	})
}

const padding = " \t\x00\uFEFF"

func nextStart(line string, from int) int {
	for from < len(line) && line[from] != '$' && line[from] != '!' {
		from++
	}
	return from
}

// isTagBlock knows the notes that version 4 lets a relay put before a sentence.
func isTagBlock(text string) bool {
	return len(text) > 1 && text[0] == '\\' && text[len(text)-1] == '\\'
}

var (
	errNoStart    = errors.New("neither $ nor ! begins the sentence")
	errNoChecksum = errors.New("the sentence has no checksum; if the device sends none, set checksum_optional")
)

// verify returns what stands between a sentence's first character and its checksum.
func verify(line string, checksumOptional bool) (string, error) {
	if line == "" || line[0] != '$' && line[0] != '!' {
		return "", errNoStart
	} else if len(line) > maxSentence {
		return "", fmt.Errorf("the sentence is longer than %d bytes", maxSentence)
	}
	star := strings.LastIndexByte(line, '*')
	if star < 0 {
		if !checksumOptional {
			return "", errNoChecksum
		}
		return strings.TrimSpace(line[1:]), nil
	}
	sum, digits := checksum(line[1:star]), line[star+1:]
	if len(digits) > 2 { // AIS networks add their own fields
		digits, _, _ = strings.Cut(digits, ",")
		digits = strings.Trim(digits, padding)
	}
	if given, err := strconv.ParseUint(digits, 16, 8); err != nil || len(digits) != 2 || byte(given) != sum {
		return "", fmt.Errorf("the checksum is %.10q, but the sentence sums to %02X", digits, sum)
	}
	return line[1:star], nil
}

// checksum is the exclusive or of all the bytes, taken eight at a time.
func checksum(text string) byte {
	var sum uint64
	for ; len(text) >= 8; text = text[8:] {
		sum ^= binary.LittleEndian.Uint64([]byte(text[:8]))
	}
	for i := range len(text) {
		sum ^= uint64(text[i])
	}
	sum ^= sum >> 32
	sum ^= sum >> 16
	return byte(sum ^ sum>>8)
}

func (s *stream) decodeBody(body string, out *decoder.Output) error {
	var room [24]string
	f, start := fields(room[:0]), 0
	for i := range len(body) {
		if body[i] == ',' {
			f, start = append(f, body[start:i]), i+1
		}
	}
	f = append(f, body[start:])
	address := f[0]
	if address == "" {
		return errors.New("the sentence has no address")
	}
	if len(address) == 5 && address[0] != 'P' { // P begins a maker's own sentence
		if kind := address[2:]; kind == "VDM" || kind == "VDO" {
			return s.ais.add(f, out)
		} else if kind == "VTG" && len(f) == 5 && f[2] != "T" { // before version 2 no units stood between the values
			return sentences[kind].decode(fields{address, f[1], "T", f[2], "M", f[3]}, out)
		} else if known := sentences[kind]; known != nil {
			return known.decode(f, out)
		}
	}
	rest := make([]any, len(f)-1)
	for i := range rest {
		rest[i] = f[i+1]
	}
	out.Event(otherEvent.Name)
	out.String("sentence", address)
	out.Value("fields", rest)
	return nil
}
