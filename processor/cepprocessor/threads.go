package cepprocessor

import (
	"fmt"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
)

// checkMoves refuses rules that would cost an unchanged rule its state, by placing it on other partitions.
func (s *service) checkMoves(next *evaluator.Rules) error {
	running := s.divided.Load()
	if running == nil || running.Program.Partitions() == 1 {
		return nil
	}
	next, err := next.Divided(running.Program.Partitions())
	if err != nil {
		return err
	}
	return running.CheckMoves(next)
}

// divideAmongThreads plans rules for the configured threads, unless that would cost a running rule its state.
func (s *service) divideAmongThreads(running, wanted *evaluator.Rules) (*evaluator.Rules, error) {
	rules, err := wanted.Divided(s.config.Threads)
	if err != nil {
		return nil, err
	}
	saved := running.Program.Partitions()
	if err = running.CheckMoves(rules); err == nil || saved == s.config.Threads {
		return rules, err
	}
	s.logger.Warn(fmt.Sprintf("threads is %d, but the saved state is divided among %d, so that many go on. "+
		"To change it and start every rule empty, run once with a rule file that has no rules", s.config.Threads, saved))
	if rules, err = wanted.Divided(saved); err != nil {
		return nil, err
	}
	return rules, running.CheckMoves(rules)
}
