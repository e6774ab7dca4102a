package logexporter

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/match"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestItTakesItsOwnMatchesAndThoseWithNoAction(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "matches.log")
	actiontest.Start(t, NewFactory(), map[string]any{"path": path}, nil).Deliver(
		actiontest.To("log", actiontest.Match(1, "n", 1)),
		actiontest.To("sql", actiontest.Match(2, "n", 2)),
		actiontest.Match(3, "n", "two\nlines"),
	)
	assert.Equal(t, "2026-03-04T05:06:07.890Z rule | n=1\n2026-03-04T05:06:07.890Z rule | n=\"two\\nlines\"\n", read(t, path))
}

func TestATornLineDoesNotSpoilTheNext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "matches.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(`{"rule":"ru`), 0o600))
	actiontest.Start(t, NewFactory(), map[string]any{"path": path, "format": "json"}, nil).Deliver(actiontest.Match(1, "n", 1))
	assert.Equal(t, `{"rule":"ru`+"\n"+`{"rule":"rule","time":"2026-03-04T05:06:07.890Z","uid":"uid00000001","row":{"n":1}}`+"\n", read(t, path))
}

func TestAFileThatIsMovedAwayIsMadeAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "matches.log")
	e := actiontest.Start(t, NewFactory(), map[string]any{"path": path}, nil)
	e.Deliver(actiontest.Match(1, "n", 1))
	if err := os.Rename(path, path+".1"); err != nil {
		t.Skip("this system cannot move an open file:", err)
	}
	e.Deliver(actiontest.Match(2, "n", 2))
	assert.Equal(t, "2026-03-04T05:06:07.890Z rule | n=2\n", read(t, path))
}

func TestRotationKeepsEveryLineWhole(t *testing.T) {
	directory := t.TempDir()
	e := actiontest.Start(t, NewFactory(), map[string]any{
		"path": filepath.Join(directory, "matches.log"), "rotation": map[string]any{"max_megabytes": 1},
	}, nil)
	matches := []*match.Match{actiontest.Match(1, "text", strings.Repeat("x", megabyte))}
	for n := 2; n <= 1001; n++ {
		matches = append(matches, actiontest.Match(n, "text", strings.Repeat("\x01", 500), "last", true))
	}
	e.Deliver(matches...)
	assert.Contains(t, e.Causes()["uid00000001"], "over rotation::max_megabytes")

	files, err := filepath.Glob(filepath.Join(directory, "*"))
	require.NoError(t, err)
	assert.Greater(t, len(files), 2)
	lines := 0
	for _, file := range files {
		text := read(t, file)
		assert.LessOrEqual(t, len(text), megabyte)
		assert.True(t, strings.HasSuffix(text, "last=true\n"))
		lines += strings.Count(text, "\n")
	}
	assert.Equal(t, 1000, lines)
}

func TestBadSettings(t *testing.T) {
	_, err := actiontest.Config(NewFactory(), map[string]any{"format": "xml"})
	assert.ErrorContains(t, err, `format must be text or json, not "xml"`)
	_, err = openFile(t.TempDir(), Rotation{MaxMegabytes: 1})
	assert.Error(t, err, "a directory is no log file")
}
