package console

import (
	"encoding/json"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

type probeEvent struct {
	Type       string          `json:"type"`
	Time       time.Time       `json:"time"`
	Properties json.RawMessage `json:"properties"`
}

// origin is a probe on a node: a record's scope, and its resource's host.name.
type origin struct{ node, probe string }

// taps copy the events of the probes that someone is watching. While no one is, they see no batch at all.
type taps struct {
	id component.ID

	mu       sync.Mutex
	open     map[origin]map[*tap]bool
	withdraw registry.Withdraw
}

// tap holds what has come since its stream last looked, and only counts what is past a batch.
type tap struct {
	events  []*match.Match
	dropped uint64
}

func (t *taps) add(from origin) (added *tap, remove func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.open) == 0 {
		t.withdraw = registry.WatchArrivals(t.id, t.see)
	}
	if t.open[from] == nil {
		t.open[from] = map[*tap]bool{}
	}
	added = &tap{}
	t.open[from][added] = true
	return added, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if delete(t.open[from], added); len(t.open[from]) == 0 {
			delete(t.open, from)
		}
		if len(t.open) == 0 {
			t.withdraw()
		}
	}
}

func (t *taps) see(logs plog.Logs) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, resource := range logs.ResourceLogs().All() {
		node, named := resource.Resource().Attributes().Get(probe.NodeKey)
		if !named {
			continue
		}
		for _, scope := range resource.ScopeLogs().All() {
			for tap := range t.open[origin{node.Str(), scope.Scope().Name()}] {
				records := scope.LogRecords()
				taken := min(records.Len(), streamBatch-len(tap.events))
				for i := range taken {
					tap.events = append(tap.events, match.FromRecord(resource.Resource(), records.At(i)))
				}
				tap.dropped += uint64(records.Len() - taken)
			}
		}
	}
}

func (t *taps) take(from *tap) (taken tap) {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken, *from = *from, tap{}
	return taken
}

func (c *console) streamEvents(call *call, p oneProbe) (*news[probeEvent], error) {
	if c.platform == nil {
		return nil, errNoPlatform
	}
	if p.Node == probe.LocalNode {
		p.Node = c.platform.Node()
	}
	// A viewer may read neither the platform's audit events, nor the records of a sender that is no probe.
	if call.caller.Role != roleOperator {
		if p.Probe == probe.PlatformID {
			return nil, errOperatorsAudit
		}
		if _, err := c.getProbe(call, p); err != nil {
			return nil, err
		}
	}
	tap, remove := c.taps.add(origin{p.Node, p.Probe})
	defer remove()
	return stream(c, call, func() news[probeEvent] {
		taken := c.taps.take(tap)
		return news[probeEvent]{each(taken.events, func(e *match.Match) probeEvent {
			return probeEvent{e.Name, e.Time.UTC(), matchtext.AppendRowJSON(nil, e.Columns)}
		}), taken.dropped}
	})
}
