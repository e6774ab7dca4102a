// Package layout decodes binary frames whose layout is declared in YAML.
package layout

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-reflex/reflex/probe"
)

// Value says how some bytes are read. Modbus register maps use it too.
type Value struct {
	Name      string  `mapstructure:"name"`
	Doc       string  `mapstructure:"doc"`
	Type      string  `mapstructure:"type"`
	Size      int     `mapstructure:"size"` // of a string or bytes
	ByteOrder string  `mapstructure:"byte_order"`
	Bit       *int    `mapstructure:"bit"`  // the lowest of a bit field, where 0 is the least significant
	Bits      int     `mapstructure:"bits"` // its width; without it, the one bit is a boolean
	Scale     float64 `mapstructure:"scale"`
	Add       float64 `mapstructure:"add"`
}

var widths = map[string]int{
	"int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "int24": 3, "uint24": 3, "int32": 4, "uint32": 4,
	"int64": 8, "uint64": 8, "float32": 4, "float64": 8, "bool": 1, "string": 0, "bytes": 0,
}

// Reader is a Value that has been checked.
type Reader struct {
	Value
	Width           int // in bytes
	integer, signed bool
}

// Reader checks the value. The byte order is that of values that name none.
func (v Value) Reader(byteOrder string) (*Reader, error) {
	width, known := widths[v.Type]
	if width == 0 { // devices that turn their numbers round seldom turn their text
		byteOrder = ""
	}
	v.ByteOrder = cmp.Or(v.ByteOrder, byteOrder, "big")
	r := &Reader{Value: v, Width: cmp.Or(width, v.Size), integer: strings.Contains(v.Type, "int"), signed: strings.HasPrefix(v.Type, "int")}
	var err error
	switch swapped := v.ByteOrder == "cdab" || v.ByteOrder == "badc"; {
	case !known:
		err = fmt.Errorf("type must be int8 to int64, uint8 to uint64, float32, float64, bool, string or bytes, not %q", v.Type)
	case (width == 0) != (v.Size > 0) || v.Size < 0 || v.Size > maxFrame:
		err = fmt.Errorf("a string or bytes needs a size, of up to %d, and other types have their own", maxFrame)
	case !swapped && v.ByteOrder != "big" && v.ByteOrder != "little":
		err = fmt.Errorf("byte_order must be big, little, cdab or badc, not %q", v.ByteOrder)
	case width == 0 && v.ByteOrder != "big" && (v.ByteOrder != "badc" || v.Size%2 == 1):
		err = errors.New("the byte_order of a string or bytes must be big or, with an even size, badc")
	case swapped && width == 3:
		err = fmt.Errorf("three bytes cannot be in the order %s", v.ByteOrder)
	case v.Bit == nil && v.Bits != 0:
		err = errors.New("bits needs bit, the place of the lowest one")
	case v.Bit != nil && (!r.integer || *v.Bit < 0 || v.Bits < 0 || *v.Bit > 8*width-max(1, v.Bits)):
		err = fmt.Errorf("bit and bits must lie within an integer type, which they do not in %s", v.Type)
	case r.scaled() && (r.isFlag() || width == 0):
		err = errors.New("only numbers take scale and add")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(v.Name, "a field without a name"), err)
	}
	return r, nil
}

func (r *Reader) scaled() bool { return r.Scale != 0 || r.Add != 0 }
func (r *Reader) isFlag() bool { return r.Type == "bool" || r.Bit != nil && r.Bits == 0 }

// Field declares the value to the rules.
func (r *Reader) Field() probe.Field {
	field := probe.Field{Name: r.Name, Doc: r.Doc, Type: probe.Double}
	switch {
	case r.Size > 0:
		field.Type = probe.String
	case r.isFlag():
		field.Type = probe.Boolean
	case r.integer && !r.scaled():
		field.Type = probe.Long
	}
	return field
}

// Read returns the value that data begins with. A uint64 past the greatest long is text, which loses nothing.
func (r *Reader) Read(data []byte) any {
	if data = data[:r.Width]; r.Size > 0 && r.ByteOrder == "badc" {
		data = slices.Clone(data)
		swapPairs(data)
	}
	switch r.Type {
	case "string":
		text, _, _ := bytes.Cut(data, []byte{0})
		return string(bytes.TrimRight(text, " "))
	case "bytes":
		return hex.EncodeToString(data)
	case "float32":
		return r.scale(Widen(math.Float32frombits(uint32(r.word(data)))))
	case "float64":
		return r.scale(math.Float64frombits(r.word(data)))
	}
	word, bits := r.word(data), 8*r.Width
	if r.Bit != nil {
		word, bits = word>>*r.Bit, max(1, r.Bits)
	}
	word <<= 64 - bits
	switch unsigned, signed := word>>(64-bits), int64(word)>>(64-bits); {
	case r.isFlag():
		return unsigned != 0
	case r.signed && r.scaled():
		return r.scale(float64(signed))
	case r.signed:
		return signed
	case r.scaled():
		return r.scale(float64(unsigned))
	case unsigned > math.MaxInt64:
		return strconv.FormatUint(unsigned, 10)
	default:
		return int64(unsigned)
	}
}

func (r *Reader) word(data []byte) uint64 {
	var room [8]byte
	ordered := room[8-len(data):]
	copy(ordered, data)
	if r.ByteOrder == "little" || r.ByteOrder == "cdab" {
		slices.Reverse(ordered)
	}
	if r.ByteOrder == "badc" || r.ByteOrder == "cdab" {
		swapPairs(ordered)
	}
	return binary.BigEndian.Uint64(room[:])
}

func swapPairs(data []byte) {
	for i := 0; i+1 < len(data); i += 2 {
		data[i], data[i+1] = data[i+1], data[i]
	}
}

// scale divides where it can, so that 3 tenths are 0.3 and not 0.30000000000000004.
func (r *Reader) scale(value float64) float64 {
	scale := cmp.Or(r.Scale, 1)
	if per := math.Round(1 / scale); per > 1 && 1/per == scale {
		return (value + r.Add*per) / per
	}
	return value*scale + r.Add
}

// Widen returns the double that is written as the float is: 21.3, not 21.299999237060547.
func Widen(value float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(value), 'g', -1, 32), 64) // it reads what it wrote
	return wide
}
