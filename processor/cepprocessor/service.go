package cepprocessor

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/processor"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/processor/cepprocessor/internal/metadata"
)

// shutdownGrace is how long the pipelines get to take the last matches. The rest wait for the next start.
const shutdownGrace = 5 * time.Second

// service runs one processor id.
//
// Every change to the state is made under mu, and appends its journal entry there. Nothing that can
// wait happens under mu: callers commit the journal, and call the pipelines, after they let go of it.
type service struct {
	divided atomic.Pointer[evaluator.Rules] // the latest rules to run, as they are placed

	id        component.ID
	config    *Config
	telemetry component.TelemetrySettings
	logger    *zap.Logger

	cluster  *membership // nil if the state is this collector's alone
	journal  journal.Journal
	metrics  *metadata.TelemetryBuilder
	files    ruleFiles
	book     rulebook
	evidence keptEvidence

	mu            sync.Mutex
	state         *evaluator.Evaluator // nil unless open, and in a cluster
	flow          flow
	checkpoints   checkpointPolicy
	counters      counters
	findings      findings
	withdrawRules registry.Withdraw

	steps          atomic.Uint64 // for the watchdog
	published      []registry.Withdraw
	matchesWaiting chan struct{}
	stopping       chan struct{}
	abandon        context.CancelFunc // ends a delivery that outlasts the grace
	loops          sync.WaitGroup
}

func newService(settings processor.Settings, config *Config) *service {
	s := &service{
		id: settings.ID, config: config, telemetry: settings.TelemetrySettings,
		logger:         settings.Logger.WithOptions(zap.AddStacktrace(zap.DPanicLevel)), // its errors are an operator's, not bugs
		matchesWaiting: make(chan struct{}, 1), stopping: make(chan struct{}), flow: flow{changed: make(chan struct{})},
		checkpoints: checkpointPolicy{Debt: journal.Debt{Least: journal.LeastDebt}}, withdrawRules: func() {},
	}
	if config.Cluster.HasValue() {
		s.cluster = newMembership(s)
	}
	return s
}

// open loads the rules and recovers the state. Input may come once it returns.
func (s *service) open(ctx context.Context, host component.Host) (err error) {
	if err := s.openRulebook(ctx, host); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.book.close(ctx))
		}
	}()
	rules, rulesErr := s.loadFirstRules(ctx)
	// A SIGHUP is a reload too, so bad rules must not end a collector that was running.
	if _, restarting := earlierRuns.Load(s.id); rulesErr != nil && !restarting {
		return rulesErr
	}
	detectorSettings, err := registry.DetectorSettings()
	if err != nil {
		return err
	}
	if s.metrics, err = metadata.NewTelemetryBuilder(s.telemetry); err != nil {
		return err
	}
	s.evidence.open(s.id)
	var running *epl.Program
	if s.cluster != nil {
		running, err = s.cluster.open(ctx, host, detectorSettings, rulesErr)
	} else {
		running, err = s.openState(ctx, host, rules, rulesErr, detectorSettings)
	}
	if err != nil {
		s.evidence.close()
		return err
	}

	s.book.publish(running, rulesErr)
	s.published = append(s.published,
		registry.Listen(s.id, s.consumeOwn), registry.PublishFigures(s.id, s.figures), registry.PublishDetector(s.id, detectorReader{s}))
	return s.observeMetrics()
}

// run starts the clock and the flow of matches.
func (s *service) run(pipelines []consumer.Logs) {
	ctx, abandon := context.WithCancel(context.Background())
	s.abandon = abandon
	s.loops.Go(func() {
		defer registry.PublishProgress(s.id, &s.steps)()
		if s.cluster != nil {
			s.cluster.work(pipelines)
		} else {
			s.deliverAll(ctx, pipelines)
		}
	})
	s.every(tickInterval, s.tick)
	s.every(pollInterval, s.pollRuleFiles)
	s.every(findingsInterval, s.logFindings)
	if s.durable() {
		s.every(heartbeatInterval, func() { _ = s.commit(ctx) })
		s.every(heartbeatInterval, func() { s.checkpointIfDue(ctx) })
	}
}

// every does work now, and then at an interval.
func (s *service) every(interval time.Duration, work func()) {
	s.loops.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			work()
			select {
			case <-s.stopping:
				return
			case <-ticker.C:
			}
		}
	})
}

// stop undoes run. The clock stays where it is, so no window closes early.
func (s *service) stop(ctx context.Context) {
	close(s.stopping)
	grace, cancel := context.WithTimeout(ctx, shutdownGrace)
	defer cancel() // which also calls abandon
	context.AfterFunc(grace, s.abandon)
	s.loops.Wait()
}

// close undoes open.
func (s *service) close(ctx context.Context) error {
	s.evidence.close()
	s.book.withdraw()
	for _, withdraw := range s.published {
		withdraw()
	}
	s.metrics.Shutdown()
	s.logFindings()
	var err error
	if s.cluster != nil {
		s.cluster.close()
	} else {
		err = s.closeState(ctx)
	}
	s.withdrawRules()
	return errors.Join(err, s.book.close(ctx))
}

// eachState lends read the state, or in a cluster that of each partition that runs here. The caller must not hold mu.
func (s *service) eachState(read func(*evaluator.Evaluator)) {
	if s.cluster != nil {
		s.cluster.member.EachState(read)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != nil {
		read(s.state)
	}
}

// unlock ends a change to the state, and wakes the delivery of any matches that it gave.
func (s *service) unlock() {
	if s.state != nil {
		if pending, _ := s.state.Backlog(); pending > 0 {
			select {
			case s.matchesWaiting <- struct{}{}:
			default:
			}
		}
	}
	s.mu.Unlock()
}

func (s *service) logOwnEvent(event *match.Match) {
	fields := []zap.Field{zap.String("event", event.Name)}
	if rule, _ := event.Get("rule"); rule.Kind() == epl.KindString {
		fields = append(fields, zap.String("rule", rule.Str()))
	}
	if event.Name == match.FailureEvent {
		s.logger.Error(event.Message, fields...)
	} else {
		s.logger.Warn(event.Message, fields...)
	}
}
