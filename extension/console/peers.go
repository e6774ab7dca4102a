package console

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

// An hour of phi for each of maxFollowed peers takes about 20 MB.
const (
	phiSamples  = int(time.Hour / sampleInterval)
	maxFollowed = 5000
)

func (c *console) peerRoutes() []route {
	return []route{
		newRoute("listPeers", http.MethodGet, "/peers", "List the sources of heartbeats: the suspected first, then by name", c.listPeers),
		newRoute("getPeer", http.MethodGet, "/peers/{source}", "Show a source's phi over the last hour, and the levels", c.getPeer),
		newRoute("listLevels", http.MethodGet, "/levels", "List the levels of suspicion, lowest first", func(*call, none) ([]level, error) { return levels() }),
	}
}

type peer struct {
	Source string `json:"source"`
	State  string `json:"state" jsonschema:"enum=alive,enum=suspected,enum=left,enum=awaited"`
	// The highest that it has reached.
	Level         string    `json:"level,omitempty"`
	Phi           float64   `json:"phi"`
	LastBeat      time.Time `json:"last_beat,omitzero"`
	PeriodSeconds float64   `json:"period_seconds,omitempty"`
	Processor     string    `json:"processor"`

	subject subject
}

func (p peer) suspected() bool { return p.State == detector.StateSuspected }

// readPeers returns the suspected first, and then the rest, each by name.
func readPeers() []peer {
	var suspected, others []peer
	for id, reader := range registry.Detectors() {
		processor := id.String()
		for _, p := range reader.Peers() {
			read := peer{p.Source, p.State, p.Level, min(p.Phi, math.MaxFloat32), p.LastBeat, p.Period.Seconds(), processor, subject{id, p.Source}}
			if read.suspected() {
				suspected = append(suspected, read)
			} else {
				others = append(others, read)
			}
		}
	}
	for _, peers := range [][]peer{suspected, others} {
		slices.SortFunc(peers, func(a, b peer) int {
			return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Processor, b.Processor))
		})
	}
	return append(suspected, others...)
}

// suspicion remembers phi. Each series ends at the latest sample.
type suspicion struct {
	mu    sync.Mutex
	times []time.Time
	phi   map[subject][]float32
}

// sample follows the first peers in the order of readPeers, so the suspected take the room of the others.
func (s *suspicion) sample(now time.Time, peers []peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	peers = peers[:min(len(peers), maxFollowed)]
	phi := make(map[subject][]float32, len(peers))
	for _, p := range peers {
		phi[p.subject] = push(s.phi[p.subject], float32(p.Phi), phiSamples)
	}
	s.times, s.phi = push(s.times, now.UTC(), phiSamples), phi
}

type phiPoint struct {
	Time time.Time `json:"time"`
	Phi  float32   `json:"phi"`
}

func (s *suspicion) trend(of subject) []phiPoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	series := s.phi[of]
	points := make([]phiPoint, len(series))
	for i, phi := range series {
		points[i] = phiPoint{s.times[len(s.times)-len(series)+i], phi}
	}
	return points
}

type level struct {
	Name string  `json:"name"`
	Phi  float64 `json:"phi"`
}

func levels() ([]level, error) {
	settings, err := registry.DetectorSettings()
	thresholds := settings.Thresholds()
	all := each(slices.Collect(maps.Keys(thresholds)), func(name string) level { return level{name, thresholds[name]} })
	slices.SortFunc(all, func(a, b level) int { return cmp.Compare(a.Phi, b.Phi) })
	return all, err
}

var peerStates = []string{detector.StateAlive, detector.StateSuspected, detector.StateLeft, detector.StateAwaited}

type peerListing struct {
	listing
	State string `json:"state,omitempty" jsonschema:"enum=alive,enum=suspected,enum=left,enum=awaited"`
}

func (c *console) listPeers(call *call, p peerListing) ([]peer, error) {
	peers := c.peers.get()
	if p.State != "" {
		if !slices.Contains(peerStates, p.State) { // an empty list would say that all is well
			return nil, probe.Errorf(probe.Invalid, "state must be one of %s, not %q", strings.Join(peerStates, ", "), p.State)
		}
		peers = slices.DeleteFunc(slices.Clone(peers), func(other peer) bool { return other.State != p.State })
	}
	return page(call, p.listing, peers, func(p peer) string { return p.Source }), nil
}

type onePeer struct {
	inProcessor
	Source string `json:"source"`
}

type peerDetail struct {
	peer
	Levels []level    `json:"levels"`
	Trend  []phiPoint `json:"trend"`
}

func (c *console) getPeer(_ *call, p onePeer) (*peerDetail, error) {
	for _, found := range c.peers.get() {
		if found.Source == p.Source && (p.Processor == "" || p.Processor == found.Processor) {
			all, err := levels()
			return &peerDetail{found, all, c.suspicion.trend(found.subject)}, err
		}
	}
	return nil, probe.Errorf(probe.NotFound, "no heartbeat has come from %q", p.Source)
}
