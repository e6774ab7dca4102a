package cepprocessor

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-reflex/reflex/epl"
)

// counters are the figures that are no part of the state.
type counters struct {
	refused, failedReloads, forwardJumps, damaged int
	snapshotPause                                 time.Duration
	lastStep                                      time.Time
}

type registerFunc = func(metric.Int64Callback) error

// observeMetrics has the figures read when they are collected, so that events pay nothing for them.
func (s *service) observeMetrics() error {
	m, c := s.metrics, &s.counters
	return errors.Join(
		s.observeRules(m.RegisterCepRuleEventsCallback, func(r ruleFigures) int64 { return int64(r.Events) }),
		s.observeRules(m.RegisterCepRuleLateEventsCallback, func(r ruleFigures) int64 { return int64(r.Late) }),
		s.observeRules(m.RegisterCepRuleMatchesCallback, func(r ruleFigures) int64 { return int64(r.Matches) }),
		s.observeRules(m.RegisterCepRuleShedCallback, func(r ruleFigures) int64 { return int64(r.Shed) }),
		s.observeRules(m.RegisterCepRuleStateSizeCallback, func(r ruleFigures) int64 { return r.StateBytes }),
		s.observeRules(m.RegisterCepRuleUnconvertedValuesCallback, func(r ruleFigures) int64 { return int64(r.unconverted) }),

		observe(s, m.RegisterCepClockDelayCallback, func() int64 { return s.state.Stage().Delay().Milliseconds() }),
		observe(s, m.RegisterCepClockJumpsCallback, func() int { return int(s.state.Stage().Counters.BackwardJumps) + c.forwardJumps }),
		observe(s, m.RegisterCepGapsCallback, func() uint64 { return s.state.Stage().Counters.Gaps }),
		observe(s, m.RegisterCepGapTimeCallback, func() int64 { return s.state.Stage().Counters.GapTime.Milliseconds() }),
		observe(s, m.RegisterCepSkewedSourcesCallback, func() int { return s.state.Stage().SkewedSources() }),
		observe(s, m.RegisterCepEarlyRecordsCallback, func() uint64 { return s.state.Stage().Counters.Early }),
		observe(s, m.RegisterCepFutureRecordsCallback, func() uint64 { return s.state.Stage().Counters.Future }),
		observe(s, m.RegisterCepLateRecordsCallback, func() uint64 { return s.state.Stage().Counters.Late }),
		observe(s, m.RegisterCepRetriedRecordsCallback, func() uint64 { return s.state.Retried }),
		observe(s, m.RegisterCepWaitingRecordsCallback, func() int { n, _ := s.state.Stage().Waiting(); return n }),
		observe(s, m.RegisterCepUndeliveredMatchesCallback, func() int { n, _ := s.state.Backlog(); return n }),
		observe(s, m.RegisterCepUntakenMatchesCallback, func() int { _, n := s.state.Backlog(); return n }),
		observe(s, m.RegisterCepRefusedBatchesCallback, func() int { return c.refused }),
		observe(s, m.RegisterCepFailedReloadsCallback, func() int { return c.failedReloads }),
		observe(s, m.RegisterCepDamagedValuesCallback, func() int { return c.damaged }),
		observe(s, m.RegisterCepSnapshotPauseCallback, func() int64 { return c.snapshotPause.Microseconds() }),
	)
}

func (s *service) whileOpen(register registerFunc, read func(o metric.Int64Observer, id attribute.KeyValue)) error {
	return register(func(_ context.Context, o metric.Int64Observer) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.state != nil {
			read(o, attribute.String("processor", s.id.String()))
		}
		return nil
	})
}

func observe[N int | int64 | uint64](s *service, register registerFunc, read func() N) error {
	return s.whileOpen(register, func(o metric.Int64Observer, id attribute.KeyValue) {
		o.Observe(int64(read()), metric.WithAttributes(id))
	})
}

type ruleFigures struct {
	epl.RuleStats
	unconverted uint64
}

func (s *service) observeRules(register registerFunc, read func(ruleFigures) int64) error {
	return s.whileOpen(register, func(o metric.Int64Observer, id attribute.KeyValue) {
		rules, _ := s.state.Rules()
		stats, unconverted := s.state.Stats(), map[string]uint64{}
		rules.Binder.Unconverted(func(schema, _ string, count uint64) { unconverted[schema] += count })
		for i, rule := range rules.Program.Rules() {
			figures := ruleFigures{RuleStats: stats[i]}
			for _, schema := range rule.Reads {
				figures.unconverted += unconverted[schema.Name]
			}
			o.Observe(read(figures), metric.WithAttributes(id, attribute.String("rule", rule.Name)))
		}
	})
}
