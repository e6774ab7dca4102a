package console

import (
	"maps"
	"slices"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

// operationExporter is the type whose actions choose a probe's operation with `call`.
const operationExporter = "operation"

// target is one thing that an @Action can do.
type target struct {
	// The exporter's id.
	To string `json:"to"`
	// What the annotation must say to choose this, such as call: job_probe.cancel.
	Arguments map[string]string `json:"arguments"`
	Doc       string            `json:"doc,omitempty"`
	// It is an operation that a node runs only if its config allows it.
	Changes bool `json:"changes"`
	// The others that it takes.
	Parameters []targetParameter `json:"parameters"`
}

type targetParameter struct {
	column
	Required bool `json:"required"`
	// Only the annotation can give it. Any other is filled by a column of its name.
	Fixed bool `json:"fixed"`
	// One of the columns that were given fills it.
	Filled bool `json:"filled"`
}

type targetQuery struct {
	// The names of the rule's columns.
	Columns []string `json:"column,omitempty"`
}

func (c *console) listTargets(_ *call, p targetQuery) ([]target, error) {
	published, targets := registry.PublishedTargets(), []target{}
	for _, id := range sortedIDs(published) {
		for _, t := range c.choicesOf(id, published[id]) {
			arguments := map[string]epl.Value{}
			for name, value := range t.Arguments {
				arguments[name] = epl.String(value)
			}
			parameters, err := published[id].Parameters(arguments, p.Columns)
			if err != nil { // no action could choose it
				continue
			}
			t.To, t.Parameters = id.String(), []targetParameter{}
			for _, parameter := range parameters {
				if _, chosen := arguments[parameter.Name]; !chosen {
					t.Parameters = append(t.Parameters, targetParameter{
						column{parameter.Name, parameter.Type.String(), parameter.Doc},
						parameter.Required, parameter.Fixed, !parameter.Fixed && slices.Contains(p.Columns, parameter.Name),
					})
				}
			}
			targets = append(targets, t)
		}
	}
	return targets, nil
}

func (c *console) choicesOf(id component.ID, exporter registry.Target) []target {
	if id.Type().String() == operationExporter {
		return c.operations()
	}
	choices := []target{{Arguments: map[string]string{}}}
	if chooser, ok := exporter.(registry.Chooser); ok {
		argument, values := chooser.Choices()
		for _, value := range values {
			choices = append(choices, target{Arguments: map[string]string{argument: value}})
		}
	}
	return choices
}

// operations lists those of the probes that are here or in the catalog, and of any type that agents may run with its defaults.
func (c *console) operations() (choices []target) {
	probes := registry.Probes()
	for _, kind := range probe.Kinds() {
		if probes[kind] == nil {
			if built, err := probe.Build(component.MustNewID(kind), nil, c.telemetry); err == nil {
				probes[kind] = built.Description()
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(probes)) {
		for _, operation := range probes[id].Operations {
			choices = append(choices, target{Arguments: map[string]string{"call": id + "." + operation.Name}, Doc: operation.Doc, Changes: operation.Changes})
		}
	}
	return choices
}
