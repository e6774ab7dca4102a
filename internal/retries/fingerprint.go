package retries

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Hash folds the parts of a batch, in order, into 64 bits. Hashes are stored, so its results must not change.
// It takes a word at a time because it runs on every attribute of every record: a hash that reads from
// a buffer would spend more on the copy than on the hashing.
type Hash uint64

// Word folds in a number.
func (h Hash) Word(n uint64) Hash { return h.words(n, 0) }

// words folds in two numbers with one multiplication, as wyhash does.
func (h Hash) words(a, b uint64) Hash {
	high, low := bits.Mul64(uint64(h)^a^0xa0761d6478bd642f, b^0x9e3779b97f4a7c15)
	return Hash(high ^ low)
}

// Text folds in a string.
func (h Hash) Text(s string) Hash {
	text, n, order := []byte(s), len(s), binary.LittleEndian
	h += Hash(n) * 0x8ebc6af09c88c6e3
	switch {
	case n > 16:
		return h.Word(xxh3.HashString(s))
	case n >= 8:
		return h.words(order.Uint64(text), order.Uint64(text[n-8:]))
	case n >= 4:
		return h.words(uint64(order.Uint32(text)), uint64(order.Uint32(text[n-4:])))
	case n > 0:
		return h.Word(uint64(s[0])<<16 | uint64(s[n/2])<<8 | uint64(s[n-1]))
	}
	return h.Word(0)
}

// Map folds in the keys and values of a map, in their order.
func (h Hash) Map(m pcommon.Map) Hash {
	for key, value := range m.All() {
		h = h.Text(key).Value(value)
	}
	return h.Word(uint64(m.Len()))
}

// Value folds in any value.
func (h Hash) Value(v pcommon.Value) Hash {
	kind := v.Type()
	h += Hash(kind) * 0xe7037ed1a0b428db // large, so that no nearby value of another kind cancels it
	switch kind {
	case pcommon.ValueTypeStr:
		return h.Text(v.Str())
	case pcommon.ValueTypeInt:
		return h.Word(uint64(v.Int()))
	case pcommon.ValueTypeDouble:
		return h.Word(math.Float64bits(v.Double()))
	case pcommon.ValueTypeEmpty:
		return h.Word(0)
	case pcommon.ValueTypeMap:
		return h.Map(v.Map())
	case pcommon.ValueTypeSlice:
		for _, item := range v.Slice().All() {
			h = h.Value(item)
		}
		return h.Word(uint64(v.Slice().Len()))
	default:
		return h.Text(v.AsString())
	}
}
