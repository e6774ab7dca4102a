package cepprocessor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/multierr"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

type plainTarget struct{}

func (plainTarget) Parameters(map[string]epl.Value, []string) ([]registry.Parameter, error) {
	return nil, nil
}

// withTarget makes "act" a valid target of an @Action.
func withTarget(t *testing.T) {
	t.Cleanup(registry.PublishTarget(component.MustNewID("act"), plainTarget{}))
}

var errDown = errors.New("the backend is down")

func refuseMatches(matches bool) error {
	if matches {
		return errDown
	}
	return nil
}

func TestAMatchCarriesItsAnnotations(t *testing.T) {
	simulate(t, `@Name('loud') @Severity('error') @Message('{body} on {host}')
select body, resource('host.name') as host from Log(severity >= 17);`, func(r *rig) {
		r.config.Passthrough = false
		r.start()
		logs := plog.NewLogs()
		record := addEvent(logs, "", time.Now())
		record.Body().SetStr("disk full")
		record.SetSeverityNumber(plog.SeverityNumberFatal)
		logs.ResourceLogs().At(0).Resource().Attributes().PutStr("host.name", "db-1")
		r.send(logs)
		r.pass(3 * second)

		r.expect("loud body=disk full host=db-1 @0s")
		require.Equal(t, "disk full on db-1", r.pipeline.all()[0].Message)
		require.Equal(t, "error", r.pipeline.all()[0].Severity)
		require.Zero(t, r.pipeline.passed)
	})
}

func TestAMatchIsKeptUntilThePipelineTakesIt(t *testing.T) {
	bothWaysOfStopping(t, hitSchema+countRule, func(r *rig, stop func()) {
		r.pipeline.replyWith(refuseMatches)
		r.sendNow("Hit")
		r.pass(time.Minute)
		require.EqualValues(r.t, 1, r.metric("undelivered_matches", ""))
		stop()
		r.start()
		r.sendNow("Hit")
		r.pass(time.Minute)
		r.pipeline.replyWith(nil)
		r.pass(10 * second)
		r.expect("count hits=1 @0s", "count hits=2 @1m0s")

		stop()
		r.start()
		r.pass(time.Minute)
		require.Len(r.t, r.pipeline.all(), 2, "and no longer")
	})
}

func TestAPipelineThatTakesNoMatchesPushesBack(t *testing.T) {
	simulate(t, silenceRule+"@Name('flood') select body from Log where body is not null;", func(r *rig) {
		r.config.Limits.UndeliveredMatches = 1
		r.start()
		r.pipeline.replyWith(refuseMatches)
		r.sendNow("Beat", "host", "healthy")
		flood := plog.NewLogs()
		for range 300 {
			addEvent(flood, "", time.Now()).Body().SetStr(strings.Repeat("x", 10_000))
		}
		r.send(flood)
		r.pass(5 * time.Minute)

		err := r.try(event("Beat", time.Now(), "host", "healthy"))
		require.ErrorContains(t, err, errDown.Error())
		require.False(t, consumererror.IsPermanent(err))
		require.Less(t, r.metric("undelivered_matches", ""), int64(120))

		r.pipeline.replyWith(nil)
		for range 12 {
			r.pass(10 * second)
			r.sendNow("Beat", "host", "healthy")
		}
		require.Len(t, r.rows(), 300, "every match, and no alarm for the sender that was refused")
		require.Equal(t, []string{"reflex.limit undelivered_matches flood"}, r.reports())
	})
}

func TestASlowPipelineMakesSendersWaitAndRefusesNothing(t *testing.T) {
	simulate(t, "@Name('all') select body from Log;", func(r *rig) {
		r.config.Limits.UndeliveredMatches = 1
		r.start()
		r.pipeline.replyWith(func(matches bool) error {
			if matches {
				time.Sleep(second / 2)
			}
			return nil
		})
		for range 200 {
			logs := plog.NewLogs()
			addEvent(logs, "", time.Now()).Body().SetStr(strings.Repeat("x", 100_000))
			r.send(logs)
			r.pass(20 * time.Millisecond)
		}
		require.Greater(t, time.Since(r.began), 5*second)
		r.pass(time.Minute)
		require.Len(t, r.rows(), 200)
	})
}

func TestSendersThatThePipelineHoldsUpAreNotAbsent(t *testing.T) {
	for name, obstacle := range map[string]func() error{
		"refused": func() error { return errDown },
		"stalled": func() error { time.Sleep(3 * time.Minute); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			running(t, silenceRule, func(r *rig) {
				r.pipeline.replyWith(func(matches bool) error {
					if since := time.Since(r.began); !matches && since > time.Minute && since < 4*time.Minute {
						return obstacle()
					}
					return nil
				})
				for at := r.began; time.Since(r.began) < 7*time.Minute; at = at.Add(10 * second) {
					r.pass(time.Until(at))
					for r.try(event("Beat", at, "host", "healthy")) != nil {
						r.pass(20 * second)
					}
					r.pass(second / 2)
				}
				r.expect()
				r.pass(2 * time.Minute)
				require.Len(t, r.rows(), 1, "until they do fall silent")
			})
		})
	}
}

func TestOnlyARefusalByAllIsFinal(t *testing.T) {
	final := consumererror.NewPermanent(errDown)
	require.True(t, whollyPermanent(final))
	require.True(t, whollyPermanent(multierr.Append(final, final)))
	require.True(t, whollyPermanent(consumererror.NewPermanent(errors.Join(errDown, errDown))))
	require.False(t, whollyPermanent(errDown))
	require.False(t, whollyPermanent(fmt.Errorf("exporting: %w", multierr.Append(final, errDown))))
}

func TestAnActionThatNoExporterTookIsKeptAndReported(t *testing.T) {
	withTarget(t)
	bothWaysOfStopping(t, hitSchema+"@Action(to='act') "+countRule, func(r *rig, stop func()) {
		r.pipeline.set(func() { r.pipeline.loseContext = true })
		r.sendNow("Hit")
		r.pass(time.Minute)
		require.Equal(r.t, []string{"reflex.warning untaken_action count"}, r.reports())
		require.EqualValues(r.t, 1, r.metric("untaken_matches", ""))

		stop()
		r.pipeline.set(func() { r.pipeline.loseContext = false })
		r.start()
		r.pass(second)
		require.Equal(r.t, []string{r.pipeline.all()[0].UID + "-0"}, r.pipeline.acted)
		require.Zero(r.t, r.metric("untaken_matches", ""))
	})
}

func TestOneIDInTwoPipelinesIsOneEngine(t *testing.T) {
	simulate(t, timeoutRule, func(r *rig) {
		other := &pipeline{}
		second := r.create(other)
		r.start()
		require.NoError(t, second.Start(t.Context(), r.host))
		defer func() { require.NoError(t, second.Shutdown(context.Background())) }()

		r.sendNow("Start", "id", "a")
		r.sendNow("Start", "id", "b")
		require.NoError(t, second.ConsumeLogs(t.Context(), event("Finish", time.Now(), "id", "a")))
		r.pass(time.Minute)

		r.expect("timeout id=b @5s")
		require.Equal(t, r.pipeline.all(), other.all(), "matches go to both")
		require.Equal(t, []int{2, 1}, []int{r.pipeline.passed, other.passed}, "records stay in their own")
	})
}

func TestOtherComponentsEventsReachRulesAndPipeline(t *testing.T) {
	running(t, "@Name('watch') select kind from reflex.warning;", func(r *rig) {
		for range 2 {
			own := match.OwnEvent(match.WarningEvent, time.Now(), "", "target_down", "sql is down")
			require.NoError(t, registry.Emit(t.Context(), match.Logs([]*match.Match{own})))
		}
		r.kill()
		r.start()
		r.pass(3 * second)
		r.expect("watch kind=target_down @0s", "watch kind=target_down @0s")
		require.Equal(t, []string{"reflex.warning target_down"}, r.reports())
	})
}
