package evaluator

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

var editions = []string{
	fleetRules + "@Name('all') select count(*) as n from Start;",
	fleetRules + "@Name('busy') @Alert select id, count(*) as n from Start#time(20 sec) group by id having count(*) > 1;",
	`create schema Finish(id string); select irstream id from Finish#length(2); select count(*) from Log#tumble(10 sec);
select kind from reflex.limit;`,
}

// disturb does one random thing that a sender, a pipeline, an operator or the machine might.
func (w *world) disturb(random *rand.Rand) {
	pick := func(choices ...time.Duration) time.Duration { return choices[random.IntN(len(choices))] }
	switch n := random.IntN(100); {
	case n < 45:
		w.tick(pick(50*time.Millisecond, time.Second, time.Second))
	case n < 47:
		w.tick(pick(3*time.Second, time.Minute, -5*time.Second, -time.Hour))
	case n < 49:
		w.Reload(divided(w.t, editions[random.IntN(len(editions))], w.threads))
	case n < 50:
		settings := defaults
		settings.Time.MaxDelay, settings.Time.MaxWaitingBytes = pick(3*time.Second, 10*time.Second), 1000<<random.IntN(10)
		settings.MaxPendingBytes = 4000 << random.IntN(10)
		w.Configure(settings)
	case n < 52:
		var survey Survey
		survey.Take(match.Logs([]*match.Match{match.OwnEvent(match.LimitEvent, w.wall, "", "outbox", "full")}))
		w.AdmitOwn(w.wall, &survey)
	case n < 54:
		if pending := w.Pending(1, 1); len(pending) > 0 {
			untaken := *pending[0]
			untaken.Actions = []match.Action{{To: "sql"}}
			w.Taken(untaken.Sequence, []*match.Match{&untaken})
		}
	case n < 55:
		w.RetryKept()
	case n < 65:
		w.take()
	default:
		logs, records := batchFrom(fmt.Sprint("host", random.IntN(3)))
		for range 1 + random.IntN(4) {
			at := w.wall.Add(-pick(0, 0, time.Second, 5*time.Second, 10*time.Minute, -time.Hour)).Truncate(pick(1, time.Second))
			record := add(records, []string{"Beat", "Start", "Finish", "Other"}[random.IntN(4)], at, strconv.Itoa(random.IntN(5)))
			if random.IntN(3) == 0 {
				record.Attributes().PutInt(match.UIDKey, random.Int64N(50))
			}
		}
		var survey Survey
		survey.Take(logs)
		for range 1 + random.IntN(2) {
			w.Admit(w.wall, &survey)
			w.Answer(survey.Fingerprint, random.IntN(2) == 0)
		}
	}
}

func encoded(matches []*match.Match) (all []string) {
	for _, m := range matches {
		var w wire.Writer
		m.Encode(&w)
		all = append(all, fmt.Sprintf("%q", []byte(w)))
	}
	return all
}

func TestCrashesAndSnapshotsChangeNoMatch(t *testing.T) {
	forSeeds(t, 20, func(t *testing.T, seed uint64) {
		settings := defaults
		settings.Time.MaxDelay = 10 * time.Second
		run := func(crashes *rand.Rand) *world {
			random, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t, editions[0], settings)
			w.divide(1 + int(seed%3))
			for range 1500 {
				if w.disturb(random); crashes == nil {
					continue
				}
				switch crashes.IntN(50) {
				case 0:
					w.checkpoint()
				case 1:
					w.crash()
				}
			}
			w.take()
			return w
		}
		steady, crashed := run(nil), run(rand.New(rand.NewPCG(seed, 1)))
		require.Greater(t, len(steady.rows()), 20)
		require.Equal(t, encoded(steady.matches), encoded(crashed.matches))

		uids := map[string]bool{}
		for _, m := range steady.matches {
			require.False(t, uids[m.UID] && len(m.Actions) == 0, "two matches have the uid %s", m.UID)
			uids[m.UID] = true
		}
	})
}

func TestWaitingEventsOutlastAChangeInHowRulesCompile(t *testing.T) {
	w := newWorld(t, "create schema Start(gone string, id string); @Name('started') select id, gone from Start;", defaults)
	logs, records := batchFrom("a")
	add(records, "Start", epoch, "job").Attributes().PutStr("gone", "x")
	w.send(logs)
	w.rules.sources[0].Text = "create schema First(n int); create schema Start(id string, new int); select n from First;" +
		"@Name('started') select id, new from Start;"
	w.checkpoint()
	w.crash()
	for range 3 {
		w.tick(time.Second)
	}
	w.take()
	require.Equal(t, []string{"started job"}, w.rows())
}

func TestASnapshotIsNotChangedByWhatFollows(t *testing.T) {
	random, w := rand.New(rand.NewPCG(1, 0)), newWorld(t, editions[0], defaults)
	for range 300 {
		w.disturb(random)
	}
	w.checkpoint()
	snapshot := w.Snapshot()
	written := make(chan int64)
	go func() {
		size, _ := snapshot.WriteTo(io.Discard)
		written <- size
	}()
	for range 300 {
		w.disturb(random)
	}
	require.EqualValues(t, len(w.snapshot), <-written)
}

func FuzzReplay(f *testing.F) {
	random, w := rand.New(rand.NewPCG(1, 0)), newWorld(f, editions[0], defaults)
	for range 100 {
		w.disturb(random)
	}
	kinds := map[byte]bool{}
	for _, entry := range w.entries {
		if !kinds[entry[0]] {
			kinds[entry[0]] = true
			f.Add(entry)
		}
	}
	// Entries are checksummed, so only reading them is held to any bytes; what a wrong one would do is not.
	f.Fuzz(func(t *testing.T, entry []byte) {
		r := wire.NewReader(entry)
		if apply, err := w.decodeEntry(entryKind(r.Uint()), r); err == nil {
			require.NotNil(t, apply)
		}
	})
}
