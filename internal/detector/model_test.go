package detector

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func learnt(gaps ...[]int64) *Rhythm {
	var r Rhythm
	for _, run := range gaps {
		for _, gap := range run {
			r.Observe(gap)
		}
	}
	return &r
}

func times(count int, gaps ...int64) (all []int64) {
	for range count {
		all = append(all, gaps...)
	}
	return all
}

// withMoments returns a rhythm whose window has exactly this mean and deviation.
func withMoments(mean, deviation float64) *Rhythm {
	var r Rhythm
	r.add(mean - deviation)
	r.add(mean + deviation)
	return &r
}

func TestPhiMeetsTheReferenceValues(t *testing.T) {
	text, err := os.ReadFile("../../../shared/facts/phi-vectors.json")
	if os.IsNotExist(err) {
		t.Skip("the reference values are in ../shared, which is not here")
	}
	require.NoError(t, err)
	var vectors []struct {
		Model   string
		Mean    float64 `json:"mean_ms"`
		Stddev  float64 `json:"stddev_ms"`
		Elapsed float64 `json:"elapsed_ms"`
		Phi     float64
	}
	require.NoError(t, json.Unmarshal(text, &vectors))
	require.NotEmpty(t, vectors)
	var worst float64
	for _, v := range vectors {
		phi := map[string]Model{"normal": Normal, "exponential": Cassandra}[v.Model].Phi(withMoments(v.Mean, v.Stddev), v.Elapsed)
		assert.InDelta(t, v.Phi, phi, 1e-6*v.Phi, "%+v", v)
		worst = max(worst, math.Abs(phi-v.Phi)/max(v.Phi, 1e-300))
	}
	t.Logf("%d values; the worst relative error is %.1g", len(vectors), worst)
}

func TestTheNormalTailsTwoFormulasAgreeWhereTheyMeet(t *testing.T) {
	for _, z := range []float64{30, 33, 37} {
		assert.InEpsilon(t, -math.Log10(math.Erfc(z/math.Sqrt2)/2), normalPhi(z), 1e-13)
	}
}

func TestWhenEachModelSuspectsASteadySource(t *testing.T) {
	r := learnt(times(100, 1000))
	for model, want := range map[Model]float64{Adaptive: 3561.2, Normal: 1561.2, Cassandra: 18420.7, Chen: 9000, Bertier: 1008, Fixed: 8000} {
		assert.InDelta(t, want, model.Silence(r, NewThreshold(8)), 0.1, model)
	}
	assert.InDelta(t, 18420.7, Adaptive.Silence(learnt(times(SettlingGaps-1, 1000)), NewThreshold(8)), 0.1, "it starts as Cassandra")
}

func anyRhythm(t *rapid.T) *Rhythm {
	var r Rhythm
	r.Observe(rapid.Int64Range(togetherSpan, 1e7).Draw(t, "first"))
	for range rapid.IntRange(0, 5).Draw(t, "phases") {
		period := rapid.Int64Range(0, 1e7).Draw(t, "period")
		for _, gap := range times(rapid.IntRange(1, 300).Draw(t, "repeats"), rapid.SliceOfN(rapid.Int64Range(0, 3*period), 1, 5).Draw(t, "gaps")...) {
			r.Observe(gap)
		}
	}
	return &r
}

func TestPhiIsFiniteAndNeverFalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := anyRhythm(t)
		for _, model := range Models() {
			var before float64
			for silence := 0.0; silence < 1e19; silence = silence*1.02 + 1 {
				phi := model.Phi(r, silence)
				if math.IsInf(phi, 0) || !(phi >= before) {
					t.Fatalf("%v gives %v after %v ms, and gave %v before", model, phi, silence, before)
				}
				before = phi
			}
		}
	})
}

func TestSilenceInvertsPhiAndAdaptiveIsNeverLaterThanCassandra(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, threshold := anyRhythm(t), NewThreshold(rapid.Float64Range(0.01, 1000).Draw(t, "phi"))
		for _, model := range Models() {
			require.InEpsilon(t, threshold.phi, model.Phi(r, model.Silence(r, threshold)), 1e-5, model)
		}
		require.LessOrEqual(t, Adaptive.Silence(r, threshold), Cassandra.Silence(r, threshold))
	})
}

func TestWhichGapsAreSamples(t *testing.T) {
	const hour = 3600_000
	steady := times(200, 1000)
	for name, c := range map[string]struct {
		rhythm *Rhythm
		period float64
	}{
		"beats that come together are one":  {learnt(times(50, 0, 1, 2, 4997)), 5000},
		"an outage is none":                 {learnt(steady, []int64{hour}, times(5, 1000)), 1000},
		"nor are outages with life between": {learnt(steady, times(5, append(times(11, 1000), hour)...)), 1000},
		"three in a row are a new period":   {learnt(steady, times(3, hour)), hour},
		"a somewhat longer period":          {learnt(steady, times(changeRun, 5000)), 5000},
		"a much shorter period":             {learnt(times(200, hour), times(100, 100)), 100},
		"a first gap that was an outage":    {learnt([]int64{hour}, times(10, 1000)), 1000},
		"a burst each hour":                 {learnt(times(50, 1000, 1000, hour-2000)), hour},
		"a backlog that drains":             {learnt(steady, times(100, 50), steady), 1000},
		"the window forgets":                {learnt(times(1000, 2000), times(1000, 1000)), 1000},
	} {
		assert.InEpsilon(t, c.period, c.rhythm.mean(), 0.1, name)
	}
}

func TestALongGapIsRememberedForAHundredThousandMore(t *testing.T) {
	r, high := learnt(times(100, 1000), []int64{15_000}, times(99_000, 1000)), NewThreshold(8)
	assert.Greater(t, Adaptive.Silence(r, high), 10_000.0)
	for range 1000 {
		r.Observe(1000)
	}
	assert.InDelta(t, 3561, Adaptive.Silence(r, high), 1)
}
