package rabbitmqtopology

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/management"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/record"
)

type numbered struct {
	ID int64 `json:"id" required:"true" doc:"The request's number"`
}

func (g *governor) find(ctx context.Context, id int64) (*cluster, *record.Request, error) {
	r, err := record.Read(ctx, g.store, "", func(tx *record.Tx) (*record.Request, error) { return tx.Request(id) })
	if err != nil {
		return nil, nil, err
	} else if r == nil {
		return nil, nil, probe.Errorf(probe.NotFound, "there is no request %d", id)
	}
	c, err := g.cluster(r.Cluster)
	return c, r, err
}

// decide finds a pending request, and gives it the caller's verdict, which is not saved yet.
func (g *governor) decide(ctx context.Context, id int64, verdict topology.State, comment string) (*cluster, *record.Request, error) {
	caller, err := person(ctx)
	if err != nil {
		return nil, nil, err
	}
	c, r, err := g.find(ctx, id)
	switch {
	case err != nil:
	case r.State != topology.Pending:
		err = probe.Errorf(probe.Invalid, "request %d is %s, and no longer pending", id, r.State)
	case verdict == topology.Withdrawn && caller != r.Requester:
		err = probe.Errorf(probe.Refused, "only %s can withdraw request %d; you can reject it", r.Requester, id)
	case verdict != topology.Withdrawn && caller == r.Requester:
		err = probe.Errorf(probe.Refused, "%s filed request %d, so someone else must decide it, with a token of their own", caller, id)
	default:
		r.State, r.Decider, r.Comment = verdict, caller, comment
	}
	return c, r, err
}

// advance saves, audits and announces a request's new state.
func (c *cluster) advance(tx *record.Tx, r *record.Request, from topology.State, action, reason string) error {
	if err := tx.Advance(r, from); errors.Is(err, record.ErrOvertaken) {
		return invalid(err)
	} else if err != nil {
		return err
	}
	return c.tell(tx, r, deed{actor: r.Decider, reason: reason}, action)
}

func keysOf(edits []topology.Edit) []topology.Key {
	keys := make([]topology.Key, len(edits))
	for i, edit := range edits {
		keys[i] = edit.Key()
	}
	return keys
}

// forecast is what the approval of a request would do now.
type forecast struct {
	sight *sight // with the record as it would be
	edits []topology.Edit
	plan  topology.Plan
}

func (c *cluster) forecast(ctx context.Context, r *record.Request) (f forecast, err error) {
	s := c.look(ctx, scopeOf(keysOf(r.Edits)))
	if s.recordErr != nil {
		return f, s.recordErr
	}
	broker := s.broker
	if s.brokerErr != nil { // then it is taken to be as it is recorded
		broker = &topology.Broker{Objects: s.record, VHosts: map[string]bool{}}
		for _, name := range s.record.VHosts() {
			broker.VHosts[name] = true
		}
	}
	if s.record, f.edits, err = s.record.Edited(r.Edits); err != nil {
		return f, probe.Errorf(probe.Invalid, "request %d cannot be approved now: %w", r.ID, err)
	}
	f.sight, f.plan = s, topology.NewPlan(s.record, broker, keysOf(f.edits))
	return f, nil
}

type reviewParameters struct {
	probe.Reads `doc:"Shows a request, and the steps that its approval would take"`
	numbered
}

// Review is an operation.
func (g *governor) Review(ctx context.Context, p reviewParameters) (*topology.Outcome, error) {
	c, r, err := g.find(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	outcome := &topology.Outcome{Request: &r.RequestLine, Edits: topology.Lines(r.Edits), Steps: []topology.Line{}}
	if r.State != topology.Pending {
		return outcome, nil
	}
	return do(ctx, c, func(ctx context.Context) (*topology.Outcome, error) {
		switch f, err := c.forecast(ctx, r); {
		case err != nil:
			outcome.Note = err.Error()
		case f.sight.brokerErr != nil:
			outcome.Edits, outcome.Steps = topology.Lines(f.edits), f.plan.Lines(nil)
			outcome.Note = "The steps suppose that the broker is as recorded, since " + f.sight.brokerErr.Error()
		default:
			outcome.Edits, outcome.Steps = topology.Lines(f.edits), c.lines(ctx, f.plan)
		}
		return outcome, nil
	})
}

type approveParameters struct {
	probe.Changes `doc:"Writes someone else's request to the record, and applies it to the broker"`
	numbered
	confirmation
	Reason string `json:"reason" doc:"A comment, for the audit trail"`
}

// Approve is an operation. One transaction makes the request approved and edits the record; from then on,
// finish is tried at each interval until the broker has it, whatever crashes or is down in between.
func (g *governor) Approve(ctx context.Context, p approveParameters) (*topology.Outcome, error) {
	c, r, err := g.decide(ctx, p.ID, topology.Approved, p.Reason)
	if err != nil {
		return nil, err
	}
	return do(ctx, c, func(ctx context.Context) (*topology.Outcome, error) {
		f, err := c.forecast(ctx, r)
		if err != nil {
			return nil, err
		}
		if r.Confirmed, err = confirm(f.plan, p.Confirm); err != nil {
			return nil, err
		}
		r.Edits = f.edits
		err = c.update(ctx, func(tx *record.Tx) error {
			if err := c.advance(tx, r, topology.Pending, "approve", r.Comment); err != nil {
				return err
			}
			return c.edit(tx, approval(r), "apply", r.Edits)
		})
		if err != nil {
			return nil, err
		}
		taken, err := c.finish(ctx, r, f.sight)
		if f.sight.brokerErr == nil {
			c.check(ctx)
		}
		outcome := &topology.Outcome{Request: &r.RequestLine, Edits: topology.Lines(r.Edits), Steps: taken.Lines(nil)}
		if r.State == topology.Failed {
			return nil, fmt.Errorf("request %d has failed, and is taken out of the record again: %s", r.ID, r.Error)
		} else if err != nil {
			outcome.Note = "It is in the record, and will be tried again at each check: " + err.Error()
		}
		return outcome, nil
	})
}

var errSuperseded = errors.New("the record was edited again before this reached the broker")

func approval(r *record.Request) deed { return deed{actor: r.Decider, reason: r.Reason, request: r.ID} }

// finish applies an approved request to the broker. It plans from what it sees, so it can begin again at any
// point. It returns an error if the request must be tried again.
func (c *cluster) finish(ctx context.Context, r *record.Request, s *sight) (taken topology.Plan, trouble error) {
	if trouble = s.err(); trouble == nil {
		// What a later request has edited again is that one's to apply.
		if standing := s.record.Undo(r.Edits); len(standing) == 0 {
			trouble = errSuperseded
		} else {
			taken, _, trouble = c.converge(ctx, s, keysOf(standing), r.Confirmed, approval(r), "apply")
		}
	}
	hopeless := management.Refuses(trouble) || errors.Is(trouble, errUnconfirmed) || errors.Is(trouble, errIgnored) || errors.Is(trouble, errSuperseded)
	next := *r
	if next.Error = ""; trouble != nil {
		next.Error = trouble.Error()
	}
	err := c.update(ctx, func(tx *record.Tx) error {
		switch {
		case trouble == nil:
			next.State = topology.Applied
			return c.advance(tx, &next, topology.Approved, "finish", "")
		case !hopeless:
			return tx.Advance(&next, topology.Approved)
		}
		recorded, err := tx.Objects()
		if err != nil {
			return err
		}
		next.State, trouble = topology.Failed, nil
		if err := c.advance(tx, &next, topology.Approved, "fail", next.Error); err != nil {
			return err
		}
		return c.edit(tx, deed{actor: r.Decider, reason: next.Error, request: r.ID}, "undo", recorded.Undo(r.Edits))
	})
	if err == nil {
		*r = next
	}
	return taken, cmp.Or(trouble, err)
}

// finishRequests finishes what was approved before a crash, or while the broker was down.
func (c *cluster) finishRequests(ctx context.Context) error {
	unfinished, err := record.Read(ctx, c.store, c.name, (*record.Tx).Unfinished)
	for _, r := range unfinished {
		s := c.look(ctx, scopeOf(keysOf(r.Edits)))
		if _, trouble := c.finish(ctx, r, s); trouble != nil {
			err = errors.Join(err, fmt.Errorf("request %d: %w", r.ID, trouble))
		}
		if s.err() != nil {
			break // each would wait for the same timeout
		}
	}
	return err
}

type rejectParameters struct {
	probe.Changes `doc:"Turns down someone else's request"`
	numbered
	why
}

// Reject is an operation.
func (g *governor) Reject(ctx context.Context, p rejectParameters) (*topology.Outcome, error) {
	if _, err := p.deed(ctx); err != nil {
		return nil, err
	}
	return g.close(ctx, p.ID, topology.Rejected, "reject", p.Reason)
}

type withdrawParameters struct {
	probe.Changes `doc:"Takes back a request of your own"`
	numbered
	Reason string `json:"reason" doc:"Why, for the audit trail"`
}

// Withdraw is an operation.
func (g *governor) Withdraw(ctx context.Context, p withdrawParameters) (*topology.Outcome, error) {
	return g.close(ctx, p.ID, topology.Withdrawn, "withdraw", p.Reason)
}

func (g *governor) close(ctx context.Context, id int64, verdict topology.State, action, reason string) (*topology.Outcome, error) {
	c, r, err := g.decide(ctx, id, verdict, reason)
	if err != nil {
		return nil, err
	}
	err = c.update(ctx, func(tx *record.Tx) error { return c.advance(tx, r, topology.Pending, action, reason) })
	return &topology.Outcome{Request: &r.RequestLine, Edits: []topology.Line{}, Steps: []topology.Line{}}, err
}
