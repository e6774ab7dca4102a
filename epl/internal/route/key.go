// Package route works out which partitions of a divided program an event belongs to.
package route

import (
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Owner gives the partition that an event's key belongs to.
type Owner func(event []value.Value) int

// NewOwner compiles a key that reads a source.
func NewOwner(key []*ir.Expr, source *ir.Source, b *eval.Builder, partitions int) Owner {
	var columns []int
	for _, e := range key {
		if e.Op == ir.OpColumn {
			columns = append(columns, e.Index)
		}
	}
	if len(columns) == len(key) { // as nearly all keys are
		return func(event []value.Value) int {
			var hash uint64
			for _, column := range columns {
				hash = add(hash, event[column])
			}
			return pick(hash, partitions)
		}
	}
	cursor := &eval.Cursor{}
	parts := b.With(source, cursor).All(key)
	return func(event []value.Value) int {
		var hash uint64
		cursor.Live = event
		for _, part := range parts {
			hash = add(hash, part())
		}
		return pick(hash, partitions)
	}
}

// add adds a part of a key to its hash. Saved state lies where this put it, so it can never change.
// Values that compare equal hash alike: an integer as the double that it would be compared as.
func add(hash uint64, v value.Value) uint64 {
	switch v.Kind() {
	case value.KindString:
		hash += xxh3.HashString(v.UncheckedStr())
	case value.KindBool:
		hash += uint64(v.Int())
	case value.KindInt, value.KindFloat:
		if n := v.Number(); n != 0 && !math.IsNaN(n) {
			hash += math.Float64bits(n)
		}
	default:
		for _, item := range v.Items() {
			hash = add(hash, item)
		}
	}
	return mix(hash)
}

// mix is SplitMix64's step.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func pick(hash uint64, partitions int) int {
	high, _ := bits.Mul64(hash, uint64(partitions))
	return int(high)
}
