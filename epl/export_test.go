package epl

import "github.com/otelcol-reflex/reflex/epl/internal/plan"

// Without switches optimisations off, for the tests that show that they change no row.
func Without(optimisations ...plan.Optimisation) Option {
	return func(o *options) error {
		o.disabled = optimisations
		return nil
	}
}
