package probeplatform

import (
	"context"
	"maps"
	"slices"

	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

// control is the platform as a probe. Steering other probes is its operations, so that rules and people,
// here and on other nodes, all pass the same allow list, rate limit and audit.
type control struct {
	Nodes   probe.Getter[[]probe.Node] `attribute:"nodes" doc:"This node, and the agents that are connected to it"`
	Allowed probe.Var[[]string]        `attribute:"allow" doc:"What may be changed on this node"`
	Catalog probe.Var[[]string]        `attribute:"catalog" doc:"The probes whose settings this node's config holds, ready to be loaded"`
	Trail   probe.Getter[[]trailRow]   `attribute:"audit" doc:"The latest changing operations that ran here"`
	Audit   probe.Event[audit]         `event:"operation.audit" doc:"A changing operation was run, or refused, on this node"`

	platform *platform
}

func newControl(p *platform) *control {
	c := &control{platform: p, Trail: p.ledger.trail}
	c.Nodes = func(context.Context) ([]probe.Node, error) { return p.Nodes(), nil }
	c.Allowed.Set(append([]string{}, p.config.Allow...))
	catalog := []string{}
	for id := range p.config.Catalog {
		catalog = append(catalog, id.String())
	}
	slices.Sort(catalog)
	c.Catalog.Set(catalog)
	return c
}

type named struct {
	Probe string `json:"probe" required:"true" doc:"Its id, such as host_probe/db"`
}

type listParameters struct {
	probe.Reads `doc:"Describes the node's probes"`
}

// List is an operation.
func (c *control) List(context.Context, listParameters) ([]probe.Description, error) {
	all, loaded := probe.Published(), c.platform.saved.loadedIDs()
	var list []probe.Description
	for _, id := range slices.Sorted(maps.Keys(all)) {
		description := *all[id].Description()
		description.Loaded = slices.Contains(loaded, id)
		list = append(list, description)
	}
	return list, nil
}

type describeParameters struct {
	probe.Reads `doc:"Says what the node allows, and which probes it can load"`
}

// Describe is an operation.
func (c *control) Describe(context.Context, describeParameters) (registry.NodeDescription, error) {
	p := c.platform
	node := registry.NodeDescription{Name: p.node, Allow: p.config.Allow, CanLoad: p.pipeline.Load() != nil}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(append(probe.Kinds(), c.Catalog.Get()...)))) {
		if instance, err := p.build(id); err == nil {
			node.Loadable = append(node.Loadable, *instance.Description())
		}
	}
	return node, nil
}

type getParameters struct {
	probe.Reads `doc:"Reads an attribute"`
	named
	Attribute string `json:"attribute" required:"true"`
}

// Get is an operation.
func (c *control) Get(ctx context.Context, p getParameters) (any, error) {
	instance, err := c.platform.find(p.Probe)
	if err != nil {
		return nil, err
	}
	return instance.Read(ctx, p.Attribute)
}

type setParameters struct {
	probe.Changes `doc:"Writes an attribute"`
	named
	Attribute string `json:"attribute" required:"true"`
	Value     string `json:"value" required:"true" doc:"As text; a list as JSON"`
}

// Set is an operation.
func (c *control) Set(ctx context.Context, p setParameters) (any, error) {
	return nil, c.platform.reconfigure(ctx, p.Probe, map[string]any{p.Attribute: p.Value})
}

type reconfigureParameters struct {
	probe.Changes `doc:"Writes several attributes, or none if one is refused"`
	named
	Settings map[string]any `json:"settings" required:"true" doc:"Values by attribute"`
}

// Reconfigure is an operation.
func (c *control) Reconfigure(ctx context.Context, p reconfigureParameters) (any, error) {
	return nil, c.platform.reconfigure(ctx, p.Probe, p.Settings)
}

type loadParameters struct {
	probe.Changes `doc:"Starts a probe from the node's catalog, or with its type's defaults"`
	named
	Settings map[string]any `json:"settings" doc:"Values for its writable attributes"`
}

// Load is an operation.
func (c *control) Load(ctx context.Context, p loadParameters) (any, error) {
	return nil, c.platform.load(ctx, p.Probe, p.Settings)
}

type unloadParameters struct {
	probe.Changes `doc:"Stops and forgets a probe that was loaded"`
	named
}

// Unload is an operation.
func (c *control) Unload(ctx context.Context, p unloadParameters) (any, error) {
	return nil, c.platform.unload(ctx, p.Probe)
}
