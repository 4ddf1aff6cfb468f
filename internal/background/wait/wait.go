// Package wait is a sleep that a context can end.
package wait

import (
	"context"
	"time"
)

// For returns nil once the time has passed, or the cause of ctx if that ends first.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
