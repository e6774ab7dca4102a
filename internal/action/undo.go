package action

import (
	"context"
	"errors"
	"slices"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

// undoList is steps that are run once, last first.
type undoList []func(context.Context) error

func (u *undoList) add(step func(context.Context) error) { *u = append(*u, step) }

func (u *undoList) withdraw(withdraw registry.Withdraw) {
	u.add(func(context.Context) error {
		withdraw()
		return nil
	})
}

func (u *undoList) run(ctx context.Context) error {
	var errs []error
	for _, step := range slices.Backward(*u) {
		errs = append(errs, step(ctx))
	}
	*u = nil
	return errors.Join(errs...)
}
