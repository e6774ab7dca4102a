package evidence

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

const (
	overdue = `insert into JobFinish select job_id from job.complete; insert into JobFinish select job_id from job.error;
@Name('overdue') select s.job_id as id
from pattern [every s=job.start -> timer:interval(s.estimate_seconds sec) and not JobFinish(job_id = s.job_id)];`
	overdueTimeline = "1s job.start, 1s to 1m1s: timer:interval(s.estimate_seconds seconds) ran out, and no JobFinish(job_id=s.job_id) had come"
	timePassed      = ": time passed: a window closed or lost an event, or output was due"
)

func TestTheEventsBehindTheLastMatch(t *testing.T) {
	for _, c := range []struct{ name, rules, steps, want string }{
		{
			"an absence", overdue,
			"1s job.start job_id=a estimate_seconds=60, 2s job.start job_id=b estimate_seconds=30, 3s job.error job_id=b", overdueTimeline,
		},
		{
			"a key's events, and none that expired", "select k from A#time(10 sec) group by k having count(*) >= 3",
			"1s A k=a, 8s A k=a, 9s A k=b, 12s A k=a, 13s A k=b, 14s A k=a", "8s A, 12s A, 14s A*",
		},
		{
			"a key that the row does not show", "select 1 from A#time(10 sec) group by k having count(*) = 2",
			"1s A k=a, 2s A k=b, 3s A k=c, 4s A k=b, 6s", "2s A, 4s A*",
		},
		{
			"a computed key", "select count(*) from A#length(100) group by k.toLowerCase() having count(*) = 2",
			"1s A k=Ab, 2s A k=c, 3s A k=aB", "1s A, 3s A*",
		},
		{
			"all of an average, though one event gives the same", "select k, avg(n) from A#length(10) group by k",
			"1s A k=a n=5, 2s A k=b n=5, 3s A k=a n=5, 4s A k=a n=5", "1s A, 3s A, 4s A*",
		},
		{
			"what where refused", "select count(*) from A#length(9) where n > 1",
			"1s A n=2, 2s A n=0, 3s A n=2", "1s A, 3s A*",
		},
		{
			"an alert that had to hold", "@Alert(for='5 sec') select k from A#keepall group by k having count(*) >= 2",
			"1s A k=a, 2s A k=a, 3s A k=b, 4s A k=a", "1s A, 2s A, 4s A, 2s to 7s: the condition held for 5 sec",
		},
		{
			"a batch that another key's event began", "select k, count(*) from A#time_batch(10 sec) group by k having count(*) > 1",
			"1s A k=b, 2s A k=a, 3s A k=a", "2s A, 3s A, 3s to 11s" + timePassed,
		},
		{
			"such a batch before insert into", "insert into Tally select k as who, count(*) as n from A#time_batch(10 sec) group by k; select who from Tally(n > 1)",
			"1s A k=b, 2s A k=a, 3s A k=a", "2s A, 3s A, 3s to 11s" + timePassed,
		},
		{
			"such a batch after insert into", "insert into C select k as who from A; select count(*) from C#time_batch(10 sec) group by who having count(*) > 1",
			"1s A k=b, 2s A k=a, 3s A k=a", "2s A, 3s A, 3s to 11s" + timePassed,
		},
		{
			"a batch by length", "select sum(n) from A#length_batch(3)",
			"1s A n=1, 2s A n=1, 3s A n=1, 4s A n=1, 5s A n=1, 6s A n=1", "4s A, 5s A, 6s A*",
		},
		{
			"a sequence has the event that it took, not one like it", "select b.k from pattern [a=A -> b=B(k = a.k)]",
			"1s A k=a, 2s A k=a, 3s B k=b, 4s B k=a", "1s A, 4s B*",
		},
		{
			"the second of two rows that look the same", "select b.k from pattern [every a=A -> b=B(k = a.k)]",
			"1s A k=a, 2s A k=a, 3s A k=b, 4s B k=a", "2s A, 4s B*",
		},
		{
			"a repeat", "select b.k from pattern [every (a=A until b=B)]",
			"1s A, 2s B, 3s A, 4s A, 5s B", "3s A, 4s A, 5s B*",
		},
		{
			"a join", "select b.n from A#keepall as a, B#keepall as b where a.k = b.k",
			"1s A k=a, 2s A k=b, 3s B k=c, 4s B k=a", "1s A, 4s B*",
		},
		{
			"match_recognize", `select * from A match_recognize (partition by k measures L.n as low pattern (L H+ E)
			define L as L.n = 0, H as H.n > 5, E as E.n = 1)`,
			"1s A k=a n=0, 2s A k=b n=0, 3s A k=a n=7, 4s A k=b n=7, 5s A k=a n=8, 6s A k=a n=1", "1s A, 3s A, 5s A, 6s A*",
		},
		{
			"through insert into", "insert into Big select k as who from A(n > 1); select who from Big#time(1 min) group by who having count(*) = 2",
			"1s A k=a n=2, 2s A k=a n=0, 3s A k=b n=2, 4s A k=a n=3, 6s", "1s A, 4s A*",
		},
		{
			"a table and a variable", `create table T(k string primary key, n int); create variable int floor = 0;
			on B merge T where T.k = B.k when not matched then insert select k, n; on Noise set floor = n;
			select T[k].n + floor from A`,
			"1s B k=a n=1, 2s B k=b n=2, 3s Noise n=5, 4s Noise n=9, 5s A k=b", "2s B, 4s Noise, 5s A*",
		},
		{
			"the event before", "select k from A group by k having n != previous(n)",
			"1s A k=a n=1, 2s A k=a n=1, 3s A k=b n=1, 4s A k=a n=2", "2s A, 4s A*",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, New(patient), schemas+c.rules)
			w.play(c.steps + ", 2m")
			why := w.whyLast()
			assert.Equal(t, c.want, timeline(why))
			assert.True(t, why.Complete)
			assert.Empty(t, why.Notes)
		})
	}
}

func TestAnAlertFromLogLines(t *testing.T) {
	w := newWorld(t, New(patient), `@Parse('Failed password for (?P<user>.*) from (?P<ip>\S+) port') create schema FailedLogin(user string, ip string);
@Name('guessing') @Alert select ip, count(*) as tries from FailedLogin#time(1 min) group by ip having count(*) >= 5;`)
	for second := range 5 {
		w.until(time.Duration(second) * time.Second)
		w.send("", 3, func(i int, record plog.LogRecord) {
			record.Body().SetStr(fmt.Sprintf("Failed password for user%d from 192.0.2.%d port 22", second, max(i*second, i)))
		})
	}
	w.play("2m")

	why := w.why(w.matches[0])
	require.Equal(t, "0s FailedLogin, 1s FailedLogin, 2s FailedLogin, 3s FailedLogin, 4s FailedLogin*", timeline(why))
	require.JSONEq(t, `{"ip": "192.0.2.0", "tries": 5}`, string(why.Match.Row))
	for second, e := range why.Events {
		require.JSONEq(t, `{"ip": "192.0.2.0"}`, string(e.Properties))
		require.JSONEq(t, fmt.Sprintf(`"Failed password for user%d from 192.0.2.0 port 22"`, second), string(e.Record.Body))
		require.JSONEq(t, `{"host.name": "web-1"}`, string(e.Record.Resource))
	}
	require.Equal(t, "0s FailedLogin, 1s FailedLogin, 2s FailedLogin, 3s FailedLogin, 4s FailedLogin, 4s to 1m0s"+timePassed, timeline(w.whyLast()))
}

func TestARareEventAndItsMatchSurviveAFlood(t *testing.T) {
	limits := patient
	limits.Records, limits.Events, limits.Matches = 64<<10, 64<<10, 64<<10
	w := newWorld(t, New(limits), schemas+overdue+"@Name('noisy') select n from Noise;")
	w.play("1s job.start job_id=a estimate_seconds=60 name=backup")
	for second := 2; second < 80; second++ {
		w.until(time.Duration(second) * time.Second)
		w.flood("Noise", 500)
	}
	w.play("2m")

	for _, m := range w.matches {
		if m.Name == "overdue" {
			why := w.why(m)
			require.Equal(t, overdueTimeline, timeline(why))
			require.Contains(t, string(why.Events[0].Record.Attributes), "backup")
		}
	}
	require.Len(t, w.matches, 78*500+1)
	_, err := w.Why(t.Context(), w.matches[0].UID)
	require.ErrorIs(t, err, registry.ErrMatchNotKept)
}

func TestEventsOlderThanWhatIsKept(t *testing.T) {
	limits := patient
	limits.Events = 16 << 10
	w := newWorld(t, New(limits), schemas+"select k, count(*) as n from A#time(1 hour) group by k having count(*) = 3")
	w.play("1s A k=a, 2s")
	w.flood("A", 5000)
	w.play("3s A k=a, 4s A k=b, 5s A k=a, 1m")

	why := w.whyLast()
	require.False(t, why.Complete)
	require.Equal(t, "3s A, 5s A", timeline(why))
	require.Equal(t, []string{
		"The A events up to 2024-01-01 00:00:02 UTC are older than what is kept, so the events behind this match cannot all be found.",
		"These are the recent events with the match's key. Some may have had no part in it.",
	}, why.Notes)
}

func TestALateEventAndAGap(t *testing.T) {
	w := newWorld(t, New(patient), overdue)
	w.play("1s Noise, 20s")
	w.send("job.start", 1, func(_ int, record plog.LogRecord) {
		record.SetTimestamp(pcommon.NewTimestampFromTime(epoch.Add(5 * time.Second)))
		record.Attributes().PutInt("estimate_seconds", 60)
	})
	w.play("30s")
	w.wall = w.wall.Add(5 * time.Minute)
	w.play("10m")

	why := w.whyLast()
	require.True(t, why.Complete, why.Notes)
	require.Equal(t, epoch.Add(5*time.Second), why.Events[0].Time)
	require.Equal(t, epoch.Add(18*time.Second), why.Events[0].RanAt)
	require.Greater(t, why.Wait.Until.Sub(why.Wait.From), 5*time.Minute)
}

func TestReloads(t *testing.T) {
	const pair = "@Name('pair') select count(*) from A#keepall having count(*) = 2;"
	w := newWorld(t, New(patient), schemas+pair+"@Name('edited') select n from B;")
	w.play("1s A k=a n=1, 2s B n=1, 10s")
	w.state.Reload(compile(t, schemas+pair+"@Name('edited') select n + 1 from B; @Name('added') select sum(n) from A;"))
	w.play("11s A k=b n=2, 1m")

	require.Len(t, w.matches, 3)
	require.Equal(t, []string{"The rule has changed since this match, so the match cannot be made again."}, w.why(w.matches[0]).Notes)
	require.Equal(t, "1s A, 11s A*", timeline(w.why(w.matches[1])))
	require.Equal(t, "11s A*", timeline(w.why(w.matches[2])))
}

func TestARuleAddedBesideAnOlderWindow(t *testing.T) {
	const window = "create window W#keepall as A; insert into W select * from A; select k from B;"
	w := newWorld(t, New(patient), schemas+window)
	w.play("1s A k=a, 2s A k=b, 3s B k=a")
	w.state.Reload(compile(t, schemas+window+"select count(*) from B; select w.k from B unidirectional, W as w where w.k = B.k;"))
	w.play("10s B k=a, 1m")

	require.Len(t, w.matches, 4)
	var timelines []string
	for _, m := range w.matches[1:] {
		timelines = append(timelines, timeline(w.why(m)))
	}
	require.ElementsMatch(t, []string{"10s B*", "10s B*", "1s A, 10s B*"}, timelines)
}

func TestARowIsNotTakenForItsTwin(t *testing.T) {
	limits := patient
	limits.Events = 16 << 10
	w := newWorld(t, New(limits), schemas+"select count(*) from A(n < 0)#tumble(1 min) group by k")
	w.play("1s A k=lost n=-1, 2s")
	w.flood("A", 5000)
	w.play("3s A k=kept n=-1, 2m")

	require.Len(t, w.matches, 2)
	why := w.why(w.matches[0])
	require.Empty(t, why.Events)
	require.Contains(t, why.Notes[0], "older than what is kept")
}

func TestAPeersFailureIsAnEventLikeAnyOther(t *testing.T) {
	w := newWorld(t, New(patient), "select source, phi from peer.suspect(level = 'high')")
	for second := range 20 {
		w.play(fmt.Sprintf("%ds heartbeat source=db", second+1))
	}
	w.play("2m")
	require.Regexp(t, `^\S+ peer.suspect\*$`, timeline(w.whyLast()))
}

func TestALargeGroupAmongManyEvents(t *testing.T) {
	w := newWorld(t, New(patient), schemas+"select k from A(n % 2 = 0)#length(1000000) group by k having count(*) = 5000")
	w.send("A", 60_000, func(i int, record plog.LogRecord) {
		record.Attributes().PutStr("k", fmt.Sprint("key-", min(i/2%6, 1)*(i%1000)))
		record.Attributes().PutInt("n", int64(i))
	})
	w.play("1m")

	why := w.whyLast()
	require.True(t, why.Complete)
	require.Equal(t, 5000, why.Total)
	require.Len(t, why.Events, maxShown)
}

func TestAnAnswerThatTakesTooLongSaysSo(t *testing.T) {
	limits := patient
	limits.Patience = 0
	w := newWorld(t, New(limits), schemas+"select n from A")
	w.play("1s A n=1, 1m")
	require.Equal(t, []string{"The search took too long, so the events behind this match cannot all be found."}, w.whyLast().Notes)
}

func TestEveryShapeOfRuleCanBeExplained(t *testing.T) {
	text, err := os.ReadFile("../../epl/testdata/shapes.epl")
	require.NoError(t, err)
	paragraphs := strings.Split(string(text), "\n\n")
	for seed, rules := range paragraphs[1:] {
		w, random := newWorld(t, New(patient), paragraphs[0]+"\n"+rules), rand.New(rand.NewPCG(uint64(seed), 0))
		var at time.Duration
		for i := range 60 {
			at += time.Duration(random.IntN(3)*random.IntN(4)) * 125 * time.Millisecond
			w.play(fmt.Sprintf("%v %c seq=%d k=%c n=%d x=%d text=disk", at, "AABC"[random.IntN(4)], i, 'a'+random.IntN(3), random.IntN(6), random.IntN(4)))
		}
		w.until(at + 20*time.Second)
		for i := 0; i < len(w.matches); i += 1 + len(w.matches)/3 {
			why := w.why(w.matches[i])
			assert.True(t, why.Complete, "seed %d: %s: %v", seed, rules, why.Notes)
		}
	}
}
