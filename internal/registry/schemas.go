package registry

import (
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/epl"
)

var schemas table[string]

// PublishSchemas declares, as `create schema` statements, the events that the component id sends.
func PublishSchemas(id component.ID, declarations string) Withdraw {
	return schemas.publish(id, declarations)
}

// Schemas returns the published declarations, for epl.WithSchemas, in a stable order.
// Components that publish the same text share one entry.
func Schemas() []epl.Source {
	published := schemas.snapshot()
	byName := func(a, b component.ID) int { return strings.Compare(a.String(), b.String()) }
	var sources []epl.Source
	for _, id := range slices.SortedFunc(maps.Keys(published), byName) {
		if !slices.ContainsFunc(sources, func(s epl.Source) bool { return s.Text == published[id] }) {
			sources = append(sources, epl.Source{Name: id.String(), Text: published[id]})
		}
	}
	return append(sources, probeSchemas()...)
}
