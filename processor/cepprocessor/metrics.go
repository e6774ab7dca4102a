package cepprocessor

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/ordering"
)

// counters are the figures that are no part of the state.
type counters struct {
	refused, forwardJumps, damaged int
	failedReloads                  atomic.Int64
	snapshotPause                  time.Duration
	lastStep                       time.Time
}

type registerFunc = func(metric.Int64Callback) error

// observeMetrics has the figures read when they are collected, so that events pay nothing for them.
// A member of a cluster gives those of its own partitions.
func (s *service) observeMetrics() error {
	m, c := s.metrics, &s.counters
	type state = *evaluator.Evaluator
	counted := func(read func(ordering.Counters) uint64) func() int64 {
		return s.sum(func(e state) int64 { return int64(read(e.Stage().Counters)) })
	}
	backwardJumps, forwardJumps := counted(func(c ordering.Counters) uint64 { return c.BackwardJumps }), s.locked(func() int64 { return int64(c.forwardJumps) })
	return errors.Join(
		s.observeRules(m.RegisterCepRuleEventsCallback, func(r epl.RuleStats) int64 { return int64(r.Events) }),
		s.observeRules(m.RegisterCepRuleLateEventsCallback, func(r epl.RuleStats) int64 { return int64(r.Late) }),
		s.observeRules(m.RegisterCepRuleMatchesCallback, func(r epl.RuleStats) int64 { return int64(r.Matches) }),
		s.observeRules(m.RegisterCepRuleShedCallback, func(r epl.RuleStats) int64 { return int64(r.Shed) }),
		s.observeRules(m.RegisterCepRuleStateSizeCallback, func(r epl.RuleStats) int64 { return r.StateBytes }),
		m.RegisterCepRuleUnconvertedValuesCallback(s.observeUnconverted),

		s.observe(m.RegisterCepClockDelayCallback, s.greatest(func(e state) int64 { return e.Stage().Delay().Milliseconds() })),
		s.observe(m.RegisterCepClockJumpsCallback, func() int64 { return backwardJumps() + forwardJumps() }),
		s.observe(m.RegisterCepGapsCallback, s.greatest(func(e state) int64 { return int64(e.Stage().Counters.Gaps) })),
		s.observe(m.RegisterCepGapTimeCallback, s.greatest(func(e state) int64 { return e.Stage().Counters.GapTime.Milliseconds() })),
		s.observe(m.RegisterCepSkewedSourcesCallback, s.greatest(func(e state) int64 { return int64(e.Stage().SkewedSources()) })),
		s.observe(m.RegisterCepEarlyRecordsCallback, counted(func(c ordering.Counters) uint64 { return c.Early })),
		s.observe(m.RegisterCepFutureRecordsCallback, counted(func(c ordering.Counters) uint64 { return c.Future })),
		s.observe(m.RegisterCepLateRecordsCallback, counted(func(c ordering.Counters) uint64 { return c.Late })),
		s.observe(m.RegisterCepRetriedRecordsCallback, s.sum(func(e state) int64 { return int64(e.Retried) })),
		s.observe(m.RegisterCepWaitingRecordsCallback, s.sum(func(e state) int64 { n, _ := e.Stage().Waiting(); return int64(n) })),
		s.observe(m.RegisterCepUndeliveredMatchesCallback, s.sum(func(e state) int64 { n, _ := e.Backlog(); return int64(n) })),
		s.observe(m.RegisterCepUntakenMatchesCallback, s.sum(func(e state) int64 { _, n := e.Backlog(); return int64(n) })),
		s.observe(m.RegisterCepRefusedBatchesCallback, s.locked(func() int64 { return int64(c.refused) })),
		s.observe(m.RegisterCepFailedReloadsCallback, c.failedReloads.Load),
		s.observe(m.RegisterCepDamagedValuesCallback, s.locked(func() int64 { return int64(c.damaged) })),
		s.observe(m.RegisterCepSnapshotPauseCallback, s.locked(func() int64 { return c.snapshotPause.Microseconds() })),
		s.observeCluster(),
	)
}

func (s *service) observeCluster() error {
	if s.cluster == nil {
		return nil
	}
	m, load := s.metrics, s.cluster.member.Load
	return errors.Join(
		s.observe(m.RegisterCepClusterPartitionsCallback, func() int64 { return int64(load().Partitions) }),
		s.observe(m.RegisterCepClusterLagCallback, func() int64 { return load().Lag }),
		s.observe(m.RegisterCepClusterSentCallback, func() int64 { return load().SentBytes }),
	)
}

func (s *service) locked(read func() int64) func() int64 {
	return func() int64 {
		s.mu.Lock()
		defer s.mu.Unlock()
		return read()
	}
}

func (s *service) sum(read func(*evaluator.Evaluator) int64) func() int64 {
	return func() (sum int64) {
		s.eachState(func(state *evaluator.Evaluator) { sum += read(state) })
		return sum
	}
}

func (s *service) greatest(read func(*evaluator.Evaluator) int64) func() int64 {
	return func() (greatest int64) {
		s.eachState(func(state *evaluator.Evaluator) { greatest = max(greatest, read(state)) })
		return greatest
	}
}

func (s *service) observe(register registerFunc, read func() int64) error {
	return register(func(_ context.Context, o metric.Int64Observer) error {
		o.Observe(read(), metric.WithAttributes(attribute.String("processor", s.id.String())))
		return nil
	})
}

func (s *service) ofRule(name string) metric.ObserveOption {
	return metric.WithAttributes(attribute.String("processor", s.id.String()), attribute.String("rule", name))
}

func (s *service) observeRules(register registerFunc, read func(epl.RuleStats) int64) error {
	return register(func(_ context.Context, o metric.Int64Observer) error {
		for _, figures := range s.ownFigures() {
			o.Observe(read(figures.RuleStats), s.ofRule(figures.Rule))
		}
		return nil
	})
}

func (s *service) observeUnconverted(_ context.Context, o metric.Int64Observer) error {
	s.withBoundRules(func(rules *evaluator.Rules) {
		bySchema := map[string]uint64{}
		rules.Binder.Unconverted(func(schema, _ string, count uint64) { bySchema[schema] += count })
		for _, rule := range rules.Program.Rules() {
			var count uint64
			for _, schema := range rule.Reads {
				count += bySchema[schema.Name]
			}
			o.Observe(int64(count), s.ofRule(rule.Name))
		}
	})
	return nil
}
