package evaluator

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/ordering"
)

var (
	epoch    = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	defaults = Settings{
		Time:         ordering.Settings{MinDelay: 2 * time.Second, MaxDelay: time.Minute, MaxWaitingBytes: 1 << 30},
		MaxRuleBytes: 1 << 30, MaxPendingBytes: 1 << 30,
	}
)

// world is an evaluator on simulated time, with its journal and the matches taken from it.
type world struct {
	*Evaluator
	t        require.TestingT
	threads  int
	wall     time.Time
	snapshot []byte
	entries  [][]byte
	matches  []*match.Match
}

func compile(t require.TestingT, text string) *Rules {
	rules, err := Compile([]epl.Source{{Name: "rules.epl", Text: text}}, nil, time.UTC)
	require.NoError(t, err)
	return rules
}

func divided(t require.TestingT, text string, threads int) *Rules {
	rules, err := compile(t, text).Divided(threads)
	require.NoError(t, err)
	return rules
}

// divide moves the rules, and those of later reloads, to a number of threads.
func (w *world) divide(threads int) {
	w.threads = threads
	w.Reload(divided(w.t, w.rules.sources[0].Text, threads))
}

func newWorld(t require.TestingT, rules string, settings Settings) *world {
	w := &world{Evaluator: New(settings, compile(t, rules), epoch), t: t, threads: 1, wall: epoch}
	w.origin = "the same in every run"
	w.checkpoint()
	w.Hooks.Journal = w.record
	return w
}

func (w *world) record(entry []byte) { w.entries = append(w.entries, bytes.Clone(entry)) }

func (w *world) checkpoint() {
	var saved bytes.Buffer
	_, err := w.Snapshot().WriteTo(&saved)
	require.NoError(w.t, err)
	w.snapshot, w.entries = saved.Bytes(), nil
}

// crash replaces the evaluator with what its snapshot and journal give.
func (w *world) crash() {
	w.Evaluator = new(Evaluator)
	require.NoError(w.t, w.Restore(bytes.Clone(w.snapshot)))
	for _, entry := range w.entries {
		require.NoError(w.t, w.Replay(bytes.Clone(entry)))
	}
	w.Hooks.Journal = w.record
}

func (w *world) tick(d time.Duration) {
	for w.wall = w.wall.Add(d); w.Tick(w.wall); {
	}
}

func (w *world) take() {
	if pending := w.Pending(1<<30, 1<<30); len(pending) > 0 {
		w.matches = append(w.matches, pending...)
		w.Taken(pending[len(pending)-1].Sequence, nil)
	}
}

func (w *world) send(logs plog.Logs) {
	var survey Survey
	survey.Take(logs)
	w.Admit(w.wall, &survey)
	w.Answer(survey.Fingerprint, true)
}

func (w *world) rows() (rows []string) {
	for _, m := range w.matches {
		if !m.Own {
			rows = append(rows, fmt.Sprint(m.Name, " ", m.Columns[0].Value))
		}
	}
	return rows
}

func batchFrom(host string) (plog.Logs, plog.LogRecordSlice) {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("host.name", host)
	return logs, resource.ScopeLogs().AppendEmpty().LogRecords()
}

func add(records plog.LogRecordSlice, name string, at time.Time, id string) plog.LogRecord {
	record := records.AppendEmpty()
	record.SetEventName(name)
	record.SetTimestamp(pcommon.NewTimestampFromTime(at))
	record.Attributes().PutStr("id", id)
	return record
}

func forSeeds(t *testing.T, seeds uint64, test func(t *testing.T, seed uint64)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, seed) })
	}
}
