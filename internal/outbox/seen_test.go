package outbox

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/match"
)

// A cluster's partitions take turns, and count through the same sequence numbers.
func TestOriginsThatTakeTurnsAreKeptApart(t *testing.T) {
	var s seen
	var sent [4]uint64
	random := rand.New(rand.NewPCG(1, 2))
	add := func(origin int, sequence uint64) bool {
		return s.add(match.Delivery{Match: &match.Match{Origin: fmt.Sprint(origin), Sequence: sequence}})
	}
	for range 1000 {
		origin := random.IntN(len(sent))
		sent[origin]++
		require.True(t, add(origin, sent[origin]), "a new delivery was taken for a repeat")
		if origin = random.IntN(len(sent)); sent[origin] > 0 {
			require.False(t, add(origin, 1+random.Uint64N(sent[origin])), "a repeat was taken for new")
		}
	}
	require.Len(t, s.origins, len(sent))
}
