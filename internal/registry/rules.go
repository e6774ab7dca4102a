package registry

import (
	"strings"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/epl"
)

// running is a processor's state, by its name, and the rules that it runs.
type running struct {
	origin string
	rules  map[string]*epl.Rule
}

var processors table[running]

// PublishRules says which rules the processor id runs, and what the Origin of their matches begins with.
// The processor calls it when it starts and after each reload.
func PublishRules(id component.ID, origin string, rules []*epl.Rule) Withdraw {
	byName := make(map[string]*epl.Rule, len(rules))
	for _, rule := range rules {
		byName[rule.Name] = rule
	}
	return processors.publish(id, running{origin: origin, rules: byName})
}

// StillAddresses reports whether the state called origin is running a rule of that name with an action
// for the exporter. If not, an alert that the rule raised there will never be resolved.
func StillAddresses(origin, rule, exporter string) bool {
	for _, processor := range processors.snapshot() {
		if found := processor.rules[rule]; found != nil && strings.HasPrefix(origin, processor.origin) {
			for _, action := range found.Actions {
				if action.To == exporter {
					return true
				}
			}
		}
	}
	return false
}
