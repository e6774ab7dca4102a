// Package pause waits between attempts, in a way that a shutdown can cut short.
package pause

import (
	"context"
	"time"
)

// For reports whether the span passed before ctx ended.
func For(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}
