package detector

import "math"

const (
	// The window of 1,000 gaps is kept as the sums of ten blocks, and so forgets a hundred gaps at a time.
	// Keeping each gap would take most of 4 KB a source, in memory and in every snapshot.
	blockGaps, windowBlocks = 100, 10

	// The tail is fitted to the tailGaps largest gaps of this generation and the one before.
	tailGaps, generationGaps = 16, 50_000

	// jacobsonGain is the weight of the newest error in Bertier's estimates.
	jacobsonGain = 0.1
)

// history summarises the gaps between a source's beats, in milliseconds.
type history struct {
	gaps         int64
	window       sums
	delay, swing float64 // the smoothed error of the mean as a forecast, and its variation
	tailScale    float64 // the mean excess of the largest gaps over the next one
	largest      ranking
	recent       ranking // of this generation alone
	blocks       [windowBlocks]sums
}

type sums struct{ gaps, squares float64 }

func (s *sums) add(other sums) { s.gaps, s.squares = s.gaps+other.gaps, s.squares+other.squares }

// ranking holds the largest gaps in ascending order.
type ranking [tailGaps + 1]float32

func (r *ranking) offer(gap float32) bool {
	if gap <= r[0] {
		return false
	}
	i := 0
	for ; i < tailGaps && r[i+1] < gap; i++ {
		r[i] = r[i+1]
	}
	r[i] = gap
	return true
}

func (h *history) add(gap float64) {
	if h.gaps > 0 {
		miss := gap - h.mean() - h.delay
		h.delay += jacobsonGain * miss
		h.swing += jacobsonGain * (math.Abs(miss) - h.swing)
	}
	block := &h.blocks[h.gaps/blockGaps%windowBlocks]
	if h.gaps%blockGaps == 0 {
		*block = sums{}
		h.sumBlocks()
	}
	if h.gaps%generationGaps == 0 {
		h.largest, h.recent = h.recent, ranking{}
		h.fitTail()
	}
	h.gaps++
	block.add(sums{gap, gap * gap})
	h.window.add(sums{gap, gap * gap})
	if h.recent.offer(float32(gap)) && h.largest.offer(float32(gap)) {
		h.fitTail()
	}
}

func (h *history) sumBlocks() {
	h.window = sums{}
	for _, block := range h.blocks {
		h.window.add(block)
	}
}

func (h *history) fitTail() {
	var excess float64
	for _, gap := range h.largest[1:] {
		excess += float64(gap - h.largest[0])
	}
	h.tailScale = max(excess/tailGaps, 1)
}

// retained returns how many of some gaps are still held by a ring of parts of a size.
func retained(gaps, size, parts int64) float64 {
	return float64(min(gaps, (parts-1)*size+(gaps-1)%size+1))
}

func (h *history) mean() float64 { return h.window.gaps / retained(h.gaps, blockGaps, windowBlocks) }

// normal returns the window's mean and its deviation, which is at least a tenth of that.
func (h *history) normal() (mean, deviation float64) {
	count := retained(h.gaps, blockGaps, windowBlocks)
	mean = h.window.gaps / count
	return mean, math.Sqrt(max(h.window.squares/count-mean*mean, mean*mean/100))
}

// tailOrigin returns the silence from which the fitted tail, P(gap > t) = exp(-(t - origin) / tailScale), falls.
func (h *history) tailOrigin() float64 {
	return float64(h.largest[0]) - h.tailScale*math.Log(retained(h.gaps, generationGaps, 2)/tailGaps)
}
