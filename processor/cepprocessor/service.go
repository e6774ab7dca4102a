package cepprocessor

import (
	"context"
	"errors"
	"sync"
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
	id        component.ID
	config    *Config
	telemetry component.TelemetrySettings
	logger    *zap.Logger

	journal  journal.Journal
	metrics  *metadata.TelemetryBuilder
	files    ruleFiles
	book     rulebook
	evidence keptEvidence

	mu            sync.Mutex
	state         *evaluator.Evaluator // nil unless open
	flow          flow
	checkpoints   checkpointPolicy
	counters      counters
	findings      findings
	withdrawRules registry.Withdraw

	withdrawListener registry.Withdraw
	withdrawFigures  registry.Withdraw
	withdrawDetector registry.Withdraw
	matchesWaiting   chan struct{}
	stopping         chan struct{}
	abandon          context.CancelFunc // ends a delivery that outlasts the grace
	loops            sync.WaitGroup
}

func newService(settings processor.Settings, config *Config) *service {
	return &service{
		id: settings.ID, config: config, telemetry: settings.TelemetrySettings,
		logger:         settings.Logger.WithOptions(zap.AddStacktrace(zap.DPanicLevel)), // its errors are an operator's, not bugs
		matchesWaiting: make(chan struct{}, 1), stopping: make(chan struct{}), flow: flow{changed: make(chan struct{})},
	}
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
	state, recovery, err := s.recoverState(ctx, host, func() (*evaluator.Evaluator, error) {
		if rulesErr != nil {
			return nil, rulesErr
		}
		return evaluator.New(s.config.settings(), rules, time.Now()), nil
	})
	if err != nil {
		return err
	}

	s.mu.Lock()
	s.state = state
	state.Hooks = evaluator.Hooks{OwnEvent: s.logOwnEvent, Time: s.logTime, Reloaded: s.onReloaded}
	if s.durable() {
		state.Hooks.Journal = s.journalEntry
	}
	s.evidence.open(s.id)
	s.evidence.follow(state, &s.mu)
	state.ResetCounters()
	state.Configure(s.config.settings())
	state.ConfigureDetector(detectorSettings)
	s.reportDamage(recovery)
	s.publishRules()
	s.book.alerts.keep(func(m *match.Match) bool { return m.Origin == state.Origin() })
	running, _ := state.Rules()
	s.applyWantedRules(rulesErr)
	state.RetryKept()
	s.unlock()

	s.book.publish(running.Program, rulesErr)
	s.withdrawListener = registry.Listen(s.id, s.consumeOwn)
	s.withdrawFigures = registry.PublishFigures(s.id, s.figures)
	s.withdrawDetector = registry.PublishDetector(s.id, detectorReader{s})
	return s.observeMetrics()
}

// run starts the clock and the flow of matches.
func (s *service) run(pipelines []consumer.Logs) {
	ctx, abandon := context.WithCancel(context.Background())
	s.abandon = abandon
	s.loops.Go(func() { s.deliverAll(ctx, pipelines) })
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
	s.withdrawListener()
	s.book.withdraw()
	s.withdrawFigures()
	s.withdrawDetector()
	s.metrics.Shutdown()
	s.logFindings()
	var err error
	if s.durable() {
		err = s.checkpoint(ctx)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.withdrawRules()
	s.state.Hooks = evaluator.Hooks{}
	if s.durable() {
		s.state = nil
	}
	earlierRuns.Store(s.id, s.state)
	s.state = nil
	s.flow.signal()
	return errors.Join(err, s.journal.Close(ctx), s.book.close(ctx))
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
