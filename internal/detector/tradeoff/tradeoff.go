// Package tradeoff replays heartbeat times through each model, to weigh detection time against mistakes.
package tradeoff

import (
	"fmt"
	"math"
	"time"

	"github.com/otelcol-reflex/reflex/internal/detector"
)

const day = 24 * 60 * 60 * 1000

// Score is how one model does at one threshold.
type Score struct {
	Model     detector.Model
	Threshold float64
	// Detection is the mean time from a beat to the suspicion that would follow, were it the last.
	Detection time.Duration
	// Mistakes counts the gaps in which the threshold was reached.
	Mistakes       int64
	MistakesPerDay float64 // for one source
}

// Trial scores models on the beats of any number of sources.
type Trial struct {
	candidates []candidate
	sources    map[string]*source
	gaps, span int64
}

type candidate struct {
	Score
	threshold detector.Threshold
	silences  float64
}

type source struct {
	last   int64
	gaps   int
	left   bool
	rhythm detector.Rhythm
}

// NewTrial returns a trial of each model at each threshold.
func NewTrial(models []detector.Model, thresholds []float64) *Trial {
	t := &Trial{sources: map[string]*source{}}
	for _, model := range models {
		for _, phi := range thresholds {
			t.candidates = append(t.candidates, candidate{Score: Score{Model: model, Threshold: phi}, threshold: detector.NewThreshold(phi)})
		}
	}
	return t
}

// Beat takes a source's next beat, at a time in milliseconds. The gap after one that is leaving is no mistake.
// A source's first gaps are learnt from but not scored, so that a short recording shows what a long run would.
func (t *Trial) Beat(name []byte, at int64, leaving bool) {
	s := t.sources[string(name)]
	if s == nil {
		t.sources[string(name)] = &source{last: at, left: leaving}
		return
	}
	if gap := at - s.last; gap > 0 && !s.left && !leaving {
		if s.gaps++; s.gaps > detector.SettlingGaps && s.rhythm.Learnt() {
			t.score(&s.rhythm, gap)
		}
		s.rhythm.Observe(gap)
	}
	s.last, s.left = at, leaving
}

func (t *Trial) score(rhythm *detector.Rhythm, gap int64) {
	t.gaps, t.span = t.gaps+1, t.span+gap
	for i := range t.candidates {
		c := &t.candidates[i]
		silence := math.Ceil(c.Model.Silence(rhythm, c.threshold))
		if c.silences += silence; float64(gap) >= silence {
			c.Mistakes++
		}
	}
}

// Size returns how many sources there were, how many gaps were scored, and the mean of those.
func (t *Trial) Size() (sources int, gaps int64, mean time.Duration) {
	return len(t.sources), t.gaps, milliseconds(float64(t.span) / float64(max(t.gaps, 1)))
}

// Scores returns the results by model, then by threshold.
func (t *Trial) Scores() ([]Score, error) {
	if t.gaps == 0 {
		return nil, fmt.Errorf("no source has more than %d beats at different times, which the models need to learn from", detector.SettlingGaps+1)
	}
	scores := make([]Score, len(t.candidates))
	for i, c := range t.candidates {
		c.Detection, c.MistakesPerDay = milliseconds(c.silences/float64(t.gaps)), float64(c.Mistakes)*day/float64(t.span)
		scores[i] = c.Score
	}
	return scores, nil
}

// milliseconds stops at the longest Duration, some 290 years.
func milliseconds(n float64) time.Duration {
	return time.Duration(min(math.Round(n), math.MaxInt64/1_000_000)) * time.Millisecond
}
