package console

import (
	"context"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// sampleInterval is the time between the points of every trend.
const sampleInterval = 5 * time.Second

// subject is a rule or a peer, or with no name a whole processor.
type subject struct {
	processor component.ID
	name      string
}

// thrifty reads something that holds the engine up. However often it is asked, it spends about a hundredth of the time.
type thrifty[T any] struct {
	clock clockwork.Clock
	read  func() T

	mu    sync.Mutex
	value T
	until time.Time
}

// get returns a value that must not be changed.
func (t *thrifty[T]) get() T {
	t.mu.Lock()
	defer t.mu.Unlock()
	if began := t.clock.Now(); !began.Before(t.until) {
		t.value = t.read()
		// The cap is for a wait behind the engine, which cost it nothing.
		t.until = began.Add(min(100*t.clock.Since(began), sampleInterval*4/5))
	}
	return t.value
}

type figuresByRule map[component.ID]map[string]epl.RuleStats

func readFigures() figuresByRule {
	all := figuresByRule{}
	for id, read := range registry.Figures() {
		figures := read()
		all[id] = make(map[string]epl.RuleStats, len(figures))
		for _, f := range figures {
			all[id][f.Rule] = f.RuleStats
		}
	}
	return all
}

// keepSampling runs whether or not anyone looks, so that a page that is opened after the trouble can show it.
func (c *console) keepSampling(ctx context.Context) {
	ticker := c.clock.NewTicker(sampleInterval)
	defer ticker.Stop()
	for {
		c.sample()
		select {
		case <-ctx.Done():
			return
		case <-ticker.Chan():
		}
	}
}

func (c *console) sample() {
	c.traffic.sample(c.clock.Now(), c.figures.get())
	c.suspicion.sample(c.clock.Now(), c.peers.get())
}

// push appends to a series of at most so many values.
func push[T any](series []T, value T, most int) []T {
	return append(series[max(0, len(series)+1-most):], value)
}
