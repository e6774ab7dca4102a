package epl_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

// The scripts in testdata specify the language. Each is rules that all its tests share, and then tests:
//
//	test a time window drops a row at its deadline
//	# Why these rows are right.
//	select irstream n from A#time(1 sec);
//	at 250ms A n=1 id=a
//	=> 250ms n=1
//	at 2s
//	=> 1.25s removed n=1
//
// An `at` line moves the clock, and may then send an event, whose values are JSON or bare words. The lines
// that start with => are all that follows from the line before them: rows, notices, or errors in the rules.
// A row names its rule if that has a @Name. The clock starts on Monday 2024-01-01, at midnight UTC.
var updateScripts = flag.Bool("update-scripts", false, "rewrite the scripts' => lines; then review the difference")

var (
	scriptStart    = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	scriptProperty = regexp.MustCompile(`([\w.]+)=("[^"]*"|\S+)`)
)

func TestScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			const separator = "\n\ntest "
			parts := strings.Split(strings.TrimSpace(string(text)), separator)
			for i := 1; i < len(parts); i++ {
				name, want, _ := strings.Cut(parts[i], "\n")
				t.Run(name, func(t *testing.T) {
					got := runScript(t, parts[0], want)
					if parts[i] = name + "\n" + got; !*updateScripts {
						assert.Equal(t, want, got)
					}
				})
			}
			if *updateScripts {
				require.NoError(t, os.WriteFile(file, []byte(strings.Join(parts, separator)+"\n"), 0o600))
			}
		})
	}
}

// runScript returns a test with the => lines that the engine gives.
func runScript(t *testing.T, shared, test string) string {
	var lines, steps []string
	for line := range strings.SplitSeq(test, "\n") {
		switch {
		case strings.HasPrefix(line, "=>"):
		case strings.HasPrefix(line, "at ") || steps != nil:
			steps = append(steps, line)
		default:
			lines = append(lines, line)
		}
	}
	comments := regexp.MustCompile(`(?m)^# .*`)
	program, err := epl.Compile(comments.ReplaceAllString(shared+"\n"+strings.Join(lines, "\n"), ""))
	if problems, refused := errors.AsType[epl.Diagnostics](err); refused {
		for _, problem := range problems {
			lines = append(lines, "=> error: "+problem.Message)
		}
		return strings.Join(append(lines, steps...), "\n")
	}
	require.NoError(t, err)
	engine := program.NewEngine(scriptStart)
	engine.Listen(func(m *epl.Match) { lines = append(lines, scriptRow(m)) })
	engine.OnNotice(func(n epl.Notice) { lines = append(lines, "=> notice: "+n.Text) })
	for _, step := range steps {
		if lines = append(lines, step); !comments.MatchString(step) {
			runStep(t, engine, step)
		}
	}
	return strings.Join(lines, "\n")
}

func runStep(t *testing.T, engine *epl.Engine, step string) {
	at, eventType, event := parseStep(t, step)
	if require.NoError(t, engine.AdvanceTo(at)); event != nil {
		require.NoError(t, engine.Send(eventType, event))
	}
}

// parseStep returns a nil event for a step that only moves the clock.
func parseStep(t testing.TB, step string) (at time.Time, eventType string, event map[string]any) {
	words := strings.Fields(step)
	require.True(t, len(words) > 1 && words[0] == "at", "%q is not a step", step)
	offset, err := time.ParseDuration(words[1])
	require.NoError(t, err)
	if len(words) == 2 {
		return scriptStart.Add(offset), "", nil
	}
	event = map[string]any{}
	for _, pair := range scriptProperty.FindAllStringSubmatch(step, -1) {
		var v any
		if json.Unmarshal([]byte(pair[2]), &v) != nil {
			v = pair[2]
		}
		event[pair[1]] = v
	}
	return scriptStart.Add(offset), words[2], event
}

func scriptRow(m *epl.Match) string {
	words := []string{"=>", m.Time.Sub(scriptStart).String(), m.State}
	if !strings.HasPrefix(m.Rule.Name, "rules-") {
		words = append(words, m.Rule.Name)
	}
	if m.Removed {
		words = append(words, "removed")
	}
	for i, column := range m.Rule.Columns {
		words = append(words, fmt.Sprintf("%s=%s", column.Name, m.Values[i]))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
