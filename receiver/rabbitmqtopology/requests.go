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
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/record"
)

// person returns the caller, if that is one. A rule does not count, even as the one who asks: an operator
// could write a rule to file a request, and then approve that alone.
func person(ctx context.Context) (string, error) {
	caller := probe.Caller(ctx)
	if !strings.HasPrefix(caller, "token ") {
		return "", probe.Errorf(probe.Refused, "requests are filed and decided by people, each with a named token of the console, and not by %s", cmp.Or(caller, "nobody"))
	}
	return caller, nil
}

type requestParameters struct {
	probe.Changes `doc:"Asks to create, change or delete an object; someone else must approve"`
	inCluster
	Action topology.Action `json:"action" required:"true" doc:"create, change or delete"`
	Kind   topology.Kind   `json:"kind" required:"true" doc:"queue, exchange or binding"`
	VHost  string          `json:"vhost" doc:"It may be left out if the record has just one"`

	Name       string  `json:"name" doc:"Of a queue or an exchange"`
	Type       *string `json:"type" doc:"A queue's: classic, quorum or stream. An exchange's: direct, topic, fanout, headers or a plugin's"`
	Durable    *bool   `json:"durable" doc:"True for a new object, unless it is given"`
	AutoDelete *bool   `json:"auto_delete"`
	Internal   *bool   `json:"internal" doc:"Of an exchange"`

	Source          string        `json:"source" doc:"Of a binding: an exchange"`
	Destination     string        `json:"destination" doc:"Of a binding"`
	DestinationType topology.Kind `json:"destination_type" doc:"queue, unless it is exchange"`
	RoutingKey      string        `json:"routing_key" doc:"Of a binding"`

	Arguments   *string `json:"arguments" doc:"A JSON object as text, which keeps large integers exact. A change replaces them all"`
	Description *string `json:"description"`
	why
}

// edit returns what the request would do to the record. A change keeps the properties that it does not give.
func (p *requestParameters) edit(recorded topology.Set) (edit topology.Edit, err error) {
	o, err := p.identity(recorded)
	if err != nil {
		return edit, err
	}
	key := o.Key()
	switch edit.Before = recorded[key]; {
	case !slices.Contains([]topology.Action{topology.Create, topology.Change, topology.Delete}, p.Action):
		return edit, fmt.Errorf("action must be create, change or delete, not %q", p.Action)
	case p.Action == topology.Create && edit.Before != nil:
		return edit, fmt.Errorf("%s is in the record already", key)
	case p.Action != topology.Create && edit.Before == nil:
		return edit, fmt.Errorf("%s is not in the record", key)
	case p.Action == topology.Delete:
		return edit, nil
	case key.BuiltIn():
		return edit, errors.New("names that begin with amq. are for the broker alone")
	case p.Action == topology.Change:
		given := o.Arguments
		if o = *edit.Before; p.Arguments != nil {
			o.Arguments = given
		}
	}
	for field, given := range map[*bool]*bool{&o.Durable: p.Durable, &o.AutoDelete: p.AutoDelete, &o.Internal: p.Internal} {
		*field = *cmp.Or(given, field)
	}
	o.Type, o.Description = *cmp.Or(p.Type, &o.Type), *cmp.Or(p.Description, &o.Description)
	if o.Kind == topology.Queue && p.Type != nil && p.Arguments == nil {
		o.Arguments = o.Arguments.WithQueueType("")
	}
	switch edit.After = o.Only(o.Kind); {
	case p.Type != nil && edit.After.Type != *p.Type:
		return edit, fmt.Errorf("type is %q, but the arguments make it %s", *p.Type, edit.After.Type)
	case topology.Same(edit.Before, edit.After):
		return edit, fmt.Errorf("that would change nothing of %s", key)
	}
	return edit, edit.After.Validate()
}

// identity returns the object that the request names, with the properties of a new one.
func (p *requestParameters) identity(recorded topology.Set) (o topology.Object, err error) {
	o = topology.Object{Kind: p.Kind, VHost: p.VHost, Name: p.Name, Durable: true, Source: p.Source, Destination: p.Destination, RoutingKey: p.RoutingKey}
	if vhosts := recorded.VHosts(); o.VHost == "" && len(vhosts) == 1 {
		o.VHost = vhosts[0]
	}
	if o.Arguments, err = topology.ParseArguments(*cmp.Or(p.Arguments, new(""))); err != nil {
		return o, err
	}
	switch {
	case p.Kind == topology.Binding && (p.Name != "" || p.Type != nil || cmp.Or(p.Durable, p.AutoDelete, p.Internal) != nil):
		return o, errors.New("a binding has a source, a destination, a routing_key and arguments, and no name, type or flags")
	case p.Kind == topology.Binding:
		o.DestinationType = cmp.Or(p.DestinationType, topology.Queue)
	case p.Source+p.Destination+p.RoutingKey+string(p.DestinationType) != "":
		return o, errors.New("only a binding has a source, a destination and a routing_key")
	case p.Kind == topology.Queue && p.Internal != nil:
		return o, errors.New("only an exchange can be internal")
	}
	named := o
	named.Type = "any" // the record may know it
	return o, named.Validate()
}

// Request is an operation.
func (g *governor) Request(ctx context.Context, p requestParameters) (*topology.Outcome, error) {
	c, err := g.cluster(p.Cluster)
	if err != nil {
		return nil, err
	}
	recorded, err := c.readRecord(ctx)
	if err != nil {
		return nil, err
	}
	edit, err := p.edit(recorded)
	if err != nil {
		return nil, invalid(err)
	}
	return c.file(ctx, p.why, []topology.Edit{edit})
}

func (c *cluster) file(ctx context.Context, w why, edits []topology.Edit) (*topology.Outcome, error) {
	if _, err := person(ctx); err != nil {
		return nil, err
	}
	d, err := w.deed(ctx)
	if err != nil {
		return nil, err
	}
	lines := topology.Lines(edits)
	r := &record.Request{Edits: edits, RequestLine: topology.RequestLine{
		Cluster: c.name, State: topology.Pending, Summary: lines[0].String(), Requester: d.actor, Reason: d.reason, Filed: c.Clock.Now(),
	}}
	if len(edits) > 1 {
		r.Summary += fmt.Sprintf(", and %d more", len(edits)-1)
	}
	err = c.update(ctx, func(tx *record.Tx) error {
		if err := tx.File(r); err != nil {
			return err
		}
		return c.tell(tx, r, d, "request")
	})
	return &topology.Outcome{Request: &r.RequestLine, Edits: lines, Steps: []topology.Line{}}, err
}

// tell audits and announces the state that a request has reached.
func (c *cluster) tell(tx *record.Tx, r *record.Request, d deed, action string) error {
	if d.request = r.ID; d.reason == "" {
		d.reason = r.Reason
	}
	if err := c.audit(tx, d, action, r.Summary); err != nil {
		return err
	}
	return tx.Announce(requestName, requestEvent{c.name, r.ID, string(r.State), r.Summary, r.Requester, r.Reason, r.Decider, r.Comment, r.Error})
}

type listing struct {
	inCluster
	Limit int `json:"limit" doc:"100, unless it is given"`
}

func (l listing) limit() int { return cmp.Or(max(l.Limit, 0), 100) }

type requestsParameters struct {
	probe.Reads `doc:"Lists requests: those that wait, then the latest"`
	listing
	State topology.State `json:"state" doc:"pending, approved, applied, failed, rejected or withdrawn"`
}

// Requests is an operation.
func (g *governor) Requests(ctx context.Context, p requestsParameters) ([]topology.RequestLine, error) {
	c, err := g.cluster(p.Cluster)
	if err != nil {
		return nil, err
	}
	if p.State != "" && !slices.Contains(topology.States, p.State) {
		return nil, probe.Errorf(probe.Invalid, "state must be one of %s, not %q", topology.States, p.State)
	}
	return record.Read(ctx, g.store, c.name, func(tx *record.Tx) ([]topology.RequestLine, error) { return tx.Requests(p.State, p.limit()) })
}

type auditParameters struct {
	probe.Reads `doc:"Lists who did what and why, the newest first"`
	listing
}

// Audit is an operation.
func (g *governor) Audit(ctx context.Context, p auditParameters) ([]topology.AuditLine, error) {
	c, err := g.cluster(p.Cluster)
	if err != nil {
		return nil, err
	}
	return record.Read(ctx, g.store, c.name, func(tx *record.Tx) ([]topology.AuditLine, error) { return tx.Trail(p.limit()) })
}
