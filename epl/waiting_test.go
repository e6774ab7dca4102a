package epl_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

func waiters(engine *epl.Engine, rule string, effort int) (lines []string) {
	for at := new(epl.Bookmark); engine.Waiting(rule, at, effort, func(w *epl.Waiter) {
		line := fmt.Sprint(w.Kind, " ", epl.Map(w.Key...), " ", strings.Join(w.Awaits, "; "))
		if !w.Until.IsZero() {
			line += " until " + w.Until.Sub(scriptStart).String()
		}
		if w.Rows > 0 {
			line += fmt.Sprint(" rows ", w.Rows)
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}); {
	}
	return lines
}

func TestWaiting(t *testing.T) {
	const steps = "at 1s A id=a n=1\nat 2s A id=b n=2\nat 3s A id=c n=3\nat 4s B id=b n=4\nat 5s A id=c n=5"
	for rule, want := range map[string][]string{
		"select a.id from pattern [every a=A(n < 4) -> timer:interval(a.n min) and not B(id = a.id)]": {
			"partial {a.n=1, a.id=a} timer:interval(a.n minutes); not B(id=a.id) until 1m1s",
			"partial {a.n=3, a.id=c} timer:interval(a.n minutes); not B(id=a.id) until 3m3s",
		},
		"select a.n from pattern [a=A -> B(id = a.id) where timer:within(10 sec)]": {"partial {a.id=a, a.n=1} B(id=a.id); timer:within(10 sec) until 11s"},
		"select 1 from pattern [every B(n > 9) -> A]":                              nil,
		"select * from A match_recognize (partition by id measures X.n as n pattern (X Y) define Y as Y.n > X.n)": {
			"partial {id=a, X.n=1} Y as Y.n > X.n", "partial {id=b, X.n=2} Y as Y.n > X.n",
		},
		"select id, count(*) from A#time(3500 msec) group by id": {"group {id=b} rows 1", "group {id=c} rows 2"},
		"@Alert(for='3 sec') select id from A#time(1 min) group by id having sum(n) != 2": {
			"firing {id=a} rows 1", "pending {id=c} for 3 sec until 6s rows 2", "group {id=b} rows 1",
		},
		"context ByID select count(*) from A":                    {"group {context.key1=a} rows 1", "group {context.key1=b} rows 1", "group {context.key1=c} rows 2"},
		"context Open select count(*) from A(id = context.a.id)": {"partial {context.a.id=a} B(id=a.id)", "group {context.a.id=a} rows 1"},
		"select id from A": nil,
	} {
		program, err := epl.Compile(`create schema A(id string, n int); create schema B(id string, n int);
create context ByID partition by id from A;
create context Open initiated by A(n < 3) as a terminated by B(id = a.id);
@Name('r') ` + rule)
		require.NoError(t, err)
		engine := program.NewEngine(scriptStart)
		for step := range strings.Lines(steps) {
			runStep(t, engine, step)
		}
		assert.Equal(t, want, waiters(engine, "r", 1), rule)
	}
}

func TestAWaitShowsTheSpansThatItWillNotCount(t *testing.T) {
	program, err := epl.Compile("@Name('r') select 1 from pattern [timer:interval(10 sec) and not Log]")
	require.NoError(t, err)
	engine := program.NewEngine(scriptStart)
	engine.Discount(time.Minute)
	require.Equal(t, []string{"partial {} timer:interval(10 seconds); not Log until 1m10s"}, waiters(engine, "r", 100))
}

func TestWaitingChangesNoRowAndIsTheSameInAnySteps(t *testing.T) {
	eachSuite(t, func(t *testing.T, c recordedCase) {
		looking := play{between: func(program *epl.Program, engine *epl.Engine) *epl.Engine {
			for _, rule := range program.Rules() {
				require.Equal(t, waiters(engine, rule.Name, 1000), waiters(engine, rule.Name, 7), c.Rules)
			}
			return engine
		}}
		c.Events = c.Events[:min(len(c.Events), 40)]
		require.Equal(t, play{}.rows(t, c), looking.rows(t, c), c.Rules)
	})
}
