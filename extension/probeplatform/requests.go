package probeplatform

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	defaultTimeout = 30 * time.Second
	// replyMargin lets an agent's own report of a timeout arrive before the server gives up.
	replyMargin = 5 * time.Second
	// maxAudited keeps one long argument from swelling the audit trail.
	maxAudited = 1024
)

// Do implements probe.Platform.
func (p *platform) Do(ctx context.Context, request probe.Request) probe.Result {
	result := p.reach(ctx, request)
	// Without an answer it is not known what kind of operation it was, and it may have run.
	if result.Audited != "" || result.Unanswered && !request.ReadOnly {
		if request.Node == "" || request.Node == probe.LocalNode {
			request.Node = p.node
		}
		registry.Audit(ctx, request, result)
	}
	return result
}

func (p *platform) route(ctx context.Context, request probe.Request) probe.Result {
	request.Timeout = cmp.Or(request.Timeout, defaultTimeout)
	if request.Issued.IsZero() {
		request.Issued = time.Now()
	}
	if request.Expires.IsZero() {
		request.Expires = request.Issued.Add(5 * time.Minute)
	}
	server := p.server.Load()
	if server != nil && request.Node == p.node && slices.ContainsFunc(server.Nodes(), func(n probe.Node) bool { return n.Name == p.node }) {
		return probe.Failure(probe.Offline, "the server and an agent both call themselves %q; give each its own probe_platform::node", p.node)
	}
	switch {
	case request.Node == "" || request.Node == probe.LocalNode || request.Node == p.node:
		return p.run(ctx, request)
	case server != nil:
		ctx, cancel := context.WithTimeout(ctx, request.Timeout+replyMargin)
		defer cancel()
		return server.Call(ctx, request)
	case p.config.Listen.HasValue():
		return probe.Failure(probe.Offline, "the server is starting")
	}
	return probe.Failure(probe.NotFound, "this node is %q, not %q, and it has no probe_platform::listen for agents", p.node, request.Node)
}

func (p *platform) fromUpstream(ctx context.Context, request probe.Request) probe.Result {
	if request.Key != "" && !p.ledger.durable && request.Issued.Before(p.started) {
		return probe.Failure(probe.Unknown, "%s has started since, and has no storage to tell whether it ran this before", p.node)
	}
	return p.run(ctx, request)
}

// run carries out a request on this node.
func (p *platform) run(ctx context.Context, request probe.Request) probe.Result {
	if result, known := p.ledger.recall(ctx, request.Key); known {
		return result
	}
	switch late := time.Since(request.Expires); {
	case late > remembered:
		return probe.Failure(probe.Unknown, "it expired so long ago that %s no longer knows whether it ran", p.node)
	case late > 0:
		return probe.Failure(probe.Expired, "it expired %s ago, by the clock of %s", late.Round(time.Millisecond), p.node)
	}
	instance, err := p.find(request.Probe)
	if err != nil {
		return probe.ResultOf(nil, err)
	}
	operation, err := instance.Description().Operation(request.Operation)
	if err != nil {
		return probe.ResultOf(nil, err)
	}
	if operation.Changes && request.ReadOnly {
		return probe.Failure(probe.Refused, "%s.%s changes something, which takes an operator", request.Probe, request.Operation)
	}
	arguments, err := operation.Check(request.Arguments)
	if err != nil {
		return probe.ResultOf(nil, err)
	}
	call := func() (result probe.Result) {
		ctx, cancel := context.WithTimeout(ctx, request.Timeout)
		defer cancel()
		defer func() {
			if fault := recover(); fault != nil { // one probe's fault must not end the collector
				result = probe.Failure(probe.Failed, "the probe panicked: %v", fault)
			}
		}()
		return probe.ResultOf(operation.Call(probe.WithCaller(ctx, request.Caller), arguments))
	}
	if !operation.Changes {
		return call()
	}
	request.Arguments = operation.Redact(request.Arguments)
	return p.change(ctx, request, call)
}

// change runs an operation that changes something: if it is allowed, once, and on the record.
func (p *platform) change(ctx context.Context, request probe.Request, call func() probe.Result) probe.Result {
	record := audit{
		Call: request.Probe + "." + request.Operation, Caller: request.Caller, Key: request.Key,
		Arguments: matchtext.Truncate(probe.Text(request.Arguments), maxAudited),
	}
	result := probe.ResultOf(nil, p.permit(record.Call, request.Arguments))
	if result.Status == probe.OK {
		var first bool
		if result, first = p.ledger.once(ctx, record, request.Expires, call); !first {
			return result
		}
	}
	record.Status, record.Error, result.Audited = string(result.Status), result.Error, record.Arguments
	p.control.Audit.Emit(record)
	p.settings.Logger.Info("Operation", zap.String("call", record.Call), zap.String("caller", record.Caller),
		zap.String("arguments", record.Arguments), zap.String("status", record.Status), zap.String("error", record.Error))
	return result
}

func (p *platform) permit(name string, arguments map[string]any) error {
	if name == probe.PlatformID+".set" && !p.config.allows(name) { // one attribute can be allowed by its own name
		name = fmt.Sprintf("%v.%v", arguments["probe"], arguments["attribute"])
	}
	if !p.config.allows(name) {
		return probe.Errorf(probe.Refused, "%s is not in probe_platform::allow on %s", name, p.node)
	}
	p.limiting.Lock()
	defer p.limiting.Unlock()
	maps.DeleteFunc(p.limiters, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= float64(l.Burst()) })
	if p.limiters[name] == nil {
		p.limiters[name] = rate.NewLimiter(rate.Limit(p.config.RateLimit)/60, p.config.RateLimit)
	}
	if !p.limiters[name].Allow() {
		return probe.Errorf(probe.Limited, "%s may run %d times a minute on %s (probe_platform::rate_limit)", name, p.config.RateLimit, p.node)
	}
	return nil
}

func (p *platform) find(id string) (*probe.Instance, error) {
	all := probe.Published()
	all[probe.PlatformID] = p.instance
	switch instance := all[id]; {
	case instance == nil && !slices.Contains(p.saved.loadedIDs(), id):
		return nil, probe.Errorf(probe.NotFound, "%s has no probe %q; it has %s", p.node, id, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	case instance == nil || !instance.Running():
		return nil, probe.Errorf(probe.Offline, "%s is not running on %s", id, p.node)
	default:
		return instance, nil
	}
}
