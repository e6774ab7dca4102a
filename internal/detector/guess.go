package detector

import "math/bits"

// One beat says nothing of a period, so a newcomer that stays silent for guessAfter is taken to be like
// the slowest of the others. The shortest guess spares one that beats each minute, and the longest,
// which also serves when there are no others, one that beats each hour.
const (
	guessAfter                  = 60 * second
	shortestGuess, longestGuess = 15 * second, 15 * 60 * second
)

// census counts the peers by the binary order of their periods.
type census [64]int

func (c *census) count(r *Rhythm, change int) {
	if r.Learnt() {
		c[bits.Len64(uint64(r.mean()))] += change
	}
}

func (c *census) guess() int64 {
	for order := len(c) - 2; order > 0; order-- {
		if c[order] > 0 {
			return min(max(int64(1)<<order, shortestGuess), longestGuess)
		}
	}
	return longestGuess
}

func (p *peer) awaitsGuess() bool { return p.guess == 0 && !p.rhythm.Learnt() }
