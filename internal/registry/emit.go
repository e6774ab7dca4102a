package registry

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
)

// ErrNoListener is Emit's error while no processor is running.
var ErrNoListener = errors.New("no cep processor is running")

// Listener takes Reflex's own events. It must neither change the records nor keep them.
type Listener func(context.Context, plog.Logs) error

var listeners table[Listener]

// Listen has the processor id receive all that is emitted from now on.
func Listen(id component.ID, listener Listener) Withdraw { return listeners.publish(id, listener) }

// Emit hands Reflex's own events (results, audits, limits) to every running processor.
// It can wait for a processor that is pushing back, so never call it from inside ConsumeLogs.
func Emit(ctx context.Context, events plog.Logs) error {
	current := listeners.snapshot()
	if len(current) == 0 {
		return ErrNoListener
	}
	Arrived(events)
	var errs []error
	for _, listener := range current {
		errs = append(errs, listener(ctx, events))
	}
	return errors.Join(errs...)
}
