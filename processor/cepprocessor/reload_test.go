package cepprocessor

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
)

func TestRulesAreCheckedAtTheStart(t *testing.T) {
	simulate(t, hitSchema+"select missing from Hit;", func(r *rig) {
		require.ErrorContains(t, r.tryStart(), "rules.epl:2:8")
		r.writeRules(hitSchema + "@Action(to='nowhere') " + countRule)
		require.ErrorContains(t, r.tryStart(), `"nowhere"`)
		r.writeRules("create schema Line(log.record.uid string);\n@Name('lines') select * from Line;")
		require.ErrorContains(t, r.tryStart(), `rules.epl:2:1: lines has a column "log.record.uid"`)
		require.NoError(t, os.Remove(r.rulesFile))
		require.ErrorIs(t, r.tryStart(), os.ErrNotExist)
	})
}

func TestABadReloadChangesNothing(t *testing.T) {
	running(t, hitSchema+countRule, func(r *rig) {
		for _, spoil := range []func(){
			func() { r.writeRules("select from") },
			func() { r.writeRules(hitSchema + "@Action(to='nowhere') select n from Hit;") },
			func() { require.NoError(t, os.Remove(r.rulesFile)) },
			func() { r.writeRules(hitSchema + countRule) },
		} {
			spoil()
			r.pass(5 * second)
			r.sendNow("Hit")
		}
		r.pass(5 * second)
		require.Equal(t, "count hits=4 @20s", r.rows()[3])
		require.EqualValues(t, 3, r.metric("failed_reloads", ""))
		require.Equal(t, []string{"reflex.failure reload"}, r.reports())
	})
}

func TestASIGHUPWithBadRulesChangesNothing(t *testing.T) {
	for _, storage := range []string{"", "memory"} {
		simulate(t, hitSchema+countRule, func(r *rig) {
			r.config.Storage = storage
			r.start()
			r.sendNow("Hit")
			r.writeRules("select from")
			r.stop()
			r.start()
			r.sendNow("Hit")
			r.pass(5 * second)
			r.expect("count hits=1 @0s", "count hits=2 @0s")
			require.Equal(t, []string{"reflex.failure reload"}, r.reports())
		})
	}
}

func TestAFileCaughtHalfWrittenIsNotLoaded(t *testing.T) {
	running(t, hitSchema+countRule, func(r *rig) {
		r.sendNow("Hit")
		r.pass(5*second - time.Millisecond)
		r.writeRules(hitSchema)
		r.pass(2 * time.Millisecond)
		r.writeRules(hitSchema + countRule + "// saved")
		r.pass(5*second - time.Millisecond)
		r.sendNow("Hit")
		r.pass(5 * second)
		r.expect("count hits=1 @0s", "count hits=2 @10s")
	})
}

func TestAConfigMapSwapIsSeen(t *testing.T) {
	simulate(t, "", func(r *rig) {
		volume := t.TempDir()
		publish := func(version, rules string) { // as the kubelet does
			require.NoError(t, os.Mkdir(filepath.Join(volume, version), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(volume, version, "a.epl"), []byte(rules), 0o600))
			require.NoError(t, os.Symlink(version, filepath.Join(volume, "..data_tmp")))
			require.NoError(t, os.Rename(filepath.Join(volume, "..data_tmp"), filepath.Join(volume, "..data")))
		}
		publish("..v1", silenceRule)
		require.NoError(t, os.Symlink("..data/a.epl", filepath.Join(volume, "a.epl")))
		r.config.Rules = []string{volume}
		r.start()
		r.sendNow("Beat", "host", "a")

		publish("..v2", silenceRule+timeoutRule)
		r.pass(5 * second)
		r.sendNow("Start", "id", "b")
		r.pass(time.Minute)
		r.expect("timeout id=b @10s", "silent host=a @30s")
	})
}

// A waiting event lacks what only the new rules read. Here they would see a start, and not its end.
func TestNewRulesSeeNoEventThatWasBoundWithoutThem(t *testing.T) {
	const starts = "@Name('started') select id from Start;"
	bothWaysOfStopping(t, "create schema Start(id string);"+starts, func(r *rig, stop func()) {
		r.sendNow("Start", "id", "before")
		r.sendNow("Finish", "id", "before")
		r.writeRules(timeoutRule + starts)
		r.pass(second + second/2)
		r.sendNow("Start", "id", "after")
		stop()
		r.start()
		r.pass(time.Minute)
		r.expect("started id=before @0s", "started id=after @1.5s", "timeout id=after @6.5s")
	})
}

func TestRemovingAFiringAlertResolvesIt(t *testing.T) {
	withTarget(t)
	running(t, hitSchema+"@Name('busy') @Alert @Action(to='act') select count(*) as n from Hit#time(1 hour) having count(*) > 0;", func(r *rig) {
		r.sendNow("Hit")
		r.pass(5 * second)
		r.writeRules(timeoutRule)
		r.pass(5 * second)

		all := r.pipeline.all()
		require.Len(t, all, 2)
		require.Equal(t, []string{"firing", "resolved", "removed"}, []string{all[0].State, all[1].State, all[1].Reason})
		require.Equal(t, all[0].Group, all[1].Group)
		require.Len(t, r.pipeline.acted, 2)
	})
}

// The old rules read no beats, so none waits. A new rule that began where the clock stands would miss them.
func TestANewRuleDoesNotMissWhatNoOldRuleRead(t *testing.T) {
	const quiet = "create schema Beat(host string); @Name('quiet') select 1 as n from pattern [every (timer:interval(5 sec) and not Beat)];"
	simulate(t, hitSchema+countRule, func(r *rig) {
		r.config.MinDelay = 20 * second
		r.start()
		for i := range 90 {
			if i == 30 {
				r.writeRules(hitSchema + countRule + quiet)
			}
			r.sendNow("Beat", "host", "a")
			r.pass(second)
		}
		require.Empty(t, r.rows())
		r.pass(25 * second)
		r.expect("quiet n=1 @1m34s")
	})
}

// `generate > rules.epl` empties the file at once, and fills it when it has finished.
func TestAFileThatIsEmptyForAWhileIsNotLoaded(t *testing.T) {
	running(t, hitSchema+countRule, func(r *rig) {
		for _, emptyFor := range []time.Duration{5 * second, 15 * second} {
			r.sendNow("Hit")
			r.writeRules("")
			r.pass(emptyFor)
			r.writeRules(hitSchema + countRule)
			r.pass(5 * second)
		}
		r.sendNow("Hit")
		r.pass(5 * second)
		r.expect("count hits=1 @0s", "count hits=2 @10s", "count hits=1 @30s")
	})
}

func TestAReloadTakesEffectWhenReplayingBegins(t *testing.T) {
	running(t, timeoutRule, func(r *rig) {
		r.pass(second)
		logs := plog.NewLogs()
		logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
		r.send(logs) // unread and unstamped, so it does not show that the input is live
		r.writeRules(hitSchema + countRule)
		r.pass(second + second/2)
		r.send(event("Hit", time.Now().Add(-time.Hour)))
		r.pass(5 * second)
		r.expect("count hits=1 @-59m57.5s")
	})
}
