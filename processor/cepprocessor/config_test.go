package cepprocessor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func TestValidationNamesTheKey(t *testing.T) {
	for want, settings := range map[string]map[string]any{
		"rules must name":             {"rules": []string{}},
		"min_delay must not be":       {"min_delay": "-1s"},
		"max_delay (1m0s) must be":    {"min_delay": "2m"},
		"max_delay is 60ns":           {"min_delay": 0, "max_delay": 60},
		"with a unit, as in 5s":       {"min_delay": 5},
		"timezone must be":            {"timezone": "Mars/Olympus"},
		"limits::rule_state_mib must": {"limits": map[string]any{"rule_state_mib": 0}},
	} {
		config := createDefaultConfig().(*Config)
		config.Rules = []string{"rules"}
		require.NoError(t, config.Validate())
		require.NoError(t, confmap.NewFromStringMap(settings).Unmarshal(config))
		require.ErrorContains(t, config.Validate(), want)
	}
}

func TestCalendarRulesFollowTheTimezone(t *testing.T) {
	simulate(t, "@Name('morning') select 1 as n from pattern [every timer:at(31, 5, *, *, *, 0)];", func(r *rig) {
		r.config.Timezone = "Asia/Kolkata" // the rig begins at midnight UTC, which is 05:30 there
		r.start()
		r.pass(2 * time.Minute)
		r.expect("morning n=1 @1m0s")
	})
}
