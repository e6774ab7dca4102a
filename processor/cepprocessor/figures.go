package cepprocessor

import "github.com/otelcol-reflex/reflex/internal/registry"

// figures returns each rule's counters, for the processor's probe.
func (s *service) figures() (figures []registry.RuleFigures) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == nil {
		return nil
	}
	rules, _ := s.state.Rules()
	for i, stats := range s.state.Stats() {
		figures = append(figures, registry.RuleFigures{Rule: rules.Program.Rules()[i].Name, RuleStats: stats})
	}
	return figures
}
