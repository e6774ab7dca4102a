package cepprocessor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
)

// Each test here is a kind of fault that users have reported against similar products.

const (
	second = time.Second

	timeoutRule = `create schema Start(id string); create schema Finish(id string);
@Name('timeout') select s.id as id from pattern [every s=Start -> (timer:interval(5 sec) and not Finish(id = s.id))];
`
	silenceRule = `create schema Beat(host string);
@Name('silent') select b.host as host from pattern [every b=Beat -> (timer:interval(30 sec) and not Beat(host = b.host))];
`
	hitSchema = "create schema Hit(n double, status int);\n"
	countRule = "@Name('count') select count(*) as hits from Hit;\n"
)

func TestATimeoutFiresWithNoFurtherTraffic(t *testing.T) {
	running(t, timeoutRule, func(r *rig) {
		r.sendNow("Start", "id", "a")
		r.pass(7*second - time.Millisecond)
		r.expect()
		r.pass(time.Millisecond)
		r.expect("timeout id=a @5s")
	})
}

func TestEventsWithOneStampInTwoBatchesBothCountInOrder(t *testing.T) {
	running(t, hitSchema+"@Name('hit') select n from Hit;", func(r *rig) {
		r.pass(time.Millisecond)
		r.sendNow("Hit", "n", 2)
		r.sendNow("Hit", "n", 1)
		r.sendNow("Hit", "n", 1, "unread", "makes it another batch")
		r.pass(3 * second)
		r.expect("hit n=2.0 @1ms", "hit n=1.0 @1ms", "hit n=1.0 @1ms")
	})
}

func TestADayReplayedInASecondGivesTheMatchesOfLive(t *testing.T) {
	const rules = timeoutRule + "@Name('starts') select count(*) as n from Start#tumble(1 hour);"
	// day calls send for each event, and returns the rows with their times counted from start.
	day := func(r *rig, start time.Time, send func(name string, at time.Time, id string)) []string {
		for i := range 144 {
			at := start.Add(time.Duration(i) * 10 * time.Minute)
			send("Start", at, strconv.Itoa(i))
			send("Finish", at.Add(time.Duration(i%7)*second+second/2), strconv.Itoa(i))
		}
		send("Finish", start.Add(24*time.Hour), "the end")
		r.pass(3 * second)
		r.began = start
		return r.rows()
	}
	var live []string
	simulate(t, rules, func(r *rig) {
		r.config.Storage = "memory"
		r.start()
		live = day(r, time.Now(), func(name string, at time.Time, id string) {
			r.pass(time.Until(at))
			r.send(event(name, at, "id", id))
		})
	})
	require.Len(t, live, 40+24)
	running(t, rules, func(r *rig) {
		require.Equal(t, live, day(r, time.Now().Add(-72*time.Hour), func(name string, at time.Time, id string) {
			r.pass(3 * time.Millisecond)
			r.send(event(name, at, "id", id))
		}))
	})
}

func TestANaNLeavesNoTraceInAnAverage(t *testing.T) {
	running(t, hitSchema+"@Name('mean') select avg(n) as n from Hit#length(2);", func(r *rig) {
		for _, n := range []float64{1, math.NaN(), 3, 5} {
			r.sendNow("Hit", "n", n)
		}
		r.pass(3 * second)
		require.Equal(t, "mean n=4.0 @0s", r.rows()[3])
	})
}

func TestANumberAndItsTextAreTheSameValue(t *testing.T) {
	running(t, hitSchema+"@Name('error') select status from Hit(status = 500);", func(r *rig) {
		for _, status := range []any{500, "500", "five hundred"} {
			r.sendNow("Hit", "status", status)
		}
		r.pass(3 * second)
		r.expect("error status=500 @0s", "error status=500 @0s")
		require.EqualValues(t, 1, r.metric("rule_unconverted_values", "error"))
	})
}

func TestThreeFailuresAndNoSuccessGiveOneMatch(t *testing.T) {
	running(t, `create schema Login(ok boolean);
@Name('locked') select 3 as failures from pattern [every [3] Login(ok = false) -> (timer:interval(1 min) and not Login(ok = true))];`, func(r *rig) {
		for range 3 {
			r.pass(second)
			r.sendNow("Login", "ok", false)
		}
		r.pass(5 * time.Minute)
		r.expect("locked failures=3 @1m3s")
	})
}

func TestARecordStampedIn2099MovesNoClock(t *testing.T) {
	running(t, timeoutRule+"@Name('starts') select count(*) as n from Start#tumble(10 sec);", func(r *rig) {
		r.sendNow("Start", "id", "a")
		r.send(event("Finish", time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC), "id", "other"))
		r.pass(4 * second)
		r.sendNow("Finish", "id", "a")
		r.pass(7 * second)
		r.expect()
		r.pass(second)
		r.expect("starts n=1 @10s")
		require.Zero(t, r.metric("late_records", ""))
		require.EqualValues(t, 1, r.metric("future_records", ""))
	})
}

func TestAnEndThatArrivesBeforeItsStartPairsWithIt(t *testing.T) {
	running(t, timeoutRule, func(r *rig) {
		r.pass(second / 2)
		r.sendNow("Finish", "id", "a")
		r.pass(second)
		r.send(event("Start", r.began, "id", "a"))
		r.pass(time.Minute)
		r.expect()
	})
}

func TestAnEndStampedInsideTheLimitMayArriveAfterIt(t *testing.T) {
	running(t, timeoutRule, func(r *rig) {
		r.sendNow("Start", "id", "a")
		r.pass(6 * second)
		r.send(event("Finish", r.began.Add(5*second-time.Millisecond), "id", "a"))
		r.pass(time.Minute)
		r.expect()
	})
}

func TestTenMinutesDownRaiseNoAbsenceAlert(t *testing.T) {
	const hosts, period = 1000, 10 * second
	bothWaysOfStopping(t, silenceRule, func(r *rig, stop func()) {
		sent := make([]time.Time, hosts)
		flush := func(host int) {
			logs := plog.NewLogs()
			for at := r.began; !at.After(time.Now()); at = at.Add(period) {
				if at.After(sent[host]) {
					addEvent(logs, "Beat", at, "host", strconv.Itoa(host))
				}
			}
			sent[host] = time.Now()
			r.send(logs)
		}
		// round has the hosts from first on send all that they have, spread over a time.
		round := func(first int, spread time.Duration) {
			for host := first; host < hosts; host++ {
				flush(host)
				time.Sleep(spread / hosts)
			}
		}
		round(0, period)
		round(0, period)
		stop()
		r.pass(10 * time.Minute)
		r.start()
		round(1, 45*second) // as their back-offs end
		for range 15 {
			round(1, period)
		}
		require.Len(r.t, r.rows(), 1)
		require.True(r.t, strings.HasPrefix(r.rows()[0], "silent host=0 "), "the one that did die is reported")
		require.EqualValues(r.t, 1, r.metric("gaps", ""))
	})
}

func TestAReloadDoesNotForgetASilentHost(t *testing.T) {
	running(t, silenceRule, func(r *rig) {
		r.sendNow("Beat", "host", "a")
		r.pass(10 * second)
		r.writeRules(timeoutRule + "// moved, and spaced out\n" + strings.NewReplacer(" ", "  ", "@Name", "@Severity('warn') @Name").Replace(silenceRule))
		r.pass(30 * second)
		r.expect("silent host=a @30s")
		require.Equal(t, "warn", r.pipeline.all()[0].Severity)
	})
}

const summed = "@Name('sum') select sum(n) as total from Hit#time(%d hour);\n"

func TestEditingOneRuleLeavesTheOthersTheirWindows(t *testing.T) {
	running(t, hitSchema+countRule+fmt.Sprintf(summed, 1), func(r *rig) {
		r.sendNow("Hit", "n", 1)
		r.pass(5 * second)
		r.writeRules(hitSchema + countRule + fmt.Sprintf(summed, 2))
		r.pass(5 * second)
		r.sendNow("Hit", "n", 1)
		r.pass(5 * second)
		require.ElementsMatch(t, []string{"count hits=2 @10s", "sum total=1.0 @10s"}, r.rows()[2:])
	})
}

func TestARuleEditedWhileDownStartsEmptyAndSaysSo(t *testing.T) {
	bothWaysOfStopping(t, hitSchema+countRule+fmt.Sprintf(summed, 1), func(r *rig, stop func()) {
		r.sendNow("Hit", "n", 1)
		r.pass(second)
		stop()
		r.writeRules(hitSchema + countRule + fmt.Sprintf(summed, 2))
		r.pass(9 * second)
		r.start()
		r.sendNow("Hit", "n", 1)
		r.pass(time.Minute)
		require.ElementsMatch(r.t, []string{"count hits=1 @0s", "sum total=1.0 @0s", "count hits=2 @10s", "sum total=1.0 @10s"}, r.rows())
		require.Equal(r.t, []any{"sum"}, r.logged("starts empty")[0].ContextMap()["rules"])
	})
}

func TestAStopInTheMiddleOfAWindowGivesOneWholeRow(t *testing.T) {
	bothWaysOfStopping(t, hitSchema+"@Name('stats') select count(*) as hits from Hit#tumble(15 min);", func(r *rig, stop func()) {
		r.sendNow("Hit")
		r.pass(7 * time.Minute)
		r.sendNow("Hit")
		stop()
		r.expect()
		r.pass(time.Minute)
		r.start()
		r.sendNow("Hit")
		r.pass(10 * time.Minute)
		r.expect("stats hits=3 @15m0s")
	})
}

func TestKeysThatNeverRepeatStopAtTheLimit(t *testing.T) {
	simulate(t, timeoutRule+`@Name('leak') select id, count(*) as n from Finish group by id having count(*) > 1;
@Name('watch') select rule from reflex.limit;`, func(r *rig) {
		r.config.Limits.RuleState = 1
		r.start()
		for batch := range 100 {
			logs := plog.NewLogs()
			for i := range 1000 {
				addEvent(logs, "Finish", time.Now(), "id", fmt.Sprint(batch, "/", i))
			}
			r.send(logs)
			r.pass(second / 10)
		}
		r.sendNow("Start", "id", "a")
		r.pass(10 * second)

		require.LessOrEqual(t, r.metric("rule_state_size", "leak"), int64(1<<20))
		require.Positive(t, r.metric("rule_shed", "leak"))
		require.Equal(t, []string{"reflex.limit rule_state leak"}, r.reports())
		require.Len(t, r.rows(), 2)
		require.Contains(t, r.rows()[0], "watch rule=leak", "rules can watch Reflex")
		require.Equal(t, "timeout id=a @15s", r.rows()[1], "the others go on")
	})
}

func TestABatchSentAgainCountsOnce(t *testing.T) {
	fail := func(r *rig, logs plog.Logs) {
		r.pipeline.replyWith(func(bool) error { return errors.New("503") })
		require.Error(r.t, r.try(logs))
		r.pipeline.replyWith(nil)
	}
	hangUp := func(r *rig, logs plog.Logs) {
		ctx, cancel := context.WithCancel(r.t.Context())
		cancel()
		_ = r.processor.ConsumeLogs(ctx, logs)
	}
	fine := func() plog.Logs { return event("Hit", time.Now().Add(-time.Millisecond)) }
	coarse := func() plog.Logs { return event("Hit", time.Now()) }
	bare := func() plog.Logs { return event("Hit", time.Time{}) }
	for name, c := range map[string]struct {
		batch func() plog.Logs
		first func(*rig, plog.Logs)
		count int
	}{
		"after a 503":                     {coarse, fail, 1},
		"without stamps, after a 503":     {bare, fail, 1},
		"after the sender hung up":        {coarse, hangUp, 1},
		"with fine stamps, a reply lost":  {fine, (*rig).send, 1},
		"with whole seconds, after a 200": {coarse, (*rig).send, 2},
		"without any stamps, after a 200": {bare, (*rig).send, 2},
	} {
		for _, restart := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", restart ", restart), func(t *testing.T) {
				withTarget(t)
				running(t, hitSchema+"@Action(to='act') "+countRule, func(r *rig) {
					logs := c.batch()
					c.first(r, logs)
					if r.pass(second); restart {
						r.kill()
						r.pass(time.Hour)
						r.start()
					}
					passed := r.pipeline.passed
					r.send(logs)
					require.Equal(t, passed+1, r.pipeline.passed, "a skipped batch still passes through")
					r.pass(2 * time.Minute)
					require.Len(t, r.pipeline.acted, c.count)
				})
			})
		}
	}
}
