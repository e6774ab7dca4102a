package registry

import (
	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/epl"
)

// Parameter is an input of an action. Its value comes from the @Action annotation,
// else from the match's column of the same name.
type Parameter struct {
	Name     string
	Doc      string
	Type     *epl.Type
	Required bool
	// Fixed keeps a column from filling it. What chooses a table or a statement is up to the
	// rule's author alone, and a column that happens to be called "key" must not change it.
	Fixed bool
}

// Target describes an action exporter to the rules.
type Target interface {
	// Parameters returns what an action takes, given its annotation's arguments and its rule's columns:
	// a statement or an operation brings its own. An error says why the action can never work.
	Parameters(arguments map[string]epl.Value, columns []string) ([]Parameter, error)
}

// Targets are action exporters by id.
type Targets map[component.ID]Target

var targets table[Target]

// PublishTarget makes the exporter id a valid `to` of an @Action.
func PublishTarget(id component.ID, target Target) Withdraw { return targets.publish(id, target) }

// PublishedTargets returns the action exporters of the running collector.
func PublishedTargets() Targets { return targets.snapshot() }
