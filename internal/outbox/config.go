package outbox

import (
	"errors"
	"time"

	"go.opentelemetry.io/collector/config/configretry"
)

// Limits bound what an outbox holds.
type Limits struct {
	// MaxWaiting and MaxWaitingMiB bound the undelivered. Past either, the oldest become dead letters.
	MaxWaiting    int64 `mapstructure:"max_waiting"`
	MaxWaitingMiB int64 `mapstructure:"max_waiting_mib"`
	// MaxDeadLetters and MaxDeadLettersMiB bound the dead letters. Past either, the oldest are dropped.
	MaxDeadLetters    int64 `mapstructure:"max_dead_letters"`
	MaxDeadLettersMiB int64 `mapstructure:"max_dead_letters_mib"`
}

const mebibyte = 1 << 20

// DefaultLimits hold ten matches a second for over a day.
func DefaultLimits() Limits {
	return Limits{MaxWaiting: 1_000_000, MaxWaitingMiB: 1024, MaxDeadLetters: 100_000, MaxDeadLettersMiB: 64}
}

// Validate implements confmap's Validator.
func (l Limits) Validate() error {
	if min(l.MaxWaiting, l.MaxWaitingMiB, l.MaxDeadLetters, l.MaxDeadLettersMiB) < 1 {
		return errors.New("max_waiting, max_waiting_mib, max_dead_letters and max_dead_letters_mib must each be at least 1")
	}
	return nil
}

// DefaultRetry tries for ever, and notices within 15 s that a target is back.
func DefaultRetry() configretry.BackOffConfig {
	retry := configretry.NewDefaultBackOffConfig()
	retry.InitialInterval, retry.MaxInterval, retry.MaxElapsedTime = 250*time.Millisecond, 10*time.Second, 0
	return retry
}
