package registry

import (
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/probe"
)

var described table[*probe.Description]

// PublishDescription makes known to the rules a probe that may be loaded later, or that runs on other nodes.
func PublishDescription(id component.ID, description *probe.Description) Withdraw {
	return described.publish(id, description)
}

// Probes describes, by id, the probes that rules can name: those of this collector, and those only described.
func Probes() map[string]*probe.Description {
	all := map[string]*probe.Description{}
	for id, description := range described.snapshot() {
		all[id.String()] = description
	}
	for id, instance := range probe.Published() {
		all[id] = instance.Description()
	}
	return all
}

// probeSchemas declares the probes' events, each type once.
func probeSchemas() (sources []epl.Source) {
	probes, declared := Probes(), map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(probes)) {
		for _, event := range probes[id].Events {
			if !declared[event.Name] {
				sources, declared[event.Name] = append(sources, epl.Source{Name: id, Text: event.Schema()}), true
			}
		}
	}
	return sources
}

// RuleFigures are what a rule has done.
type RuleFigures struct {
	Rule string
	epl.RuleStats
}

var figures table[func() []RuleFigures]

// PublishFigures offers the counters of the rules that the processor id runs.
func PublishFigures(id component.ID, read func() []RuleFigures) Withdraw {
	return figures.publish(id, read)
}

// Figures returns the readers of the running processors' counters.
func Figures() map[component.ID]func() []RuleFigures { return figures.snapshot() }

// RunningRule returns the rule of that name in the state called origin, or nil.
func RunningRule(origin, name string) *epl.Rule {
	for _, processor := range processors.snapshot() {
		if strings.HasPrefix(origin, processor.origin) {
			return processor.rules[name]
		}
	}
	return nil
}

// Wanted reports whether some running rule reads a type of event.
func Wanted(event string) bool {
	for _, processor := range processors.snapshot() {
		for _, rule := range processor.rules {
			if slices.ContainsFunc(rule.Reads, func(s *epl.Schema) bool { return s.Name == event }) {
				return true
			}
		}
	}
	return false
}
