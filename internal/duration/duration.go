// Package duration checks the durations in components' settings.
package duration

import (
	"fmt"
	"time"
)

// CheckUnit refuses a setting that was written as a bare number, which the collector reads as nanoseconds.
func CheckUnit(key string, d time.Duration) error {
	if d > 0 && d < time.Millisecond {
		return fmt.Errorf("%s is %v, which is under 1ms; write it with a unit, as in %ds", key, d, int64(d))
	}
	return nil
}
