package rabbitmqtopology

import (
	"context"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/management"
)

type adoptParameters struct {
	probe.Changes `doc:"Records what the broker has, in the vhosts that are not in the record yet"`
	inCluster
	VHost   string `json:"vhost" doc:"Without it, all that the account can see"`
	Replace bool   `json:"replace" doc:"Also overwrites the record of vhosts that have drifted"`
	Reason  string `json:"reason" doc:"Why, for the audit trail"`
}

// Adopt is an operation.
func (g *governor) Adopt(ctx context.Context, p adoptParameters) (*topology.Outcome, error) {
	c, err := g.cluster(p.Cluster)
	if err != nil {
		return nil, err
	}
	d, scope := deed{actor: probe.Caller(ctx), reason: p.Reason}, management.Scope{All: p.VHost == ""}
	if !scope.All {
		scope.VHosts = []string{p.VHost}
	}
	return do(ctx, c, func(ctx context.Context) (*topology.Outcome, error) {
		s := c.look(ctx, scope)
		if s.err() != nil {
			return nil, s.err()
		}
		wanted, recorded := c.ignore.Adoptable(s.record, s.broker.Objects), s.record
		if !scope.All {
			wanted, recorded = wanted.In(p.VHost), recorded.In(p.VHost)
		}
		if len(wanted) == 0 && len(recorded) == 0 {
			return nil, probe.Errorf(probe.NotFound, "the account sees no queue, exchange or binding to adopt there; file a request, or import definitions")
		}
		governed := recorded.VHosts()
		edits := recorded.EditsTo(wanted, governed)
		if key, found := firstIn(edits, governed); found && !p.Replace {
			return nil, probe.Errorf(probe.Invalid, "vhost %s is in the record, and differs from it: restore or accept the differences, adopt another vhost by its name, or say replace", key.VHost)
		}
		return c.write(ctx, d, "adopt", edits)
	})
}

// firstIn returns the first edit's key that is in one of the vhosts, which are sorted.
func firstIn(edits []topology.Edit, vhosts []string) (topology.Key, bool) {
	for _, edit := range edits {
		if _, found := slices.BinarySearch(vhosts, edit.Key().VHost); found {
			return edit.Key(), true
		}
	}
	return topology.Key{}, false
}

type importParameters struct {
	probe.Changes `doc:"Records a definitions file. If that would change a vhost that is in the record, it files a request instead"`
	inCluster
	Definitions string `json:"definitions" required:"true" secret:"true" doc:"The file's text"`
	VHost       string `json:"vhost" doc:"The only vhost to read, and that of a file which names none"`
	Prune       bool   `json:"prune" doc:"Also removes what the file's vhosts have in the record and not in the file"`
	Reason      string `json:"reason" doc:"Why, for the audit trail; a request needs it"`
}

// Import is an operation.
func (g *governor) Import(ctx context.Context, p importParameters) (*topology.Outcome, error) {
	c, err := g.cluster(p.Cluster)
	if err != nil {
		return nil, err
	}
	wanted, err := topology.ReadDefinitions(strings.NewReader(p.Definitions), p.VHost)
	if err != nil {
		return nil, probe.Errorf(probe.Invalid, "definitions: %w", err)
	}
	var prune []string
	if p.Prune {
		prune = wanted.VHosts()
	}
	caller := probe.Caller(ctx)
	return do(ctx, c, func(ctx context.Context) (*topology.Outcome, error) {
		recorded, err := c.readRecord(ctx)
		if err != nil {
			return nil, err
		}
		_, edits, err := recorded.Edited(recorded.EditsTo(wanted, prune))
		if err != nil {
			return nil, probe.Errorf(probe.Invalid, "definitions: %w", err)
		}
		if _, found := firstIn(edits, recorded.VHosts()); found {
			return c.file(probe.WithCaller(ctx, caller), why{p.Reason}, edits)
		}
		return c.write(ctx, deed{actor: caller, reason: p.Reason}, "import", edits)
	})
}

type exportParameters struct {
	probe.Reads `doc:"Gives the record as a definitions file"`
	inCluster
	VHost string `json:"vhost" doc:"Without it, all"`
}

// Export is an operation.
func (g *governor) Export(ctx context.Context, p exportParameters) (any, error) {
	c, err := g.cluster(p.Cluster)
	if err != nil {
		return nil, err
	}
	recorded, err := c.readRecord(ctx)
	if err != nil {
		return nil, err
	}
	if p.VHost != "" {
		if recorded = recorded.In(p.VHost); len(recorded) == 0 {
			return nil, probe.Errorf(probe.NotFound, "vhost %s is not in the record of %s", p.VHost, c.name)
		}
	}
	return recorded.Definitions(), nil
}
