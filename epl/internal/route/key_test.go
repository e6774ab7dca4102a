package route

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func partitionOf(key ...value.Value) int {
	var hash uint64
	for _, v := range key {
		hash = add(hash, v)
	}
	return pick(hash, 1000)
}

// Saved state lies where these put it. If they must change, so must every divided rule's version.
func TestKeysKeepTheirPartitions(t *testing.T) {
	got := []int{
		partitionOf(value.Null), partitionOf(value.Bool(true)), partitionOf(value.Int(-42)), partitionOf(value.Float(0.1)),
		partitionOf(value.String("")), partitionOf(value.String("web-1")), partitionOf(value.String("6f1c1f0e-5d0b-4a57-9a3e-0c2f4b7d8e91")),
		partitionOf(value.String("web-1"), value.Int(443)), partitionOf(value.List([]value.Value{value.Int(1), value.String("a")})),
	}
	assert.Equal(t, []int{883, 566, 336, 969, 350, 353, 723, 459, 166}, got)
}

func TestEqualNumbersShareAPartition(t *testing.T) {
	for _, pair := range [][2]value.Value{
		{value.Int(7), value.Float(7)},
		{value.Int(1<<53 + 1), value.Float(1 << 53)},
		{value.Int(0), value.Float(math.Copysign(0, -1))},
		{value.Float(math.NaN()), value.Float(math.Float64frombits(0xfff8000000000000))},
	} {
		assert.True(t, value.Equal(pair[0], pair[1]))
		assert.Equal(t, add(0, pair[0]), add(0, pair[1]), pair)
	}
}

func TestLikeKeysSpreadEvenly(t *testing.T) {
	const partitions, each = 8, 4000
	var numbers, names [partitions]int
	for i := range int64(partitions * each) {
		numbers[pick(add(0, value.Int(i)), partitions)]++
		names[pick(add(0, value.String(fmt.Sprint("web-", i))), partitions)]++
	}
	for i := range partitions {
		assert.InEpsilon(t, each, numbers[i], 0.06)
		assert.InEpsilon(t, each, names[i], 0.06)
	}
}
