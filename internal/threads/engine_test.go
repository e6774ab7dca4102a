package threads

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
)

const schemas = `
create schema Start(seq int, job string);
create schema Done(seq int, job string);
create schema heartbeat(seq int, source string);
create schema Mute(seq int, job string);
`

// rules has each placement, the detector, and a timer that is due at once.
const rules = schemas + `
insert into Finish select job from Done;
create window Muted#length(2) (job string);
insert into Muted select job from Mute;
@Name('overdue') select s.seq as seq from pattern [every s=Start -> (timer:interval(1 sec) and not Finish(job = s.job))];
@Name('instant') select s.seq as seq from pattern [every s=Start(seq % 5 = 0) -> timer:interval(0)];
@Name('busy') @Alert select job, count(*) as n from Start#time(2 sec) group by job having count(*) > 3;
@Name('loud') select seq from Done as d where seq % 3 = 0 and not exists (select * from Muted as m where m.job != d.job and d.seq % 2 = 0);
@Name('total') select count(*) as n from Done#tumble(1 sec);
@Name('minute') select current_timestamp() as t from pattern [every timer:interval(1 min)];
@Name('suspect') select source, level from peer.suspect;
@Name('doubt') select seq from Start(seq % 50 = 0) where phi('job-1') > 0;
`

var start = time.UnixMilli(1_700_000_000_000)

func compile(t testing.TB, text string, partitions int) *epl.Program {
	program, err := detector.Compile([]epl.Source{{Name: "rules.epl", Text: text}}, true, epl.WithPartitions(partitions))
	require.NoError(t, err)
	return program
}

// heard is an engine, with what its listener has heard.
type heard struct {
	*Engine
	rows     []string // that do not depend on the number of partitions
	numbered []string
	times    []time.Time
	events   []string
}

func (h *heard) adopt(t *testing.T, e *Engine) *heard {
	h.Engine = e
	e.OnEvent = func(schema *epl.Schema, values []epl.Value, own time.Time) {
		h.events = append(h.events, fmt.Sprint(schema.Name, values, e.Now().UnixMilli(), own.UnixMilli()))
	}
	e.Listen(func(m *epl.Match) {
		assert.Equal(t, m.Time, e.Now())
		row := fmt.Sprint(m.Rule.Name, " ", m.Time.Sub(start), " ", m.State, m.Reason, m.Values, m.Group, e.Cause())
		h.rows, h.times = append(h.rows, row), append(h.times, m.Time)
		h.numbered = append(h.numbered, fmt.Sprint(row, e.Partition(), m.Epoch, m.Serial))
	})
	return h
}

func listen(t *testing.T, program *epl.Program) *heard {
	return new(heard).adopt(t, New(program, detector.DefaultSettings(), start))
}

func (h *heard) restart(t *testing.T, program *epl.Program) epl.Changes {
	var stored bytes.Buffer
	n, err := h.Snapshot().WriteTo(&stored)
	require.NoError(t, err)
	require.EqualValues(t, stored.Len(), n)
	saved, err := ReadSnapshot(stored.Bytes())
	require.NoError(t, err)
	peers, err := detector.Restore(h.Detector().Save())
	require.NoError(t, err)
	engine, changes, err := Restore(program, saved, peers, All)
	require.NoError(t, err)
	h.adopt(t, engine)
	return changes
}

// play sends the same seeded events each time, from one buffer, and calls between before each.
func (h *heard) play(t *testing.T, events int, between func(i int)) *heard {
	r, now := rand.New(rand.NewPCG(1, 2)), h.Now()
	var job []byte
	for i := range events {
		if between != nil {
			between(i)
		}
		if h.SetCause(fmt.Sprint("tick ", i)); r.IntN(3) == 0 {
			now = now.Add(time.Duration(r.IntN(3)*r.IntN(40)) * time.Millisecond)
			require.NoError(t, h.AdvanceTo(now))
		}
		if i%5000 == 4999 {
			h.Discount(3 * time.Second)
		}
		h.SetCause(i)
		job = fmt.Append(job[:0], "job-", r.IntN(20))
		schema := h.program.Schema([]string{"Start", "Start", "Done", "Done", "heartbeat", "Mute"}[r.IntN(6)])
		if values := []epl.Value{epl.Int(int64(i)), epl.Bytes(job)}; r.IntN(20) == 0 {
			require.NoError(t, h.SendLate(schema, values, now.Add(-3*time.Second)))
		} else {
			require.NoError(t, h.SendValues(schema, values))
		}
	}
	require.NoError(t, h.AdvanceTo(now.Add(10*time.Minute)))
	require.NoError(t, h.Flush())
	return h
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

func TestThreadsGiveOneThreadsMatchesAndCounts(t *testing.T) {
	const events = 2 * gatheredSteps
	one := listen(t, compile(t, rules, 1)).play(t, events, nil)
	for i, rule := range one.program.Rules() {
		assert.Equal(t, rule.Emits, one.Stats()[i].Matches > 0, rule.Name)
	}
	for _, n := range []int{2, 7} {
		several := listen(t, compile(t, rules, n)).play(t, events, nil)
		require.True(t, slices.Equal(sorted(one.rows), sorted(several.rows)), "%d threads", n)
		assert.True(t, slices.Equal(one.events, several.events))
		assert.True(t, slices.IsSortedFunc(several.times, time.Time.Compare))
		assert.ElementsMatch(t, one.Detector().Peers(), several.Detector().Peers())
		for i, stats := range several.Stats() {
			rule, want := one.program.Rules()[i], one.Stats()[i]
			if assert.Equal(t, want.Matches, stats.Matches, rule.Name); rule.Name != "loud" { // which each copy of Muted tells of its rows
				assert.Equal(t, want.Events, stats.Events, rule.Name)
			}
		}
	}
}

func TestTheOrderDependsNeitherOnFlushesNorOnRestarts(t *testing.T) {
	const events = 6000
	program := compile(t, rules, 3)
	want := listen(t, program).play(t, events, nil).numbered
	for _, every := range []int{1, 7, 300} {
		h := listen(t, program)
		h.play(t, events, func(i int) {
			if i%1000 == 999 {
				assert.Len(t, h.restart(t, program).Kept, len(program.Rules()))
			} else if i%every == 0 {
				require.NoError(t, h.Flush())
			}
		})
		require.True(t, slices.Equal(want, h.numbered), "flushing every %d events", every)
	}
}

func TestAReloadKeepsTheStateOfUnchangedRules(t *testing.T) {
	const events = 2000
	want, h := listen(t, compile(t, rules, 1)).play(t, events, nil), listen(t, compile(t, rules, 4))
	h.play(t, events, func(i int) {
		if i == events/2 {
			changes, err := h.Reload(compile(t, rules+"@Name('new') select seq from Start#length(2) group by seq having count(*) > 9;", 4))
			require.NoError(t, err)
			assert.Equal(t, []string{"new"}, slices.Concat(changes.Added, changes.Edited, changes.Removed))
		}
	})
	assert.Equal(t, sorted(want.rows), sorted(h.rows))
}

func TestAnotherNumberOfThreadsStartsEmptyAndResolvesEveryAlert(t *testing.T) {
	const alert = schemas + "@Name('seen') @Alert select job from Start#keepall group by job having count(*) > 0;"
	h := listen(t, compile(t, alert, 1))
	for _, n := range []int{4, 2, 5, 1} {
		h.rows = nil
		require.Len(t, h.play(t, 500, nil).rows, 20)
		changes, err := h.Reload(compile(t, alert, n))
		require.NoError(t, err)
		assert.Equal(t, epl.Changes{Edited: []string{"seen"}}, changes)
		require.Len(t, h.rows, 40)
		assert.Contains(t, h.rows[39], "resolvededited")
	}
	for _, n := range []int{4, 2, 1} {
		assert.Equal(t, epl.Changes{Edited: []string{"seen"}}, h.restart(t, compile(t, alert, n)))
		assert.Equal(t, n, h.Snapshot().Partitions())
	}
}

func TestTroubleIsPassedOn(t *testing.T) {
	program := compile(t, schemas+`
		@Name('loop') insert into Mute select * from Mute(seq < 0);
		@Name('hoard') @Action(to='log') select job, count(*) as n from Start#time(1 hour) group by job;`, 2)
	e := New(program, detector.DefaultSettings(), start)
	var notices []string
	refilling := false
	e.Listen(func(m *epl.Match) { refilling = e.Refilling(m.Rule) })
	e.OnNotice(func(n epl.Notice) { notices = append(notices, n.Rule.Name+" "+n.Kind) })
	e.SetStateLimit(1 << 16)
	for i := range 10_000 {
		require.NoError(t, e.SendValues(program.Schema("Start"), []epl.Value{{}, epl.String(fmt.Sprint(i))}))
	}
	require.ErrorContains(t, e.SendValues(program.Schema("Mute"), nil), "Mute has 2 properties, not 0")
	require.NoError(t, e.SendValues(program.Schema("Mute"), []epl.Value{epl.Int(-1), {}}))
	require.ErrorContains(t, e.Flush(), "rule loop: it is part of a cycle")
	assert.Equal(t, []string{"hoard limit", "hoard limit", "loop failure"}, notices)
	assert.True(t, refilling)
	assert.InDelta(t, 1<<16, e.Stats()[1].StateBytes, 1<<12, "both threads share the limit")
}

func TestMatchesAreHeardOfBeforeTheyDouble(t *testing.T) {
	program := compile(t, schemas+"select seq from Start;", 2)
	h := listen(t, program)
	for sent := 1; sent < 3*gatheredSteps; sent++ {
		require.NoError(t, h.SendValues(program.Schema("Start"), make([]epl.Value, 2)))
		require.Less(t, sent, 2*len(h.rows)+shortRound)
	}
}

func TestEveryTruncatedSnapshotIsRefused(t *testing.T) {
	var stored bytes.Buffer
	_, err := listen(t, compile(t, schemas+"select count(*) from Start;", 2)).Snapshot().WriteTo(&stored)
	require.NoError(t, err)
	for length := range stored.Len() {
		_, err := ReadSnapshot(stored.Bytes()[:length])
		require.ErrorIs(t, err, epl.ErrDamaged, length)
	}
	stored.Bytes()[len(snapshotMagic)]++
	_, err = ReadSnapshot(stored.Bytes())
	assert.ErrorIs(t, err, epl.ErrNewerFormat)
}
