package console

import (
	"fmt"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
)

func TestARateAllowsForACounterThatStartsAgain(t *testing.T) {
	assert.Equal(t, rates{15, 0.3}, ratesOver([]count{{0, 1000, 5}, {5000, 1100, 7}, {10_000, 50, 1}}))
	assert.Zero(t, ratesOver([]count{{0, 1000, 5}}))
}

func TestPhiIsKeptForAnHourOfSoManyPeers(t *testing.T) {
	var s suspicion
	peers, now := make([]peer, maxFollowed+1), time.Unix(0, 0).UTC()
	for i := range peers {
		peers[i].subject.name = fmt.Sprint(i)
	}
	for i := range phiSamples + 5 {
		now, peers[0].Phi = now.Add(sampleInterval), float64(i)
		s.sample(now, peers[:1])
	}
	s.sample(now.Add(sampleInterval), peers)
	trend := s.trend(peers[0].subject)
	assert.Len(t, trend, phiSamples)
	assert.Equal(t, phiPoint{now, float32(phiSamples + 4)}, trend[phiSamples-2])
	assert.Equal(t, []phiPoint{{now.Add(sampleInterval), 0}}, s.trend(peers[1].subject))
	assert.Empty(t, s.trend(peers[maxFollowed].subject))
}

func TestAskingOftenCostsTheEngineAHundredth(t *testing.T) {
	clock, reads := clockwork.NewFakeClock(), 0
	costly := thrifty[int]{clock: clock, read: func() int { clock.Advance(10 * time.Millisecond); reads++; return reads }}
	for began := clock.Now(); clock.Since(began) < 10*time.Second; clock.Advance(time.Millisecond) {
		costly.get()
	}
	assert.Equal(t, 10, reads)
}
