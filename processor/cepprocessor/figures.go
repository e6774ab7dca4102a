package cepprocessor

import (
	"context"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

const figuresService = "figures"

// figures returns each rule's counters, over the whole cluster if there is one.
func (s *service) figures() []registry.RuleFigures {
	if s.cluster == nil {
		return s.ownFigures()
	}
	var sum figureSum
	for _, figures := range registry.AskAll[[]registry.RuleFigures](context.Background(), s.cluster.member, figuresService, nil) {
		for _, rule := range figures {
			sum.add(rule)
		}
	}
	return sum.rules
}

func (s *service) ownFigures() []registry.RuleFigures {
	var sum figureSum
	s.eachState(func(state *evaluator.Evaluator) {
		rules, _ := state.Rules()
		for i, stats := range state.Stats() {
			sum.add(registry.RuleFigures{Rule: rules.Program.Rules()[i].Name, RuleStats: stats})
		}
	})
	return sum.rules
}

// figureSum adds up partitions' figures, and keeps the rules in the order that they first came.
type figureSum struct {
	rules []registry.RuleFigures
	place map[string]int
}

func (f *figureSum) add(more registry.RuleFigures) {
	place, known := f.place[more.Rule]
	if !known {
		if f.place == nil {
			f.place = map[string]int{}
		}
		f.place[more.Rule], f.rules = len(f.rules), append(f.rules, more)
		return
	}
	f.rules[place].Add(more.RuleStats)
}
