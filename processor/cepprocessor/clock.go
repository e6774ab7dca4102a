package cepprocessor

import (
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/ordering"
)

const (
	// tickInterval is the most that a match waits beyond the clock's delay.
	tickInterval = 50 * time.Millisecond
	// An obstacle is reported once it has lasted obstaclePatience, then every obstacleReminder.
	obstaclePatience, obstacleReminder = 5 * time.Second, time.Minute
)

// tick moves the clock as far as it is due to go, a bounded step at a time so that input gets its turn.
func (s *service) tick() {
	if s.cluster != nil { // its clock is in the log; this only shows that no partition is hung
		s.eachState(func(*evaluator.Evaluator) {})
		s.steps.Add(1)
		return
	}
	for s.step() {
		select {
		case <-s.stopping:
			return
		default:
		}
	}
}

func (s *service) step() (behind bool) {
	s.mu.Lock()
	defer s.unlock()
	s.steps.Add(1)
	now, c := time.Now(), &s.counters
	// Round(0) drops the monotonic reading, which neither steps nor counts a suspend.
	if jump := now.Round(0).Sub(c.lastStep.Round(0)) - now.Sub(c.lastStep); jump > time.Second {
		c.forwardJumps++
	}
	c.lastStep = now

	obstacle := s.obstacle(now)
	switch {
	case obstacle == "":
		s.flow.reportAt = time.Time{}
		behind = s.state.Tick(now)
		s.checkpoints.AddWork(time.Since(now))
	case s.flow.reportAt.IsZero():
		s.flow.reportAt = now.Add(obstaclePatience)
	case now.After(s.flow.reportAt):
		s.flow.reportAt = now.Add(obstacleReminder)
		s.logger.Warn("The rules' clock stands while senders cannot get through", zap.String("cause", obstacle))
	}
	if s.state.Congested() && s.flow.journalErr == nil && now.Sub(s.flow.congestedAt) > obstacleReminder {
		s.flow.congestedAt = now
		s.state.ReportCongestion()
	}
	return behind
}

// logTime logs the notices that are not events as well.
func (s *service) logTime(notice ordering.Notice) {
	span := notice.Span.Round(time.Millisecond)
	switch notice.Kind {
	case ordering.Gap:
		s.logger.Info("No input was taken for a while, so the clock stands while senders catch up", zap.Stringer("gap", span))
	case ordering.ReplayBegan:
		s.logger.Info("The first stamp is old, so time follows the stamps until a recent one comes", zap.Stringer("age", span))
	case ordering.ReplayEnded:
		s.logger.Info("A recent stamp came, so time is now wall time", zap.Stringer("jump", span))
	case ordering.SkewBegan:
		s.logger.Info("Correcting a source's stamps", zap.String("source", notice.Source), zap.Stringer("behind", span))
	case ordering.SkewEnded:
		s.logger.Info("A source is on time again", zap.String("source", notice.Source))
	default:
	}
}
