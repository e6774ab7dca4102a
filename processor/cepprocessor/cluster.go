package cepprocessor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/cluster"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// membership is the service's side of a cluster, which holds the state in its place.
type membership struct {
	*service
	member   *cluster.Member
	withdraw registry.Withdraw
	rival    bool // another processor of this collector has a cluster

	detector  detector.Settings
	pipelines []consumer.Logs
	running   context.Context // ends when the service begins to stop
	stop      context.CancelFunc
	complaint string // the latest reason that the rules could not be published
}

// newMembership is called before anything starts, which is when the exporters look for a cluster.
func newMembership(s *service) *membership {
	c := &membership{service: s}
	c.member = cluster.New(*s.config.Cluster.Get(), c, s.logger)
	others := registry.Clusters()
	delete(others, s.id)
	c.rival, c.withdraw = len(others) > 0, registry.PublishCluster(s.id, c.member)
	c.running, c.stop = context.WithCancel(context.Background())
	s.book.document = &c.member.Document
	return c
}

// open does not wait for Kafka. If the rule files have errors, after a SIGHUP, the cluster's rules go on.
func (c *membership) open(ctx context.Context, host component.Host, settings detector.Settings, rulesErr error) (*epl.Program, error) {
	if c.rival {
		return nil, errors.New("only one cep processor of a collector can have a cluster")
	}
	c.detector = settings
	var program *epl.Program
	if rulesErr == nil {
		program = c.files.wanted.Program
	} else {
		c.logger.Error(refusalText + rulesErr.Error())
		var err error
		if program, err = epl.Compile(""); err != nil {
			return nil, err
		}
	}
	if err := c.member.Connect(ctx, host); err != nil {
		return nil, err
	}
	c.published = append(c.published,
		registry.ServeCluster(figuresService, func(context.Context, any) []registry.RuleFigures { return c.ownFigures() }),
		registry.ServeCluster(peersService, func(_ context.Context, source string) []detector.Peer { return c.ownPeers(source) }))
	return program, nil
}

func (c *membership) work(pipelines []consumer.Logs) {
	c.pipelines = pipelines
	go func() {
		<-c.stopping
		c.stop()
	}()
	c.member.Work(c.running)
}

func (c *membership) close() {
	c.member.Close()
	earlierRuns.Store(c.id, (*evaluator.Evaluator)(nil))
}

// consume acknowledges a batch once Kafka has it and, with passthrough, the pipeline has taken it.
func (c *membership) consume(ctx context.Context, logs plog.Logs, next consumer.Logs) error {
	c.mu.Lock()
	c.flow.beginCall(time.Now())
	c.mu.Unlock()
	survey := surveys.Get().(*evaluator.Survey)
	survey.Take(logs)
	receipt, err := c.member.Submit(ctx, survey)
	survey.Release()
	surveys.Put(survey)

	if err == nil {
		if c.evidence.arrived(logs); c.config.Passthrough {
			err = next.ConsumeLogs(ctx, logs)
		}
		err = cmp.Or(c.member.Answer(ctx, receipt, err == nil && ctx.Err() == nil), err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endCall(err)
	return err
}

// publishWantedRules is settleRules. A member publishes its rules when it starts, and when they change.
func (c *membership) publishWantedRules(refusal error) bool {
	c.reportFaults(refusal, func(eventType, rule, kind, message string) {
		if c.member.Report(c.running, eventType, rule, kind, message) != nil {
			c.logger.Error(message)
		}
	})
	if c.files.wanted == nil {
		return true
	}
	// Rules that were compiled without the latest of the console's would undo another member's change.
	if document, err := c.book.document.Load(c.running); err != nil || !bytes.Equal(document, c.files.document) {
		return false
	}
	rules, err := c.files.wanted.Divided(c.config.Cluster.Get().Partitions)
	if err == nil {
		c.files.wanted, err = rules, c.checkMoves(rules) // the cluster's rules may have changed since these were compiled
	}
	if err == nil {
		err = c.member.Publish(c.running, evaluator.Edition{Settings: c.config.settings(), Detector: c.detector, Rules: rules})
	}
	if _, refused := errors.AsType[epl.Diagnostics](err); refused {
		c.files.wanted = nil
		return c.publishWantedRules(err)
	} else if err == nil {
		c.files.wanted, c.complaint = nil, ""
	} else if c.running.Err() == nil && err.Error() != c.complaint {
		c.complaint = err.Error()
		c.logger.Error("The rules have not reached the cluster, and are offered again", zap.Error(err))
	}
	return err == nil
}

// Deliver implements cluster.Processor.
func (c *membership) Deliver(ctx context.Context, matches []*match.Match) (untaken []*match.Match, delivered bool) {
	for len(matches) > 0 {
		some := match.First(matches, matchesPerCall, bytesPerCall)
		left, offered := c.offerToAll(ctx, some, c.pipelines)
		if !offered {
			return nil, false
		}
		untaken, matches = append(untaken, left...), matches[len(some):]
	}
	return untaken, true
}

// Obstacle implements cluster.Processor.
func (c *membership) Obstacle() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.obstacle(time.Now())
}

// Observe implements cluster.Processor. What is the same for all partitions is logged for the first.
func (c *membership) Observe(partition int, state *evaluator.Evaluator, lock sync.Locker) (stop func()) {
	if state.Hooks.OwnEvent = c.logOwnEvent; partition == 0 {
		state.Hooks.Time, state.Hooks.Reloaded = c.logTime, c.logChanges
	}
	return c.evidence.follow(state, lock)
}

// Show implements cluster.Processor.
func (c *membership) Show(matches []*match.Match) { c.book.addMatches(matches) }

// Announce implements cluster.Processor.
func (c *membership) Announce(rules *evaluator.Rules) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.divided.Store(rules)
	c.publishRules(cluster.Origin(c.config.Cluster.Get().Group), rules.Program)
}
