package tradeoff

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/detector"
)

var (
	days = flag.Int("days", documentedDays, "how long each simulated link runs")
	seed = flag.Uint64("seed", documentedSeed, "the seed of the simulated links")
)

const documentedDays, documentedSeed = 10, 1

// A link gives the delay, in milliseconds, of the beat sent at a time, or lost.
type link func(random *rand.Rand, sent float64) float64

const lost = -1

func jitter(random *rand.Rand) float64 { return max(0, 20+5*random.NormFloat64()) }

type namedLink struct {
	name string
	link
}

func links() []namedLink {
	var bursting bool
	var resumes float64
	return []namedLink{
		{"Quiet", func(random *rand.Rand, _ float64) float64 { return jitter(random) }},
		{"1% loss", func(random *rand.Rand, _ float64) float64 {
			if random.Float64() < 0.01 {
				return lost
			}
			return jitter(random)
		}},
		{"Bursts of loss", func(random *rand.Rand, _ float64) float64 {
			if chance := random.Float64(); bursting && chance < 0.6 || chance < 0.002 {
				bursting = true
				return lost
			}
			bursting = false
			return jitter(random)
		}},
		{"Long pauses", func(random *rand.Rand, sent float64) float64 {
			if random.Float64() < 1.0/3600 {
				resumes = sent + 2000*math.Exp(0.7*random.NormFloat64())
			}
			return max(0, resumes-sent) + jitter(random)
		}},
		{"Heavy tail", func(random *rand.Rand, _ float64) float64 { return 20 * math.Pow(1-random.Float64(), -1/1.8) }},
		{"Batching", func(random *rand.Rand, sent float64) float64 {
			const flush = 2500
			return math.Ceil(sent/flush)*flush - sent + jitter(random)
		}},
	}
}

// arrivals returns when one beat a second arrives. As over TCP, no beat overtakes another.
func (l link) arrivals(random *rand.Rand) (times []int64) {
	var latest float64
	for sent := 0.0; sent < float64(*days)*day; sent += 1000 {
		if delay := l(random, sent); delay != lost {
			latest = max(latest, sent+delay)
			times = append(times, int64(latest))
		}
	}
	return times
}

// akka scores Akka's detector with its cluster's defaults: a normal over 1,000 gaps, a deviation of at least
// 100 ms, an acceptable pause of 3 s and a logistic approximation. A gap in which it convicted is no sample.
func akka(times []int64) (seconds float64, mistakes int64) {
	const deviations = 5.2260 // at which y(1.5976 + 0.070566y²) = ln(10⁸ - 1)
	window := []float64{750, 1250}
	sum, squares := 2000.0, 750.0*750+1250*1250
	for i := 1; i < len(times); i++ {
		gap, n := float64(times[i]-times[i-1]), float64(len(window))
		silence := sum/n + 3000 + deviations*max(100, math.Sqrt(max(0, squares/n-sum*sum/n/n)))
		if seconds += silence / 1000; gap >= silence {
			mistakes++
			continue
		}
		window, sum, squares = append(window, gap), sum+gap, squares+gap*gap
		if len(window) > 1000 {
			window, sum, squares = window[1:], sum-window[0], squares-window[0]*window[0]
		}
	}
	return seconds / float64(len(times)-1), mistakes
}

func TestTheDefaultIsSoonerThanCassandraAndWrongLessThanAkka(t *testing.T) {
	table := "| Link | `adaptive` | `cassandra` | `normal` | Akka |\n| --- | --- | --- | --- | --- |\n"
	var ours, akkas int64
	for i, l := range links() {
		times := l.arrivals(rand.New(rand.NewPCG(*seed, uint64(i))))
		trial := NewTrial([]detector.Model{detector.Adaptive, detector.Cassandra, detector.Normal}, []float64{8})
		for _, at := range times {
			trial.Beat(nil, at, false)
		}
		scores, err := trial.Scores()
		require.NoError(t, err)
		adaptive, cassandra := scores[0], scores[1]
		akkaSeconds, akkaMistakes := akka(times)

		assert.LessOrEqual(t, adaptive.Detection, cassandra.Detection, l.name)
		if i == 0 {
			assert.LessOrEqual(t, 4*adaptive.Detection, cassandra.Detection)
			assert.Zero(t, adaptive.Mistakes)
		}
		ours, akkas = ours+adaptive.Mistakes, akkas+akkaMistakes
		table += "| " + l.name
		for _, s := range scores {
			table += fmt.Sprintf(" | %.1f s, %d", s.Detection.Seconds(), s.Mistakes)
		}
		table += fmt.Sprintf(" | %.1f s, %d |\n", akkaSeconds, akkaMistakes)
	}
	assert.LessOrEqual(t, 5*ours, akkas)
	t.Logf("%d mistakes to Akka's %d\n%s", ours, akkas, table)
	if *days == documentedDays && *seed == documentedSeed {
		page, err := os.ReadFile("../../../docs/detector.md")
		require.NoError(t, err)
		assert.True(t, strings.Contains(string(page), table), "docs/detector.md should show the table above")
	}
}

func TestATrialCountsTheMistakesThatTheDetectorMakes(t *testing.T) {
	times := links()[2].arrivals(rand.New(rand.NewPCG(2, 2)))[:20_000]
	for _, model := range detector.Models() {
		settings := detector.DefaultSettings()
		settings.Model, settings.Levels = model, map[string]float64{"only": 2}
		d, trial := detector.New(settings, 0), NewTrial([]detector.Model{model}, []float64{2})
		var suspicions int64
		for i, at := range times {
			if i == detector.SettlingGaps+1 {
				d.Listener = func(e detector.Event) {
					if e.Kind == detector.Suspect {
						suspicions++
					}
				}
			}
			d.AdvanceTo(at)
			d.Beat(detector.Beat{Source: "a"})
			trial.Beat([]byte("a"), at, false)
		}
		scores, err := trial.Scores()
		require.NoError(t, err)
		assert.Positive(t, suspicions, model)
		assert.Equal(t, suspicions, scores[0].Mistakes, model)
	}
}
