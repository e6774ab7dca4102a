package probeplatform

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

// In a cluster an agent dials any member, so the members ask one another.
const nodesService, operationService = "nodes", "operation"

// relayed is a Result that keeps all of itself in JSON.
type relayed struct {
	Result     probe.Result
	Unanswered bool
}

func (p *platform) serveCluster() {
	nodes := registry.ServeCluster(nodesService, func(_ context.Context, name string) []probe.Node {
		return slices.DeleteFunc(p.ownNodes(), func(n probe.Node) bool { return name != "" && n.Name != name })
	})
	operations := registry.ServeCluster(operationService, func(ctx context.Context, request probe.Request) relayed {
		result := p.route(ctx, request)
		return relayed{result, result.Unanswered}
	})
	p.undo.AddFunc(func() { nodes(); operations() })
}

// Nodes implements probe.Platform. In a cluster, the other members and their agents are among them.
func (p *platform) Nodes() []probe.Node {
	cluster := registry.TheCluster()
	if cluster == nil {
		return p.ownNodes()
	}
	others := map[string]probe.Node{}
	for _, nodes := range registry.AskAll[[]probe.Node](context.Background(), cluster, nodesService, "") {
		for _, node := range nodes {
			if node.Local = false; node.Name != p.node && !node.Since.Before(others[node.Name].Since) {
				others[node.Name] = node
			}
		}
	}
	byName := func(a, b probe.Node) int { return strings.Compare(a.Name, b.Name) }
	return append(p.ownNodes()[:1], slices.SortedFunc(maps.Values(others), byName)...)
}

// reach runs an operation from here, or else at the one member that has its node.
func (p *platform) reach(ctx context.Context, request probe.Request) probe.Result {
	cluster := registry.TheCluster()
	named := func(n probe.Node) bool { return n.Name == request.Node }
	if cluster == nil || request.Node == "" || request.Node == probe.LocalNode || slices.ContainsFunc(p.ownNodes(), named) {
		return p.route(ctx, request)
	}
	found := registry.AskAll[[]probe.Node](ctx, cluster, nodesService, request.Node)
	maps.DeleteFunc(found, func(_ string, nodes []probe.Node) bool { return len(nodes) == 0 })
	members := slices.Collect(maps.Keys(found))
	switch {
	case len(members) == 0:
		return probe.Failure(probe.Offline, "no node called %q is connected to any member of the cluster", request.Node)
	case len(members) > 1:
		return probe.Failure(probe.Offline, "%d members of the cluster have a node called %q; give each its own probe_platform::node", len(members), request.Node)
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(request.Timeout, defaultTimeout)+2*replyMargin)
	defer cancel()
	answers, err := cluster.Ask(ctx, members[0], operationService, request)
	var answer *relayed
	if err != nil || json.Unmarshal(answers[members[0]], &answer) != nil || answer == nil {
		return probe.Result{Status: probe.Unknown, Unanswered: true, Error: "the member that " + request.Node + " is connected to did not answer"}
	}
	answer.Result.Unanswered = answer.Unanswered
	return answer.Result
}
