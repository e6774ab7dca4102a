package console

import (
	"maps"
	"sync"
	"time"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

// How many samples are kept, and over how many a rate is taken.
const (
	processorSamples = int(time.Hour/sampleInterval) + 1
	ruleSamples      = int(5*time.Minute/sampleInterval) + 1
	rateSamples      = int(time.Minute/sampleInterval) + 1
)

// traffic remembers the counters of each rule, and of each processor as a whole.
type traffic struct {
	mu     sync.Mutex
	counts map[subject][]count
}

type count struct {
	at              int64 // Unix milliseconds
	events, matches uint64
}

type rates struct {
	EventsPerSecond  float64 `json:"events_per_second"`
	MatchesPerSecond float64 `json:"matches_per_second"`
}

type trafficPoint struct {
	Time time.Time `json:"time"`
	rates
}

func (t *traffic) sample(now time.Time, figures figuresByRule) {
	at, latest := now.UnixMilli(), map[subject]count{}
	for id, book := range registry.Rulebooks() {
		latest[subject{processor: id}] = count{at, registry.ArrivedRecords(), book.Matches().Added()}
		for name, f := range figures[id] {
			latest[subject{id, name}] = count{at, f.Events, f.Matches}
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.counts, func(s subject, _ []count) bool { return latest[s].at == 0 })
	for s, c := range latest {
		most := ruleSamples
		if s.name == "" {
			most = processorSamples
		}
		t.counts[s] = push(t.counts[s], c, most)
	}
}

// ratesOver allows for counters that start again, as an edited rule's do.
func ratesOver(counts []count) (r rates) {
	if len(counts) < 2 || counts[len(counts)-1].at <= counts[0].at {
		return r
	}
	increase := func(before, after uint64) float64 {
		if after < before {
			before = 0
		}
		return float64(after - before)
	}
	var events, matches float64
	for i, c := range counts[1:] {
		events, matches = events+increase(counts[i].events, c.events), matches+increase(counts[i].matches, c.matches)
	}
	seconds := float64(counts[len(counts)-1].at-counts[0].at) / 1000
	return rates{events / seconds, matches / seconds}
}

// rates returns those of the last minute.
func (t *traffic) rates(s subject) rates {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := t.counts[s]
	return ratesOver(counts[max(0, len(counts)-rateSamples):])
}

func (t *traffic) trend(s subject) []trafficPoint {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts, points := t.counts[s], []trafficPoint{}
	for i := 1; i < len(counts); i++ {
		points = append(points, trafficPoint{time.UnixMilli(counts[i].at).UTC(), ratesOver(counts[i-1 : i+1])})
	}
	return points
}
