package detector

import (
	"cmp"
	"container/list"
	"math"
)

// peer is one source. Its times are in listening time, but for heard.
type peer struct {
	name   string
	serial int64

	last    int64 // when its silence began
	heard   int64 // the clock at its latest beat, or unheard
	lag     int64 // how late that beat was
	left    bool
	level   int   // how many levels have been announced
	excused int64 // its silence at the first pause since, or unexcused
	goneAt  int64 // when it left or reached the highest level

	declared int64 // the period that its beats state
	guess    int64 // the period assumed until one is learnt, or 0 before that is decided
	expected bool

	agenda *agenda
	place  int
	wake   int64
	fallen *list.Element

	rhythm Rhythm
}

const unheard, unexcused = math.MinInt64, -1

// period returns the time expected between two beats.
func (d *Detector) period(p *peer) float64 {
	switch {
	case d.doubted(p):
		return max(p.rhythm.mean(), float64(cmp.Or(d.settings.FirstInterval.Milliseconds(), shortestGuess)))
	case p.rhythm.Learnt():
		return p.rhythm.mean()
	case d.settings.FirstInterval > 0:
		return float64(d.settings.FirstInterval.Milliseconds())
	case p.guess > 0:
		return float64(p.guess)
	}
	return longestGuess
}

// silence returns the part of a peer's silence that counts against it. After a pause it stands for
// a period, since the beat that was due may have been lost in the pause.
func (d *Detector) silence(p *peer) float64 {
	silence := float64(d.listened() - p.last)
	if p.excused == unexcused {
		return silence
	}
	return max(float64(p.excused), silence-d.period(p))
}

func (d *Detector) doubted(p *peer) bool { return d.settings.Model == Adaptive && p.rhythm.tentative() }

func (d *Detector) modelled(p *peer) bool {
	return p.rhythm.Learnt() && !d.doubted(p) || d.settings.Model == Fixed
}

func (d *Detector) phi(p *peer) float64 {
	switch {
	case p.left:
		return 0
	case d.modelled(p):
		return d.settings.Model.Phi(&p.rhythm, d.silence(p))
	}
	return exponentialPhi(d.silence(p), d.period(p))
}

// longestSilence, a thousand years, keeps sums of times from overflowing.
const longestSilence = 1000 * 365 * 24 * 3600 * second

// crossing returns when a peer will reach its next level.
func (d *Detector) crossing(p *peer) int64 {
	var silence float64
	if next := d.levels[p.level].Threshold; d.modelled(p) {
		silence = d.settings.Model.Silence(&p.rhythm, next)
	} else {
		silence = next.exponential(d.period(p))
	}
	if p.excused != unexcused && silence > float64(p.excused) {
		silence += d.period(p)
	}
	return p.last + int64(math.Ceil(min(max(silence, 1), longestSilence)))
}
