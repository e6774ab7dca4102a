package console

import (
	"net/http"
	"slices"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

// overviewItems is how many alerts and peers the overview names.
const overviewItems = 50

func (c *console) overviewRoutes() []route {
	return []route{
		newRoute("getOverview", http.MethodGet, "/overview", "Show the rates, and whatever needs someone", c.getOverview),
		newRoute("getCluster", http.MethodGet, "/cluster", "Show the cluster's members and partitions; 404 unless this collector is in one", getCluster),
	}
}

type overview struct {
	Node string `json:"node"`
	// The ids of the cep processors. With none, this collector has no rules.
	Processors []string `json:"processors"`
	Clustered  bool     `json:"clustered"`
	// Over the last minute. Events are the records that reach this collector's processors.
	rates
	// The last hour.
	Trend      []trafficPoint `json:"trend"`
	Counts     counts         `json:"counts"`
	StateBytes int64          `json:"state_bytes"`
	// The newest 50 that are firing.
	Alerts []registry.Row `json:"alerts"`
	// The first 50.
	Suspected []peer `json:"suspected"`
	// The queues that are stuck or have dead letters.
	Stuck []queue `json:"stuck"`
	// Sentences for an operator, such as that the rule files were refused.
	Problems []string `json:"problems"`
}

type counts struct {
	Rules     int `json:"rules"`
	Paused    int `json:"paused"`
	Firing    int `json:"firing"`
	Nodes     int `json:"nodes"`
	Peers     int `json:"peers"`
	Suspected int `json:"suspected"`
}

func (c *console) getOverview(call *call, p inProcessor) (*overview, error) {
	peers := c.peers.get()
	o := &overview{
		Node: probe.NodeName(c.telemetry), Processors: each(sortedIDs(registry.Rulebooks()), component.ID.String), Clustered: len(registry.Clusters()) > 0,
		Trend: []trafficPoint{}, Counts: counts{Nodes: 1, Peers: len(peers)}, Alerts: []registry.Row{}, Problems: []string{},
		Stuck: slices.DeleteFunc(c.queues(call), func(q queue) bool { return !q.Stuck && q.DeadLetters == 0 }),
	}
	for o.Counts.Suspected < len(peers) && peers[o.Counts.Suspected].suspected() {
		o.Counts.Suspected++
	}
	o.Suspected = orEmpty(peers[:min(o.Counts.Suspected, overviewItems)])
	if c.platform != nil {
		o.Node, o.Counts.Nodes = c.platform.Node(), len(c.platform.Nodes())
	}
	if len(o.Processors) == 0 && p.Processor == "" {
		return o, nil
	}
	id, book, err := p.find()
	if err == nil {
		c.addRules(o, id, book)
	}
	return o, err
}

func (c *console) addRules(o *overview, id component.ID, book registry.Rulebook) {
	edition, firing := book.Edition(), book.Firing()
	o.rates, o.Trend = c.traffic.rates(subject{processor: id}), c.traffic.trend(subject{processor: id})
	o.Counts.Rules, o.Counts.Paused, o.Counts.Firing = len(edition.Program.Rules()), len(edition.Paused), len(firing)
	slices.Reverse(firing)
	o.Alerts = each(firing[:min(len(firing), overviewItems)], registry.RowOf)
	for _, figures := range c.figures.get()[id] {
		o.StateBytes += figures.StateBytes
	}
	if edition.Refusal != "" {
		o.Problems = append(o.Problems, edition.Refusal)
	}
	for _, text := range edition.Texts {
		if len(text.Faults) > 0 {
			o.Problems = append(o.Problems, text.Name+" is set aside, and does not run: "+text.Faults[0].Message)
		}
	}
	if !edition.Durable && len(edition.Texts)+len(edition.Paused) > 0 {
		o.Problems = append(o.Problems, "The processor has `storage: memory`, so the rules written or paused here are lost when the collector ends.")
	}
}

func getCluster(_ *call, p inProcessor) (*registry.ClusterStatus, error) {
	_, read, err := choose(registry.Clusters(), p.Processor, "cep processor in a cluster")
	if err != nil {
		return nil, err
	}
	status := read()
	status.Members, status.Partitions = orEmpty(status.Members), orEmpty(status.Partitions)
	return &status, nil
}
