package cluster

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

const baseRules = `create schema Start(id long, host string, note string);
create schema Finish(id long);
@Name('overdue') select s.id as id from pattern [every s=Start -> (timer:interval(2 sec) and not Finish(id = s.id))];
@Name('by_host') select host, count(*) as n from Start#time(5 sec) group by host;
@Name('whole') select count(*) as n, sum(id) as ids from Start#tumble(1 sec);
@Name('plain') select id from Finish;
`

var (
	epoch    = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	settings = evaluator.Settings{
		Time:         ordering.Settings{MinDelay: 2 * time.Second, MaxDelay: time.Minute, MaxWaitingBytes: 1 << 30},
		MaxRuleBytes: 1 << 30, MaxPendingBytes: 1 << 30,
	}
)

func editionOf(t testing.TB, text string, partitions int) evaluator.Edition {
	rules, err := evaluator.Compile([]epl.Source{{Name: "rules.epl", Text: text}}, nil, time.UTC)
	require.NoError(t, err)
	rules, err = rules.Divided(partitions)
	require.NoError(t, err)
	return evaluator.Edition{Settings: settings, Detector: detector.DefaultSettings(), Rules: rules}
}

type logged struct {
	entry []byte
	stamp time.Time
}

// simulation is a cluster's logs on simulated time, with two members that write to them.
type simulation struct {
	t        testing.TB
	now      time.Time
	logs     [][]logged
	members  [2]evaluator.Dispatcher
	editions int64
	calls    uint64
}

func newSimulation(t testing.TB, rules string, partitions int) *simulation {
	s := &simulation{t: t, now: epoch, logs: make([][]logged, partitions)}
	s.publish(rules, 0, 1)
	return s
}

func (s *simulation) append(partition int, entry []byte) {
	s.logs[partition] = append(s.logs[partition], logged{entry, s.now})
}

func (s *simulation) appendToAll(entry []byte) {
	for partition := range s.logs {
		s.append(partition, entry)
	}
}

// publish changes the rules, and tells only some members.
func (s *simulation) publish(rules string, members ...int) {
	for _, member := range members {
		s.members[member].Add(editionOf(s.t, rules, len(s.logs)), s.now)
	}
	s.appendToAll(edition{number: s.editions, from: s.now.Add(notice), nonce: "n", packed: pack(editionOf(s.t, rules, len(s.logs)).Encode())}.entry())
	s.editions++
}

func (s *simulation) pass(span time.Duration) {
	for end := s.now.Add(span); s.now.Before(end); {
		s.now = s.now.Add(tickInterval)
		s.appendToAll(newRecord(tickEntry))
	}
}

// send has a member take a batch, of which only some parcels may arrive. Then its sender hears of a failure.
func (s *simulation) send(member int, logs plog.Logs, arrives func() bool) (answered bool) {
	answer, answered := s.beginCall(member, logs, arrives)
	answer(answered)
	return answered
}

func (s *simulation) beginCall(member int, logs plog.Logs, arrives func() bool) (answer func(success bool), arrived bool) {
	var survey evaluator.Survey
	survey.Take(logs)
	var parcels []evaluator.Parcel
	s.calls++
	call, arrived := s.calls, true
	s.members[member].Split(s.now, &survey, evaluator.Input, parcelPrefix(call), func(parcel evaluator.Parcel) {
		if parcels = append(parcels, parcel); arrives() {
			s.append(parcel.Partition, parcel.Data)
		} else {
			arrived = false
		}
	})
	return func(success bool) {
		for _, parcel := range parcels {
			if parcel.Coarse {
				s.append(parcel.Partition, answerTo(parcel.Hash, call, success))
			}
		}
	}, arrived
}

func always() bool { return true }
func never() bool  { return false }

// matches replays every log, and moves a partition to another member through a snapshot whenever moves says so.
func (s *simulation) matches(moves func() bool) (all []*match.Match) {
	for partition, log := range s.logs {
		r := replica{group: "g", partition: partition}
		for offset, record := range log {
			for again := true; again; {
				var err error
				again, err = r.apply(record.entry, int64(offset), record.stamp)
				require.NoError(s.t, err)
				all = append(all, r.drain()...)
			}
			if moves() {
				var saved bytes.Buffer
				require.NoError(s.t, r.snapshot(int64(offset+1))(&saved))
				r = replica{group: "g", partition: partition}
				require.NoError(s.t, r.restore(saved.Bytes()))
			}
		}
	}
	return all
}

func rowsOf(matches []*match.Match, prefix string) (rows []string) {
	for _, m := range matches {
		row := fmt.Sprint(m.Name, " ", m.Time.UnixMilli()-epoch.UnixMilli())
		for _, column := range m.Columns {
			row += " " + column.Value.String()
		}
		if strings.HasPrefix(row, prefix) {
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return rows
}

func newLogs() (plog.Logs, plog.LogRecordSlice) {
	logs := plog.NewLogs()
	return logs, logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
}

func add(records plog.LogRecordSlice, name string, at time.Time, id int) plog.LogRecord {
	record := records.AppendEmpty()
	record.SetEventName(name)
	if !at.IsZero() {
		record.SetTimestamp(pcommon.NewTimestampFromTime(at))
	}
	record.Attributes().PutInt("id", int64(id))
	record.Attributes().PutStr("host", fmt.Sprint("host-", id%7))
	record.Attributes().PutStr("note", "n")
	return record
}

func TestPartitionsGiveOneEvaluatorsMatchesThroughRetriesReloadsAndMoves(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newSimulation(t, baseRules, 1+random.IntN(7))
		alone := evaluator.New(settings, editionOf(t, baseRules, 1).Rules, epoch)
		for step := range 200 {
			s.pass(tickInterval)
			alone.Tick(s.now)
			if random.IntN(25) == 0 { // a rule is added that reads more, by another key; the second member never hears of it
				s.publish(baseRules+fmt.Sprintf("@Name('zz%d') select note, count(*) from Start group by note;", step), 0)
			}
			logs, records := newLogs()
			for i := range 1 + random.IntN(5) {
				at := s.now.Add(-time.Duration(random.IntN(900_000)+1) * time.Microsecond)
				if add(records, "Start", at, step*10+i); random.IntN(3) > 0 {
					add(records, "Finish", at.Add(time.Nanosecond), (step-random.IntN(30))*10+i)
				}
			}
			var survey evaluator.Survey
			survey.Take(logs)
			alone.Admit(s.now, &survey)
			for !s.send(random.IntN(2), logs, func() bool { return random.IntN(10) > 0 }) {
				continue
			}
		}
		for range 100 {
			s.pass(tickInterval)
			alone.Tick(s.now)
		}
		want, still := alone.Drain(), s.matches(never)
		for _, rule := range []string{"overdue", "by_host", "whole", "plain"} {
			require.NotEmpty(t, rowsOf(want, rule))
			require.Equal(t, rowsOf(want, rule), rowsOf(still, rule), "seed %d", seed)
		}
		var stayed, moved wire.Writer
		match.EncodeAll(&stayed, still, func() {})
		match.EncodeAll(&moved, s.matches(func() bool { return random.IntN(60) == 0 }), func() {})
		require.True(t, bytes.Equal(stayed, moved), "the same uids in the same order, seed %d", seed)
		uids := map[string]bool{}
		for _, m := range still {
			uids[m.UID] = true
		}
		require.Len(t, uids, len(still))
	}
}

func TestNewRulesTakeOverAtOneMomentOnEveryPartition(t *testing.T) {
	const schema = "create schema Start(id long, note string); "
	s := newSimulation(t, schema+"@Name('old') select id, count(*) from Start group by id;", 5)
	for step := range 60 {
		if s.pass(tickInterval); step == 9 {
			s.publish(schema+"@Name('new') select id, note, count(*) from Start group by id;", 0, 1)
		}
		logs, records := newLogs()
		for id := range 20 {
			add(records, "Start", s.now.Add(-time.Microsecond), id)
		}
		s.send(step%2, logs, always)
	}
	s.pass(3 * time.Second)
	matches := s.matches(never)
	require.Len(t, matches, 60*20)
	for _, m := range matches {
		if after := m.Time.After(epoch.Add(time.Second + notice)); assert.Equal(t, after, m.Name == "new") && after {
			assert.Equal(t, "n", m.Columns[1].Value.Str())
		}
	}
}

func TestABatchWithoutStampsIsARetryOnlyAfterAFailure(t *testing.T) {
	s := newSimulation(t, baseRules, 4)
	logs, records := newLogs()
	for id := range 20 {
		add(records, "Start", time.Time{}, id)
	}
	lost := false
	assert.False(t, s.send(0, logs, func() bool { lost = !lost; return lost }))
	s.send(1, logs, always) // the retry
	s.send(0, logs, always) // the same again, which is new
	first, _ := s.beginCall(0, logs, always)
	second, _ := s.beginCall(1, logs, always) // side by side, and both new
	first(true)
	second(true)
	s.beginCall(0, logs, always) // its member dies
	s.pass(4 * time.Second)
	s.send(1, logs, always)
	s.pass(500 * time.Millisecond)
	assert.Len(t, rowsOf(s.matches(always), "by_host"), 5*20)
}

func TestAQuietPartitionTellsLiveInputFromAReplay(t *testing.T) {
	const rules = `create schema Start(id long); create schema Finish(id long);
@Name('plain') select id from Start;
@Name('silence') select 1 as n from pattern [every (timer:interval(20 sec) and not Finish)];`
	for name, ages := range map[string][]time.Duration{"live first": {time.Microsecond, time.Hour}, "unstamped first": {0, time.Hour}, "a backlog first": {time.Hour, time.Microsecond}} {
		var rows [][]string
		for _, partitions := range []int{1, 12} {
			s := newSimulation(t, rules, partitions)
			for id, age := range ages {
				s.pass(5 * time.Second)
				logs, records := newLogs()
				if record := add(records, "Start", s.now.Add(-age), id); age == 0 {
					record.SetTimestamp(0)
				}
				s.send(id, logs, always)
			}
			s.pass(2 * time.Minute)
			rows = append(rows, rowsOf(s.matches(never), "silence"))
		}
		assert.NotEmpty(t, rows[0], name)
		assert.Equal(t, rows[0], rows[1], name)
		assert.NotContains(t, rows[1][len(rows[1])-1], "silence -", name)
	}
}

func TestTheTimeToNoticeASilentMemberConvictsNoPeer(t *testing.T) {
	s := newSimulation(t, "@Name('suspect') select source from peer.suspect;", 3)
	beatFor := func(span time.Duration) {
		for range span / (2 * tickInterval) {
			s.pass(2 * tickInterval)
			logs, records := newLogs()
			add(records, "heartbeat", s.now.Add(-time.Microsecond), 0).Attributes().PutStr("source", "quick")
			s.send(0, logs, always)
		}
	}
	beatFor(20 * time.Second)
	s.pass(silentAfter + pulseInterval) // its member has died
	s.now = s.now.Add(6 * time.Second)
	beatFor(30 * time.Second)
	assert.Empty(t, rowsOf(s.matches(always), "suspect"))
	s.pass(20 * time.Second)
	assert.NotEmpty(t, rowsOf(s.matches(never), "suspect"))
}

func TestAUIDIsKnownInAnotherBatch(t *testing.T) {
	s := newSimulation(t, baseRules, 7)
	for batch := range 10 {
		logs, records := newLogs()
		record := add(records, "Finish", s.now.Add(-time.Duration(batch+1)), 1)
		record.Attributes().PutStr(match.UIDKey, "once")
		record.SetTraceID(pcommon.TraceID{1})
		s.send(batch%2, logs, always)
	}
	s.pass(3 * time.Second)
	matches := s.matches(never)
	require.Len(t, rowsOf(matches, "plain"), 1)
	assert.Equal(t, pcommon.TraceID{1}, match.Logs(matches).ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).TraceID())
}

func TestEveryPartitionLearnsThatASenderLags(t *testing.T) {
	s := newSimulation(t, baseRules, 7)
	s.pass(time.Second)
	for step := range 60 {
		s.pass(time.Second)
		logs, records := newLogs()
		add(records, "Finish", s.now.Add(-10*time.Second-1), step-10)
		s.send(0, logs, always)
		if step >= 15 && step < 45 { // a prompt sender starts what the lagging one finishes in time
			logs, records = newLogs()
			add(records, "Start", s.now.Add(-time.Second), step)
			s.send(1, logs, always)
		}
	}
	s.pass(20 * time.Second)
	assert.Empty(t, rowsOf(s.matches(never), "overdue"))
}

func TestALargeBatchIsCutIntoParcelsThatKafkaTakes(t *testing.T) {
	s := newSimulation(t, "create schema Start(id long, note string); @Name('n') select count(*), max(note.length()) from Start#tumble(1 sec)", 2)
	logs, records := newLogs()
	for id := range 3000 {
		add(records, "Start", s.now.Add(1), id).Attributes().PutStr("note", strings.Repeat("x", 4000))
	}
	s.send(0, logs, always)
	s.send(1, logs, always)
	for _, record := range slices.Concat(s.logs...) {
		assert.Less(t, len(record.entry), 2*recordBytes)
	}
	s.pass(4 * time.Second)
	assert.Equal(t, []string{"n 1000 3000 4000"}, rowsOf(s.matches(never), ""))
}

func TestAnEntryFromALaterReleaseIsNotSkipped(t *testing.T) {
	_, err := new(replica).apply([]byte{100}, 0, epoch)
	assert.ErrorIs(t, err, journal.ErrNewerFormat)
	_, err = new(replica).apply(nil, 0, epoch)
	assert.ErrorIs(t, err, wire.ErrMalformed)
}

func FuzzEntries(f *testing.F) {
	s := newSimulation(f, baseRules, 1)
	logs, records := newLogs()
	add(records, "Start", epoch, 1).Attributes().PutStr(match.UIDKey, "u")
	add(records, "Finish", epoch, 1).SetTraceID(pcommon.TraceID{1})
	s.send(0, logs, always)
	for _, record := range s.logs[0][1:] {
		f.Add(record.entry)
	}
	f.Add(report(match.WarningEvent, "rule", "kind", "message"))
	f.Fuzz(func(t *testing.T, entry []byte) {
		var r replica
		_, err := r.apply(s.logs[0][0].entry, 0, epoch)
		require.NoError(t, err)
		_, _ = r.apply(entry, 1, epoch)
		for i := range 6 {
			_, err = r.apply(newRecord(tickEntry), 2, epoch.Add(time.Duration(i)*900*time.Millisecond))
			require.NoError(t, err)
		}
	})
}

func TestExportersHaveTopicsOfTheirOwn(t *testing.T) {
	assert.Equal(t, "actions.sql", exporterTopic(component.MustNewID("sql")))
	assert.Equal(t, "actions.webhook.on-2dcall", exporterTopic(component.MustNewIDWithName("webhook", "on-call")))
	assert.Equal(t, "actions.webhook.on-5fcall", exporterTopic(component.MustNewIDWithName("webhook", "on_call")))
}
