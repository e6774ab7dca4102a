package evidence

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

func (w *world) try(draft registry.Draft) (trial *registry.Trial, rows []string) {
	trial, err := w.Try(w.t.Context(), draft)
	require.NoError(w.t, err)
	for _, row := range trial.Rows {
		rows = append(rows, fmt.Sprint(row.Time.Sub(epoch), " ", string(row.Row)))
	}
	return trial, rows
}

func TestADraftReadsWhatNoRuleDoes(t *testing.T) {
	w := newWorld(t, New(patient), schemas+"select n from A;")
	w.play("1s A k=a n=1, 2s Unheard size=7, 10s")
	w.send("", 1, func(_ int, record plog.LogRecord) {
		record.SetTimestamp(pcommon.NewTimestampFromTime(epoch.Add(1500 * time.Millisecond)))
		record.SetSeverityNumber(plog.SeverityNumberWarn)
		record.Attributes().PutStr("event.name", "Unheard")
		record.Body().SetEmptyMap().PutInt("size", 5)
	})

	trial, rows := w.try(registry.Draft{Text: "create schema Unheard(size int, host.name string); select k from A; select * from Unheard"})
	require.Equal(t, []string{`1s {"k":"a"}`, `1.5s {"size":5,"host.name":"web-1"}`, `2s {"size":7,"host.name":"web-1"}`}, rows)
	require.Equal(t, []registry.TypeCount{{Type: "A", Events: 1}, {Type: "Unheard", Events: 2}}, trial.Types)
	require.Empty(t, trial.Notes)

	_, rows = w.try(registry.Draft{Text: "select body, severity from Log(severity > 9)"})
	require.Equal(t, []string{`1.5s {"body":"{\"size\":5}","severity":13}`}, rows)
	require.Len(t, w.matches, 1, "a trial gives the processor no match")
}

func TestADraftUsesTheRunningRulesStreamsAndClock(t *testing.T) {
	w := newWorld(t, New(patient), overdue)
	w.play("1s job.start job_id=a, 2s job.start job_id=b, 3s job.error job_id=b, 30s job.start job_id=c, 35s")
	_, rows := w.try(registry.Draft{Text: `select s.job_id as id from pattern [every s=job.start -> timer:interval(10 sec) and not JobFinish(job_id = s.job_id)]`})
	require.Equal(t, []string{`11s {"id":"a"}`}, rows)
}

func TestADraftStandsInForItsSource(t *testing.T) {
	w := newWorld(t, New(patient), schemas+"@Name('r') select n from A")
	w.play("1s A n=1, 2s A n=2, 3s A n=3")
	trial, rows := w.try(registry.Draft{Source: "rules.epl", Text: schemas + "@Name('r') select -n as n from A", Limit: 2})
	require.Equal(t, []string{`2s {"n":-2}`, `3s {"n":-3}`}, rows)
	require.Equal(t, 3, trial.Total)

	_, err := w.Try(t.Context(), registry.Draft{Source: "new.epl", Text: "\nselect m from A"})
	var problems epl.Diagnostics
	require.ErrorAs(t, err, &problems)
	require.ErrorContains(t, problems, "new.epl:2:8")
}

func TestADraftSeesPeersFail(t *testing.T) {
	w := newWorld(t, New(patient), "")
	for second := range 20 {
		w.play(fmt.Sprintf("%ds heartbeat source=db", second+1))
	}
	w.play("2m")
	trial, _ := w.try(registry.Draft{Text: "select source from peer.suspect(level = 'high')"})
	require.Len(t, trial.Rows, 1)
}

func TestATrialBeginsWhereNothingThatItReadsIsMissing(t *testing.T) {
	limits := patient
	limits.Records = 32 << 10
	w := newWorld(t, New(limits), schemas)
	w.play("1s A k=finished, 2s B k=finished, 3s")
	w.flood("B", 5000)
	w.play("4s A k=overdue, 1m")

	trial, rows := w.try(registry.Draft{Text: "select a.k as k from pattern [every a=A -> timer:interval(10 sec) and not B(k = a.k)]"})
	require.Equal(t, []string{`14s {"k":"overdue"}`}, rows)
	require.Contains(t, trial.Notes[0], `Records of type "B" up to 2024-01-01 00:00:03 UTC are no longer kept`)

	_, rows = w.try(registry.Draft{Text: "select k from A"})
	require.Len(t, rows, 2, "a flood of a type that it does not read costs it nothing")
}

func TestAFloodIsKeptInUnbrokenSpans(t *testing.T) {
	limits := patient
	limits.Records = 256 << 10
	w := newWorld(t, New(limits), schemas)
	const unanswered = "select a.n from pattern [every a=A -> timer:interval(150 msec) and not B(n = a.n)]"
	paused := 0
	for step := range 100 { // each batch of A is answered by the next step's B
		w.until(time.Duration(step+1) * 100 * time.Millisecond)
		for lag, name := range []string{"A", "B"} {
			w.send(name, 500, func(i int, record plog.LogRecord) { record.Attributes().PutInt("n", int64((step-lag)*500+i)) })
		}
		w.flood("Noise", 1)
		trial, rows := w.try(registry.Draft{Text: unanswered})
		require.Empty(t, rows, "step %d", step)
		if strings.Contains(fmt.Sprint(trial.Notes), "too fast") {
			paused++
			require.Positive(t, trial.Events)
		}
	}
	require.InDelta(t, 75, paused, 20)
	trial, _ := w.try(registry.Draft{Text: "select n from Noise"})
	require.Equal(t, 100, trial.Total, "a rare type is copied throughout")
}

func TestATrialSaysWhyThereAreNoRows(t *testing.T) {
	w := newWorld(t, New(patient), "")
	w.play("1s user.login name=ann, 2s")
	for draft, want := range map[string]string{
		"create schema user_login(name string); select * from user_login":               `did you mean "user.login"?`,
		"create schema user.login(nane string); select * from user.login(nane = 'ann')": `did you mean "name"?`,
		"create schema X(n int)": "no statement that gives rows",
	} {
		trial, rows := w.try(registry.Draft{Text: draft})
		require.Empty(t, rows)
		require.Contains(t, fmt.Sprint(trial.Notes), want)
	}
}

func TestARecordThatCameTwiceCountsOnce(t *testing.T) {
	w := newWorld(t, New(patient), schemas)
	w.play("1s A n=1 log.record.uid=x, 2s A n=1 log.record.uid=x, 3s A n=1, 4s A n=1")
	trial, _ := w.try(registry.Draft{Text: "select n from A"})
	require.Equal(t, 3, trial.Total)
}

func TestAHugeRecordIsLeftOutAndSaidSo(t *testing.T) {
	w := newWorld(t, New(patient), schemas)
	w.play("1s A n=1, 2s A n=2 k=" + strings.Repeat("x", maxRecordBytes))
	trial, rows := w.try(registry.Draft{Text: "select n from A"})
	require.Equal(t, []string{`1s {"n":1}`}, rows)
	require.Equal(t, []string{`Records of type "A" of over 128 KiB are not kept: 1 so far.`}, trial.Notes)
}

func TestAnEndlessDraftIsStopped(t *testing.T) {
	limits := patient
	limits.Patience = 20 * time.Millisecond
	w := newWorld(t, New(limits), schemas)
	w.send("A", 1, func(_ int, record plog.LogRecord) { record.SetTimestamp(1) })
	w.play("1s A")
	trial, _ := w.try(registry.Draft{Text: "select 1 from pattern [A -> every timer:interval(1 msec)]"})
	require.Contains(t, fmt.Sprint(trial.Notes), "took too long")
}
