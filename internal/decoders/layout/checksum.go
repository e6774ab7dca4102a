package layout

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"math/bits"
	"slices"
	"strings"
)

// checksumSettings place a checksum at a frame's end.
type checksumSettings struct {
	Type      string `mapstructure:"type"`
	From      int    `mapstructure:"from"`    // the first byte that it covers
	Trailer   int    `mapstructure:"trailer"` // how many bytes follow it
	ByteOrder string `mapstructure:"byte_order"`
}

type algorithm struct {
	typ       string
	byteOrder string // if it has a custom of its own
	sum       func([]byte) int64
}

var algorithms = map[string]algorithm{
	"xor8":         {"uint8", "", fold(func(sum, b byte) byte { return sum ^ b })},
	"sum8":         {"uint8", "", fold(func(sum, b byte) byte { return sum + b })},
	"crc8":         {"uint8", "", crc(8, 0x07, 0, false)},
	"crc8_maxim":   {"uint8", "", crc(8, 0x31, 0, true)},
	"crc16_modbus": {"uint16", "little", crc(16, 0x8005, 0xffff, true)},
	"crc16_arc":    {"uint16", "", crc(16, 0x8005, 0, true)},
	"crc16_ccitt":  {"uint16", "", crc(16, 0x1021, 0xffff, false)},
	"crc16_xmodem": {"uint16", "", crc(16, 0x1021, 0, false)},
	"crc16_kermit": {"uint16", "", crc(16, 0x1021, 0, true)},
	"crc32":        {"uint32", "", func(data []byte) int64 { return int64(crc32.ChecksumIEEE(data)) }},
}

func fold(step func(sum, b byte) byte) func([]byte) int64 {
	return func(data []byte) int64 {
		var sum byte
		for _, b := range data {
			sum = step(sum, b)
		}
		return int64(sum)
	}
}

// crc returns a CRC of 8 or 16 bits. The narrow ones run in the high byte.
func crc(width int, polynomial, initial uint16, reflected bool) func([]byte) int64 {
	var table [256]uint16
	for i := range table {
		table[i] = uint16(i) << 8
		for range 8 {
			table[i] = table[i]<<1 ^ table[i]>>15*(polynomial<<(16-width))
		}
	}
	return func(data []byte) int64 {
		sum := initial
		for _, b := range data {
			if reflected {
				b = bits.Reverse8(b)
			}
			sum = sum<<8 ^ table[byte(sum>>8)^b]
		}
		if reflected {
			return int64(bits.Reverse16(sum))
		}
		return int64(sum >> (16 - width))
	}
}

type checksum struct {
	checksumSettings
	stored *Reader
	sum    func([]byte) int64
}

func (s checksumSettings) build(byteOrder string) (*checksum, error) {
	a, known := algorithms[s.Type]
	if !known {
		return nil, fmt.Errorf("checksum: type must be one of %s, not %q", strings.Join(slices.Sorted(maps.Keys(algorithms)), ", "), s.Type)
	} else if min(s.From, s.Trailer) < 0 || max(s.From, s.Trailer) > maxFrame {
		return nil, fmt.Errorf("checksum: from and trailer must be from 0 to %d", maxFrame)
	}
	stored, err := Value{Name: "checksum", Type: a.typ, ByteOrder: s.ByteOrder}.Reader(cmp.Or(a.byteOrder, byteOrder))
	return &checksum{s, stored, a.sum}, err
}

// tail is how many bytes at a frame's end are no data.
func (c *checksum) tail() int {
	if c == nil {
		return 0
	}
	return c.stored.Width + c.Trailer
}

type checksumError struct{ stored, computed int64 }

func (e checksumError) Error() string {
	return fmt.Sprintf("the checksum is %#x, but the frame sums to %#x", e.stored, e.computed)
}

func (c *checksum) verify(frame []byte) error {
	if c == nil {
		return nil
	}
	end := len(frame) - c.tail()
	if stored, computed := c.stored.Read(frame[end:]).(int64), c.sum(frame[c.From:end]); stored != computed {
		return checksumError{stored, computed}
	}
	return nil
}
