package journal

import (
	"context"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// Leased is a storage client that the members of a cluster hold in turn.
type Leased interface {
	// AwaitLease returns nil once it is sure that no other member has taken over, or else the context's error.
	AwaitLease(ctx context.Context) error
}

// AwaitLease comes before each act that rests on what a client stores, so that a member which was replaced
// while it was frozen or cut off does nothing. For a client of this machine alone it returns at once.
func AwaitLease(ctx context.Context, client storage.Client) error {
	if leased, shared := client.(Leased); shared {
		return leased.AwaitLease(ctx)
	}
	return nil
}
