package detector

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/confmap"
)

const (
	// maxLevels and maxThreshold are far above any use, and keep the work for one source small.
	maxLevels, maxThreshold = 16, 1e6
	// MaxSourceBytes bounds a source's name. A host name has at most 253 bytes.
	MaxSourceBytes = 1024
)

// Settings are the phi_accrual extension's configuration, which its README describes.
type Settings struct {
	Model Model `mapstructure:"model"`
	// Levels are thresholds by name. None means low, moderate and high.
	Levels map[string]float64 `mapstructure:"levels"`
	// Expect lists the sources that are suspected even if they never beat.
	Expect []string `mapstructure:"expect"`
	// FirstInterval is the period assumed of a source until it has shown its own. Zero means a guess.
	FirstInterval time.Duration `mapstructure:"first_interval"`
	// ForgetAfter is how long a source is kept once it has left or reached the highest level.
	ForgetAfter time.Duration `mapstructure:"forget_after"`
	MaxSources  int           `mapstructure:"max_sources"`
}

// DefaultSettings suit any period from 100 ms to an hour.
func DefaultSettings() Settings { return Settings{ForgetAfter: 24 * time.Hour, MaxSources: 250_000} }

// ParseSettings reads settings as a collector's config has them, over the defaults.
func ParseSettings(section *confmap.Conf) (Settings, error) {
	settings := DefaultSettings()
	if err := section.Unmarshal(&settings); err != nil {
		return settings, err
	}
	return settings, settings.Validate()
}

// Validate names each setting that is wrong.
func (s Settings) Validate() error {
	var errs []error
	refuse := func(wrong bool, format string, args ...any) {
		if wrong {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	refuse(int(s.Model) >= len(modelNames), "model must be a name, such as adaptive")
	refuse(len(s.Levels) > maxLevels, "levels may have at most %d entries", maxLevels)
	levels := s.levels()
	for i, l := range levels {
		refuse(l.name == "", "levels must each have a name")
		if err := CheckThreshold(l.phi); err != nil {
			errs = append(errs, fmt.Errorf("levels::%s %w", l.name, err))
		}
		refuse(i > 0 && l.phi == levels[i-1].phi, "levels::%s must differ from levels::%s", l.name, levels[max(i-1, 0)].name)
	}
	for _, source := range s.Expect {
		refuse(source == "" || len(source) > MaxSourceBytes, "expect must list names of 1 to %d bytes", MaxSourceBytes)
	}
	refuse(s.FirstInterval != 0 && s.FirstInterval < time.Millisecond, "first_interval must be at least 1ms; give it with a unit, as in 10s")
	refuse(s.ForgetAfter < time.Second, "forget_after must be at least 1s; give it with a unit, as in 24h")
	refuse(s.MaxSources < max(1, len(s.Expect)), "max_sources must be at least 1, and no less than the number in expect")
	return errors.Join(errs...)
}

// CheckThreshold says what is wrong with a value as a threshold.
func CheckThreshold(phi float64) error {
	if phi > 0 && phi <= maxThreshold {
		return nil
	}
	return fmt.Errorf("must be above 0 and at most %.0f", maxThreshold)
}

type level struct {
	name string
	Threshold
}

// Thresholds returns Levels, or the default ones.
func (s Settings) Thresholds() map[string]float64 {
	if len(s.Levels) == 0 {
		return map[string]float64{"low": 2, "moderate": 4, "high": 8}
	}
	return s.Levels
}

// levels returns the levels, lowest first.
func (s Settings) levels() []level {
	named := s.Thresholds()
	var levels []level
	for _, name := range slices.Sorted(maps.Keys(named)) {
		levels = append(levels, level{name, NewThreshold(named[name])})
	}
	slices.SortStableFunc(levels, func(a, b level) int { return cmp.Compare(a.phi, b.phi) })
	return levels
}
