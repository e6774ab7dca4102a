package cepprocessor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEachRuleHasItsFigures(t *testing.T) {
	running(t, hitSchema+"@Name('big') select sum(n) as n from Hit(n > 0)#time(1 hour) having sum(n) > 2;", func(r *rig) {
		r.sendNow("Hit", "n", 0)
		r.sendNow("Hit", "n", 1)
		r.pass(10 * second)
		r.send(event("Hit", r.began, "n", 2))
		r.pass(20 * second)

		require.EqualValues(t, 2, r.metric("rule_events", "big"))
		require.EqualValues(t, 1, r.metric("rule_late_events", "big"))
		require.EqualValues(t, 1, r.metric("rule_matches", "big"))
		require.Positive(t, r.metric("rule_state_size", "big"))
		require.EqualValues(t, 12_000, r.metric("clock_delay", ""))
	})
}

func TestTheLikelyReasonsForSilenceAreLoggedOnce(t *testing.T) {
	running(t, timeoutRule+silenceRule+"select rule from reflex.limit;", func(r *rig) {
		r.sendNow("start", "id", "a")
		r.sendNow("Beat", "hostname", "a")
		r.pass(10 * second)
		require.Equal(t, []any{"timeout"}, r.logged(`rules read Start, but no record had that type; did you mean "start"?`)[0].ContextMap()["rules"])
		require.Len(t, r.logged(`Beat.host was null in every event (1); did you mean "hostname"?`), 1)
		require.Empty(t, r.logged("rules read Finish"), "it may yet come")

		r.pass(5 * time.Minute)
		require.Len(t, r.logged("rules read"), 2)
	})
}
