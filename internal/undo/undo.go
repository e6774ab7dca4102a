// Package undo keeps what a component must do to take back its start, however far that got.
package undo

import (
	"context"
	"errors"
	"slices"
)

// List is steps that are run once, last first.
type List []func(context.Context) error

// Add appends a step.
func (l *List) Add(step func(context.Context) error) { *l = append(*l, step) }

// AddFunc appends a step that cannot fail.
func (l *List) AddFunc(step func()) {
	l.Add(func(context.Context) error {
		step()
		return nil
	})
}

// Run runs every step, whether or not others fail, and empties the list.
func (l *List) Run(ctx context.Context) error {
	var errs []error
	for _, step := range slices.Backward(*l) {
		errs = append(errs, step(ctx))
	}
	*l = nil
	return errors.Join(errs...)
}
