package rabbitmqtopology

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/management"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/record"
)

var (
	errUnconfirmed = errors.New("confirm each by its name")
	errIgnored     = errors.New("the broker said yes, and yet it differs")
)

// confirm returns the full names of what a plan destroys, or an error that lists those not given.
func confirm(plan topology.Plan, given []string) ([]string, error) {
	confirmed, lacking := plan.Confirm(given)
	if lacking != nil {
		return nil, probe.Errorf(probe.Invalid, "this would delete %q, with any messages and consumers; %w", lacking, errUnconfirmed)
	}
	return confirmed, nil
}

// converge makes the broker agree with the record on the keys, and reads it again to be sure.
// It returns the steps that it took, and what it saw last.
func (c *cluster) converge(ctx context.Context, s *sight, keys []topology.Key, confirmed []string, d deed, action string) (topology.Plan, *sight, error) {
	plan := topology.NewPlan(s.record, s.broker, keys)
	if _, err := confirm(plan, confirmed); err != nil || len(plan) == 0 {
		return nil, s, err
	}
	// What destroys is audited beforehand too, since a crash could leave no other trace of it.
	if doomed := slices.DeleteFunc(slices.Clone(plan), func(step topology.Step) bool { return !step.Destroys() }); len(doomed) > 0 {
		err := c.update(ctx, func(tx *record.Tx) error { return c.audit(tx, d, "confirm", subjects("broker", doomed.Lines(nil))...) })
		if err != nil {
			return nil, s, err
		}
	}
	var all topology.Plan
	for round := 1; ; round++ {
		taken, failure := c.api.Apply(ctx, plan)
		all = append(all, taken...)
		err := c.update(context.WithoutCancel(ctx), func(tx *record.Tx) error { return c.audit(tx, d, action, subjects("broker", taken.Lines(nil))...) })
		if s = c.look(ctx, scopeOf(keys)); err != nil || s.err() != nil {
			return all, s, cmp.Or(failure, err, s.err())
		}
		if plan = topology.NewPlan(s.record, s.broker, keys); len(plan) == 0 {
			return all, s, nil
		}
		if i := slices.IndexFunc(plan, func(step topology.Step) bool { return step.Action != topology.Create }); i >= 0 {
			return all, s, cmp.Or(failure, fmt.Errorf("%s: %w", plan.Lines(nil)[i], errIgnored)) // to go on could destroy it twice
		}
		// An auto-delete exchange goes with its last binding, so to change one object can take another away.
		if round > 1 || len(taken) == 0 {
			return all, s, cmp.Or(failure, fmt.Errorf("the broker still lacks %s", plan[0].Object.Key()))
		}
	}
}

func scopeOf(keys []topology.Key) (scope management.Scope) {
	for _, key := range keys {
		scope.VHosts = append(scope.VHosts, key.VHost)
	}
	return scope
}

// autoRepair creates what is missing. With no confirmations, it could destroy nothing even by mistake.
func (c *cluster) autoRepair(ctx context.Context, s *sight) (*sight, error) {
	var missing []topology.Key
	for _, d := range s.differences {
		if d.Deviation() == topology.Missing {
			missing = append(missing, d.Key)
		}
	}
	_, after, err := c.converge(ctx, s, missing, nil, deed{actor: "auto_repair", reason: "it was missing"}, "restore")
	if after != s {
		c.publish(ctx, after)
	}
	return after, err
}

type choice struct {
	inCluster
	Only []string `json:"only" doc:"The ids of the differences; without it, all"`
}

// withDifferences checks a cluster, and runs a job on the differences that were chosen.
func (g *governor) withDifferences(ctx context.Context, p choice, job func(context.Context, *cluster, *sight, repair) (*topology.Outcome, error)) (*topology.Outcome, error) {
	c, err := g.cluster(p.Cluster)
	if err != nil {
		return nil, err
	}
	return do(ctx, c, func(ctx context.Context) (*topology.Outcome, error) {
		s := c.check(ctx)
		if s.err() != nil {
			return nil, s.err()
		}
		chosen, err := choose(s.differences, p.Only)
		if err != nil {
			return nil, err
		}
		return job(ctx, c, s, chosen)
	})
}

// repair is the differences that are to end, one way or the other.
type repair []topology.Difference

func choose(all []topology.Difference, ids []string) (chosen repair, err error) {
	if ids == nil {
		return all, nil
	}
	unmet := map[string]bool{}
	for _, id := range ids {
		unmet[id] = true
	}
	for _, d := range all {
		if id := d.ID(); unmet[id] {
			chosen = append(chosen, d)
			delete(unmet, id)
		}
	}
	if i := slices.IndexFunc(ids, func(id string) bool { return unmet[id] }); i >= 0 {
		return nil, probe.Errorf(probe.NotFound, "there is no difference %q now; it may have changed or ended, so look again", ids[i])
	}
	return chosen, nil
}

func (r repair) keys() []topology.Key {
	keys := make([]topology.Key, len(r))
	for i, d := range r {
		keys[i] = d.Key
	}
	return keys
}

// acceptance returns the edits that make the record say what the broker has.
func (r repair) acceptance(recorded topology.Set) ([]topology.Edit, error) {
	edits := make([]topology.Edit, len(r))
	for i, d := range r {
		if edits[i] = recorded.EditTo(d.Key, d.Live); d.Live != nil && d.Live.Exclusive {
			return nil, probe.Errorf(probe.Invalid, "%s is exclusive now, which the record cannot hold", d.Key)
		}
	}
	_, edits, err := recorded.Edited(edits)
	return edits, invalid(err)
}

func invalid(err error) error {
	if err != nil {
		return probe.Errorf(probe.Invalid, "%w", err)
	}
	return nil
}

// lines shows a plan, with fresh counts of what it would destroy.
func (c *cluster) lines(ctx context.Context, plan topology.Plan) []topology.Line {
	var vhosts []string
	for key := range plan.Confirmations() {
		if key.Kind == topology.Queue && !slices.Contains(vhosts, key.VHost) {
			vhosts = append(vhosts, key.VHost)
		}
	}
	loads, _ := c.api.Loads(ctx, vhosts) // what cannot be counted is shown as unknown
	return plan.Lines(loads)
}

type planParameters struct {
	probe.Reads `doc:"Shows the steps that restore would take, and the edits that accept would make"`
	choice
}

// Plan is an operation.
func (g *governor) Plan(ctx context.Context, p planParameters) (*topology.Outcome, error) {
	return g.withDifferences(ctx, p.choice, func(ctx context.Context, c *cluster, s *sight, r repair) (*topology.Outcome, error) {
		edits, err := r.acceptance(s.record)
		outcome := &topology.Outcome{Steps: c.lines(ctx, topology.NewPlan(s.record, s.broker, r.keys())), Edits: topology.Lines(edits)}
		if err != nil {
			outcome.Note = "These cannot be accepted: " + err.Error()
		}
		for _, d := range r {
			outcome.Differences = append(outcome.Differences, d.ID())
		}
		return outcome, nil
	})
}

type confirmation struct {
	Confirm []string `json:"confirm" doc:"The name of each queue and exchange that may be deleted, as the plan gives it"`
}

type why struct {
	Reason string `json:"reason" required:"true" doc:"Why, for the audit trail"`
}

// deed returns the caller's, if the reason says something.
func (w why) deed(ctx context.Context) (deed, error) {
	if strings.TrimSpace(w.Reason) == "" {
		return deed{}, probe.Errorf(probe.Invalid, "give a reason, for the audit trail")
	}
	return deed{actor: probe.Caller(ctx), reason: w.Reason}, nil
}

type restoreParameters struct {
	probe.Changes `doc:"Makes the broker agree with the record"`
	choice
	confirmation
	why
}

// Restore is an operation.
func (g *governor) Restore(ctx context.Context, p restoreParameters) (*topology.Outcome, error) {
	d, err := p.deed(ctx)
	if err != nil {
		return nil, err
	}
	return g.withDifferences(ctx, p.choice, func(ctx context.Context, c *cluster, s *sight, r repair) (*topology.Outcome, error) {
		taken, after, err := c.converge(ctx, s, r.keys(), p.Confirm, d, "restore")
		if after != s {
			c.publish(ctx, after)
		}
		if err != nil && len(taken) > 0 {
			err = fmt.Errorf("%w (steps taken: %d; the audit trail lists them)", err, len(taken))
		}
		return &topology.Outcome{Steps: taken.Lines(nil), Edits: []topology.Line{}}, err
	})
}

type acceptParameters struct {
	probe.Changes `doc:"Makes the record agree with the broker"`
	choice
	why
}

// Accept is an operation.
func (g *governor) Accept(ctx context.Context, p acceptParameters) (*topology.Outcome, error) {
	d, err := p.deed(ctx)
	if err != nil {
		return nil, err
	}
	return g.withDifferences(ctx, p.choice, func(ctx context.Context, c *cluster, s *sight, r repair) (*topology.Outcome, error) {
		edits, err := r.acceptance(s.record)
		if err != nil {
			return nil, err
		}
		return c.write(ctx, d, "accept", edits)
	})
}

// write edits the record with no request, and checks the cluster against it.
func (c *cluster) write(ctx context.Context, d deed, action string, edits []topology.Edit) (*topology.Outcome, error) {
	if err := c.update(ctx, func(tx *record.Tx) error { return c.edit(tx, d, action, edits) }); err != nil {
		return nil, err
	}
	c.check(ctx)
	return &topology.Outcome{Steps: []topology.Line{}, Edits: topology.Lines(edits)}, nil
}
