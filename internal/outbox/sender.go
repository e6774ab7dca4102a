package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/otelcol-reflex/reflex/internal/match"
)

// Sender carries deliveries to a target. The outbox calls it from one goroutine.
type Sender interface {
	// MaxBatch is the most deliveries that Send can use at once.
	MaxBatch() int
	// Send tries the first n of batch, at least one, as a unit: with no error all n have arrived.
	// An error means "try again later", unless it comes from Refuse.
	Send(ctx context.Context, batch []match.Delivery) (n int, err error)
}

// Maintainer is a Sender with chores of its own, which run between its sends.
type Maintainer interface {
	// MaintenanceInterval is the time between chores, or 0 if there are none.
	MaintenanceInterval() time.Duration
	Maintain(ctx context.Context) error
}

// Mourner is a Sender that must know of the deliveries that become dead letters.
type Mourner interface {
	Mourn(ctx context.Context, dead []match.Delivery) error
}

type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// Refuse marks an error that trying again cannot cure. The outbox halves a refused batch until it has
// found the deliveries at fault, and only those become dead letters.
func Refuse(err error) error { return refusal{err} }

// IsRefusal reports whether err came from Refuse.
func IsRefusal(err error) bool { return errors.As(err, new(refusal)) }

type throttle struct {
	error
	wait time.Duration
}

func (t throttle) Unwrap() error { return t.error }

// RetryAfter marks an error with the least time that the target asked to be left alone.
func RetryAfter(err error, wait time.Duration) error { return throttle{err, wait} }
