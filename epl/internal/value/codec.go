package value

import (
	"encoding/binary"
	"errors"
	"math"
)

// The encoding is a stored format: a kind byte, then the content. Lists and maps end with endMark.
const (
	endMark = 0xff
	// MaxDepth bounds the nesting of lists and maps, so that no value can exhaust the stack.
	MaxDepth = 200
)

// ErrDamaged is returned for bytes that Append did not write.
var ErrDamaged = errors.New("damaged value")

// Append adds v's encoding to buf.
func Append(buf []byte, v Value) []byte {
	kind := v.Kind()
	buf = append(buf, byte(kind))
	switch kind {
	case KindBool, KindInt:
		return binary.AppendVarint(buf, v.Int())
	case KindFloat:
		return binary.LittleEndian.AppendUint64(buf, v.n)
	case KindString:
		s := v.UncheckedStr()
		return append(binary.AppendUvarint(buf, uint64(len(s))), s...)
	case KindList, KindMap:
		for _, item := range v.Items() {
			buf = Append(buf, item)
		}
		return append(buf, endMark)
	default:
		return buf
	}
}

// Decode reads one value and returns the bytes after it. Its strings share buf's memory.
func Decode(buf []byte) (Value, []byte, error) { return decode(buf, 0) }

func decode(buf []byte, depth int) (Value, []byte, error) {
	if len(buf) == 0 || depth > 2*MaxDepth {
		return Null, nil, ErrDamaged
	}
	kind, buf := Kind(buf[0]), buf[1:]
	switch kind {
	case KindNull:
		return Null, buf, nil
	case KindBool, KindInt:
		if i, size := binary.Varint(buf); size > 0 && kind == KindInt {
			return Int(i), buf[size:], nil
		} else if size > 0 {
			return Bool(i != 0), buf[size:], nil
		}
	case KindFloat:
		if len(buf) >= 8 {
			return Float(math.Float64frombits(binary.LittleEndian.Uint64(buf))), buf[8:], nil
		}
	case KindString:
		if n, size := binary.Uvarint(buf); size > 0 && n <= uint64(len(buf)-size) {
			return Bytes(buf[size:][:n]), buf[size:][n:], nil
		}
	case KindList, KindMap:
		return decodeItems(kind, buf, depth)
	}
	return Null, nil, ErrDamaged
}

func decodeItems(kind Kind, buf []byte, depth int) (Value, []byte, error) {
	items := make([]Value, 0, 4)
	for len(buf) == 0 || buf[0] != endMark {
		item, rest, err := decode(buf, depth+1)
		if err != nil {
			return Null, nil, err
		}
		items, buf = append(items, item), rest
	}
	if kind == KindMap {
		return Map(items), buf[1:], nil
	}
	return List(items), buf[1:], nil
}
