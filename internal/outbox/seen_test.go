package outbox

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

func TestOriginsThatTakeTurnsAreToldApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var s seen
	var latest [12]uint64
	delivery := func(origin int, sequence uint64) match.Delivery {
		return match.Plain(&match.Match{Origin: fmt.Sprint("partition ", origin), Sequence: sequence})
	}
	for step := range 200_000 {
		origin := random.IntN(len(latest))
		latest[origin]++
		if !s.add(delivery(origin, latest[origin])) || s.add(delivery(origin, 1+random.Uint64N(latest[origin]))) {
			require.FailNow(t, "a new match was taken for a repeat, or a repeat for a new one", "step %d", step)
		}
		if step%150_000 == 1000 {
			var stored wire.Writer
			s.encode(&stored)
			s = seen{}
			s.decode(wire.NewReader(stored))
		}
	}
	require.Len(t, s.origins, len(latest))
}
