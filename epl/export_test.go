package epl

import "github.com/otelcol-reflex/reflex/epl/internal/plan"

// Without switches optimisations off, for the tests that show that they change no row.
func Without(optimisations ...plan.Optimisation) Option {
	return func(o *options) error {
		o.disabled = optimisations
		return nil
	}
}

// ValuesOf returns the values that Send would send.
func (e *Engine) ValuesOf(eventType string, event any) ([]Value, error) {
	schema := e.program.byName[eventType]
	values := make([]Value, len(schema.Properties))
	return values, e.read(schema, event, values)
}
