package evidence

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

var (
	epoch    = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	settings = evaluator.Settings{
		Time:         ordering.Settings{MinDelay: 2 * time.Second, MaxDelay: 2 * time.Second, MaxWaitingBytes: 1 << 30},
		MaxRuleBytes: 1 << 30, MaxPendingBytes: 1 << 30,
	}
	// patient limits never run out of time, however busy the machine is.
	patient = Limits{Records: 4 << 20, Events: 4 << 20, Matches: 4 << 20, ScratchState: 64 << 20, Patience: time.Hour}
)

const schemas = "create schema A(k string, n int); create schema B(k string, n int); create schema Noise(n int);\n"

// world is an evaluator on simulated time, which a keeper follows.
type world struct {
	*Keeper
	t       testing.TB
	mu      sync.Mutex
	state   *evaluator.Evaluator
	stop    func()
	wall    time.Time
	matches []*match.Match
}

func compile(t testing.TB, text string) *evaluator.Rules {
	rules, err := evaluator.Compile([]epl.Source{{Name: "rules.epl", Text: text}}, nil, time.UTC)
	require.NoError(t, err)
	return rules
}

func newWorld(t testing.TB, k *Keeper, rules string) *world {
	w := &world{Keeper: k, t: t, wall: epoch, state: evaluator.New(settings, compile(t, rules), epoch)}
	w.stop = k.Follow(w.state, &w.mu)
	return w
}

// until ticks until a time since the epoch.
func (w *world) until(offset time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for end := epoch.Add(offset); w.wall.Before(end); {
		for w.wall = w.wall.Add(min(time.Second, end.Sub(w.wall))); w.state.Tick(w.wall); {
		}
	}
	if pending := w.state.Pending(1<<30, 1<<30); len(pending) > 0 {
		w.matches = append(w.matches, slices.DeleteFunc(slices.Clone(pending), func(m *match.Match) bool { return m.Own })...)
		w.state.Taken(pending[len(pending)-1].Sequence, nil)
	}
}

func (w *world) admit(logs plog.Logs) {
	var survey evaluator.Survey
	survey.Take(logs)
	w.mu.Lock()
	retry := w.state.Admit(w.wall, &survey)
	w.state.Answer(survey.Fingerprint, true)
	if w.mu.Unlock(); !retry {
		w.Arrived(w.wall, logs)
	}
}

// send makes n records of a type, stamped now, and has fill complete each.
func (w *world) send(name string, n int, fill func(int, plog.LogRecord)) {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("host.name", "web-1")
	records := resource.ScopeLogs().AppendEmpty().LogRecords()
	for i := range n {
		record := records.AppendEmpty()
		record.SetEventName(name)
		record.SetTimestamp(pcommon.NewTimestampFromTime(w.wall))
		fill(i, record)
	}
	w.admit(logs)
}

func (w *world) flood(name string, n int) {
	w.send(name, n, func(i int, record plog.LogRecord) {
		record.Attributes().PutStr("k", fmt.Sprint("flood-", i))
		record.Attributes().PutInt("n", int64(i))
	})
}

// play takes steps such as "1s A k=a n=2, 5s": a time, and perhaps a record's type and attributes.
func (w *world) play(steps string) {
	for step := range strings.SplitSeq(steps, ",") {
		words := strings.Fields(step)
		offset, err := time.ParseDuration(words[0])
		require.NoError(w.t, err)
		if w.until(offset); len(words) == 1 {
			continue
		}
		w.send(words[1], 1, func(_ int, record plog.LogRecord) {
			for _, pair := range words[2:] {
				key, text, _ := strings.Cut(pair, "=")
				var v any = text
				_ = json.Unmarshal([]byte(text), &v) // a bare word stays one
				require.NoError(w.t, record.Attributes().PutEmpty(key).FromRaw(v))
			}
		})
	}
}

func (w *world) why(m *match.Match) *registry.Explanation {
	why, err := w.Why(w.t.Context(), m.UID)
	require.NoError(w.t, err)
	return why
}

func (w *world) whyLast() *registry.Explanation {
	require.NotEmpty(w.t, w.matches)
	return w.why(w.matches[len(w.matches)-1])
}

// timeline gives each event's time and type, with a star for the one that completed the match, and then the wait.
func timeline(why *registry.Explanation) string {
	var parts []string
	for _, e := range why.Events {
		part := fmt.Sprint(e.Time.Sub(epoch), " ", e.Type)
		if e.Completes {
			part += "*"
		}
		parts = append(parts, part)
	}
	if w := why.Wait; w != nil {
		parts = append(parts, fmt.Sprintf("%v to %v: %s", w.From.Sub(epoch), w.Until.Sub(epoch), w.Text))
	}
	return strings.Join(parts, ", ")
}
